"""A run counts and reviews only the blocks of URLs that changed, and comes to what a whole pass would."""

import random

import pytest

from onefold.search.reports.stats import census_of
from tests.site import prose

PATHS = [f"/{name}" for name in "abcdefghijklmnopqrstuvwx"]


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    for module in ("store.pages", "search.reports.history.summary"):
        monkeypatch.setattr(f"onefold.{module}.BLOCK", 3)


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
        folder.make_due([site.url(path) for path in changed])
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
    folder.make_due([site.url("/end")])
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


def test_a_predicted_url_is_asked_for_once_robots_txt_shuts_its_twin(site, folder):
    pages = [site.page(path) for path in PATHS]
    site.handler = lambda request: site.routes.get(request.path.partition("?")[0])
    variants = [f"{url}?visit={at}" for at, url in enumerate(pages)]
    folder.crawl(site.page("/", links=[*pages, *variants]), concurrency=1)
    url = next(url for url, state in folder.states(site).items() if state == ("duplicate", "predicted"))
    twin = url.partition("?")[0]
    site.add("/robots.txt", f"User-agent: *\nDisallow: {twin}$")
    folder.make_due([site.url(twin)])
    folder.crawl(due=True)
    assert folder.states(site)[url] == ("canonical", None)
