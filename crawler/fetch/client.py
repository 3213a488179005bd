"""Makes one HTTP request and turns whatever happens into a Response."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.content.envelope import escape_raw_bytes
from onefold.crawler.content.formats.packages import may_be_package
from onefold.crawler.fetch.access import Access
from onefold.crawler.fetch.addresses import PROXIED_LOOKUP_SECONDS, is_private
from onefold.crawler.fetch.connections import Sessions
from onefold.crawler.fetch.cookies import Cookie
from onefold.crawler.fetch.failures import DroppedError, PrivateAddressError, describe
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import host_of, origin_of, path_of, resolve
from onefold.store.records import Role, header

USELESS_BODY_BYTES = 2**20
"""How much of a body that is plainly no document is still worth reading, to keep the connection."""

_REDIRECTS = (301, 302, 303, 307, 308)
_SNIFFED_BYTES = 1024
_LARGE_BYTES = 4 * 2**20
_LARGE_AT_ONCE = 2  # from one host
_VERDICT_SECONDS = 300
_MEDIA = ("image/", "video/", "audio/", "font/")
_DOCUMENT_STARTS = (b"%PDF", b"\xff\xfe", b"\xfe\xff")


class Request(NamedTuple):
    url: str
    role: Role = "page"
    headers: Mapping[str, str] = {}
    body: bytes | None = None  # makes it a POST
    first_bytes: int | None = None  # a longer body is cut there, and is no failure
    cookies: Mapping[str, str] = {}

    def with_cookies(self, cookies: Sequence[Cookie]) -> "Request":
        """These win over its own. Of two with one name, the first is sent."""
        added: dict[str, str] = {}
        for cookie in cookies:
            added.setdefault(cookie.name, cookie.value)
        return self._replace(cookies={**self.cookies, **added})


Send = Callable[[Request], Awaitable[Response]]


class Client:
    """Never raises, follows no redirect and keeps no cookie. Its responses have all their headers."""

    def __init__(
        self, settings: CrawlSettings, access: Access, may_be_private: Callable[[str], bool]
    ) -> None:
        self._settings = settings
        self._may_be_private = may_be_private
        self._access = access
        self._sessions = Sessions(settings)
        self._sloppy: set[str] = set()  # origins whose headers need mending
        self._large_downloads = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_LARGE_AT_ONCE))
        self._verdicts: dict[str, tuple[float, asyncio.Task[bool | None]]] = {}  # by host, with their expiry

    async def close(self) -> None:
        await self._sessions.close()

    async def send(self, request: Request) -> Response:
        response = Response(request.url, time.time(), role=request.role)
        try:
            async with await self._ask(request) as answer:
                self._read_head(answer, response)
                if request.first_bytes:
                    await _read_start(answer, response, request.first_bytes)
                else:
                    await self._read_body(answer, response)
        except Exception as error:  # whatever a server provokes costs that one URL
            response.failure, response.detail = describe(error, host_of(request.url), self._access.proxy)
            response.truncated = response.status != 0
        return response

    async def _ask(self, request: Request) -> aiohttp.ClientResponse:
        url = request.url
        guarded = not (self._settings.allow_private or self._may_be_private(url))
        if guarded and self._access.proxy:
            # Our socket would only show the proxy's address, so the target's is looked up beforehand.
            if await self._is_private(url):
                raise PrivateAddressError
            guarded = False

        def send(*, forgiving: bool) -> Awaitable[aiohttp.ClientResponse]:
            return self._sessions.get(guarded=guarded, forgiving=forgiving).request(
                "GET" if request.body is None else "POST",
                _as_linked(url),
                headers=self._headers_of(request),
                data=request.body,
                allow_redirects=False,
                proxy=self._access.proxy,
                proxy_headers=self._access.proxy_headers or None,
            )

        # A POST must not be sent twice, so it never risks a connection that has gone stale.
        if request.body is None and origin_of(url) not in self._sloppy and self._sessions.may_keep_more:
            try:
                return await send(forgiving=False)
            except DroppedError:
                pass  # as when a server closes an idle connection just as we use it
            except aiohttp.ClientHttpProxyError:
                raise
            except aiohttp.ClientResponseError:
                self._sloppy.add(origin_of(url))
        return await send(forgiving=True)

    async def _is_private(self, url: str) -> bool:
        """One look-up serves a host's requests for some minutes."""
        host, now = host_of(url), time.monotonic()
        if host not in self._verdicts or self._verdicts[host][0] < now:
            lookup = asyncio.create_task(is_private(url, PROXIED_LOOKUP_SECONDS))
            self._verdicts[host] = now + _VERDICT_SECONDS, lookup
        return bool(await asyncio.shield(self._verdicts[host][1]))

    def _headers_of(self, request: Request) -> CIMultiDict[str]:
        headers = CIMultiDict(request.headers)
        if request.role == "page":
            headers.setdefault("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
        if request.first_bytes:
            headers["Accept-Encoding"] = "identity"  # a compressed body cannot be cut
        headers.update(self._access.headers_for(request.url))
        if request.cookies:
            pairs = (f"{name}={value}" for name, value in request.cookies.items())
            headers["Cookie"] = "; ".join([*headers.getall("Cookie", ()), *pairs])
        if request.url.startswith("http:"):  # under https they go in the CONNECT request, unseen by the site
            headers.update(self._access.proxy_headers)
        return headers

    def _read_head(self, answer: aiohttp.ClientResponse, response: Response) -> None:
        major, minor = answer.version or aiohttp.HttpVersion11
        reason = (answer.reason or "").encode(errors="surrogateescape").decode("latin-1")
        response.status = answer.status
        response.status_line = f"HTTP/{major}.{minor} {answer.status} {reason}"
        response.headers = [
            (name.decode("latin-1"), text.decode("latin-1")) for name, text in answer.raw_headers
        ]
        if answer.status == 407 and self._access.proxy:
            response.failure = "proxy"
            response.detail = f"the proxy {self._access.proxy} wants credentials; give them in [crawl.hosts]"

    async def _read_body(self, answer: aiohttp.ClientResponse, response: Response) -> None:
        setting = "sitemap_bytes" if response.role == "sitemap" else "body_bytes"
        limit: int = getattr(self._settings.limits, setting)
        announced = 0 if response.status == 304 else answer.content_length or 0
        chunks: list[bytes] = []
        if response.role == "page" and 200 <= response.status < 300 and not self._settings.assets:
            tolerated = min(USELESS_BODY_BYTES, limit)
            is_whole = await _read_on(answer, chunks, 0 if announced > tolerated else tolerated)
            if not is_whole and _is_plainly_no_document(response, b"".join(chunks)[:_SNIFFED_BYTES]):
                response.truncated = True
                return
        if announced <= limit and await self._read_whole(answer, chunks, limit, host_of(response.url)):
            response.body = b"".join(chunks)
        else:
            response.failure, response.truncated = "limit", True
            response.detail = f"the body is larger than {limit:,} bytes ({setting} in [crawl.limits])"

    async def _read_whole(
        self, answer: aiohttp.ClientResponse, chunks: list[bytes], limit: int, host: str
    ) -> bool:
        """False if the body is over the limit. Large ones take turns, lest endless ones fill the memory."""
        if await _read_on(answer, chunks, min(_LARGE_BYTES, limit)):
            return True
        async with self._large_downloads[host]:
            return await _read_on(answer, chunks, limit)


def location_of(response: Response) -> str | None:
    """Where a redirect leads."""
    location = header(response.headers, "location") if response.status in _REDIRECTS else None
    return resolve(response.url, escape_raw_bytes(location)) if location else None


def content_of(response: Response, limit: int) -> bytes:
    """A body without its content coding; empty if it is damaged or would be over the limit."""
    try:
        return decode_content(response.body, response.headers, limit)
    except (CodingError, TooLargeError):
        return b""


async def _read_start(answer: aiohttp.ClientResponse, response: Response, size: int) -> None:
    chunks: list[bytes] = []
    response.truncated = not await _read_on(answer, chunks, size)
    response.body = b"".join(chunks)[:size]


async def _read_on(answer: aiohttp.ClientResponse, chunks: list[bytes], most: int) -> bool:
    """Adds to `chunks` until the body ends, which gives True, or until they hold more than `most` bytes."""
    size = sum(map(len, chunks))
    while size <= most:
        if not (chunk := await answer.content.readany()):
            return True
        chunks.append(chunk)
        size += len(chunk)
    return False


def _is_plainly_no_document(response: Response, start: bytes) -> bool:
    media_type = (header(response.headers, "content-type") or "").lower()
    if media_type.startswith(_MEDIA):
        return True
    if may_be_package(media_type, response.url, start):
        return False
    if media_type.startswith("text/") or any(word in media_type for word in ("html", "pdf", "/xml")):
        return False
    if header(response.headers, "content-encoding") or start.startswith(_DOCUMENT_STARTS):
        return False
    is_packed_sitemap = start.startswith(b"\x1f\x8b") and any(
        word in path_of(response.url) for word in (".xml", "sitemap")
    )
    return b"\0" in start and not is_packed_sitemap


def _as_linked(url: str) -> URL:
    """A URL that aiohttp sends without respelling it."""
    if url.endswith("?"):  # yarl drops an empty query, but leaves a path alone
        return URL(origin_of(url), encoded=True).with_path(path_of(url), encoded=True)
    return URL(url, encoded=True)
