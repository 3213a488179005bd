import itertools

import pytest

from tests.crawler.fetch.session.members import cookies_of
from tests.site import html, prose

REFUSALS = {
    "403": (403, {}, ""),
    "redirect": (302, {"Location": "/"}, ""),
    "notice": (200, {}, html("Please accept our cookies to go on.")),
}


def with_history(path, request, links=()):
    """A page that names those seen before it, and adds itself to them."""
    viewed = cookies_of(request).get("viewed", "")
    body = html(f"{prose(path)} {'Recently viewed' if viewed else ''} {viewed}", title=path, links=links)
    return 200, {"Set-Cookie": f"viewed={viewed}{path.replace('/', '.')}; Path=/"}, body


def test_a_page_does_not_depend_on_those_before_it(site, folder, crawl):
    def answer(request):
        if request.path == "/german":
            return 302, {"Location": "/", "Set-Cookie": "language=de"}, ""
        if "language" in cookies_of(request):
            return html("Willkommen")
        return with_history(request.path, request, ["/german", "/a", "/b", "/c"])

    for path in ("/", "/german", "/a", "/b", "/c"):
        site.add(path, answer)
    crawl(site.url(), concurrency=1)
    assert folder.canonicals(site) == {"/", "/a", "/b", "/c"}
    assert folder.search("viewed OR willkommen").total == 0
    assert [site.requests.count(path) for path in ("/a", "/b", "/c")] == [1, 1, 1]
    assert crawl(refresh=True).changed == 0


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_gate_gets_its_cookie_and_no_other(site, folder, crawl, refusal):
    def inside(request):
        if cookies_of(request).get("pass") != "1":
            return REFUSALS[refusal]
        return with_history(request.path, request, ["/in/a", "/in/b", "/in/c"])

    site.add("/", lambda request: with_history("/", request, ["/enter"]))
    site.add("/enter", status=302, headers={"Location": "/in/a", "Set-Cookie": "pass=1"})
    for path in ("/in/a", "/in/b", "/in/c"):
        site.add(path, inside)
    crawl(site.url())
    assert folder.canonicals(site) == {"/", "/in/a", "/in/b", "/in/c"}
    assert folder.search("viewed").total == 0
    assert site.requests.count("/in/c") == 1
    assert crawl(refresh=True).changed == 0
    assert folder.canonicals(site) == {"/", "/in/a", "/in/b", "/in/c"}


def test_a_page_that_was_refused_before_the_cookie_came_is_asked_for_again(site, folder, crawl):
    site.add("/inside", lambda request: html(prose(1)) if request.headers["Cookie"] else REFUSALS["403"])
    site.page("/way", links=[site.page("/enter", headers={"Set-Cookie": "pass=1"})])
    run = crawl(site.page("/", links=["/inside", "/way"]), concurrency=1)
    assert (folder.canonicals(site), run.failed) == ({"/", "/way", "/enter", "/inside"}, 0)


def test_a_start_page_that_asks_for_ones_age_is_read_after_the_answer(site, folder, crawl):
    question = html('Are you over 18? <a href="/yes">Yes</a>')
    site.add("/", lambda request: html(f"whisky {prose(1)}") if request.headers["Cookie"] else question)
    site.add("/yes", status=302, headers={"Location": "/", "Set-Cookie": "adult=1"})
    crawl(site.url())
    assert folder.search("whisky").total == 1


def test_of_many_sessions_the_one_that_was_let_in_is_used(site, folder, crawl):
    numbers, admitted = itertools.count(), set()

    def answer(request):
        session = cookies_of(request).get("sid") or str(next(numbers))
        if request.path == "/enter":
            admitted.add(session)
        if request.path == "/inside" and session not in admitted:
            return 403, {"Set-Cookie": f"sid={session}"}, ""
        links = {"/": ["/enter", "/a"], "/enter": ["/b", "/inside"]}.get(request.path, [])
        return 200, {"Set-Cookie": f"sid={session}"}, html(prose(request.path), links=links)

    site.handler = answer
    crawl(site.url(), concurrency=1, sitemaps=False)
    assert "/inside" in folder.canonicals(site)


def test_a_site_that_would_put_sessions_in_its_links_gets_its_cookie(site, folder, crawl):
    numbers = itertools.count(10**12)

    def answer(request):
        session = None if request.headers["Cookie"] else f"A{next(numbers)}"
        links = [f"/{name}{f';jsessionid={session}' if session else ''}" for name in "abc"]
        return (
            200,
            {"Set-Cookie": session and f"JSESSIONID={session}"},
            html(prose(request.path), links=links),
        )

    site.handler = answer
    crawl(site.url(), sitemaps=False)
    assert set(folder.states(site)) == {"/", "/a", "/b", "/c"}


def test_a_second_try_waits_its_turn_and_is_counted(site, crawl):
    site.add("/inside", lambda request: html(prose(1)) if request.headers["Cookie"] else REFUSALS["403"])
    run = crawl(
        site.page("/", links=["/inside"], headers={"Set-Cookie": "pass=1"}), delay=0.1, sitemaps=False
    )
    assert site.requests == ["/robots.txt", "/", "/inside", "/inside"]
    assert site.log[3].time - site.log[2].time >= 0.1
    assert run.requests == 4
