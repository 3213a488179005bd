"""The index follows the clusters, and survives what happens to its writer and its files."""

import multiprocessing
import os
import resource
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import psutil
import pytest

from onefold.indexer.indexer import Indexer
from onefold.indexer.settings import IndexSettings
from onefold.store.errors import OnefoldError, UsageError
from tests.corpus import Corpus, page, write_cluster

OAK, ELM, ASH = [page("/oak", "oak tree")], [page("/oak", "elm tree")], [page("/ash", "ash tree")]
WRITER = "onefold.indexer.child"


@pytest.fixture(params=["tantivy", "whoosh"])
def engine(request):
    return request.param


@pytest.fixture
def corpus(data, engine):
    with Corpus(data, engine=engine) as corpus:
        yield corpus


def test_follows_changes_and_a_searcher_sees_each_commit(corpus):
    assert corpus.found("tree") == set()
    assert corpus.index({"a": OAK, "b": ASH}) == 2
    assert corpus.found("tree") == {"a", "b"}
    assert corpus.index({"a": ELM, "b": None}) == 2
    assert (corpus.found("tree"), corpus.found("oak tree url:ash"), corpus.found("elm")) == (
        {"a"},
        set(),
        {"a"},
    )
    assert corpus.problems() == []


def test_threads_search_while_the_writer_commits(corpus):
    corpus.index({"a": OAK})
    done = threading.Event()

    def keep_searching(thread):
        totals = []
        while not done.is_set():
            totals.append(corpus.search(f"trees OR unknown{thread}x{len(totals)}").total)
        return set(totals)

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(keep_searching, thread) for thread in range(3)]
        try:
            for members in (ELM, OAK) * 6:
                corpus.index({"a": members})
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [{1}] * 3


def test_only_a_real_change_is_rewritten(corpus):
    first, copy, twin = page("/1", "oak"), page("/2", "oak", other="12:00"), page("/3")
    corpus.index({"a": [first, copy, twin]})
    files = sorted(corpus.store.index_path.iterdir())
    assert corpus.index({"a": [first, twin, page("/2", "oak", other="12:01")]}) == 0
    assert sorted(corpus.store.index_path.iterdir()) == files
    assert corpus.index({"a": [first, copy, page("/3", anchors=["timber"])]}) == 1
    assert corpus.index({"a": [copy, first, twin]}) == 1


def test_a_purge_keeps_no_file_that_held_a_removed_page(corpus):
    def segments():
        return {each.name for each in corpus.store.index_path.rglob("*") if each.suffix in (".term", ".seg")}

    corpus.index({f"c{n}": [page(f"/{n}", "tree")] for n in range(9)} | {"a": [page("/a", "quokka")]})
    before = segments()
    corpus.put({"a": None})
    with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
        indexer.purge()
    assert before and before.isdisjoint(segments())
    assert (len(corpus.found("tree")), corpus.found("quokka"), corpus.problems()) == (9, set(), [])


def test_a_new_index_keeps_no_term_of_the_second_index_that_format_2_had(corpus):
    corpus.index({"a": OAK})
    (corpus.store.index_path / "sections").mkdir()
    terms, own = (corpus.store.index_path / "sections" / name for name in (f"{'0' * 32}.term", "notes.txt"))
    terms.touch()
    own.touch()
    with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
        indexer.purge()
    assert (terms.exists(), own.exists()) == (False, True)


def test_assets_get_no_entry(corpus):
    assert corpus.index({"a": OAK}, searchable=False) == 0
    assert (corpus.found("oak"), corpus.problems()) == (set(), [])


def test_a_timed_replay_leaves_the_rest_logged(corpus):
    corpus.put({"a": OAK, "b": ASH})
    with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
        assert (indexer.replay(seconds=0), len(tables.index_log)) == (1, 1)
        assert (indexer.replay(), len(tables.index_log)) == (1, 0)


@pytest.fixture
def writer_process(monkeypatch):
    """Even one cluster is written by a process. Gives a function that finds it."""
    monkeypatch.setattr("onefold.indexer.indexer.WORTH_A_PROCESS", 1)
    return lambda: [each for each in psutil.Process().children() if WRITER in each.cmdline()]


