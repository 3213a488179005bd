"""What a page may ask for while it is rendered, and the answers, which are kept for other pages."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import msgspec

from onefold.crawler.fetch.client import Request, content_of, location_of
from onefold.crawler.fetch.pace import is_worth_retrying
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import origin_of
from onefold.store.records import header

_REDIRECTS = 10
_KEPT_BYTES = 64 * 2**20
_OURS_TO_SET = re.compile(
    r"host|connection|user-agent|cookie|content-length|accept-encoding|upgrade.*|(?:sec|proxy|if)-.*|:.*"
)
_PASSED_ON = re.compile(r"content-(?:type|language)|link|access-control-.*|x-.*")
_ALLOW_ORIGIN = "access-control-allow-origin"
_QUERY = re.compile(r"\s*(?:query\b|fragment\b|\{)")
_MUTATION = re.compile(r"\bmutation\b")


class RefusedError(Exception):
    """A request may not be made. The message completes a sentence that begins with its URL."""


class Network(Protocol):
    """The crawl's own guards and manners."""

    async def admit(self, url: str) -> None:
        """Waits for the host's turn, or raises RefusedError."""

    async def load(self, request: Request, referrer: str) -> Response:
        """To be called at once after `admit`."""


class Resource(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes
    with_credentials: bool = False
    may_be_kept: bool = False
    trouble: str | None = None  # a failure that may pass


class _Operation(msgspec.Struct):
    query: str


def only_reads(method: str, body: bytes | None) -> bool:
    """Whether a request leaves the site as it is. A GraphQL query does, though it is sent by POST."""
    if method != "POST":
        return method in ("GET", "HEAD")
    try:
        sent = msgspec.json.decode(body or b"", type=_Operation | list[_Operation])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False
    operations = sent if isinstance(sent, list) else [sent]
    return bool(operations) and all(
        _QUERY.match(o.query) and not _MUTATION.search(o.query) for o in operations
    )


def request_of(url: str, headers: Mapping[str, str], body: bytes | None) -> Request:
    """A browser's request as we make it. Its cookies are those that the page's scripts have set."""
    pairs = (pair.strip().partition("=") for pair in headers.get("cookie", "").split(";"))
    cookies = {name: value for name, _, value in pairs if name}
    kept = {name: value for name, value in headers.items() if not _OURS_TO_SET.fullmatch(name)}
    return Request(url, "asset", kept, body, cookies=cookies)


class Resources:
    def __init__(self, network: Network, body_bytes: int) -> None:
        self._network = network
        self._body_bytes = body_bytes
        self._kept: dict[object, Resource] = {}  # the least recently used first
        self._kept_bytes = 0
        self._under_way: dict[object, asyncio.Event] = {}

    async def get(
        self, request: Request, page: str, waiting: Callable[[], AbstractContextManager[object]]
    ) -> Resource:
        """Raises RefusedError. The time inside `waiting` is spent on our manners, and is not the page's."""
        if request.body is not None:
            return await self._load(request, page, waiting)
        telling = sorted(pair for pair in request.headers.items() if pair[0] != "referer")
        key = (request.url, *telling, *request.cookies.items())
        if key in self._under_way:
            with waiting():
                await self._under_way[key].wait()
        if key in self._kept:
            resource = self._kept[key] = self._kept.pop(key)
            return resource
        done = self._under_way[key] = asyncio.Event()
        try:
            resource = await self._load(request, page, waiting)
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

    async def _load(
        self, first: Request, page: str, waiting: Callable[[], AbstractContextManager[object]]
    ) -> Resource:
        """Redirects are followed here, since the browser would follow them past our guards."""
        request = first
        for _ in range(_REDIRECTS):
            with waiting():
                await self._network.admit(request.url)
            response = await self._network.load(request, page)
            target = location_of(response)
            if target is None:
                return self._resource_of(response, first, page)
            if origin_of(target) == origin_of(request.url):
                request = request._replace(url=target, body=request.body if response.status > 303 else None)
            else:
                accepted = request.headers.get("accept", "*/*")
                request = Request(target, "asset", {"accept": accepted, "origin": origin_of(page)})
        raise RefusedError("redirects without end")

    def _resource_of(self, response: Response, asked: Request, page: str) -> Resource:
        if response.failure in ("private", "limit"):
            raise RefusedError(f"was refused: {response.detail}")
        headers = {
            name.lower(): text for name, text in response.headers if _PASSED_ON.fullmatch(name.lower())
        }
        # Where this header is missing, Playwright would allow the page to read what another site sent.
        allowed = headers.setdefault(_ALLOW_ORIGIN, "none")
        is_script = "script" in headers.get("content-type", "")
        has_left = origin_of(response.url) not in (origin_of(asked.url), origin_of(page))
        if has_left and not is_script and allowed not in ("*", origin_of(page)):
            raise RefusedError("redirects to a site that does not share it")
        is_passing = response.failure or is_worth_retrying(response)
        trouble = (response.detail or f"it answered {response.status}") if is_passing else None
        is_fleeting = not is_script and "no-store" in (header(response.headers, "cache-control") or "")
        return Resource(
            0 if response.failure else response.status,
            headers,
            content_of(response, self._body_bytes),
            response.with_credentials,
            may_be_kept=not (trouble or is_fleeting),
            trouble=trouble,
        )


def _size_of(resource: Resource) -> int:
    return len(resource.body) + 1024
