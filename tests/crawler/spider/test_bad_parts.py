"""One bad part of a site starves no other, and a host that turns us away is left alone."""

import pytest

from onefold.run import pipeline
from tests.site import html, prose


def publish(site, pages=60):
    paths = [f"/docs/p{n}" for n in range(pages)]
    for path in paths:
        site.page(path)
    return paths


def queued(folder):
    return sum(state == "queued" for state, _ in folder.states().values())


@pytest.mark.parametrize("bad", ["/shop/p{}", "/docs/bad{}"])
def test_a_failing_part_is_set_aside(site, folder, bad):
    paths, failing = publish(site), [bad.format(n) for n in range(70)]
    site.routes |= dict.fromkeys(failing, (502, {}, ""))
    run = folder.crawl(site.page("/", links=[*paths[:10], *failing, *paths[10:]]), concurrency=1)
    asked = set(failing) & set(site.requests)
    assert (folder.canonicals(site), run.failed, run.queued) == ({"/", *paths}, len(asked), 70 - len(asked))
    if "shop" in bad:
        assert run.went_wrong and len(asked) <= 55 and site.url("/shop/") in run.problems[0]
    for path in failing:
        site.page(path)
    assert (folder.crawl().went_wrong, len(folder.canonicals()), folder.check()) == (False, 131, [])


def test_a_host_that_fails_throughout_keeps_its_queue(site, folder):
    paths = publish(site)
    seed = site.page("/", links=paths)
    folder.crawl(seed, max_pages=1)
    site.routes |= dict.fromkeys(["/", *paths], (503, {}, ""))
    run = folder.crawl(concurrency=1)
    assert run.went_wrong and run.failed == len(set(paths) & set(site.requests)) == 60 - queued(folder) < 40


def firewall(site, is_closed):
    healthy, site.routes = site.routes, {}
    site.handler = lambda request: (403, {}, "Blocked") if is_closed(request) else healthy.get(request.path)


@pytest.mark.parametrize("concurrency", [1, 32])
@pytest.mark.parametrize("refresh", [False, True])
def test_a_firewall_stops_the_run_and_costs_no_url(site, folder, concurrency, refresh):
    seed = site.page("/", links=publish(site, 100))
    if refresh:
        folder.crawl(seed)
        site.log.clear()
    firewall(site, lambda request: len(site.log) > 10)
    run = folder.crawl(seed, concurrency=concurrency, refresh=refresh)
    assert run.went_wrong and "is turning us away" in run.problems[0]
    assert (run.failed, run.queued + run.stale >= 90, len(site.log) <= 20 + 2 * concurrency) == (
        0,
        True,
        True,
    )
    assert folder.crawl().went_wrong
    site.handler, site.routes = lambda request: None, {}
    site.page("/", links=publish(site, 100))
    assert (folder.crawl().went_wrong, len(folder.canonicals()), folder.check()) == (False, 101, [])


@pytest.mark.parametrize("status", [403, 451, 429, 500, 503])
def test_one_bad_answer_that_ends_a_run_is_checked(site, folder, status):
    """Each page links only to the next, so no run of bad answers ever forms."""
    for number in range(14):
        site.page(f"/p{number}", links=[f"/p{(number + 1) % 14}"])
    healthy, site.routes = site.routes, {}
    site.handler = lambda request: (status, {}, "No") if len(site.log) > 10 else healthy.get(request.path)
    assert folder.crawl(site.url("/p0")).went_wrong and folder.crawl().went_wrong
    site.routes, site.handler = healthy, lambda request: None
    assert (folder.crawl().went_wrong, len(folder.canonicals()), folder.check()) == (False, 14, [])


@pytest.mark.parametrize("status", [403, 500])
def test_one_bad_page_is_no_bad_host(site, folder, status):
    run = folder.crawl(site.page("/", links=[site.add("/bad", status=status)]))
    assert (run.went_wrong, run.failed, run.queued, site.requests.count("/")) == (False, 1, 0, 2)