def test_a_process_writes_what_this_one_would(corpus, writer_process):
    corpus.put({"a": OAK, "b": ASH})
    with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
        assert (indexer.replay(), len(writer_process())) == (2, 1)
    assert (corpus.found("tree"), writer_process()) == ({"a", "b"}, [])
    assert corpus.index({"a": ELM, "b": None}) == 2
    assert (corpus.found("tree"), corpus.found("elm"), corpus.problems()) == ({"a"}, {"a"}, [])


def test_a_cluster_may_change_while_the_process_works_on_it(data, writer_process):
    with Corpus(data) as corpus:
        corpus.put({"a": OAK, "b": ASH})
        with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
            assert indexer.replay(60, wait=False) == 0
            write_cluster(tables, "a", ELM)
            assert (indexer.replay(), len(tables.index_log)) == (3, 0)
        assert (corpus.found("tree"), corpus.found("elm"), corpus.problems()) == ({"a", "b"}, {"a"}, [])


def test_the_work_of_a_killed_process_is_done_again(data, writer_process):
    with Corpus(data) as corpus:
        corpus.put({"a": OAK})
        with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
            indexer.replay()
            write_cluster(tables, "a", ELM)
            indexer.replay(60, wait=False)
            writer_process()[0].kill()
            assert indexer.replay() == 1
        assert (corpus.found("elm"), corpus.search("tree").total, corpus.problems()) == ({"a"}, 1, [])


def test_a_word_of_any_length_is_survived(corpus):
    corpus.index({"a": [page("/1", f"oak {'x' * 100_000} {'f' * 128}")]})
    assert corpus.found(f"oak {'f' * 128}") == {"a"}


def test_other_settings_start_the_index_afresh(corpus, engine):
    corpus.index({"a": [page("/1", "chevaux running")]})
    assert (corpus.found("cheval"), corpus.found("runs")) == (set(), {"a"})
    corpus.settings = IndexSettings(engine=engine, language="french")
    assert corpus.index() == 1
    assert (corpus.found("cheval"), corpus.found("runs")) == ({"a"}, set())
    corpus.settings = IndexSettings(engine="whoosh" if engine == "tantivy" else "tantivy", language="none")
    assert corpus.index() == 1
    assert (corpus.found("cheval"), corpus.found("chevaux")) == (set(), {"a"})


def test_an_unknown_language_is_refused_and_costs_nothing(corpus):
    corpus.index({"a": OAK})
    corpus.settings = IndexSettings(language="klingon")
    with pytest.raises(UsageError, match=r"klingon.*english"):
        corpus.index()
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"language": "klingon"}, IndexSettings)
    assert corpus.problems() == []


def largest(path):
    files = (file for file in path.iterdir() if file.is_file() and file.suffix not in (".json", ".toc"))
    return max(files, key=os.path.getsize)


