"""The gates that common servers put up, met with many requests at once."""

import itertools

import pytest

from tests.crawler.fetch.session.members import cookies_of
from tests.site import html, prose

PAGES = [f"/{letter}/{name}" for letter in "abcdefghijklmn" for name in ("one", "two")]
DEAD = [f"/gone-{letter}/page" for letter in "abcdefghij"]


def inside(request):
    if request.path == "/":
        return html(prose("/"), links=PAGES)
    return html(prose(request.path), links=PAGES) if request.path in PAGES else None


def bounce():
    """Another URL sets the cookie, and sends the visitor back."""

    def answer(request):
        if request.path.startswith("/check?to="):
            return 302, {"Location": request.path.partition("=")[2], "Set-Cookie": "ok=1; Path=/"}, ""
        if "ok" not in cookies_of(request):
            return 302, {"Location": f"/check?to={request.path}"}, ""
        return inside(request)

    return answer


def again(status, headers=lambda request: {}, body=""):
    """The URL sets the cookie itself, and has the browser come again."""

    def answer(request):
        if "ok" in cookies_of(request):
            return inside(request)
        return status, {"Set-Cookie": "ok=1; Path=/", **headers(request)}, body

    return lambda: answer


def question(*, is_in_place=False, home="/"):
    """The answer is kept in a session, and every stranger is given a new one."""
    numbers, admitted = itertools.count(), set()
    asking = html('Are you over 18? <a href="/yes">Yes</a>')

    def answer(request):
        known = cookies_of(request).get("PHPSESSID")
        session = known or f"s{next(numbers)}"
        headers = {} if known else {"Set-Cookie": f"PHPSESSID={session}; Path=/"}
        if request.path == "/yes":
            admitted.add(session)
            return 302, {"Location": "/", **headers}, ""
        if session in admitted:
            return inside(request)
        if is_in_place or request.path == "/age":
            return 200, headers, asking
        return 302, {"Location": "/age", **headers}, ""

    return answer


def notice():
    """No cookie is set before the answer, which leads on to a page of thanks."""

    def answer(request):
        if request.path == "/agree":
            return 200, {"Set-Cookie": "ok=1; Path=/"}, html(prose("thanks"), links=["/"])
        if "ok" in cookies_of(request):
            return inside(request)
        return html('Please accept our terms. <a href="/agree">I agree</a>')

    return answer


GATES = {
    "bounce": bounce,
    "302 to itself": again(302, lambda request: {"Location": request.path}),
    "301 to itself": again(301, lambda request: {"Location": request.path}),
    "reload": again(200, body='<meta http-equiv="refresh" content="0"><p>One moment, please</p>'),
    "reload by script": again(200, body="<script>location.reload()</script>"),
    "question": question,
    "question in place": lambda: question(is_in_place=True),
    "notice": notice,
}


@pytest.mark.parametrize("gate", GATES)
def test_every_page_behind_a_gate_is_found(site, folder, crawl, gate):
    answer = GATES[gate]()
    site.handler = lambda request: None if request.path == "/robots.txt" else answer(request)
    crawl(site.url(), *map(site.url, PAGES[:20]), concurrency=32, sitemaps=False)
    assert folder.canonicals(site) >= {"/", *PAGES}
    assert crawl(refresh=True).changed == 0
    assert folder.canonicals(site) >= {"/", *PAGES}


def test_behind_a_gate_a_page_may_be_gone_or_lead_elsewhere(site, folder, crawl):
    def answer(request):
        if "ok" not in cookies_of(request):
            return 302, {"Location": "/welcome"}, ""
        return (302, {"Location": "/z/end"}, "") if request.path == "/y/start" else None

    site.handler = answer
    site.add("/z/end", lambda request: html(prose(1)) if request.headers["Cookie"] else answer(request))
    site.page(
        "/welcome", "Please accept our terms.", links=[*DEAD, "/y/start"], headers={"Set-Cookie": "ok=1"}
    )
    crawl(site.url("/welcome"), concurrency=1, sitemaps=False)
    assert folder.canonicals(site) == {"/welcome", "/z/end"}
    assert {folder.states(site)[path][0] for path in DEAD} == {"failed"}
