"""A host's pace and its share of the connections, with the clock in the test's hands."""

import time
from itertools import pairwise

import pytest

from onefold.crawler.fetch.robots import RobotsRules
from onefold.crawler.messages import Response
from onefold.crawler.policy.pace import FAILURES_IN_A_ROW, Pace, retry_after
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.spider.hosts import Hosts
from onefold.store.records import Robots


def answer(status, **headers):
    pairs = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return Response("http://site.test/", 0.0, status, headers=pairs)


def ask(pace, response, now, *, first_try=True):
    pace.start(now)
    pace.finish(response, now, now, first_try=first_try)
    return pace.gap


def test_it_is_polite_except_on_loopback():
    public, local = (
        Hosts(CrawlSettings()).origin(each).host.pace for each in ("http://site.test", "http://127.0.0.1")
    )
    assert (public.delay, public.connections, local.delay, local.connections) == (1.0, 1, 0.0, 32)


def test_a_struggling_host_is_slowed_down_within_bounds_and_recovers():
    pace = Pace(delay=1.0, connections=2)
    assert [ask(pace, answer(503), now) for now in range(4)] == [2, 4, 8, 8]
    assert [ask(pace, answer(200), now) for now in range(4, 8)] == [4, 2, 1, 1]


def test_a_host_is_given_up_for_many_failing_urls_and_not_for_retries():
    pace = Pace(delay=0.0, connections=1)
    for now in range(100):
        ask(pace, answer(503), now, first_try=now < FAILURES_IN_A_ROW)
    assert pace.given_up is None
    ask(pace, answer(503), 100)
    assert pace.given_up.failure == "http-503"


def test_retry_after_as_a_date_is_read_by_the_servers_clock():
    now, later = "Mon, 01 Jan 2024 00:00:00 GMT", "Mon, 01 Jan 2024 00:00:30 GMT"
    assert retry_after(answer(503, date=now, retry_after=later)) == 30
    assert retry_after(answer(429, date=later, retry_after=now)) == 0
    assert retry_after(answer(429, retry_after="soon")) == 0


def test_an_asctime_date_is_in_utc_wherever_we_are(monkeypatch):
    response = answer(503, date="Mon, 01 Jan 2024 00:00:00 GMT", retry_after="Mon Jan  1 00:00:30 2024")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        pause = retry_after(response)
    time.tzset()
    assert pause == 30


def test_a_crawl_delay_under_one_scheme_holds_for_the_whole_host():
    hosts = Hosts(CrawlSettings())
    for name, delay in (("https://www.site.test", 5), ("http://site.test", 2)):
        record = Robots(0.0, 200, b"User-agent: *\nCrawl-delay: %d" % delay)
        hosts.origin(name).robots = RobotsRules(record, name, "Onefold")
    assert hosts.origin("http://site.test").host.crawl_delay == 5


def test_each_host_that_hangs_takes_half_of_what_is_left():
    hosts = Hosts(CrawlSettings(concurrency=32))
    origins = [hosts.origin(f"http://127.0.0.{number}") for number in (1, 2, 3)]
    for origin in origins:
        hosts.schedule(origin)
        while hosts.take_turn():
            hosts.connect(origin.host)
            hosts.schedule(origin)
    assert [origin.host.pace.in_flight for origin in origins] == [16, 8, 4]


def starts(pace, answers, now=0.0):
    """When each request is made, given the status of each answer and how long it takes."""
    times = []
    for status, seconds in answers:
        times.append(now := max(now, pace.next_request))
        pace.start(now)
        pace.finish(answer(status), now, now := now + seconds, first_try=True)
    return [round(after - before, 3) for before, after in pairwise(times)]


@pytest.mark.parametrize(("seconds", "settled"), [(0.01, 0.2), (0.25, 0.5), (3, 6)])
def test_the_pace_rises_to_five_a_second_or_half_the_hosts_time(seconds, settled):
    gaps = starts(Pace.of(CrawlSettings()), [(200, seconds)] * 30)
    assert gaps[0] >= 1 and gaps[-1] == min(gaps) == settled


@pytest.mark.parametrize("trouble", [(200, 0.4), (500, 0.01), (503, 0.01), (403, 0.01)])
def test_it_falls_back_at_once(trouble):
    gaps = starts(Pace.of(CrawlSettings()), [*[(200, 0.01)] * 20, trouble, (200, 0.01)])
    assert (gaps[-2], gaps[-1] >= 1) == (0.2, True)


def test_a_delay_that_was_set_or_asked_for_holds():
    asked = Pace.of(CrawlSettings())
    asked.keep_crawl_delay(2, 0)
    assert min(starts(asked, [(200, 0.01)] * 30)) >= 2
    assert min(starts(Pace.of(CrawlSettings(delay=1)), [(200, 0.01)] * 30)) >= 1
