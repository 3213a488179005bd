"""Readers beside a writer: another user's, a paused one, and those that meet a compaction."""

import os
import shutil
import stat
import subprocess
import sys
import threading

import pytest

from onefold.search.searcher import Searcher
from onefold.store.errors import OnefoldError
from onefold.store.lmdb import guests
from onefold.store.store import FolderBusyError, Store
from tests.commands import ONEFOLD, Commands, started, stock
from tests.faults import fill, outcome
from tests.store.releases import Release

HOLD_A_SNAPSHOT = """
import pathlib, sys
from onefold.store.store import Store

with Store(pathlib.Path(sys.argv[1])) as store, store.read() as tables:
    print("reading", flush=True)
    input()
    print(set(tables.clicks.values()), flush=True)
"""
SEARCH_ON_DEMAND = """
import pathlib, sys
from onefold.search.searcher import Searcher
from onefold.store.store import Store

with Store(pathlib.Path(sys.argv[1])) as store:
    searcher = Searcher(store)
    for query in sys.stdin:
        print(searcher.search(query).total, flush=True)
"""
DIE_AT_RENAME = """
import os, pathlib, sys
from onefold.store.store import Store

renames = iter(range(int(sys.argv[2])))
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames, None) is None and os._exit(9))
Store(pathlib.Path(sys.argv[1])).compact()
"""


def as_a_guest(data, *command):
    """The command, for a user who may read the folder as others may, and no more."""
    if os.geteuid() or not shutil.which("setpriv"):
        pytest.skip("takes root and setpriv, to play two users")
    for path in (data, *data.rglob("*")):
        os.chown(path, 12345, 12345)
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *map(str, command)]


def talk_to(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, bufsize=1, **pipes)


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_every_file_follows_the_umask(site, folder, engine, umask):
    before = os.umask(umask)
    try:
        folder.crawl(stock(site), config=f"[index]\nengine = '{engine}'")
        folder.override("pin", site.url("/kettle-copy"))
        with Store(folder.path) as store:
            store.compact()
    finally:
        os.umask(before)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) & 0o666 for path in folder.path.rglob("*")}
    assert modes == dict.fromkeys(modes, 0o666 & ~umask)


def test_a_user_who_may_only_read_can_search_and_follows_the_writer(site, folder, data):
    folder.crawl(stock(site))
    checked = subprocess.run(as_a_guest(data, *ONEFOLD, "check", "--data", data), capture_output=True)
    assert checked.returncode == 0, checked
    pin = as_a_guest(data, *ONEFOLD, "pin", site.url("/kettle"), "--data", data)
    refused = subprocess.run(pin, capture_output=True, text=True)
    assert (refused.returncode, "Permission denied" in refused.stderr) == (1, True)
    with talk_to(as_a_guest(data, sys.executable, "-c", SEARCH_ON_DEMAND, data)) as guest:
        totals = []
        for number in range(2):
            folder.crawl(site.page(f"/samovar-{number}", title=f"Samovar {number}"))
            with Store(data) as store:
                store.compact()
            print("samovar", file=guest.stdin)
            totals.append(guest.stdout.readline())
        assert (totals, guest.communicate()[1]) == (["1\n", "2\n"], "")


def test_such_a_user_is_told_who_can_migrate_an_older_folder(tmp_path):
    release = Release(tmp_path)
    why = as_a_guest(release.data, *ONEFOLD, "why", release.url("/old"), "--json", "--data", release.data)
    done = subprocess.run(why, capture_output=True, text=True)
    assert (done.returncode, "awaits a migration" in done.stderr) == (1, True)


def rewrite(tables, rounds):
    for value in rounds:
        for key in range(1, 3000):
            tables.clicks.put(key, value)
        tables.checkpoint()


def test_the_writer_spares_such_a_users_snapshot(store, data):
    with store.write() as tables:
        rewrite(tables, [7])
        with talk_to(as_a_guest(data, sys.executable, "-c", HOLD_A_SNAPSHOT, data)) as guest:
            assert guest.stdout.readline() == "reading\n"
            go_on = threading.Timer(0.5, print, kwargs={"file": guest.stdin})
            go_on.start()
            rewrite(tables, range(10, 20))
            go_on.join()
            assert guest.communicate() == ("{7}\n", "")


def test_but_not_for_ever(store, data, monkeypatch):
    monkeypatch.setattr(guests, "PATIENCE_SECONDS", 0.05)
    with store.write() as tables:
        rewrite(tables, [7])
        with talk_to(as_a_guest(data, sys.executable, "-c", HOLD_A_SNAPSHOT, data)) as guest:
            assert guest.stdout.readline() == "reading\n"
            rewrite(tables, range(10, 20))
            assert "changed too much" in guest.communicate("\n")[1]


def test_a_paused_pager_holds_no_snapshot(site, folder, data):
    folder.crawl(site.page("/", links=[f"http://elsewhere.test/{number}" for number in range(2000)]))
    with started("urls", "--json", "--data", data) as paused, Store(data) as store:
        first, before = paused.stdout.readline(), (data / "store.lmdb").stat().st_size
        with store.write() as tables:
            rewrite(tables, range(100))
        assert (data / "store.lmdb").stat().st_size - before < 1_000_000  # 6 MB under a snapshot
        assert (paused.poll(), len([first, *paused.stdout])) == (None, 2001)


@pytest.fixture
def bloated(site, folder):
    folder.crawl(fill(site, 30))
    with Store(folder.path) as store, store.write() as tables:
        tables.documents.put(b"waste", os.urandom(2_000_000))
        tables.checkpoint()
        tables.documents.delete(b"waste")
    return outcome(folder)


def test_compact_frees_the_space_and_keeps_the_rest(bloated, folder, capsys):
    (folder.path / "store.lmdb").chmod(0o640)
    sizes = Commands(folder.path, capsys).json("compact")
    file = (folder.path / "store.lmdb").stat()
    assert sizes["bytes_before"] - 2_000_000 > sizes["bytes_after"] == file.st_size
    assert (outcome(folder), stat.S_IMODE(file.st_mode)) == (bloated, 0o640)


def test_an_open_reader_follows_a_compaction_by_another_process(bloated, folder, site):
    with Store(folder.path) as store:
        with store.read() as tables:
            subprocess.run([*ONEFOLD, "compact", "--data", folder.path], check=True)
            version, pages = tables.version, len(list(tables.pages.values()))
        subprocess.run(
            [*ONEFOLD, "crawl", site.page("/new", title="Samovar"), "--data", folder.path], check=True
        )
        assert Searcher(store).search("samovar").total == 1
        with store.read() as tables:
            assert (tables.version > version, len(tables.pages)) == (True, pages + 1)


@pytest.mark.parametrize("renames", [0, 1])
@pytest.mark.slow
def test_a_killed_compaction_loses_nothing_and_its_draft_goes(bloated, folder, renames):
    with Store(folder.path):
        killed = subprocess.run([sys.executable, "-c", DIE_AT_RENAME, folder.path, str(renames)])
        assert (killed.returncode, outcome(folder)) == (9, bloated)
        folder.crawl()
    assert (outcome(folder), list(folder.path.glob(".*"))) == (bloated, [])


def test_compact_waits_its_turn(store):
    with store.write(), pytest.raises(FolderBusyError):
        store.compact()


def test_a_store_that_is_removed_under_a_reader_is_reported(store, data):
    (data / "store.lmdb").unlink()
    with pytest.raises(OnefoldError, match="missing"), store.read():
        pass