DAMAGE = {
    "lost": shutil.rmtree,
    "file lost": lambda path: largest(path).unlink(),
    "file cut": lambda path: os.truncate(largest(path), 20),
    "all overwritten": lambda path: [
        file.write_bytes(b"\xff" * 99) for file in path.rglob("*") if file.is_file()
    ],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("mender", ["writer", "searcher"])
def test_a_damaged_index_is_made_again(corpus, damage, mender):
    corpus.index({"a": OAK, "b": ASH})
    DAMAGE[damage](corpus.store.index_path)
    assert corpus.problems()
    if mender == "writer":
        assert corpus.index() == 2
    assert corpus.found("tree") == {"a", "b"}
    assert corpus.problems() == []


def test_a_changed_byte_is_noticed(data):
    with Corpus(data) as corpus:
        corpus.index({"a": OAK})
        with largest(corpus.store.index_path).open("r+b") as file:
            file.write(b"\xfe")
        assert "damaged" in corpus.problems()[0]
        assert corpus.index() == 1


def test_an_old_copy_of_the_index_is_not_trusted(corpus, tmp_path):
    corpus.index({"a": OAK})
    shutil.copytree(corpus.store.index_path, tmp_path / "old")
    corpus.index({"a": ELM})
    shutil.rmtree(corpus.store.index_path)
    shutil.copytree(tmp_path / "old", corpus.store.index_path)
    assert corpus.problems() == ["Cluster a has changed since it was indexed."]
    corpus.index()
    assert (corpus.found("elm"), corpus.problems()) == ({"a"}, [])


def test_a_lost_index_in_a_busy_folder_gets_a_clear_line(corpus):
    corpus.index({"a": OAK})
    shutil.rmtree(corpus.store.index_path)
    with corpus.store.write(), ThreadPoolExecutor() as pool:
        error = pool.submit(corpus.search, "oak").exception()
    assert isinstance(error, OnefoldError)
    assert "onefold rebuild" in str(error)


def test_check_tells_waiting_clusters_from_wrong_ones(corpus):
    corpus.index({"a": OAK})
    corpus.put({"b": ASH})
    with corpus.store.write() as tables:
        tables.clusters.delete("a")
    gone, waiting = corpus.problems()
    assert "Cluster a is gone" in gone
    assert "wait to be indexed: 1" in waiting


def killed_at_checkpoint(data, engine, number, after):
    with Corpus(data, engine=engine) as corpus, corpus.store.write() as tables:
        checkpoint, passed = tables.checkpoint, []

        def fatal():
            passed.append(1)
            if after or len(passed) < number:
                checkpoint()
            if len(passed) == number:
                os.kill(os.getpid(), signal.SIGKILL)

        tables.checkpoint = fatal
        with Indexer(corpus.store, tables, corpus.settings) as indexer:
            write_cluster(tables, "a", ELM)
            write_cluster(tables, "b", ASH)
            indexer.replay()


def in_a_child(target, *arguments):
    child = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
    child.start()
    child.join()
    return child.exitcode


@pytest.mark.parametrize(("number", "after"), [(1, True), (2, False)], ids=["before", "after"])
@pytest.mark.slow
def test_changes_taken_back_after_a_kill_around_the_engines_commit(corpus, data, engine, number, after):
    corpus.index({"a": OAK})
    assert in_a_child(killed_at_checkpoint, data, engine, number, after) == -signal.SIGKILL
    corpus.index({"a": OAK, "b": None})
    assert (corpus.found("tree"), corpus.found("elm OR ash"), corpus.problems()) == ({"a"}, set(), [])


def test_a_kill_after_the_engines_commit_doubles_nothing(corpus, data, engine):
    corpus.index({"a": OAK})
    assert in_a_child(killed_at_checkpoint, data, engine, 2, False) == -signal.SIGKILL
    corpus.index()
    assert (corpus.found("elm OR ash"), corpus.problems()) == ({"a", "b"}, [])


def killed_with_a_process_at_work(data):
    pytest.MonkeyPatch().setattr("onefold.indexer.indexer.WORTH_A_PROCESS", 1)
    killed_at_checkpoint(data, "tantivy", 1, True)


def test_the_next_writer_waits_for_the_process_of_one_that_was_killed(data):
    with Corpus(data) as corpus:
        corpus.index({"a": OAK})
        assert in_a_child(killed_with_a_process_at_work, data) == -signal.SIGKILL
        assert corpus.index() == 2
        assert (corpus.found("elm OR ash"), corpus.problems()) == ({"a", "b"}, [])


def out_of_space(data, engine):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with Corpus(data, engine=engine) as corpus:
        resource.setrlimit(resource.RLIMIT_FSIZE, ((data / "store.lmdb").stat().st_size + 100_000,) * 2)
        with pytest.raises(OnefoldError, match=r"Cannot write the index.*Free some disk space"):
            corpus.index()


def test_a_full_disk_gets_a_clear_line_and_loses_nothing(data, engine):
    with Corpus(data, engine=engine) as corpus:
        corpus.index({"a": OAK})
        # Small in the store, and large in that engine's files.
        text = "a b c d e f g h " * 200_000 if engine == "tantivy" else " ".join(map(str, range(5_000)))
        corpus.put({"b": [page("/long", f"tree {text}")]})
        assert in_a_child(out_of_space, data, engine) == 0
        assert corpus.index() == 1
        assert (corpus.found("tree"), corpus.problems()) == ({"a", "b"}, [])
