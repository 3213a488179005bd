"""Decides on each request of one page: to make it, to answer it ourselves, or to refuse it."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec

from onefold.crawler.render import graphql
from onefold.crawler.render.interception import BrowserRequest
from onefold.crawler.render.resources import RefusedError, Resource, Resources, request_of
from onefold.crawler.render.results import BrowserResult
from onefold.dedup.urls.keys import origin_of, path_of, resolve, route_of, without_route

_WORDLESS = ("Media", "Font", "TextTrack", "Manifest", "Prefetch", "Ping", "CSPViolationReport")
_CODE = ("Script", "Stylesheet")
_MOST_REQUESTS = 500
_AT_ONCE = 6
_MOST_RELOADS = 2
_MOST_NAMED = 10
_LONG_VALUE = re.compile(r"=[^&#]{8,}")
_LONG_PART = re.compile(r"[^/?&#=;]{8,}")
_LONGEST_PATH = 160
_OTHER_METHOD = re.compile(r"[?&]_method=(?!get\b)", re.IGNORECASE)
_METHOD_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")
_COPIES = 4  # Each loaded byte is held in a worker, here, in Playwright and in the browser.
# These get empty answers, since a script may wait until its style, frame or image has loaded.
_EMPTY_STYLE = Resource(200, [("content-type", "text/css")], b"")
_EMPTY_FRAME = Resource(200, [("content-type", "text/html")], b"")
_EMPTY_IMAGE = Resource(
    200,
    [("content-type", "image/gif"), ("access-control-allow-origin", "*")],
    b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;",
)
_STAY = Resource(204, [], b"")  # A 204 keeps the browser on its current page.
_SEND_THE_TEXT = {
    "errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]
}


@dataclass(slots=True)
class Stopwatch:
    """Counts a page's own time. It stands still while one of the page's requests waits for its host."""

    seconds: float = 0.0
    waits: int = 0

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self.waits += 1
        try:
            yield
        finally:
            self.waits -= 1


class PageRequests:
    def __init__(self, url: str, document: Resource, resources: Resources, memory_bytes: int) -> None:
        self.result = BrowserResult(with_credentials=document.with_credentials)
        self.stopwatch = Stopwatch()
        self.has_too_much = asyncio.Event()
        self.made = self.under_way = 0
        self.answered_at = 0.0
        self._url = url
        self._document = document
        self._resources = resources
        self._bytes_left = memory_bytes // _COPIES - len(document.body)
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._visits = 0

    def close(self) -> None:
        self.made = _MOST_REQUESTS

    async def answer(
        self, asked: BrowserRequest, reply: Callable[[Resource | None], Awaitable[None]]
    ) -> None:
        if asked.kind == "Image":
            await reply(_EMPTY_IMAGE)
            return  # Images do not count as activity, or a slide show would never come to rest.
        if asked.kind in _WORDLESS or "prefetch" in asked.headers.get("sec-purpose", ""):
            await reply(None)
        elif asked.kind == "Document" and (own := self._navigate(asked)):
            await reply(own)
        elif asked.method == "OPTIONS" and "access-control-request-method" in asked.headers:
            await reply(_preflight_answer(asked))
        else:
            self.under_way += 1
            try:
                async with self._room:
                    await reply(await self._load(asked))
            finally:
                self.under_way -= 1
        self.answered_at = self.stopwatch.seconds

    def _navigate(self, asked: BrowserRequest) -> Resource | None:
        """Answers a request for a document.

        None means that the page is to be fetched again, as when a script has set a cookie and reloads.
        """
        # A frame of another site stays unloaded, since it would cost a process.
        if not asked.is_in_main_frame:
            return _EMPTY_FRAME if asked.url.startswith(f"{origin_of(self._url)}/") else _STAY
        if not self._visits:
            self._visits = 1
            return self._document
        target = resolve(asked.url, asked.url)
        # Once the markup is taken, only our own clicks can navigate.
        if asked.method != "GET" or target is None or self.result.markup:
            return _STAY
        if target != without_route(self._url):
            self.result.forward = target + route_of(asked.url)
            return _STAY
        self._visits += 1
        return _STAY if self._visits > 1 + _MOST_RELOADS else None

    async def _load(self, asked: BrowserRequest) -> Resource | None:
        is_style = asked.kind == "Stylesheet"
        try:
            resource = await self._read(asked)
        except RefusedError as error:
            self._note_refusal(asked, str(error))
            return _EMPTY_STYLE if is_style else None
        self._bytes_left -= len(resource.body)
        if self._bytes_left < 0:
            self.has_too_much.set()
            return None
        self.result.with_credentials |= resource.with_credentials
        if resource.trouble and is_style:
            return _EMPTY_STYLE
        if resource.trouble and origin_of(asked.url) == origin_of(self._url):
            self.result.trouble = (
                f"{self._without_tokens(asked.url)} could not be fetched: {resource.trouble}"
            )
        return resource

    def _without_tokens(self, url: str) -> str:
        """Makes a request's URL fit to be stored. A script may have put a secret anywhere in it.

        A long value is left out. So is any other long part, unless the page's stored markup has it anyway.
        """

        def shown(part: re.Match[str]) -> str:
            return part[0] if part[0].encode() in self._document.body else "..."

        if (address := resolve(url, url)) is None:
            return f"{url.partition(':')[0]}:..."
        rest = _LONG_VALUE.sub("=...", path_of(address))[:_LONGEST_PATH]
        return origin_of(address) + _LONG_PART.sub(shown, rest)

    def _note_refusal(self, asked: BrowserRequest, reason: str) -> None:
        refusal = f"{asked.method} {self._without_tokens(asked.url)} {reason}"
        if len(self.result.refusals) < _MOST_NAMED and refusal not in self.result.refusals:
            self.result.refusals.append(refusal)

    async def _read(self, asked: BrowserRequest) -> Resource:
        """Makes a request if it only reads. Raises RefusedError for whatever may change the site."""
        if asked.headers.get("accept") == "text/event-stream":
            raise RefusedError("is a stream of events")
        if _names_another_method(asked):
            raise RefusedError("may change the site")
        if asked.method in ("GET", "HEAD") and not graphql.spells_mutation(asked.url):
            return await self._get(asked)
        operations = graphql.operations_in(asked.body or b"", asked.headers.get("content-type", ""))
        if not operations or not all(graphql.is_query(o) or graphql.is_persisted(o) for o in operations):
            raise RefusedError("may change the site")
        if all(map(graphql.is_query, operations)):
            return await self._get(asked)
        is_batch = (asked.body or b"").lstrip().startswith(b"[")
        if not is_batch:
            resource = await self._get(
                asked._replace(url=graphql.as_get(asked.url, operations[0]), body=None)
            )
            if resource.status < 400 or resource.trouble:
                return resource
        # This error makes a GraphQL client send the operation's text, which can then be judged.
        self._note_refusal(asked, "is a persisted query that was not answered by GET")
        body = msgspec.json.encode([_SEND_THE_TEXT] * len(operations) if is_batch else _SEND_THE_TEXT)
        return Resource(200, [("content-type", "application/json"), *_preflight_answer(asked).headers], body)

    async def _get(self, asked: BrowserRequest) -> Resource:
        if (url := resolve(asked.url, asked.url)) is None:
            raise RefusedError("is no web address")
        if self.made >= _MOST_REQUESTS:
            raise RefusedError(f"came after the page's first {_MOST_REQUESTS} requests")
        self.made += 1
        request, page = request_of(url, asked.headers, asked.body), without_route(self._url)
        return await self._resources.get(request, page, self.stopwatch.waiting, is_code=asked.kind in _CODE)


def _names_another_method(asked: BrowserRequest) -> bool:
    """Whether a header or parameter overrides the method, which can turn a GET into a DELETE."""
    stated = (asked.headers.get(name, "GET").upper() for name in _METHOD_HEADERS)
    return any(method != "GET" for method in stated) or _OTHER_METHOD.search(asked.url) is not None


def _preflight_answer(asked: BrowserRequest) -> Resource:
    """The answer to a CORS preflight. Whether the page may read what follows is still the site's to say."""
    allowed = {
        "origin": asked.headers.get("origin", "*"),
        "methods": asked.headers.get("access-control-request-method", "GET"),
        "headers": asked.headers.get("access-control-request-headers", ""),
        "credentials": "true",
    }
    return Resource(204, [(f"access-control-allow-{name}", value) for name, value in allowed.items()], b"")