def test_a_firewall_that_relents_is_asked_more_slowly(site, folder):
    seed = site.page("/", links=publish(site, 30))
    firewall(site, lambda request: 10 < len(site.log) <= 16)
    run = folder.crawl(seed, concurrency=1)
    assert (run.went_wrong, run.failed, run.fetched, len(folder.canonicals())) == (False, 0, 31, 31)


CHALLENGES = {
    "text": lambda n: html(f"Checking your browser before you go on. Request {n}f3a.", title="One moment"),
    "noindex": lambda n: html(
        "Prove that you are human.", head='<meta name=robots content=noindex><link rel=canonical href="/">'
    ),
    "script": lambda n: "<!doctype html><script>challenge()</script>",
}


def challenge(site, kind, is_closed):
    healthy, site.routes = site.routes, {}
    site.handler = lambda request: (
        CHALLENGES[kind](len(site.log)) if is_closed() else healthy.get(request.path)
    )
    return healthy


@pytest.mark.parametrize(
    ("kind", "pages", "concurrency"),
    [("text", 40, 1), ("text", 10, 1), ("noindex", 40, 32), ("script", 40, 4)],
)
def test_a_challenge_that_answers_200_stops_the_run_and_costs_no_url(site, folder, kind, pages, concurrency):
    seed = site.page("/", links=publish(site, pages))
    healthy = challenge(site, kind, lambda: len(site.log) > 10)
    run = folder.crawl(seed, concurrency=concurrency)
    assert run.went_wrong and "is turning us away" in run.problems[0]
    good = folder.canonicals()
    assert len(good) <= 9 and (run.new, run.queued) == (len(good), pages + 1 - len(good))
    pipeline.rebuild(folder.path, None)
    assert (folder.crawl().went_wrong, folder.canonicals(), folder.check()) == (True, good, [])
    site.routes = healthy
    assert (folder.crawl().went_wrong, len(folder.canonicals()), folder.check()) == (False, pages + 1, [])


def test_a_challenge_that_passes_costs_no_page(site, folder):
    seed = site.page("/", links=publish(site, 30))
    challenge(
        site,
        "text",
        lambda: len(site.log) > 10 and not any(each.time > site.log[10].time + 4 for each in site.log),
    )
    run = folder.crawl(seed, concurrency=1)
    assert (run.went_wrong, run.fetched, len(folder.canonicals()), folder.check()) == (False, 31, 31, [])


def test_soft_404s_are_no_challenge(site, folder):
    site.handler = lambda request: CHALLENGES["text"](0)
    run = folder.crawl(site.page("/", links=[f"/old/p{n}" for n in range(30)]), concurrency=1)
    assert (run.went_wrong, run.queued, site.requests.count("/")) == (False, 0, 2)


def test_a_members_area_is_no_firewall(site, folder):
    members = [site.add(f"/members/p{n}", html(prose("Members only", 9)), status=403) for n in range(40)]
    run = folder.crawl(site.page("/", links=[*members, *publish(site, 10)]), concurrency=1)
    assert (run.went_wrong, run.failed, run.queued, len(folder.canonicals())) == (False, 40, 0, 11)
    assert run.requests <= 53 + 4


def test_the_time_left_and_how_to_shorten_it(site, folder, clock, monkeypatch):
    monkeypatch.setattr("onefold.run.folder._REPORT_SECONDS", 0)
    clock.stop()
    estimates = []
    seed = site.page("/", links=publish(site, 40))
    run = pipeline.crawl(
        folder.path,
        None,
        seeds=[seed],
        flags={"delay": 2},
        on_progress=lambda run: estimates.append(run.seconds_left),
    )
    assert run.seconds_left is None and "--delay 0" in run.notes[0]
    assert 60 <= max(filter(None, estimates)) <= 2 * 42
