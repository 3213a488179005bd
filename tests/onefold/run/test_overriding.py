"""Overrides and clicks on their way to the clusters."""

import threading

import pytest

from onefold.run import overriding
from onefold.store.errors import OnefoldError
from onefold.store.store import Store
from tests.commands import stock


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
    for step in (folder.crawl, folder.rebuild):
        step()
        assert tracked in folder.canonicals(site)
        assert ("/kettle" in folder.canonicals(site)) == (kind == "split")
    folder.override(kind, site.url(tracked), undo=True)
    assert folder.states(site)[tracked] == ("duplicate", "checksum")
    assert folder.check() == []


def test_clicks_can_change_the_representative(site, folder):
    folder.crawl(stock(site))
    with Store(folder.path) as store:
        for _ in range(100):
            overriding.click(store, site.url("/kettle-copy"))
    folder.crawl()
    assert "/kettle-copy" in folder.clusters(site)
