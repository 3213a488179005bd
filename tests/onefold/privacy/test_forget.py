"""`forget` leaves nothing of a page, costs no other page anything, and lasts until it is undone."""

import io
from itertools import chain
from pathlib import Path

import pytest

from onefold import Onefold
from onefold.run import forgetting
from onefold.store.errors import OnefoldError
from onefold.store.store import Store
from tests import archives
from tests.commands import Commands, stock
from tests.faults import copied_before_each_commit
from tests.onefold.privacy import outsiders
from tests.site import html, prose

FORGOTTEN = ("excluded", "forgotten")


@pytest.fixture
def cli(data, capsys):
    return Commands(data, capsys)


def secret(word, link):
    text = f'The {word} file. <a href="{link}">{word}link</a> {prose("secret", 200)}'
    return 200, {"X-Note": f"{word}header"}, html(text, title=f"{word}head")


@pytest.mark.parametrize("engine", ["tantivy", pytest.param("whoosh", marks=pytest.mark.slow)])
def test_nothing_of_any_version_is_left_anywhere(site, folder, cli, engine):
    site.routes["/secret"] = secret("quokka", "/teapot")
    url, config = site.url("/secret"), f"[index]\nengine = '{engine}'"
    folder.crawl(stock(site), url, site.page("/secretary"), config=config)
    site.routes["/secret"] = secret("wombat", "/kettle")
    folder.crawl(refresh=True)
    words, before = ["quokka", "wombat"], folder.states(site)
    assert {word for word, _ in outsiders.leaks(outsiders.of_files(folder.path), words)} == set(words)

    assert cli.json("forget", url, "--yes") == {"urls": [url], "pages": 1, "copies": []}
    queries, urls = ["kettle", "quok*", "wombax", "file"], [site.url("/kettle"), url]
    answers = chain(
        outsiders.of_files(folder.path),
        outsiders.of_reports(cli, queries, urls),
        outsiders.of_routes(folder.path, queries, urls, as_owner=True),
        outsiders.of_tools(folder.path, queries, urls, public=False),
    )
    assert outsiders.leaks(answers, words) == []
    assert (folder.states(site), folder.check()) == (before | {"/secret": FORGOTTEN}, [])


def test_no_family_finding_or_change_goes_on_quoting_it(site, folder, cli):
    text, words = prose("edition", 400), ["quokka", "wombat", "numbat"]
    twin = site.page("/twin", f"{text} The plain edition.", title="Editions")
    for word in words:
        # Each version mends one finding and brings another.
        said = f'{text} The {word} edition. <a href="/twin#{word}">{word}link</a> <img src="/{word}.png">'
        url = site.page("/secret", said, title="Editions")
        folder.crawl(site.page("/", links=[url, twin]), refresh=word != words[0])
    with folder.tables() as tables:
        for table in (tables.families, tables.history_events, tables.open_findings):
            assert "numbat" in str(list(table.values()))
        assert len(tables.earlier_texts)
    cli.text("forget", url, "--yes")
    assert (outsiders.leaks(outsiders.of_files(folder.path), words), folder.check()) == ([], [])


@pytest.mark.slow
def test_its_vectors_go_and_the_others_stay(site, folder, cli):
    pytest.importorskip("onefold.indexer.meaning.vectors")
    leave = site.page("/leave", "Staff get thirty days of paid holiday a year.", title="Annual leave")

    def vectors():
        with folder.tables() as tables:
            return set(tables.vectors.values())

    folder.crawl(leave, config="[index]\nsemantic = true")
    others, erased = vectors(), set()
    for text in ("Change the tyres of your car.", "Change the engine oil of your car."):
        folder.crawl(car := site.page("/car", text, title="Car maintenance"), refresh=True)
        erased |= vectors() - others
    cli.text("forget", car, "--yes")
    assert (len(erased), vectors()) == (2, others)
    stored = b"".join(file.read_bytes() for file in folder.path.rglob("*") if file.is_file())
    assert [each for each in erased if each[:32] in stored] == []
    assert [hit.url for hit in folder.search("vacation").hits] == [leave]


def test_it_names_the_urls_that_keep_an_earlier_version(site, folder, cli):
    moved, gone = site.page("/moved", prose(1), footer="Old"), site.page("/gone", prose(1))
    folder.crawl(site.page("/", links=[moved, gone]))
    url = site.page("/new", prose(1))
    site.add("/gone", status=410)
    site.page("/", links=[site.redirect("/moved", url), site.redirect("/short", url)])
    folder.crawl(refresh=True)
    assert cli.json("forget", url, "--yes")["copies"] == [moved, gone]


