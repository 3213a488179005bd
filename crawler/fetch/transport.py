"""Makes one HTTP request and turns whatever happens into a Response. It runs in the workers."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable

import aiohttp
from yarl import URL

from onefold import clock
from onefold.crawler.content.formats.packages import may_be_package
from onefold.crawler.fetch.addresses import PROXIED_LOOKUP_SECONDS, is_private
from onefold.crawler.fetch.client import Order
from onefold.crawler.fetch.connections import Sessions
from onefold.crawler.fetch.failures import DroppedError, PrivateAddressError, describe
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import host_of, origin_of, path_of, site_of
from onefold.store.records import header

USELESS_BODY_BYTES = 2**20
"""How much of a body that is plainly no document is still worth reading, to keep the connection."""

_SNIFFED_BYTES = 1024
_LARGE_BYTES = 4 * 2**20
_LARGE_AT_ONCE = 2  # from one host
_LOOKUP_KEPT_SECONDS = 300
_MEDIA = ("image/", "video/", "audio/", "font/")
_DOCUMENT_STARTS = (b"%PDF", b"\xff\xfe", b"\xfe\xff")


class Transport:
    """Never raises, follows no redirect and keeps no cookie. Its responses have all their headers."""

    def __init__(self, settings: CrawlSettings, authorities: str) -> None:
        self._settings = settings
        self._sessions = Sessions(settings, authorities)
        self._turns: dict[str, float] = {}  # by site: when the next request may start
        self._sloppy: set[str] = set()  # origins whose headers need mending
        self._large_downloads = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_LARGE_AT_ONCE))
        self._lookups: dict[str, tuple[float, asyncio.Task[bool | None]]] = {}  # by host, with their expiry

    async def close(self) -> None:
        await self._sessions.close()

    async def send(self, order: Order) -> Response:
        if order.gap:
            await self._take_turn(site_of(order.url), order.gap)
        response = Response(order.url, clock.now(), role=order.role)
        try:
            async with await self._ask(order) as answer:
                _read_head(answer, response, order.proxy)
                if order.first_bytes:
                    await _read_start(answer, response, order.first_bytes)
                else:
                    await self._read_body(answer, response)
        except Exception as error:  # whatever a server provokes costs that one URL
            response.failure, response.detail = describe(error, host_of(order.url), order.proxy)
            response.truncated = response.status != 0
        return response

    async def _take_turn(self, site: str, gap: float) -> None:
        """Orders leave the coordinator at the site's pace, but may bunch up behind a slow parse."""
        while (wait := self._turns.get(site, 0.0) - clock.monotonic()) > 0:
            await asyncio.sleep(wait)
        self._turns[site] = clock.monotonic() + gap

    async def _ask(self, order: Order) -> aiohttp.ClientResponse:
        url, guarded = order.url, order.guarded
        if guarded and order.proxy:
            # Our socket would only show the proxy's address, so the target's is looked up beforehand.
            if await self._is_private(url):
                raise PrivateAddressError
            guarded = False

        def send(*, forgiving: bool) -> Awaitable[aiohttp.ClientResponse]:
            return self._sessions.get(guarded=guarded, forgiving=forgiving).request(
                "GET" if order.body is None else "POST",
                _as_linked(url),
                headers=order.headers,
                data=order.body,
                allow_redirects=False,
                proxy=order.proxy,
                proxy_headers=order.proxy_headers or None,
            )

        # A POST must not be sent twice, so it never risks a connection that has gone stale.
        if order.body is None and origin_of(url) not in self._sloppy and self._sessions.may_keep_more:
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
        host, now = host_of(url), clock.monotonic()
        if host not in self._lookups or self._lookups[host][0] < now:
            lookup = asyncio.create_task(is_private(url, PROXIED_LOOKUP_SECONDS))
            self._lookups[host] = now + _LOOKUP_KEPT_SECONDS, lookup
        return bool(await asyncio.shield(self._lookups[host][1]))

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
        """False if the body is over the limit. Large ones take turns, so that they cannot fill memory."""
        if await _read_on(answer, chunks, min(_LARGE_BYTES, limit)):
            return True
        async with self._large_downloads[host]:
            return await _read_on(answer, chunks, limit)


def _read_head(answer: aiohttp.ClientResponse, response: Response, proxy: str | None) -> None:
    major, minor = answer.version or aiohttp.HttpVersion11
    reason = (answer.reason or "").encode(errors="surrogateescape").decode("latin-1")
    response.status = answer.status
    response.status_line = f"HTTP/{major}.{minor} {answer.status} {reason}"
    response.headers = [(name.decode("latin-1"), text.decode("latin-1")) for name, text in answer.raw_headers]
    if answer.status == 407 and proxy:
        response.failure = "proxy"
        response.detail = f"the proxy {proxy} wants credentials; give them in [crawl.hosts]"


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
