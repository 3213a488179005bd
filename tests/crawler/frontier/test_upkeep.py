"""A year costs what a day does, and an edit is found within a round."""

import zlib
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from onefold.crawler.record.schedule import Schedule
from onefold.crawler.settings import Recrawl
from onefold.store.errors import UsageError
from onefold.store.progress import Progress
from onefold.store.records import Observation, Page, Stage
from tests.crawler.frontier.test_recrawl import changes, found
from tests.crawler.predict.test_traps import TRAPS, around
from tests.site import prose

HOUR, DAY = 3600, 86_400


def round_after(seconds, site, folder, clock, **how):
    """The pages that it asked for."""
    clock.move_date(seconds)
    site.log.clear()
    folder.crawl(**how or {"due": True})
    return site.page_requests


def test_a_url_that_always_fails_backs_off_and_keeps_one_answer(site, folder, clock):
    site.add("/broken", lambda request: (500, {}, prose(len(site.log))))
    folder.crawl(site.page("/", links=["/broken"]))
    asked = [round_after(HOUR, site, folder, clock).count("/broken") for _ in range(8)]
    assert asked == [1, 0, 1, 0, 0, 0, 1, 0]
    with folder.tables() as tables:
        assert sum(capture.status == 500 for capture in tables.captures.values()) == 1
    site.page("/broken")
    folder.crawl()
    assert (folder.canonicals(site), folder.check()) == ({"/", "/broken"}, [])


def test_expiring_links_lapse_and_return_with_a_link(site, folder, clock):
    kept = [site.page(f"/p{n}") for n in range(8)]
    costs = []
    for week in range(5):
        site.routes = {path: route for path, route in site.routes.items() if not path.startswith("/offer")}
        site.page("/", links=[*kept, *(site.page(f"/offer/{week}-{n}") for n in range(3))])
        folder.crawl(site.url(), refresh=True)
        costs.append(len(site.page_requests))
        site.log.clear()
    assert costs[1:] == [costs[1]] * 4 and costs[1] <= 15 + 3  # The three are an outage's controls.
    site.page("/", links=[*kept, site.page("/offer/0-0")])
    folder.crawl(refresh=True)
    assert ("/offer/0-0" in folder.canonicals(site), folder.check()) == (True, [])


def test_links_that_expire_into_a_notice_lapse_too(site, folder):
    kept, offers, costs = [site.page(f"/p{n}") for n in range(8)], [], []
    for week in range(6):
        for path in offers:
            site.page(path, "This offer has ended. Have a look at our others.", title="Ended")
        offers = [f"/offer/{prose((week, n), 1)[:-1]}" for n in range(5)]
        site.log.clear()
        run = folder.crawl(site.page("/", links=[*kept, *map(site.page, offers)]), refresh=True)
        costs.append(len(site.page_requests))
        assert not run.went_wrong
    assert costs[-1] <= costs[2] + 2 and folder.check() == []


def test_links_that_expire_into_a_500_lapse_and_are_no_outage(site, folder, clock):
    kept, offers, costs = [site.page(f"/p{n}") for n in range(5)], [], []
    for week in range(7):
        site.routes |= dict.fromkeys(offers, (500, {}, ""))
        offers = [f"/offer/{week}-{n}" for n in range(4)]
        seed = site.page("/", links=[*kept, *(site.page(path, links=[path]) for path in offers)])
        clock.move_date(7 * DAY)
        run = folder.crawl(seed, refresh=True)
        costs.append(run.requests)
        assert not run.went_wrong
    assert costs[-1] == costs[-3] and len(folder.canonicals()) == 6 + 3 * 4
    site.page("/", links=[*kept, site.page("/offer/0-0")])
    folder.crawl(refresh=True)
    assert ("/offer/0-0" in folder.canonicals(site), folder.check()) == (True, [])


def test_an_unlinked_page_backs_off_and_outlasts_a_long_outage(site, folder, clock):
    kept = [site.page(f"/p{n}") for n in range(5)]
    folder.crawl(site.page("/", links=[*kept, site.page("/orphan")]))
    site.page("/", links=kept)
    folder.crawl(refresh=True)
    healthy = site.routes
    site.routes = dict.fromkeys(healthy, (500, {}, "")) | {"/": healthy["/"]}
    for _ in range(4):
        clock.move_date(7 * DAY)
        assert folder.crawl(refresh=True).went_wrong
    site.routes = healthy
    assert "/orphan" not in round_after(60, site, folder, clock, refresh=True)
    assert "/orphan" in round_after(DAY, site, folder, clock, refresh=True)
    assert "/orphan" in folder.canonicals(site)


def test_broken_links_take_turns_until_one_comes_back(site, folder, clock):
    broken = [f"/gone/{prose(n, 1)[:-1]}" for n in range(30)]
    folder.crawl(site.page("/", links=broken))
    rounds = [set(round_after(DAY, site, folder, clock, refresh=True)) - {"/"} for _ in range(3)]
    assert (list(map(len, rounds)), set().union(*rounds)) == ([10] * 3, set(broken))
    for path in broken:
        site.page(path)
    assert folder.crawl(refresh=True).new == 30


def test_a_clock_that_was_a_year_ahead(site, folder, clock):
    clock.move_date(365 * DAY)
    folder.crawl(site.page("/", links=[site.page("/a")]))
    assert set(round_after(-365 * DAY, site, folder, clock)) == {"/", "/a"}
    assert "/robots.txt" in site.requests
    assert round_after(HOUR, site, folder, clock) == []


