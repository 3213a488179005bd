"""Sends a site's cookies back only where it refuses a request without them.

That keeps a page the same whichever pages were fetched before it. A gate is whatever refuses a request for
want of a cookie, such as a consent notice or an age check. After a refusal the request is repeated with the
cookies that the site has offered, and those that it turns out to need are kept.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

from onefold.crawler.fetch.client import Request, Send, content_of, location_of
from onefold.crawler.fetch.cookies import Cookie, Jar, overlaid, set_by
from onefold.crawler.fetch.session.refusals import is_notice, is_past, is_refusal, redirect_base
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import origin_of, path_of

_MOST_FAILED_TRIES = 8  # The limit holds for one kind of refusal and one set of cookie names.
_MOST_TESTED = 12  # Finding out whether a cookie is needed costs one request for each.
_GATED_DIRECTORIES = 10  # With more gated directories than this, the whole site counts as gated.
_REMEMBERED = 10_000
_LOOKS_FOR_SESSION_LINKS = 3
_LOOKS_FOR_NOTICES = 20  # After so many ordinary pages, a site that sets no cookie is no longer checked.
_MOST_RETURN_COOKIES = 3


@dataclass(slots=True)
class _GatedSite:
    needed_cookies: Jar = field(default_factory=Jar)
    directories: set[str] = field(default_factory=set)  # where it needed them
    is_gated_throughout: bool = False
    failed_tries: Counter[tuple[str, frozenset[str]]] = field(default_factory=Counter)
    # How often each cookie's value was looked for in links.
    link_searches: Counter[str] = field(default_factory=Counter)
    ordinary_pages: int = 0
    # The URLs of its notices, and of the pages that its refusals redirect to.
    gates: set[str] = field(default_factory=set)
    # The cookies that came with a redirect back to a URL that had refused us, by that URL.
    return_cookies: dict[str, list[Cookie]] = field(default_factory=dict)
    breakthroughs: int = 0  # How often new cookies were found that may open a URL which was refused before.

    def note_breakthrough(self) -> None:
        self.breakthroughs += 1
        self.failed_tries.clear()


class _Attempt(NamedTuple):
    names: frozenset[str]  # of the cookies tried
    breakthroughs: int  # The site's `breakthroughs` when the attempt began.


class Gates:
    def __init__(self) -> None:
        self._offered = Jar()
        # Gates usually set their cookies in a redirect, so these are preferred.
        self._offered_by_redirects = Jar()
        self._offered_by: dict[str, list[Cookie]] = {}
        self._sites = defaultdict[str, _GatedSite](_GatedSite)
        self._refused: dict[str, _Attempt] = {}  # by URL
        self._asked_again: set[str] = set()

    async def visit(self, request: Request, send: Send, referrer: str) -> Response:
        url = request.url
        site = self._sites[origin_of(url)]
        is_gated = site.is_gated_throughout or (site.directories and _directory_of(url) in site.directories)
        sent = site.needed_cookies.for_url(url) if is_gated else ()
        response = await send(request.with_cookies(sent) if sent else request)
        issued, breakthroughs = set_by(response), site.breakthroughs
        is_refused = is_refusal(response) or self._is_notice(site, response, issued)
        cookie_sets = list(self._cookie_sets(site, response, issued, referrer)) if is_refused else []
        self._note_cookies(site, response, issued, () if is_refused else sent)
        self._refused.pop(url, None)
        if in_links := _session_cookies_in_links(site, response, issued):
            # Without its cookie, this site would put a new session in every link of every page.
            site.needed_cookies.update(in_links)
            site.is_gated_throughout = True
            return await send(request.with_cookies(overlaid(sent, in_links)))
        if not is_refused:
            return response
        cookie_sets = [
            cookies for cookies in dict.fromkeys(cookie_sets) if cookies and set(cookies) != set(sent)
        ]
        if opened := await self._try_cookie_sets(site, request, send, response, cookie_sets):
            return opened
        self._remember_refusal(url, _Attempt(_names(chain(sent, issued, *cookie_sets)), breakthroughs))
        # A button such as "Yes, let me in" sets a cookie and leads back, so that page is tried again.
        if issued and location_of(response) == referrer:
            self._remember_refusal(referrer, _Attempt(frozenset(), breakthroughs))
        return response

    def worth_asking_again(self) -> list[str]:
        """The URLs that were refused before the site offered a cookie for them.

        Each is returned only once.
        """
        urls = [
            url
            for url, attempt in self._refused.items()
            if _names(self._offered.for_url(url)) - attempt.names
            or self._sites[origin_of(url)].breakthroughs > attempt.breakthroughs
        ]
        for url in urls:
            del self._refused[url]
        self._asked_again.update(urls)
        return urls

    def _is_notice(self, site: _GatedSite, response: Response, issued: list[Cookie]) -> bool:
        """Whether a page is a gate with status 200.

        It checks pages that have cookies on offer, and a site's first pages, since a gate may set none.
        """
        is_early = site.ordinary_pages < _LOOKS_FOR_NOTICES
        if not (is_early or issued or self._offered.for_url(response.url)):
            return False
        if not is_notice(response):
            site.ordinary_pages += 1
            return False
        if len(site.gates) < _REMEMBERED:
            site.gates.add(response.url.partition("?")[0])
        return True

    def _cookie_sets(
        self, site: _GatedSite, refusal: Response, issued: list[Cookie], referrer: str
    ) -> Iterator[tuple[Cookie, ...]]:
        """Yields the sets of cookies to try.

        There are several, since each request without cookies may begin a new session.
        """
        url = refusal.url
        yield site.needed_cookies.for_url(url)
        latest = overlaid(self._offered.for_url(url), self._offered_by_redirects.for_url(url))
        for target, cookies in site.return_cookies.items():
            if target != redirect_base(refusal):
                yield overlaid(latest, Jar(cookies).for_url(url))
        if location_of(refusal) in (None, url) and issued:
            yield overlaid(latest, Jar(issued).for_url(url))
        yield overlaid(latest, Jar(self._offered_by.get(referrer, ())).for_url(url))
        yield latest

    def _note_cookies(
        self, site: _GatedSite, response: Response, issued: list[Cookie], sent: tuple[Cookie, ...]
    ) -> None:
        if not issued:
            return
        self._offered.update(issued)
        if target := location_of(response):
            self._offered_by_redirects.update(issued)
            # Passing a gate redirects back to the refused URL, with the only cookies that will open it.
            is_back = (
                target != response.url
                and target in self._refused
                and len(site.return_cookies) < _MOST_RETURN_COOKIES
            )
            if is_back and (place := target.partition("?")[0]) not in site.return_cookies:
                site.return_cookies[place] = issued
                site.note_breakthrough()
        self._offered_by[response.url] = issued
        if len(self._offered_by) > _REMEMBERED:
            del self._offered_by[next(iter(self._offered_by))]
        site.needed_cookies.update(cookie for cookie in issued if cookie.name in _names(sent))

    async def _try_cookie_sets(
        self,
        site: _GatedSite,
        request: Request,
        send: Send,
        refusal: Response,
        cookie_sets: list[tuple[Cookie, ...]],
    ) -> Response | None:
        """Repeats a refused request with each set of cookies. Returns the first answer that gets past."""
        place = redirect_base(refusal) or _directory_of(request.url)
        lets_in = partial(is_past, refusal, is_known_gate=redirect_base(refusal) in site.gates)
        for cookies in cookie_sets:
            kind = (place, _names(cookies))
            if site.failed_tries[kind] >= _MOST_FAILED_TRIES:
                continue
            answer = await send(request.with_cookies(cookies))
            if not lets_in(answer):
                site.failed_tries[kind] += 1
                continue
            site.failed_tries[kind] = 0
            if cookies != site.needed_cookies.for_url(request.url):
                cookies, answer = await _minimal_cookies(request, send, lets_in, cookies, answer)
                site.note_breakthrough()
            if location_of(refusal):
                site.gates.add(place)
            site.needed_cookies.update(cookies)
            site.directories.add(_directory_of(request.url))
            site.is_gated_throughout |= len(site.directories) > _GATED_DIRECTORIES
            self._note_cookies(site, answer, set_by(answer), cookies)
            return answer
        return None

    def _remember_refusal(self, url: str, attempt: _Attempt) -> None:
        if len(self._refused) < _REMEMBERED and url not in self._asked_again:
            self._refused[url] = attempt


async def _minimal_cookies(
    request: Request,
    send: Send,
    lets_in: Callable[[Response], bool],
    cookies: tuple[Cookie, ...],
    answer: Response,
) -> tuple[tuple[Cookie, ...], Response]:
    """The cookies that a gate needs, found by leaving each out, and the page as it is with those alone."""
    for cookie in cookies[:_MOST_TESTED]:
        if fewer := tuple(other for other in cookies if other is not cookie):
            other_answer = await send(request.with_cookies(fewer))
            if lets_in(other_answer):
                cookies, answer = fewer, other_answer
    return cookies, answer


def _session_cookies_in_links(site: _GatedSite, response: Response, issued: list[Cookie]) -> list[Cookie]:
    """The session cookies whose values a response also puts in URLs."""
    new = [cookie for cookie in issued if site.link_searches[cookie.name] < _LOOKS_FOR_SESSION_LINKS]
    site.link_searches.update(cookie.name for cookie in new)
    tokens = [cookie for cookie in new if cookie.is_token and len(cookie.value) >= 8]
    text = (location_of(response) or "").encode() + content_of(response, 2**20) if tokens else b""
    return [cookie for cookie in tokens if f"={cookie.value}".encode() in text]


def _names(cookies: Iterable[Cookie]) -> frozenset[str]:
    return frozenset(cookie.name for cookie in cookies)


def _directory_of(url: str) -> str:
    return path_of(url).partition("?")[0].rstrip("/").rpartition("/")[0]
