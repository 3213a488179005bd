"""A section that is down, pages that have expired or were taken down, and a site that goes behind a login."""

import pytest

from tests.crawler.outage.test_outages import OUTAGES, break_down, kettles, maintenance, publish
from tests.site import html, prose

ADS = [f"/jobs/{number}" for number in range(10)]


def list_in_sitemap(site, paths):
    site.add(
        "/sitemap.xml",
        "".join(f"{site.url(path)}\n" for path in paths),
        headers={"Content-Type": "text/plain"},
    )


@pytest.fixture
def crawled(site, folder):
    paths = publish(site, 20)
    for path in ADS:
        site.page(path, f"teapot {prose(path)}", title=f"Job {prose(path, 1)}", links=ADS[:3])
    site.page("/jobs/", links=ADS)
    site.page("/", links=[*paths, "/jobs/"])
    list_in_sitemap(site, [*paths, *ADS])
    folder.crawl(site.url())
    return paths


@pytest.mark.parametrize("with_its_index", [False, True])
@pytest.mark.parametrize("how", ["refresh", "due"])
def test_a_section_that_turns_into_a_notice_is_an_outage(site, folder, crawled, how, with_its_index):
    healthy = dict(site.routes)
    site.routes |= dict.fromkeys([*ADS, "/jobs/"] if with_its_index else ADS, maintenance)
    del site.routes[crawled[0]]
    folder.make_due([site.url(ADS[4]), site.url(crawled[0])])
    run = folder.crawl(**{how: True})
    assert run.went_wrong and run.problems[0].startswith(f"A part of {site.host} seems to be down")
    assert (folder.search("teapot").total, folder.search("maintenance").total, kettles(folder)) == (10, 0, 19)
    site.routes = healthy
    assert (folder.crawl(**{how: True}).stale, folder.check()) == (0, [])


@pytest.mark.parametrize(
    ("answer", "is_outage"),
    [
        ((200, {}, ""), True),
        ((302, {"Location": "/"}, ""), True),
        ((301, {"Location": "/"}, ""), False),
        ((404, {}, ""), False),
    ],
)
def test_a_section_that_gives_no_text_is_judged_by_its_status(site, folder, crawled, answer, is_outage):
    site.routes |= dict.fromkeys(ADS, answer)
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, folder.search("teapot").total, folder.check()) == (is_outage, 10 * is_outage, [])


@pytest.mark.parametrize("dropped_by", ["listing", "sitemap"])
def test_advertisements_that_expire_count_at_once(site, folder, crawled, dropped_by):
    site.routes |= dict.fromkeys(ADS[:8], maintenance)
    if dropped_by == "listing":
        site.page("/jobs/", links=ADS[8:])
    else:
        list_in_sitemap(site, [*crawled, *ADS[8:]])
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, folder.search("teapot").total) == (False, 2)


@pytest.mark.parametrize("index", [(404, {}, ""), (200, {}, html("The catalogue could not be loaded."))])
def test_an_index_that_fails_in_its_own_way_has_dropped_nothing(site, folder, crawled, index):
    site.routes |= dict.fromkeys(ADS, maintenance) | {"/jobs/": index}
    for _ in range(2):
        assert (folder.crawl(refresh=True).went_wrong, folder.search("teapot").total) == (True, 10)


def test_a_section_that_gives_more_errors_than_notices(site, folder, crawled):
    site.routes |= dict.fromkeys(ADS, (500, {}, "")) | dict.fromkeys(ADS[4:7:2], maintenance)
    folder.make_due([site.url(ADS[4])])
    assert (folder.crawl(due=True, retries=0).went_wrong, folder.search("teapot").total) == (True, 10)


@pytest.mark.parametrize(
    ("listed", "working", "is_outage"),
    [(slice(9, 12), slice(9, 12), False), (slice(0), slice(0), True), (slice(9, 12), slice(0), True)],
)
def test_most_pages_expire_only_if_those_still_listed_work(site, folder, listed, working, is_outage):
    paths = publish(site)
    folder.crawl(site.url())
    site.routes = {path: site.routes[path] for path in paths[working]}
    site.page("/", links=paths[listed])
    assert (folder.crawl(refresh=True).went_wrong, kettles(folder)) == (is_outage, 12 if is_outage else 3)


@pytest.mark.parametrize("removed", [7, 10])
def test_a_410_is_the_owners_word(site, folder, removed):
    paths = publish(site, 10)
    folder.crawl(site.url())
    site.routes |= dict.fromkeys(paths[:removed], (410, {}, ""))
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, run.gone, kettles(folder)) == (False, removed, 10 - removed)


def public(folder):
    with folder.tables() as tables:
        return sum(bool(page.seen and page.seen.text) and not page.private for page in tables.pages.values())


WALLS = {
    "401": lambda request: (401, {}, ""),
    "a form": OUTAGES["sign-in"],
    "single sign-on": lambda request: (302, {"Location": "http://127.0.0.2:9/oauth2/authorize?state=1"}, ""),
}


@pytest.mark.parametrize("wall", WALLS)
def test_a_site_that_goes_behind_a_login_is_hidden_at_once(site, folder, wall):
    paths = publish(site)
    folder.crawl(site.url())
    mend = break_down(site, WALLS[wall])
    folder.make_due([site.url(path) for path in paths[:2]])
    assert folder.crawl(due=True).went_wrong
    assert (kettles(folder), public(folder), folder.check()) == (12, 0, [])
    mend()
    assert (folder.crawl(due=True).went_wrong, public(folder), folder.check()) == (False, 13, [])
