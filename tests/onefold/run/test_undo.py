"""Undo restores exactly, and repeating a change is harmless: over random overrides, by every way in.

However decisions are repeated and undone, the folder is as if only those that remain had been made.
"""

import random
import shutil
import threading
from contextlib import suppress

import pytest

from onefold.run import overriding
from onefold.search.reports.overrides import overrides
from onefold.search.reports.rules import rule_rows
from onefold.search.reports.urls import url_rows
from onefold.store.overrides import overrides_of
from tests.commands import Commands
from tests.folder import Folder
from tests.search.web.conftest import serving
from tests.seeds import seeds
from tests.site import Site, html, prose

PAGES = ["/a", "/a-copy", "/a-edited", "/b", "/c", "/a?utm_source=x", "/old", "/listed/b"]
CONFIG = '[dedup.address_pairs]\n"{0}/" = ["{0}/listed/"]'


def answer(request):
    path = request.path.partition("?")[0]
    if path.startswith("/item/"):
        return html(prose(path), title=path)
    if path.startswith("/calendar/"):
        day = int(path.rpartition("/")[2])
        return html(
            "Nothing is planned.", title="Calendar", links=[f"/calendar/{2 * day + n}" for n in (0, 1)]
        )
    return None


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A folder with a tracking rule, a user's rule, a learned rule and a trap, and the URLs to override."""
    folder = Folder(tmp_path_factory.mktemp("undo") / "data")
    with Site() as site:
        site.handler = answer
        for path, text in {"/a": "", "/a-copy": "", "/a-edited": " Edited today."}.items():
            site.page(path, prose("a", 240) + text, title="A")
        site.page("/b", title="B")
        site.page("/c", title="C")
        site.redirect("/old", "/b")
        items = [f"/item/{n}{query}" for n in range(20) for query in ("", "?ref=menu")]
        folder.crawl(
            site.page("/", links=[*PAGES, *items, "/calendar/1"]), config=CONFIG.format(site.url(""))
        )
        site.routes |= {"/a?utm_source=x": site.routes["/a"], "/listed/b": site.routes["/b"]}
        yield folder.path, *subjects_in(folder, site), site


def subjects_in(folder, site):
    with folder.tables() as tables:
        rules = {row.id: row.origin for row in rule_rows(tables) if row.fetches_saved}
        guessed = [row.url for row in url_rows(tables) if row.reason == "predicted" and "ref=" in row.url]
    assert {"tracking", "user", "trap"} < set(rules.values())
    return [*map(site.url, PAGES), *guessed[:2]], sorted(rules)


@pytest.fixture(params=["commands", "pages"])
def change(request, crawled, data, capsys):
    """Makes or undoes an override, and says whether that was accepted."""
    shutil.copytree(crawled[0], data)

    def by_command(kind, *subjects, undo=False):
        words = ["rules", "--on" if undo else "--off"] if kind == "rule-off" else [kind, *["--undo"] * undo]
        return Commands(data, capsys).run(*words, *subjects).code == 0

    def by_page(kind, *subjects, undo=False):
        fields = dict(zip(["rule"] if kind == "rule-off" else ["url", "other"], subjects, strict=False))
        return client.post("/overrides", kind=kind, undo=int(undo), **fields).status == 303

    if request.param == "commands":
        yield by_command
    else:
        with serving(data) as client:
            yield by_page


def picture(folder):
    with folder.tables() as tables:
        return {
            "urls": list(url_rows(tables)),
            "rules": {row.id: (row.state, row.fetches_saved) for row in rule_rows(tables)},
            "overrides": [(each.kind, each.subjects) for each in overrides_of(tables)],
            "pages": [(page.stage, page.rule, page.twin, page.forced) for page in tables.pages.values()],
            "queued": len(tables.queue),
        }


@pytest.mark.parametrize("seed", seeds(2))
def test_undoing_in_reverse_passes_through_every_earlier_state(crawled, change, folder, seed):
    rng, (_, urls, rules, _) = random.Random(seed), crawled
    urls = rng.sample(urls, 5)  # few, so that the overrides meet
    done = []

    def undo_the_last():
        override, before = done.pop()
        for _ in range(rng.choice([1, 2])):
            assert change(*override, undo=True), override
            assert picture(folder) == before, override

    for _ in range(16):
        kind, before = rng.choice(["pin", "split", "merge", "rule-off"]), picture(folder)
        subjects = [rng.choice(rules)] if kind == "rule-off" else rng.sample(urls, 1 + (kind == "merge"))
        if any(kind == made and set(subjects) & set(named) for (made, *named), _ in done):
            continue  # Made again, it would replace the first, and one undo would take back both.
        if change(kind, *subjects) and (after := picture(folder)) != before:
            done.append(((kind, *subjects), before))
            if rng.random() < 0.3:
                assert change(kind, *subjects)
                assert picture(folder) == after
            if rng.random() < 0.2:
                undo_the_last()
    assert len(done) > 3
    while done:
        undo_the_last()
    assert folder.check() == []


