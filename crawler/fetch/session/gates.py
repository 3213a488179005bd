"""A site's cookies are withheld until it turns us away without them.

So a page is the same whichever pages came before it. A gate is whatever turns us away for want of a cookie,
such as a consent notice or an age check. After a refusal we ask again with the cookies that the site has
offered, and keep those that it turns out to need.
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

_FUTILE_TRIES = 8  # failed retries in a row, for one kind of refusal and one set of cookie names
_MOST_SIFTED = 12  # cookies that are tested for being needed, each with one request
_GATED_DIRECTORIES = 10  # beyond which the whole site is taken to be behind the gate
_REMEMBERED = 10_000
_LOOKS_FOR_SESSION_LINKS = 3
_LOOKS_FOR_NOTICES = 20  # ordinary pages after which a site that sets no cookie is no longer checked
_MOST_ADMISSIONS = 3


@dataclass(slots=True)
class _GatedSite:
    passes: Jar = field(default_factory=Jar)  # the cookies that it was seen to need
    directories: set[str] = field(default_factory=set)  # where it needed them
    is_gated_throughout: bool = False
    futile: Counter[tuple[str, frozenset[str]]] = field(default_factory=Counter)
    looks: Counter[str] = field(default_factory=Counter)  # how often each cookie was looked for in links
    ordinary_pages: int = 0
    gates: set[str] = field(default_factory=set)  # notices, and where it sent us when a cookie was wanting
    # The cookies that came with a redirect back to a URL that had refused us, by that URL.
    admissions: dict[str, list[Cookie]] = field(default_factory=dict)
    openings: int = 0  # how often it gave us reason to try again where we had failed

    def note_opening(self) -> None:
        self.openings += 1
        self.futile.clear()


class _Attempt(NamedTuple):
    names: frozenset[str]  # of the cookies tried
    openings: int  # the site's count of them when the attempt began


class Gates:
    def __init__(self) -> None:
        self._offered = Jar()
        self._offered_in_passing = Jar()  # by redirects, which is how gates hand theirs out
        self._offered_by: dict[str, list[Cookie]] = {}
        self._sites = defaultdict[str, _GatedSite](_GatedSite)
        self._refused: dict[str, _Attempt] = {}  # by URL
        self._asked_again: set[str] = set()

    async def visit(self, request: Request, send: Send, referrer: str) -> Response:
        url = request.url
        site = self._sites[origin_of(url)]
        is_gated = site.is_gated_throughout or (site.directories and _directory_of(url) in site.directories)
        sent = site.passes.for_url(url) if is_gated else ()
        response = await send(request.with_cookies(sent) if sent else request)
        issued, openings = set_by(response), site.openings
        is_refused = is_refusal(response) or self._is_notice(site, response, issued)
        keys = list(self._keys(site, response, issued, referrer)) if is_refused else []
        self._take(site, response, issued, () if is_refused else sent)
        self._refused.pop(url, None)
        if in_links := _in_links(site, response, issued):
            # Without its cookie, this site would put a new session in every link of every page.
            site.passes.update(in_links)
            site.is_gated_throughout = True
            return await send(request.with_cookies(overlaid(sent, in_links)))
        if not is_refused:
            return response
        keys = [key for key in dict.fromkeys(keys) if key and set(key) != set(sent)]
        if opened := await self._open(site, request, send, response, keys):
            return opened
        self._remember_refusal(url, _Attempt(_names(chain(sent, issued, *keys)), openings))
        if issued and location_of(response) == referrer:  # as after "Yes, let me in"
            self._remember_refusal(referrer, _Attempt(frozenset(), openings))
        return response

    def worth_asking_again(self) -> list[str]:
        """The URLs that turned us away before some cookie for them was on offer. None is named twice."""
        urls = [
            url
            for url, attempt in self._refused.items()
            if _names(self._offered.for_url(url)) - attempt.names
            or self._sites[origin_of(url)].openings > attempt.openings
        ]
        for url in urls:
            del self._refused[url]
        self._asked_again.update(urls)
        return urls

    def _is_notice(self, site: _GatedSite, response: Response, issued: list[Cookie]) -> bool:
        """Looks only where cookies are on offer, and at a site's first pages, since a gate may set none."""
        is_early = site.ordinary_pages < _LOOKS_FOR_NOTICES
        if not (is_early or issued or self._offered.for_url(response.url)):
            return False
        if not is_notice(response):
            site.ordinary_pages += 1
            return False
        if len(site.gates) < _REMEMBERED:
            site.gates.add(response.url.partition("?")[0])
        return True

    def _keys(
        self, site: _GatedSite, refusal: Response, issued: list[Cookie], referrer: str
    ) -> Iterator[tuple[Cookie, ...]]:
        """The sets of cookies to try. There are several, since each bare request may begin a new session."""
        url = refusal.url
        yield site.passes.for_url(url)
        latest = overlaid(self._offered.for_url(url), self._offered_in_passing.for_url(url))
        for target, cookies in site.admissions.items():
            if target != redirect_base(refusal):
                yield overlaid(latest, Jar(cookies).for_url(url))
        if location_of(refusal) in (None, url) and issued:
            yield overlaid(latest, Jar(issued).for_url(url))
        yield overlaid(latest, Jar(self._offered_by.get(referrer, ())).for_url(url))
        yield latest

    def _take(
        self, site: _GatedSite, response: Response, issued: list[Cookie], sent: tuple[Cookie, ...]
    ) -> None:
        if not issued:
            return
        self._offered.update(issued)
        if target := location_of(response):
            self._offered_in_passing.update(issued)
            # Passing a gate redirects back to the refused URL, with the only cookies that will open it.
            is_back = (
                target != response.url and target in self._refused and len(site.admissions) < _MOST_ADMISSIONS
            )
            if is_back and (place := target.partition("?")[0]) not in site.admissions:
                site.admissions[place] = issued
                site.note_opening()
        self._offered_by[response.url] = issued
        if len(self._offered_by) > _REMEMBERED:
            del self._offered_by[next(iter(self._offered_by))]
        site.passes.update(cookie for cookie in issued if cookie.name in _names(sent))

    async def _open(
        self,
        site: _GatedSite,
        request: Request,
        send: Send,
        refusal: Response,
        keys: list[tuple[Cookie, ...]],
    ) -> Response | None:
        place = redirect_base(refusal) or _directory_of(request.url)
        lets_in = partial(is_past, refusal, is_known_gate=redirect_base(refusal) in site.gates)
        for key in keys:
            kind = (place, _names(key))
            if site.futile[kind] >= _FUTILE_TRIES:
                continue
            answer = await send(request.with_cookies(key))
            if not lets_in(answer):
                site.futile[kind] += 1
                continue
            site.futile[kind] = 0
            if key != site.passes.for_url(request.url):
                key, answer = await _minimal_cookies(request, send, lets_in, key, answer)
                site.note_opening()
            if location_of(refusal):
                site.gates.add(place)
            site.passes.update(key)
            site.directories.add(_directory_of(request.url))
            site.is_gated_throughout |= len(site.directories) > _GATED_DIRECTORIES
            self._take(site, answer, set_by(answer), key)
            return answer
        return None

    def _remember_refusal(self, url: str, attempt: _Attempt) -> None:
        if len(self._refused) < _REMEMBERED and url not in self._asked_again:
            self._refused[url] = attempt


