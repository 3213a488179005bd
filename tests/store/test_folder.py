"""The data folder among the user's files, on a failing disk, and when a part of it is lost."""

import os
import resource
import shutil
import subprocess

import lmdb
import pytest

from onefold.store.drafts import replacing
from onefold.store.store import Store
from tests.commands import ONEFOLD, Commands, stock

OUR_NAMES = ["index", "index/thesis.txt", "FORMAT", "FORMAT/a", "store.lmdb", "store.lmdb-lock"]
OUR_NAMES += ["inbox.lmdb", "inbox.lmdb-lock", "writer.lock"]


@pytest.fixture
def cli(data, capsys):
    return Commands(data, capsys)


@pytest.fixture
def crawled(site, folder):
    folder.crawl(stock(site))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", OUR_NAMES)
def test_a_folder_that_holds_one_of_our_names_is_refused_untouched(cli, data, site, name):
    write(data / name)
    before = contents(data)
    assert name.partition("/")[0] in cli.refusal(1, "crawl", site.url())
    assert (contents(data), site.requests) == (before, [])


def test_a_format_file_of_the_users_does_not_make_it_ours(cli, data, site):
    write(data / "FORMAT", "1\n"), write(data / "index/thesis.txt")
    before = contents(data)
    assert "store.lmdb is missing" in cli.refusal(1, "crawl", site.url())
    assert contents(data) == before
    lmdb.open(str(data / "store.lmdb"), subdir=False).close()
    assert "not Onefold's" in cli.refusal(1, "crawl", site.url())


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
def test_the_users_files_outlive_a_new_index(site, folder, data, engine):
    mine = [write(data / "notes.txt"), write(data / ".onefold-mine.part")]
    folder.crawl(stock(site), config=f"[index]\nengine = '{engine}'")
    first = {path for path, content in contents(data / "index").items() if content}
    mine += [write(data / "index" / name) for name in ("thesis.txt", "drafts/meta.json", "MAIN_ideas.txt")]
    folder.rebuild(f"[index]\nengine = '{'whoosh' if engine == 'tantivy' else 'tantivy'}'")
    assert [path.read_text() for path in mine] == ["mine"] * 5
    assert first & set(contents(data / "index")) == {data / "index/onefold.json"}
    assert (folder.search("vinegar").total, folder.check()) == (1, [])


@pytest.mark.parametrize("name", ["index", "index/meta.json"])
def test_what_took_the_place_of_the_index_is_left_alone(crawled, cli, data, name):
    shutil.rmtree(data / "index")
    mine = write(data / name)
    assert ("Move it away" in cli.refusal(1, "rebuild"), mine.read_text()) == (True, "mine")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.warc", "out.warc.gz"])
def test_an_export_replaces_only_an_export(crawled, cli, tmp_path, name):
    for _ in range(2):
        cli.text("export", name)
    mine = write(tmp_path / name, "url,visits\n")
    assert ("is not an export" in cli.refusal(2, "export", name), mine.read_text()) == (True, "url,visits\n")


def test_the_next_export_removes_a_killed_ones_draft_but_not_a_live_ones(crawled, cli, tmp_path):
    (tmp_path / "out").mkdir()
    with replacing(tmp_path / "out" / "live.csv") as live:
        write(tmp_path / "out" / f".onefold-{'0' * 16}.part")
        cli.text("export", "out/next.csv")
        assert set(map(str, (tmp_path / "out").iterdir())) == {live.name, str(tmp_path / "out/next.csv")}


@pytest.mark.parametrize("size", [None, 0, 5000, 8192, 65536])
def test_a_lost_store_is_never_taken_for_an_empty_one(crawled, cli, data, site, size):
    store = data / "store.lmdb"
    store.unlink() if size is None else os.truncate(store, size)
    for command in (["check"], ["search", "kettle"], ["crawl", site.url()]):
        assert "Restore it from a backup" in cli.refusal(1, *command)
    assert (store.stat().st_size if store.exists() else None) == size


@pytest.mark.parametrize("lose", [os.unlink, lambda path: os.truncate(path, 0)])
def test_overrides_work_after_the_inbox_is_lost(crawled, folder, site, lose):
    folder.override("split", site.url("/kettle-edited"))
    lose(folder.path / "inbox.lmdb")
    assert folder.override("pin", site.url("/kettle-copy"))
    assert {"/kettle-copy", "/kettle-edited"} <= folder.canonicals(site)


def test_a_damaged_inbox_fails_the_check(crawled, cli, data):
    write(data / "inbox.lmdb", "noise" * 4000)
    assert "Remove it" in cli.refusal(1, "check")


def test_an_inbox_that_is_newer_than_the_store_stops_no_writer(site, folder, tmp_path):
    folder.crawl(stock(site), max_pages=1)
    shutil.copy(folder.path / "store.lmdb", tmp_path / "backup")
    folder.crawl(site.page("/later"))
    folder.override("merge", site.url("/later"), site.url("/teapot"))
    shutil.copy(tmp_path / "backup", folder.path / "store.lmdb")
    folder.crawl()
    assert ("/teapot" in folder.canonicals(site), folder.check()) == (True, [])


@pytest.mark.parametrize("room", [0, 5000, 30_000])
def test_a_pin_without_room_gets_one_line_and_works_later(crawled, folder, site, room):
    done = subprocess.run(
        [*ONEFOLD, "pin", site.url("/kettle-copy"), "--data", folder.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n"), "disk space" in done.stderr) == (1, 1, True)
    folder.override("pin", site.url("/kettle-copy"))
    assert "/kettle-copy" in folder.canonicals(site)


def test_lock_files_are_not_sparse(data):
    """LMDB writes to them through a map, where a full disk is a SIGBUS."""
    Store(data, create=True).close()
    (data / "store.lmdb-lock").unlink()
    with Store(data):
        lock = (data / "store.lmdb-lock").stat()
    assert lock.st_blocks * 512 >= lock.st_size