@pytest.mark.parametrize("kinds", [("merge", "split"), ("pin", "pin")])
def test_a_decision_made_again_is_gone_after_one_undo(crawled, change, folder, kinds):
    a, copy, _, b, c = crawled[1][:5]
    first, second = {"merge": (("merge", b, c), ("split", c)), "pin": (("pin", a), ("pin", copy))}[kinds[0]]
    untouched = picture(folder)
    assert change(*second)
    second_alone = picture(folder)
    assert change(*second, undo=True)
    assert all(change(*step) for step in (first, second, first))
    assert not {b, c} <= folder.canonicals() if "merge" in kinds else a in folder.canonicals()
    for _ in range(2):
        assert change(*first, undo=True)
        assert picture(folder) == second_alone
    assert change(*second, undo=True)
    assert picture(folder) == untouched


def test_each_rule_and_prediction_comes_back_in_either_order(crawled, change, folder):
    _, urls, rules, _ = crawled
    before = picture(folder)
    steps = [("split", urls[-1]), ("pin", urls[5]), *(("rule-off", rule) for rule in rules)]
    for undo in (False, True):
        assert all(change(*step, undo=undo) for step in steps)
    assert picture(folder) == before


def random_steps(rng, urls, rules, count):
    """Decisions and undoings in any order, from so few that most come again."""
    pool = [("merge", *sorted(rng.sample(urls, 2))) for _ in range(2)]
    pool += [(kind, url) for kind in ("pin", "split") for url in rng.sample(urls, 3)]
    pool += [("rule-off", rule) for rule in rng.sample(rules, min(2, len(rules)))]
    standing = []
    for _ in range(count):
        undo = bool(standing) and rng.random() < 0.4
        step = rng.choice(standing if undo else pool)
        standing = [each for each in standing if each != step] + [step] * (not undo)
        yield step, undo, standing


def copy_with(crawled, path, decisions):
    shutil.copytree(crawled[0], path)
    folder = Folder(path)
    for decision in decisions:
        folder.override(*decision)
    return folder


def effects(folder):
    with folder.tables() as tables:
        return [(row.description, row.in_force, row.note) for row in overrides(tables)]


def fetched_pages(crawled):
    return crawled[1][:5]


@pytest.mark.parametrize("seed", seeds(4))
def test_only_the_decisions_that_remain_count(crawled, tmp_path, seed):
    folder = copy_with(crawled, tmp_path / "changed", [])
    steps = list(random_steps(random.Random(seed), fetched_pages(crawled), crawled[2], 24))
    for step, undo, _ in steps:
        folder.override(*step, undo=undo)
    direct = copy_with(crawled, tmp_path / "direct", steps[-1][2])
    assert picture(folder) == picture(direct)
    assert effects(folder) == effects(direct)
    assert folder.check() == []


@pytest.mark.parametrize("seed", seeds(2))
def test_a_running_crawl_takes_decisions_in_as_if_they_came_after_it(crawled, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(overriding, "PATIENCE_SECONDS", 0)
    folder, site = copy_with(crawled, tmp_path / "changed", []), crawled[3]
    steps = list(random_steps(random.Random(seed), fetched_pages(crawled), [], 16))
    waiting, applied = steps[::-1], []

    def decide_and_answer(request):
        with suppress(IndexError), one_at_a_time:
            step, undo, _ = waiting.pop()
            applied.append(folder.override(*step, undo=undo))
        return answer(request)

    one_at_a_time = threading.Lock()
    monkeypatch.setattr(site, "handler", decide_and_answer)
    folder.crawl(refresh=True)
    assert applied == [False] * len(steps)
    direct = copy_with(crawled, tmp_path / "direct", steps[-1][2])
    assert effects(folder) == effects(direct)
    assert together(folder, fetched_pages(crawled)) == together(direct, fetched_pages(crawled))
    assert folder.check() == []


def together(folder, urls):
    with folder.tables() as tables:
        return {row.url: row.canonical for row in url_rows(tables) if row.url in urls}


@pytest.mark.parametrize("kinds", [["split"], ["pin"], ["pin", "split", "pin"]])
def test_a_predicted_url_that_was_fetched_meanwhile_returns_to_its_cluster(crawled, tmp_path, kinds):
    predicted = [crawled[1][5], crawled[1][-1]]
    steps = [(kind, url) for kind in kinds for url in predicted]
    before = together(Folder(crawled[0]), crawled[1])
    folder = copy_with(crawled, tmp_path / "changed", steps)
    assert not any(in_force for _, in_force, _ in effects(folder))
    folder.crawl()
    assert all(in_force for _, in_force, _ in effects(folder))
    assert set(predicted) <= folder.canonicals()
    for step in steps:
        folder.override(*step, undo=True)
    assert (together(folder, crawled[1]), effects(folder), folder.check()) == (before, [], [])
