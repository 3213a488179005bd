"""Settling: in parts as in one piece, and after few changes to a large folder."""

import random

import pytest
from msgspec.structs import replace

from onefold.dedup.score.signals import settle_signals
from onefold.store.store import Store
from tests.site import prose

PAGES = 40


def weave(site, path, targets):
    links = " ".join(f'<a href="{target}">{label}</a>' for target, label in targets)
    return site.page(path, f"{prose(path)} {links}", title=path)


@pytest.fixture
def woven(site, other_site, folder):
    rng = random.Random(1)
    paths = [f"/p{number}" for number in range(PAGES)]
    targets = [*paths, "/moved", "/missing", other_site.page("/")]
    site.redirect("/moved", "/p1")
    for path in paths:
        chosen = [(each, f"label{rng.randrange(3)}") for each in rng.sample(targets, 6)]
        weave(site, path, [("/p0", f"home{path}"), *chosen])
    folder.crawl(site.page("/", links=paths), other_site.url())


def signals(folder):
    with folder.tables() as tables:
        rows = {
            page.url: (tables.signals(at), tables.anchor_texts.get(at)) for at, page in tables.pages.items()
        }
        return rows, list(tables.sites.values())


def test_many_batches_and_parts_give_what_one_gives(woven, folder, monkeypatch):
    whole = signals(folder)
    small = {"graph._BATCH": 20, "signals._PART_BYTES": 700, "signals._IN_MEMORY_BYTES": 1}
    for name, value in small.items():
        monkeypatch.setattr(f"onefold.dedup.score.{name}", value)
    files = sorted(folder.path.iterdir())
    with Store(folder.path) as store, store.write() as tables:
        for table in (tables.signal_blocks, tables.anchor_texts, tables.sites):
            table.clear()
        settle_signals(tables, store.path)
    assert signals(folder) == whole
    assert sorted(folder.path.iterdir()) == files


def test_after_few_changes_new_pages_get_their_signals_and_the_rest_wait(woven, site, folder, monkeypatch):
    monkeypatch.setattr("onefold.store.tables.SMALL_FOLDER", 0)
    monkeypatch.setattr("onefold.store.tables._PASS_PER_CHANGE", 5)
    before, _ = signals(folder)
    site.redirect("/renamed", "/new/b")
    weave(site, "/new/a", [("/renamed", "quince"), ("/p5", "medlar")])
    weave(site, "/new/b", [("/new/a", "damson")])
    folder.crawl(site.url("/new/a"))
    partial, _ = signals(folder)
    assert {url: partial[url] for url in before} == before
    assert site.url("/new/b") in [hit.url for hit in folder.search("quince").hits]
    assert folder.check() == []

    folder.rebuild()
    whole, _ = signals(folder)
    assert "medlar" in whole[site.url("/p5")][1]
    for url in whole.keys() - before.keys():
        (ours, our_texts), (exact, texts) = partial[url], whole[url]
        assert (replace(ours, pagerank=0), our_texts) == (replace(exact, pagerank=0), texts)
        assert ours.pagerank == pytest.approx(exact.pagerank, rel=0.3)


def test_few_changes_add_up_to_a_whole_settling(woven, site, folder, monkeypatch):
    monkeypatch.setattr("onefold.store.tables.SMALL_FOLDER", 0)
    monkeypatch.setattr("onefold.store.tables._PASS_PER_CHANGE", 15)
    is_known = []
    for number in range(4):
        folder.crawl(weave(site, f"/new{number}", [("/p5", "medlar")]))
        is_known.append("medlar" in signals(folder)[0][site.url("/p5")][1])
    assert is_known == [False, False, False, True]


@pytest.mark.parametrize("path", ["/missing", "/p3"])
def test_a_page_that_comes_late_or_moves_has_its_links_at_once(woven, site, folder, monkeypatch, path):
    monkeypatch.setattr("onefold.store.tables.SMALL_FOLDER", 0)
    monkeypatch.setattr("onefold.store.tables._PASS_PER_CHANGE", 5)
    url = site.page("/missing") if path == "/missing" else site.page("/new")
    site.redirect("/p3", "/new")
    folder.make_due([site.url(path)])
    folder.crawl(due=True)
    ours = signals(folder)[0][url]
    folder.rebuild()
    assert ours == signals(folder)[0][url]
    assert ours[0].inlinks > 1


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("fate", ["noindex", "410", "401", "blocked"])
def test_link_texts_leave_with_their_page(site, folder, monkeypatch, fate, is_large):
    links = [(site.page("/guide"), "quince"), (site.redirect("/moved", site.page("/new")), "quince jam")]
    draft = weave(site, "/draft", links)
    folder.crawl(site.page("/", links=[draft, "/guide", "/moved"]), config="[crawl]")
    assert folder.search("quince", public_only=True).total == 3
    if is_large:
        monkeypatch.setattr("onefold.store.tables.SMALL_FOLDER", 0)
        monkeypatch.setattr("onefold.store.tables._PASS_PER_CHANGE", 0)
    served = status, _, body = site.routes["/draft"]
    if fate != "blocked":
        site.routes["/draft"] = (
            (int(fate), {}, "") if fate.isdigit() else (status, {"X-Robots-Tag": fate}, body)
        )
    folder.crawl(refresh=True, config=f"[crawl]\nblock = {[draft] * (fate == 'blocked')}")
    assert (folder.search("quince", public_only=True).total, folder.check()) == (0, [])

    site.routes["/draft"] = served
    monkeypatch.setattr("onefold.store.tables.SMALL_FOLDER", 100)
    folder.crawl(refresh=True, config="[crawl]")
    assert folder.search("quince", public_only=True).total == 3


def test_link_texts_follow_a_block_and_its_undo_with_no_crawl(site, folder):
    draft = weave(site, "/draft", [(site.page("/guide"), "quince")])
    folder.crawl(site.page("/", links=[draft, "/guide"]))
    for undo, hits in ((False, 0), (True, 2)):
        folder.override("block", "/draft", undo=undo)
        assert (folder.search("quince").total, folder.check()) == (hits, [])


@pytest.mark.parametrize("texts", [["quince"], []])
def test_link_texts_are_right_after_a_cut_short_settling_and_a_change_back(site, folder, monkeypatch, texts):
    guide = site.page("/guide")

    def crawl(labels):
        folder.crawl(weave(site, "/", [(guide, label) for label in labels]), guide, refresh=True)
        return signals(folder)[0][guide][1] or []

    def die(*_):
        raise SystemExit

    assert crawl(texts) == texts
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("onefold.dedup.score.signals.withdraw_anchor_texts", die)
        crawl(["medlar"])
    assert signals(folder)[0][guide][1] == ["medlar"]
    assert crawl(texts) == texts
    assert guide not in [hit.url for hit in folder.search("medlar").hits]
