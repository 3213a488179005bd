"""Makes one HTTP request and turns whatever happens into a Response."""

import contextlib
import os
import socket
import ssl
import sys
import time
from collections.abc import Callable
from typing import Self

import aiohttp
from yarl import URL

from onefold.crawler.access import Access
from onefold.crawler.addresses import is_private, is_private_address
from onefold.crawler.failures import PrivateAddressError, describe
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls import host_of, origin_of, path_of
from onefold.store.errors import UsageError
from onefold.store.records import Role, header

USELESS_BODY_BYTES = 2**20
"""How much of a body that is plainly no document is still worth reading, to keep the connection."""

_HEADER_BYTES = 2**17
_HEADER_COUNT = 1000
_CONNECT_SECONDS = 20
_IDLE_SECONDS = 10
_OPEN_FILES = 10_240
_MEDIA = ("image/", "video/", "audio/", "font/")
_DOCUMENT_STARTS = (b"%PDF", b"\xff\xfe", b"\xfe\xff")


class Fetcher:
    """Never raises, follows no redirect and retries nothing: those are the spider's decisions."""

    def __init__(self, settings: CrawlSettings, may_be_private: Callable[[str], bool]) -> None:
        self._settings = settings
        self._may_be_private = may_be_private
        self._access = Access(settings, os.environ)
        self._tls = _tls_context(settings.ca_file) if settings.ca_file else True

    async def __aenter__(self) -> Self:
        _allow_many_sockets()
        cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # "unsafe" admits IP hosts
        # Two pools, so that a connection to a private address is never lent to a URL under guard.
        self._open = self._session(cookies, None)
        self._guarded = self._session(cookies, _public_socket)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._open.close()
        await self._guarded.close()

    async def fetch(
        self,
        url: str,
        *,
        role: Role = "page",
        etag: str | None = None,
        last_modified: str | None = None,
        first_bytes: int | None = None,
    ) -> Response:
        """With `first_bytes`, a longer body is cut there and is no failure."""
        response = Response(url, time.time(), role=role)
        headers = self._request_headers(url, role, etag, last_modified)
        if first_bytes:
            headers["Accept-Encoding"] = "identity"  # a compressed body cannot be cut
        try:
            session = await self._session_for(url)
            async with session.get(
                _as_linked(url),
                headers=headers,
                allow_redirects=False,
                proxy=self._access.proxy,
                proxy_headers=self._access.proxy_headers or None,
            ) as answer:
                self._read_head(answer, response)
                await self._read_body(answer, response, first_bytes)
        except Exception as error:  # whatever a server provokes costs that one URL
            response.failure, response.detail = describe(error, host_of(url), self._access.proxy)
            response.truncated = response.status != 0
        return response

    def _session(
        self, cookies: aiohttp.CookieJar, sockets: aiohttp.SocketFactoryType | None
    ) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0,  # the spider limits concurrency; a wait here would count against the time limit
            ssl=self._tls,
            socket_factory=sockets,
            keepalive_timeout=_IDLE_SECONDS,
            ttl_dns_cache=300,
        )
        seconds = self._settings.limits.request_seconds
        return aiohttp.ClientSession(
            connector=connector,
            cookie_jar=cookies,
            headers={"User-Agent": self._settings.user_agent, "Accept-Encoding": "gzip, deflate, br, zstd"},
            timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS, ceil_threshold=60),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            max_headers=_HEADER_COUNT,
        )

    async def _session_for(self, url: str) -> aiohttp.ClientSession:
        if self._settings.allow_private or self._may_be_private(url):
            return self._open
        if not self._access.proxy:
            return self._guarded
        # Our socket would only show the proxy's address, so the target's is looked up beforehand.
        if await is_private(url):
            raise PrivateAddressError
        return self._open

    def _request_headers(
        self, url: str, role: Role, etag: str | None, last_modified: str | None
    ) -> dict[str, str]:
        headers = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"} if role == "page" else {}
        for name, value in (("If-None-Match", etag), ("If-Modified-Since", last_modified)):
            if value and value.isascii() and value.isprintable():
                headers[name] = value
        headers.update(self._access.headers_for(url))
        if url.startswith("http:"):  # under https they go in the CONNECT request, unseen by the site
            headers.update(self._access.proxy_headers)
        return headers

    def _read_head(self, answer: aiohttp.ClientResponse, response: Response) -> None:
        major, minor = answer.version or aiohttp.HttpVersion11
        reason = (answer.reason or "").encode(errors="surrogateescape").decode("latin-1")
        response.status = answer.status
        response.status_line = self._access.redacted(f"HTTP/{major}.{minor} {answer.status} {reason}")
        response.headers = self._access.kept_headers(answer.raw_headers)
        if answer.status == 407 and self._access.proxy:
            response.failure = "proxy"
            response.detail = f"the proxy {self._access.proxy} wants credentials; give them in [crawl.hosts]"

    async def _read_body(
        self, answer: aiohttp.ClientResponse, response: Response, first_bytes: int | None
    ) -> None:
        limits = self._settings.limits
        limit = limits.sitemap_bytes if response.role == "sitemap" else limits.body_bytes
        may_abandon = response.role == "page" and 200 <= response.status < 300 and not self._settings.assets
        announced = answer.content_length or 0
        chunks: list[bytes] = []
        size = 0
        while chunk := await answer.content.readany():
            chunks.append(chunk)
            size += len(chunk)
            if first_bytes:
                if size > first_bytes:
                    response.body, response.truncated = b"".join(chunks)[:first_bytes], True
                    return
                continue
            expected = max(size, announced)
            if may_abandon and expected > USELESS_BODY_BYTES:
                may_abandon = False
                if _is_plainly_no_document(response, b"".join(chunks)[:1024]):
                    response.truncated = True
                    return
            if expected > limit:
                setting = "sitemap_bytes" if response.role == "sitemap" else "body_bytes"
                response.failure, response.truncated = "limit", True
                response.detail = f"the body is larger than {limit:,} bytes ({setting} in [crawl.limits])"
                return
        response.body = b"".join(chunks)


def _is_plainly_no_document(response: Response, start: bytes) -> bool:
    media_type = (header(response.headers, "content-type") or "").lower()
    if media_type.startswith(_MEDIA):
        return True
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


def _public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Checks the very address that is about to be used, so that no second DNS answer can slip past."""
    family, kind, protocol, _, target = address
    if is_private_address(str(target[0])):
        raise PrivateAddressError("private address")
    return socket.socket(family, kind, protocol)


def _tls_context(ca_file: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(ca_file)
    except OSError as error:
        problem = "holds no PEM certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise UsageError(f"crawl.ca_file: {ca_file} {problem}. Name your CA's PEM file there.") from None
    return context


def _allow_many_sockets() -> None:
    """Idle connections to many hosts would pass the usual allowance of 256 or 1,024 open files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