async def _minimal_cookies(
    request: Request,
    send: Send,
    lets_in: Callable[[Response], bool],
    key: tuple[Cookie, ...],
    answer: Response,
) -> tuple[tuple[Cookie, ...], Response]:
    """The cookies that a gate needs, found by leaving each out, and the page as it is with those alone."""
    for cookie in key[:_MOST_SIFTED]:
        if fewer := tuple(other for other in key if other is not cookie):
            other_answer = await send(request.with_cookies(fewer))
            if lets_in(other_answer):
                key, answer = fewer, other_answer
    return key, answer


def _in_links(site: _GatedSite, response: Response, issued: list[Cookie]) -> list[Cookie]:
    """The session cookies whose values a response also puts in URLs."""
    new = [cookie for cookie in issued if site.looks[cookie.name] < _LOOKS_FOR_SESSION_LINKS]
    site.looks.update(cookie.name for cookie in new)
    tokens = [cookie for cookie in new if cookie.is_token and len(cookie.value) >= 8]
    text = (location_of(response) or "").encode() + content_of(response, 2**20) if tokens else b""
    return [cookie for cookie in tokens if f"={cookie.value}".encode() in text]


def _names(cookies: Iterable[Cookie]) -> frozenset[str]:
    return frozenset(cookie.name for cookie in cookies)


def _directory_of(url: str) -> str:
    return path_of(url).partition("?")[0].rstrip("/").rpartition("/")[0]