def test_no_compression_dictionary_goes_on_quoting_it(site, folder, cli):
    paths = [f"/{'drafts' if n % 2 else 'notes'}/{n}" for n in range(300)]
    for path in paths:
        site.page(
            path, prose(path, 12), footer=prose("footer", 24) + " The quokka plan." * ("drafts" in path)
        )
    folder.crawl(site.page("/", links=paths), config="[dedup]\npredict = false")
    with folder.tables() as tables:
        for table in (tables.bodies, tables.documents):
            assert any(b"quokka" in each for each in table._dictionaries.values())
    assert cli.json("forget", "/drafts/", "--yes")["pages"] == 150
    assert outsiders.leaks(outsiders.of_files(folder.path), ["quokka"]) == []
    assert (len(folder.canonicals()), folder.check()) == (151, [])


def test_nothing_brings_it_back_until_the_undo(site, folder, cli):
    folder.crawl(stock(site))
    url = site.url("/teapot")
    cli.text("export", "earlier.warc")
    cli.text("forget", url, "--yes")
    site.log.clear()
    folder.crawl(url, refresh=True, verify=True)
    assert "forgotten: 1" in cli.run("import", "earlier.warc").err
    folder.rebuild()
    assert ("/teapot" in site.requests, folder.states()[url]) == (False, FORGOTTEN)
    assert "Forgot" in cli.text("overrides")
    cli.text("forget", url, "--undo")
    folder.crawl()
    assert (folder.search("china").total, folder.check()) == (1, [])


def test_no_other_spelling_of_its_url_is_fetched_in_its_place(site, folder, cli):
    site.handler = lambda request: html(f"Quokka. {prose(1)}") if "secret" in request.path else None
    folder.crawl(site.page("/", links=["/secret", "/secret?utm_source=a"]))
    assert len(cli.json("forget", site.url("/secret"), "--yes")["urls"]) == 2
    site.page("/", links=["/secret", "/secret?utm_source=a", "/secret?utm_source=b"])
    site.log.clear()
    folder.crawl(refresh=True, verify=True)
    assert ([path for path in site.requests if "secret" in path], folder.search("quokka").total) == ([], 0)
    cli.text("forget", site.url("/secret"), "--undo")
    folder.crawl()
    assert folder.search("quokka").total == 1


def test_a_pattern_covers_later_urls_too(site, folder, cli):
    folder.crawl(site.page("/", links=[site.page("/drafts/1")]))
    cli.text("forget", "/drafts/", "--yes")
    site.page("/", links=[site.page("/drafts/2")])
    folder.crawl(refresh=True)
    assert (folder.states(site)["/drafts/2"], "/drafts/2" in site.requests) == (FORGOTTEN, False)
    Onefold(folder.path).forget("/drafts/", undo=True)
    folder.crawl()
    assert folder.canonicals(site) == {"/", "/drafts/1", "/drafts/2"}


def test_an_imported_page_returns_with_its_archive_after_the_undo(folder, cli):
    url = "http://archive.test/a"
    archives.save(Path("a.warc"), archives.response(url, archives.page("samovar")))
    for command in (
        ["import", "a.warc"],
        ["forget", url, "--yes"],
        ["forget", url, "--undo"],
        ["import", "a.warc"],
    ):
        cli.text(*command)
    assert folder.search("samovar").total == 1


def test_it_asks_first_and_names_the_copies_that_stay(site, folder, cli, monkeypatch):
    folder.crawl(stock(site))
    before = folder.states(site)
    for answer in ("", "no\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        outcome = cli.run("forget", site.url("/old"))
        assert (outcome.code, folder.states(site)) == (1, before)
    erased, _, staying = outcome.err.partition("stay unless")
    assert site.url("/kettle") in erased and site.url("/kettle-copy") in staying
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    cli.text("forget", site.url("/old"))
    states = folder.states(site)
    assert (states["/old"], states["/kettle"], folder.search("copper").total) == (FORGOTTEN, FORGOTTEN, 1)
    assert folder.check() == []


@pytest.mark.parametrize(("typed", "code"), [("/nowhere/", 1), ("regexp:(", 2), ("#note", 2), ("word", 2)])
def test_what_names_no_url_erases_nothing(site, folder, cli, typed, code):
    folder.crawl(site.page("/"))
    cli.refusal(code, "forget", site.url(), typed, "--yes")
    assert folder.canonicals(site) == {"/"}


def test_the_decision_cannot_be_made_without_the_erasing(site, folder):
    folder.crawl(site.page("/"))
    with pytest.raises(OnefoldError, match="onefold forget"):
        folder.override("forget", site.url())


@pytest.mark.slow
def test_cut_short_anywhere_it_is_finished_by_the_same_command(site, folder):
    site.routes["/secret"] = secret("quokka", "/")
    folder.crawl(site.page("/", links=["/secret"]))
    with copied_before_each_commit(folder) as copies, Store(folder.path) as store:
        forgetting.forget(store, [site.url("/secret")])
    for copy in copies:
        Onefold(copy.path).forget(site.url("/secret"))
        assert (outsiders.leaks(outsiders.of_files(copy.path), ["quokka"]), copy.check()) == ([], [])
