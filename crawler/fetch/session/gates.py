"""A site's cookies are withheld until it turns us away without them.

So a page is the same whichever pages came before it, and a gate that wants a cookie still opens.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from onefold.crawler.fetch.client import Request, Send, content_of, location_of
from onefold.crawler.fetch.cookies import Cookie, Jar, overlaid, set_by
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import origin_of, path_of
from onefold.store.records import header

_REFUSALS = frozenset((302, 303, 307, 400, 401, 403, 412, 451))
_FUTILE_TRIES = 8  # at one kind of refusal with one set of cookies
_MOST_SIFTED = 12  # cookies, each at the cost of a request
_GATED_DIRECTORIES = 10  # beyond which the whole site is taken to be behind the gate
_REMEMBERED = 10_000
_LOOKS_FOR_SESSION_LINKS = 3
_NOTICE_BYTES = 64 * 1024
_NOTICE_WORDS = 80
_NO_PROSE = re.compile(
    rb"<(script|style|nav|footer|a)\b.*?(?:</\1\s*>|\Z)|<[^>]*>?", re.DOTALL | re.IGNORECASE
)
_DEMANDS = re.compile(
    rb"cookie|consent|passwor|\b(?:sign|log)[ -]?in\b|\bmembers?\b|\b(?:accept|agree|enter|access|denied"
    rb"|forbidden|verify|confirm|session|age|18|21)\b",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Site:
    passes: Jar = field(default_factory=Jar)  # the cookies that it was seen to need
    directories: set[str] = field(default_factory=set)  # where it needed them
    is_gated_throughout: bool = False
    futile: Counter[tuple[str, frozenset[str]]] = field(default_factory=Counter)
    looks: Counter[str] = field(default_factory=Counter)  # by a cookie's name


class Gates:
    def __init__(self) -> None:
        self._offered = Jar()
        self._offered_in_passing = Jar()  # by redirects, which is how gates hand theirs out
        self._offered_by: dict[str, list[Cookie]] = {}
        self._sites: dict[str, _Site] = {}
        self._refused: dict[str, frozenset[str]] = {}  # URLs, with the names of the cookies tried there
        self._asked_again: set[str] = set()

    async def visit(self, request: Request, send: Send, referrer: str) -> Response:
        url = request.url
        site = self._sites.get(origin_of(url))
        is_gated = site is not None and (site.is_gated_throughout or _directory_of(url) in site.directories)
        sent = site.passes.for_url(url) if site and is_gated else ()
        response = await send(request.with_cookies(sent) if sent else request)
        issued = set_by(response)
        if not (issued or self._offered or response.status in _REFUSALS):
            return response
        site = site or self._sites.setdefault(origin_of(url), _Site())
        has_cookies = bool(issued or self._offered.for_url(url))
        is_refused = response.status in _REFUSALS or (has_cookies and _is_notice(response))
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
        self._remember_refusal(url, _names(chain(sent, issued, *keys)))
        if issued and location_of(response) == referrer:  # as after "Yes, let me in"
            self._remember_refusal(referrer, frozenset())
        return response

    def worth_asking_again(self) -> list[str]:
        """The URLs that turned us away before some cookie for them was on offer. None is named twice."""
        urls = [url for url, tried in self._refused.items() if _names(self._offered.for_url(url)) - tried]
        self._refused.clear()
        self._asked_again.update(urls)
        return urls

    def _keys(
        self, site: _Site, refusal: Response, issued: list[Cookie], referrer: str
    ) -> Iterator[tuple[Cookie, ...]]:
        """The sets of cookies that may open a URL. Each visit without one may have begun another session."""
        url = refusal.url
        yield site.passes.for_url(url)
        latest = overlaid(self._offered.for_url(url), self._offered_in_passing.for_url(url))
        if location_of(refusal) in (None, url) and issued:
            yield overlaid(latest, Jar(issued).for_url(url))
        yield overlaid(latest, Jar(self._offered_by.get(referrer, ())).for_url(url))
        yield latest

    def _take(self, site: _Site, response: Response, issued: list[Cookie], sent: tuple[Cookie, ...]) -> None:
        if not issued:
            return
        self._offered.update(issued)
        if location_of(response):
            self._offered_in_passing.update(issued)
        self._offered_by[response.url] = issued
        if len(self._offered_by) > _REMEMBERED:
            del self._offered_by[next(iter(self._offered_by))]
        site.passes.update(cookie for cookie in issued if cookie.name in _names(sent))

    async def _open(
        self, site: _Site, request: Request, send: Send, refusal: Response, keys: list[tuple[Cookie, ...]]
    ) -> Response | None:
        place = (location_of(refusal) or _directory_of(request.url)).partition("?")[0]
        for key in keys:
            kind = (place, _names(key))
            if site.futile[kind] >= _FUTILE_TRIES:
                continue
            answer = await send(request.with_cookies(key))
            if not _is_past(refusal, answer):
                site.futile[kind] += 1
                continue
            site.futile[kind] = 0
            if key != site.passes.for_url(request.url):
                key, answer = await _sifted(request, send, refusal, key, answer)
            site.passes.update(key)
            site.directories.add(_directory_of(request.url))
            site.is_gated_throughout |= len(site.directories) > _GATED_DIRECTORIES
            self._take(site, answer, set_by(answer), key)
            return answer
        return None

    def _remember_refusal(self, url: str, tried: frozenset[str]) -> None:
        if len(self._refused) < _REMEMBERED and url not in self._asked_again:
            self._refused[url] = tried


async def _sifted(
    request: Request, send: Send, refusal: Response, key: tuple[Cookie, ...], answer: Response
) -> tuple[tuple[Cookie, ...], Response]:
    """The cookies that a gate needs, found by leaving each out, and the page as it is with those alone."""
    for cookie in key[:_MOST_SIFTED]:
        if fewer := tuple(other for other in key if other is not cookie):
            other_answer = await send(request.with_cookies(fewer))
            if _is_past(refusal, other_answer):
                key, answer = fewer, other_answer
    return key, answer


def _is_past(refusal: Response, answer: Response) -> bool:
    if refusal.status != 200:
        return 200 <= answer.status < 300 or answer.status in (301, 304, 308)
    # A short page that merely gains "recently viewed" was no gate.
    demand = set(_words_of(refusal))
    return answer.status == 200 and len(demand - set(_words_of(answer))) > len(demand) / 2


def _is_notice(response: Response) -> bool:
    """Whether a page is no more than a demand to accept, confirm or sign in."""
    if response.status != 200 or len(response.body) > _NOTICE_BYTES:
        return False
    if "html" not in (header(response.headers, "content-type") or ""):
        return False
    words = _words_of(response)
    return len(words) <= _NOTICE_WORDS and _DEMANDS.search(b" ".join(words)) is not None


def _words_of(response: Response) -> list[bytes]:
    return _NO_PROSE.sub(b" ", content_of(response, _NOTICE_BYTES)).split()


def _in_links(site: _Site, response: Response, issued: list[Cookie]) -> list[Cookie]:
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
