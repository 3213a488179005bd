"""Overrides and clicks on their way to the clusters."""

import threading

import pytest

from onefold.run import overriding
from onefold.search.reports.overrides import overrides
from onefold.store.errors import OnefoldError
from onefold.store.store import Store
from tests.commands import Commands, stock
from tests.site import prose


def rows(folder):
    with folder.tables() as tables:
        return overrides(tables)


def test_each_row_says_whether_it_is_in_force(site, folder):
    folder.crawl(stock(site))
    kettle, copy, teapot = map(site.url, ("/kettle", "/kettle-copy", "/teapot"))
    folder.override("split", copy)
    folder.override("merge", copy, teapot)
    assert [row.in_force for row in rows(folder)] == [True, True]
    folder.override("merge", teapot, kettle)
    assert [row.in_force for row in rows(folder)] == [False, True, True]
    folder.override("pin", teapot)
    folder.override("pin", kettle)
    assert [row.overruled for row in rows(folder)] == [True, False, False, True, False]
    folder.override("split", teapot)
    assert [(row.kind, row.in_force) for row in rows(folder) if not row.in_force] == [("merge", False)] * 2


def test_two_texts_part_with_their_copies(site, folder):
    paths = {"/a": "a", "/b": "b", "/b-copy": "b"}
    pages = [site.page(path, prose(text), title=text) for path, text in paths.items()]
    folder.crawl(*pages)
    a, b, copy = pages
    folder.override("merge", a, b)
    folder.override("merge", a, copy)
    folder.override("split", b, a)
    assert folder.clusters(site) == {"/b": {"/b-copy"}}
    site.page("/b-copy", prose("c"), title="c")
    folder.crawl(refresh=True)
    assert folder.clusters(site) == {}
    folder.override("split", b, undo=True)
    assert len(folder.canonicals()) == 1
    assert folder.check() == []


def test_any_decision_is_listed_and_undone_by_its_id(site, folder, capsys):
    folder.crawl(stock(site))
    cli = Commands(folder.path, capsys)
    folder.override("pin", site.url("/kettle-copy"))
    folder.override("synonym", "kettle", "boiler")
    assert "Made “kettle” a synonym of “boiler”." in cli.text("overrides")
    for row in rows(folder):
        assert f"Undone: {row.description}" in cli.text("overrides", "--undo", str(row.id))
    assert rows(folder) == []
    assert "no decision 99" in cli.run("overrides", "--undo", "99").err


def test_a_merge_can_be_undone_after_one_of_its_pages_has_moved(site, folder):
    folder.crawl(stock(site))
    folder.override("merge", site.url("/teapot"), site.url("/old"))
    site.redirect("/teapot", "/")
    folder.crawl(refresh=True)
    folder.override("merge", site.url("/old"), site.url("/teapot"), undo=True)
    with folder.tables() as tables:
        assert not len(tables.overrides)
    with pytest.raises(OnefoldError, match="no merge"):
        folder.override("merge", site.url("/kettle-copy"), site.url("/teapot"), undo=True)


def test_a_pin_outwaits_a_writer_that_ends_without_reading_the_inbox(site, folder):
    folder.crawl(stock(site))
    writing = threading.Event()

    def write_until_a_message_comes():
        with Store(folder.path) as store, store.write():
            writing.set()
            while not store.inbox.after(0):
                threading.Event().wait(0.1)

    writer = threading.Thread(target=write_until_a_message_comes)
    writer.start()
    writing.wait()
    folder.override("pin", site.url("/kettle-copy"))
    writer.join()
    assert "/kettle-copy" in folder.clusters(site)


@pytest.mark.parametrize("kind", ["pin", "split"])
def test_a_predicted_url_is_fetched_to_be_pinned_or_split(site, folder, kind):
    tracked = "/kettle?utm_source=mail"
    seed = stock(site)
    site.routes[tracked] = site.routes["/kettle"]
    folder.crawl(seed)
    folder.override(kind, site.url(tracked))
    (row,) = rows(folder)
    assert not row.in_force and "A crawl must fetch" in row.note
    for step in (folder.crawl, folder.rebuild):
        step()
        assert tracked in folder.canonicals(site)
        assert ("/kettle" in folder.canonicals(site)) == (kind == "split")
        assert rows(folder)[0].in_force
    folder.override(kind, site.url(tracked), undo=True)
    assert folder.states(site)[tracked] == ("duplicate", "checksum")
    assert folder.check() == []


def test_clicks_can_change_the_representative(site, folder):
    folder.crawl(site.page("/", links=[site.page(path, prose("k")) for path in ("/kettle", "/kettle-copy")]))
    assert "/kettle" in folder.clusters(site)
    with Store(folder.path) as store:
        for _ in range(100):
            overriding.click(store, site.url("/kettle-copy"))
    folder.crawl()
    assert "/kettle-copy" in folder.clusters(site)
