"""Turns a request into an order: all that a worker needs to make it, with every decision taken here."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from multidict import CIMultiDict

from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.content.envelope import escape_raw_bytes
from onefold.crawler.fetch.access import Access
from onefold.crawler.fetch.cookies import Cookie
from onefold.crawler.fetch.sources import delay_of
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import resolve
from onefold.store.records import Headers, Role, header

_REDIRECTS = (301, 302, 303, 307, 308)


class Request(NamedTuple):
    url: str
    role: Role = "page"
    headers: Mapping[str, str] = {}
    body: bytes | None = None  # makes it a POST
    first_bytes: int | None = None  # a longer body is cut there, and is no failure
    cookies: Mapping[str, str] = {}
    is_content: bool = False  # a page, an asset or a sitemap of the frontier

    def with_cookies(self, cookies: Sequence[Cookie]) -> "Request":
        """These win over its own. Of two with one name, the first is sent."""
        added: dict[str, str] = {}
        for cookie in cookies:
            added.setdefault(cookie.name, cookie.value)
        return self._replace(cookies={**self.cookies, **added})


class Order(Struct, array_like=True, gc=False):
    url: str
    role: Role
    headers: Headers
    body: bytes | None
    first_bytes: int | None
    guarded: bool  # it must not reach a private address
    proxy: str | None
    proxy_headers: dict[str, str]
    gap: float  # the least seconds between the starts of two of the site's requests
    to_be_read: bool  # No secret has to be taken out of the response, so the worker may read it at once.


Send = Callable[[Request], Awaitable[Response]]
Carry = Callable[[Order], Awaitable[Response]]


class Client:
    def __init__(
        self, settings: CrawlSettings, access: Access, may_be_private: Callable[[str], bool], carry: Carry
    ) -> None:
        self._settings = settings
        self._may_be_private = may_be_private
        self._access = access
        self._carry = carry

    def send(self, request: Request) -> Awaitable[Response]:
        url, access = request.url, self._access
        order = Order(
            url,
            request.role,
            [(str(name), value) for name, value in self._headers_of(request).items()],
            request.body,
            request.first_bytes,
            guarded=not (self._settings.allow_private or self._may_be_private(url)),
            proxy=access.proxy,
            proxy_headers=access.proxy_headers,
            gap=delay_of(url, self._settings) if request.is_content else 0.0,
            to_be_read=request.is_content and not access.has_credentials(url),
        )
        return self._carry(order)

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
