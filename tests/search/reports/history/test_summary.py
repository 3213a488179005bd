"""A run counts and reviews only the blocks of URLs that changed, and comes to what a whole pass would."""

import random

import pytest

from onefold.crawler.frontier import transitions
from onefold.search.reports.stats import census_of
from onefold.store.store import Store
from tests.site import prose

PATHS = [f"/{name}" for name in "abcdefghijklmnopqrstuvwx"]


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    for module in ("store.pages", "search.reports.history.summary"):
        monkeypatch.setattr(f"onefold.{module}.BLOCK", 3)


def make_due(folder, site, paths):
    with Store(folder.path) as store, store.write() as tables:
        for number, page in tables.pages.items():
            if page.url in map(site.url, paths):
                transitions.schedule(page, 0.0, page.interval)
                tables.pages.put(number, page)


def rewrite(site, path, rng):
    match rng.randrange(5):
        case 0:
            site.redirect(path, rng.choice(PATHS))
        case 1:
            site.add(path, status=404)
        case 2:
            site.page(path, head='<meta name="robots" content="noindex">')
        case _:
            site.page(path, prose(rng.randrange(6)), title="Page")


@pytest.mark.parametrize("seed", range(3))
def test_the_summary_agrees_with_a_census_after_each_small_refresh(site, folder, seed):
    rng = random.Random(seed)
    for path in PATHS:
        rewrite(site, path, rng)
    folder.crawl(site.page("/", links=PATHS))
    for _ in range(6):
        changed = rng.sample(PATHS, 3)
        for path in changed:
            rewrite(site, path, rng)
        make_due(folder, site, changed)
        site.log.clear()
        run = folder.crawl(due=True)
        assert set(site.page_requests) >= set(changed)
        assert run.fetched == len(set(site.page_requests))
        with folder.tables() as tables:
            census = census_of(tables)
        counted = [census.states[state] for state in ("canonical", "duplicate", "failed")]
        assert [run.canonicals, run.folded, run.failed] == counted
        assert run.skipped == census.reasons["excluded"]


def test_a_redirect_shares_the_new_fate_of_a_target_in_another_block(site, folder):
    site.redirect("/a", "/end")
    site.add("/end", status=404)
    assert folder.crawl(site.page("/", links=["/a", *map(site.page, PATHS[1:9])])).failed == 2
    site.page("/end", head='<meta name="robots" content="noindex">')
    make_due(folder, site, ["/end"])
    run = folder.crawl(due=True)
    assert (run.failed, run.skipped) == (0, {"noindex": 2})


def test_a_shorter_schedule_makes_pages_due_in_blocks_that_did_not_change(site, folder):
    folder.crawl(site.page("/", links=map(site.page, PATHS[:9])))
    assert folder.crawl(due=True).fetched == 0
    hasty = "[crawl.recrawl]\nmin_hours = 1e-9\nfirst_hours = 1e-9\nmax_hours = 1e-9"
    assert folder.crawl(due=True, config=hasty).fetched == 10


def test_a_new_seed_takes_in_what_was_out_of_scope_in_blocks_that_did_not_change(site, other_site, folder):
    folder.crawl(site.page("/", links=[other_site.page("/far"), *map(site.page, PATHS[:9])]))
    folder.crawl(other_site.page("/"))
    assert other_site.page_requests == ["/", "/far"]
