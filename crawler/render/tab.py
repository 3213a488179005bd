"""Renders one page. The browser makes no connection: each of its requests is answered or refused here."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypedDict

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from onefold.crawler.render.resources import RefusedError, Resource, Resources, only_reads, request_of
from onefold.crawler.render.results import Rendering, RenderingError
from onefold.dedup.urls.keys import origin_of, resolve, route_of, without_route

_LOADED = ("script", "xhr", "fetch")
_MOST_REQUESTS = 500
_MOST_RELOADS = 2
_BUSY_SECONDS = 3.0  # after its last answer, for a page that never comes to rest or stays blank
_LOADING_SHARE = 0.75  # of the time limit, after which what has not come is done without
_TICK_SECONDS = 0.1
# A style sheet changes no word, but some scripts wait for theirs.
_EMPTY_STYLE = Resource(200, {"content-type": "text/css"}, b"")
_STAY = Resource(204, {}, b"")


class _State(TypedDict):
    is_loading: bool
    is_busy: bool
    is_blank: bool


@dataclass(slots=True)
class _Clock:
    """A page's own time, which stands still while one of its requests waits for its turn."""

    seconds: float = 0.0
    _waiting: int = 0

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1

    async def run_until(self, limit: float) -> None:
        while self.seconds < limit:
            started = time.monotonic()
            await asyncio.sleep(_TICK_SECONDS)
            # Nor is it the page's fault if this process was too busy to answer it.
            self.seconds += 0 if self._waiting else min(time.monotonic() - started, 2 * _TICK_SECONDS)


class Tab:
    def __init__(self, url: str, document: Resource, resources: Resources, seconds: float) -> None:
        self._url = url
        self._document = document
        self._resources = resources
        self._seconds = seconds
        self._clock = _Clock()
        self._result = Rendering(with_credentials=document.with_credentials)
        self._loads: set[asyncio.Task[Resource]] = set()
        self._requests = 0
        self._visits = 0
        self._answered_at = 0.0

    async def render(self, context: BrowserContext) -> Rendering:
        """Raises RenderingError."""
        page = await context.new_page()
        context.on("page", _close)
        await context.route("**/*", lambda route: self._answer(route, page))
        showing = asyncio.create_task(self._show(page))
        timing = asyncio.create_task(self._clock.run_until(self._seconds))
        try:
            await asyncio.wait((showing, timing), return_when=asyncio.FIRST_COMPLETED)
            if showing.done():
                showing.result()
            elif not self._result.markup:
                raise RenderingError(
                    f"its scripts were still running after {self._seconds:g} seconds "
                    "(seconds in [crawl.rendering])"
                )
            return self._result
        finally:
            self._requests = _MOST_REQUESTS
            for task in (showing, timing, *self._loads):
                task.cancel()

    async def _show(self, page: Page) -> None:
        await page.goto(self._url, wait_until="commit", timeout=0)
        marks, self._result.markup = await self._first_sight(page)
        with suppress(Error):  # whatever a click brings about, the page has been seen
            for number, mark in enumerate(marks):
                if self._result.forward or self._clock.seconds > _LOADING_SHARE * self._seconds:
                    break
                await page.evaluate("number => __onefold.open(number)", number)
                await self._settle(page)
                panel = await page.evaluate("number => __onefold.opened(number)", number)
                self._result.markup = self._result.markup.replace(mark, str(panel), 1)

    async def _first_sight(self, page: Page) -> tuple[list[str], str]:
        """The marks that stand for closed panels, and the markup that holds them."""
        while True:
            try:
                await self._settle(page)
                if await page.evaluate("scrollTo(0, 1e7), scrollY > 0"):  # what loads as one nears the end
                    await self._settle(page)
                script = "url => [__onefold.markPanels(), __onefold.markup(url)]"
                marks, markup = await page.evaluate(script, self._url)
                return list(map(str, marks)), str(markup)
            except Error as error:
                if "context was destroyed" not in error.message:  # or else it reloaded itself
                    raise

    async def _settle(self, page: Page) -> None:
        rests = 0
        while rests < 2 and not self._result.forward:
            requests = self._requests
            state: _State = await page.evaluate("__onefold.state()")
            is_loading = state["is_loading"] or bool(self._loads) or requests != self._requests
            if self._clock.seconds > _LOADING_SHARE * self._seconds:
                self._result.trouble = (
                    "what its scripts asked for did not come in time" if is_loading else None
                )
                return
            is_awaited = self._clock.seconds - self._answered_at < _BUSY_SECONDS
            is_unready = is_loading or (is_awaited and (state["is_busy"] or state["is_blank"]))
            rests = 0 if is_unready else rests + 1

    async def _answer(self, route: Route, page: Page) -> None:
        with suppress(Error):  # the page may have been closed meanwhile
            resource = await self._resource_for(route.request, page)
            self._answered_at = self._clock.seconds
            if resource and resource.status:
                await route.fulfill(status=resource.status, headers=resource.headers, body=resource.body)
            else:
                await route.abort("blockedbyclient")

    async def _resource_for(self, request: Request, page: Page) -> Resource | None:
        if request.is_navigation_request():
            return await self._navigate(request) if _is_in_main_frame(request, page) else _STAY
        if request.resource_type == "stylesheet":
            return _EMPTY_STYLE
        if request.resource_type in _LOADED and only_reads(request.method, request.post_data_buffer):
            return await self._load(request)
        return None

    async def _navigate(self, request: Request) -> Resource | None:
        if not self._visits:
            self._visits = 1
            return self._document
        target = resolve(request.url, request.url)
        if request.method != "GET" or target is None or self._result.markup:  # or our click led there
            return _STAY
        if target != without_route(self._url):
            self._result.forward = target + route_of(request.url)
        elif self._visits <= _MOST_RELOADS:  # as after a script has set a cookie
            self._visits += 1
            return await self._load(request)
        return _STAY

    async def _load(self, request: Request) -> Resource | None:
        url = resolve(request.url, request.url)
        if url is None or self._requests >= _MOST_REQUESTS:
            return None
        self._requests += 1
        load = asyncio.create_task(self._get(url, request))
        self._loads.add(load)
        await asyncio.wait([load])
        self._loads.discard(load)
        if load.cancelled():
            return None
        try:
            resource = load.result()
        except RefusedError as error:
            self._result.refusal = self._result.refusal or f"{url[:200]} {error}"
            return None
        self._result.with_credentials |= resource.with_credentials
        if resource.trouble and origin_of(url) == origin_of(self._url):
            self._result.trouble = f"{url[:200]} could not be fetched: {resource.trouble}"
        return resource

    async def _get(self, url: str, request: Request) -> Resource:
        ours = request_of(url, await request.all_headers(), request.post_data_buffer)
        return await self._resources.get(ours, without_route(self._url), self._clock.waiting)


def _is_in_main_frame(request: Request, page: Page) -> bool:
    try:
        return request.frame == page.main_frame
    except Error:  # a window that is being opened has no frame yet
        return False


async def _close(window: Page) -> None:
    with suppress(Error):
        await window.close()
