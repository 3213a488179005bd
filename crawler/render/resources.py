"""Fetches what a page asks for while it is rendered, and caches the answers for other pages."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from onefold.crawler.fetch.client import Request, content_of, location_of
from onefold.crawler.messages import Response
from onefold.crawler.policy.pace import is_worth_retrying
from onefold.store.reasons import Failure
from onefold.store.records import Headers, header

_KEPT_BYTES = 64 * 2**20
_OURS_TO_SET = re.compile(
    r"host|connection|user-agent|cookie|content-length|accept-encoding|upgrade.*|(?:sec|proxy|if)-.*|:.*"
)
# The browser is not given these headers. They describe our own transfer, or would make it act by itself.
_WITHHELD = re.compile(
    r"content-(?:length|encoding|security-policy.*)|transfer-encoding|connection|location|refresh"
    r"|www-authenticate|alt-svc|nel|report.*|(?:critical|accept)-ch"
)

Waiting = Callable[[], AbstractContextManager[object]]
"""Pauses the page's stopwatch while a request waits for its host's turn."""


class RefusedError(Exception):
    """A request may not be made. The message completes a sentence that begins with its URL."""


class Network(Protocol):
    """Makes requests under the crawl's own rules: its scope, robots.txt, credentials and pace."""

    def check_credentials(self, url: str, page: str) -> None:
        """Raises RefusedError if the page may not use the credentials that the URL would be sent."""

    async def admit(self, url: str) -> None:
        """Waits for the host's turn, or raises RefusedError."""

    async def load(self, request: Request, referrer: str) -> Response:
        """Makes the request. Call it at once after `admit`."""


class Resource(NamedTuple):
    status: int
    headers: Headers
    body: bytes
    with_credentials: bool = False
    may_be_kept: bool = False
    trouble: str | None = None  # a failure that may pass


def request_of(url: str, headers: Mapping[str, str], body: bytes | None) -> Request:
    """Turns a browser's request into one of ours, with only the cookies that this page was given."""
    pairs = (pair.strip().partition("=") for pair in headers.get("cookie", "").split(";"))
    cookies = {name: value for name, _, value in pairs if name}
    kept = {name: value for name, value in headers.items() if not _OURS_TO_SET.fullmatch(name)}
    return Request(url, "asset", kept, body, cookies=cookies)


def cookie_headers(response: Response) -> Headers:
    return [("set-cookie", line) for line in response.cookies]


class Resources:
    def __init__(self, network: Network, body_bytes: int) -> None:
        self._network = network
        self._body_bytes = body_bytes
        self._kept: dict[object, Resource] = {}  # the least recently used first
        self._kept_bytes = 0
        self._under_way: dict[object, asyncio.Event] = {}

    async def get(self, request: Request, page: str, waiting: Waiting, *, is_code: bool) -> Resource:
        """Raises RefusedError. Scripts and styles are taken to be the same under any cookies."""
        self._network.check_credentials(request.url, page)
        if request.body is not None:
            return await self._load(request, page, waiting, is_code)
        varying = sorted(pair for pair in request.headers.items() if pair[0] != "referer")
        key = (request.url, *varying, *(() if is_code else request.cookies.items()))
        if key in self._under_way:
            with waiting():
                await self._under_way[key].wait()
        if key in self._kept:
            resource = self._kept[key] = self._kept.pop(key)
            return resource
        done = self._under_way[key] = asyncio.Event()
        try:
            resource = await self._load(request, page, waiting, is_code)
            self._keep(key, resource)
            return resource
        finally:
            self._under_way.pop(key, None)
            done.set()

    def _keep(self, key: object, resource: Resource) -> None:
        if resource.may_be_kept and key not in self._kept:
            self._kept[key] = resource
            self._kept_bytes += _size_of(resource)
            while self._kept_bytes > _KEPT_BYTES:
                self._kept_bytes -= _size_of(self._kept.pop(next(iter(self._kept))))

    async def _load(self, request: Request, page: str, waiting: Waiting, is_code: bool) -> Resource:
        with waiting():
            await self._network.admit(request.url)
        response = await self._network.load(request, page)
        if response.failure in (Failure.PRIVATE, Failure.LIMIT):
            raise RefusedError(f"was refused: {response.detail}")
        body = content_of(response, self._body_bytes)
        headers = [pair for pair in response.headers if not _WITHHELD.fullmatch(pair[0].lower())]
        headers.append(("content-length", str(len(body))))
        # The browser follows the redirect, so the next hop is checked like any request.
        if target := location_of(response):
            headers.append(("location", target))
        cookies = [] if is_code else cookie_headers(response)
        is_temporary = response.failure or is_worth_retrying(response)
        trouble = (response.detail or f"it answered {response.status}") if is_temporary else None
        is_no_store = not is_code and "no-store" in (header(response.headers, "cache-control") or "")
        return Resource(
            0 if response.failure else response.status,
            headers + cookies,
            body,
            response.with_credentials,
            may_be_kept=not (trouble or is_no_store or cookies),
            trouble=trouble,
        )


def _size_of(resource: Resource) -> int:
    return len(resource.body) + 1024
