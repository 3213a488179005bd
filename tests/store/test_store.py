import subprocess
import sys

import pytest

from onefold.store.errors import OnefoldError
from onefold.store.records import Click
from onefold.store.store import FolderBusyError, Store

GROW = """
import pathlib, sys
from onefold.store.lmdb import environment
from onefold.store.store import Store

environment.HEADROOM = 2**20
with Store(pathlib.Path(sys.argv[1]), create=True) as store, store.write() as tables:
    for _ in range(int(sys.argv[2])):
        tables.documents.put(b"%d" % len(tables.documents), bytes(2**19))
        tables.checkpoint()
"""


def grow(data, values):
    """Adds values of half a megabyte from another process, whose map starts small."""
    subprocess.run([sys.executable, "-c", GROW, data, str(values)], check=True)


def test_the_map_grows_under_a_reader_in_another_process(data):
    grow(data, 1)
    with Store(data) as store:
        with store.read() as snapshot:
            grow(data, 60)
            assert (len(snapshot.documents), snapshot.documents[b"0"]) == (1, bytes(2**19))
        with store.read() as tables:
            assert (len(tables.documents), tables.documents[b"60"]) == (61, bytes(2**19))


def test_an_exception_undoes_only_what_followed_the_last_checkpoint(store):
    with pytest.raises(KeyboardInterrupt), store.write() as tables:
        tables.clicks.put(1, 1)
        tables.checkpoint()
        tables.clicks.put(2, 1)
        raise KeyboardInterrupt
    with store.read() as tables:
        assert list(tables.clicks.keys()) == [1]


def test_the_inbox_lets_go_of_old_messages_once_they_are_applied(store, monkeypatch):
    monkeypatch.setattr("onefold.store.inbox._APPLIED_KEPT", 2)
    for _ in range(6):
        store.inbox.leave(Click("http://a.test/"))
    assert len(store.inbox.after(0)) == 6
    with store.write() as tables:
        tables.remember("inbox", 5)
    store.inbox.leave(Click("http://a.test/"))
    assert [serial for serial, _ in store.inbox.after(0)] == [4, 5, 6, 7]


def test_there_is_one_writer(store):
    with store.write(), Store(store.path) as second, pytest.raises(FolderBusyError), second.write():
        pass
    with store.write():
        pass


def test_a_scan_may_write_and_commit_as_it_goes(tables):
    for number in range(1, 1001):
        tables.clicks.append(number, number)
    visited = []
    for number in tables.clicks.keys():  # noqa: SIM118
        visited.append(number)
        tables.clicks.delete(number)
        if number % 300 == 0:
            tables.checkpoint()
    assert (visited, len(tables.clicks)) == (list(range(1, 1001)), 0)


def test_a_set_table_keeps_each_value_once_and_in_order(tables):
    for value in (300, 2, 70_000, 2):
        tables.queue.add(5, value)
    tables.queue.add(6, 1)
    assert (tables.queue.get(5), tables.queue.count(5), len(tables.queue)) == ([2, 300, 70_000], 3, 4)
    assert (tables.queue.get(5, 1, start=3), tables.queue.last(5, 2)) == ([300], [70_000, 300])
    tables.queue.remove(5, 300)
    assert (tables.queue.get(5), tables.queue.get(4), tables.queue.keys()) == ([2, 70_000], [], [5, 6])


def test_a_file_that_is_no_store_is_called_damaged(data):
    Store(data, create=True).close()
    (data / "store.lmdb").write_bytes(b"not a store" * 1000)
    with pytest.raises(OnefoldError, match="damaged"):
        Store(data)