def list_in_sitemap(site, dates):
    written = {site.url(path): datetime.fromtimestamp(date, UTC).isoformat() for path, date in dates.items()}
    entries = (f"<url><loc>{url}</loc><lastmod>{date}</lastmod></url>" for url, date in written.items())
    body = f"<urlset>{''.join(entries)}</urlset>"
    etag = f'"{zlib.crc32(body.encode())}"'

    def answer(request):
        is_known = request.headers["If-None-Match"] == etag
        return (304, {"Content-Length": None}, "") if is_known else (200, {"ETag": etag}, body)

    site.add("/sitemap.xml", answer)


def test_a_round_rechecks_what_has_a_newer_lastmod(site, folder, clock):
    dates = {f"/p{n}": clock.now() - 9 * DAY for n in range(6)}
    for path in dates:
        site.page(path)
    list_in_sitemap(site, dates)
    folder.crawl(site.page("/"))
    assert round_after(HOUR, site, folder, clock) == []
    assert site.log[-1].path == "/sitemap.xml" and site.log[-1].headers["If-None-Match"]
    for edit in range(3):
        site.page("/p3", f"kettle{edit} {prose('/p3')}")
        site.page(f"/new{edit}")
        list_in_sitemap(site, dates := dates | {"/p3": clock.now(), f"/new{edit}": clock.now()})
        assert sorted(round_after(HOUR, site, folder, clock)) == [f"/new{edit}", "/p3"]
        assert found(folder, site, f"kettle{edit}") == ["/p3"]


def test_a_lastmod_that_always_moves_is_not_believed(site, folder, clock):
    paths = [f"/p{n}" for n in range(6)]
    for path in paths:
        site.page(path)
    list_in_sitemap(site, dict.fromkeys(paths, clock.now()))
    folder.crawl(site.page("/"))
    costs = []
    for _ in range(4):
        list_in_sitemap(site, dict.fromkeys(paths, clock.now() + HOUR))
        costs.append(len(round_after(HOUR, site, folder, clock)))
    assert costs == [6, 6, 0, 0]


def test_a_lastmod_of_today_is_not_believed_though_it_stands_still_all_day(site, folder, clock):
    paths = [f"/p{n}" for n in range(4)]
    for path in paths:
        site.page(path)
    today = clock.now()
    list_in_sitemap(site, dict.fromkeys(paths, today))
    folder.crawl(site.page("/"), config="[crawl.recrawl]\nfirst_hours = 700")
    costs = []
    for half_days in range(1, 9):
        # Its order changes, so that it is read in every round.
        list_in_sitemap(site, dict.fromkeys(paths := paths[::-1], today + half_days // 2 * DAY))
        costs.append(len(round_after(DAY / 2, site, folder, clock)))
    assert costs == [0, 4, 0, 4, 0, 0, 0, 0]


def test_only_rechecks_the_named_pages_and_what_is_new_behind_them(site, folder):
    folder.crawl(site.page("/", links=[site.page(f"/p{n}") for n in range(6)]), max_pages=4, concurrency=1)
    site.page("/p1", f"kettle {prose('/p1')}", links=["/", site.page("/new", links=[site.page("/newer")])])
    site.log.clear()
    run = folder.crawl(only=[site.url("/p1"), site.page("/unlinked")])
    assert sorted(site.page_requests) == ["/new", "/newer", "/p1", "/unlinked"]
    assert (changes(run), run.queued, run.went_wrong) == ({"new": 3, "changed": 1}, 3, False)
    assert (folder.crawl().fetched, folder.check()) == (3, [])
    site.add("/p1", status=500)
    assert folder.crawl(only=[site.url("/p1")]).went_wrong
    with pytest.raises(UsageError, match="outside this folder's sites"):
        folder.crawl(only=["http://127.0.0.2:9/"])


def test_each_refresh_tries_a_fresh_sample_of_a_trap(site, folder, clock):
    folder.crawl(around(site, TRAPS["calendar in the query"]))
    known, indexed = set(site.requests), folder.canonicals()
    samples = [set(round_after(DAY, site, folder, clock, refresh=True)) - known for _ in range(2)]
    assert all(0 < len(sample) <= 10 for sample in samples) and not samples[0] & samples[1]
    assert (folder.canonicals(), folder.check()) == (indexed, [])
    site.handler = lambda request: "<main>" + prose(request.path) if "month" in request.path else None
    folder.crawl(refresh=True, accept_changes=True, max_pages=150)
    assert len(folder.canonicals()) > len(indexed) + 10


def test_a_page_that_one_run_asks_for_twice_counts_once():
    """Or a first crawl would report pages as unchanged."""
    progress = Progress(started=100.0)
    schedule, page = Schedule(Recrawl(), progress), Page("http://site.test/", stage=Stage.DONE)
    for time in (101.0, 102.0):
        before, page.seen = replace(page), Observation(1, time, 200, text=b"text")
        schedule.note(before, page, time)
    assert changes(progress) == {"new": 1}


def test_a_sitemaps_entries_and_their_hreflang_alternates_are_queued(site, folder):
    alternate = f'<xhtml:link rel="alternate" hreflang="de" href="{site.page("/de/a")}"/>'
    site.add("/sitemap.xml", f"<urlset><url><loc>{site.page('/a')}</loc>{alternate}</url></urlset>")
    folder.crawl(site.page("/"))
    with folder.tables() as tables:
        assert tables.pages[tables.number_of(site.url("/de/a"))].alternate
    assert folder.canonicals(site) == {"/", "/a", "/de/a"}
