"""Renders one page: waits until it has come to rest, opens its panels, and takes its markup."""

import asyncio
import time
from contextlib import suppress
from typing import TypedDict

from playwright.async_api import BrowserContext, Error, Page

from onefold.crawler import settings
from onefold.crawler.render.interception import Interception
from onefold.crawler.render.requests import PageRequests
from onefold.crawler.render.resources import Resource, Resources
from onefold.crawler.render.results import BrowserResult, RenderingError

_BUSY_SECONDS = 3.0  # A page that stays busy or blank is given so long after its last response.
_LOADING_SHARE = 0.75  # After this share of the time limit, the page is taken as it is.
_TICK_SECONDS = 0.1


class _PageActivity(TypedDict):
    is_loading: bool
    is_busy: bool
    is_blank: bool


class Tab:
    def __init__(
        self, url: str, document: Resource, resources: Resources, limits: settings.Rendering
    ) -> None:
        self._url = url
        self._seconds, self._memory_bytes = limits.seconds, limits.memory_bytes
        self._requests = PageRequests(url, document, resources, limits.memory_bytes)
        self._stopwatch, self._result = self._requests.stopwatch, self._requests.result

    async def render(self, context: BrowserContext) -> BrowserResult:
        """Raises RenderingError."""
        page = await context.new_page()
        context.on("page", _close)
        interception = Interception(self._requests.answer)
        await interception.start(page)
        showing = asyncio.create_task(self._show(page))
        limits = [
            asyncio.create_task(each) for each in (self._use_up_time(), self._requests.has_too_much.wait())
        ]
        try:
            await asyncio.wait((showing, *limits), return_when=asyncio.FIRST_COMPLETED)
            if self._requests.has_too_much.is_set():
                raise RenderingError(
                    f"what it loads needs more than {self._memory_bytes:,} bytes of memory "
                    "(memory_bytes in [crawl.rendering])"
                )
            if showing.done():
                showing.result()
            elif not self._result.markup:
                raise RenderingError(
                    f"its scripts were still running after {self._seconds:g} seconds "
                    "(seconds in [crawl.rendering])"
                )
            return self._result
        finally:
            self._requests.close()
            for task in (showing, *limits, *interception.tasks):
                task.cancel()

    async def _use_up_time(self) -> None:
        while self._stopwatch.seconds < self._seconds:
            started = time.monotonic()
            await asyncio.sleep(_TICK_SECONDS)
            # A tick counts for no more than twice its length, since a busy crawler is not the page's fault.
            if not self._stopwatch.waits:
                self._stopwatch.seconds += min(time.monotonic() - started, 2 * _TICK_SECONDS)

    async def _show(self, page: Page) -> None:
        await page.goto(self._url, wait_until="commit", timeout=0)
        marks, self._result.markup = await self._markup_before_clicks(page)
        with suppress(Error):  # An error after a click loses nothing, since the markup is already taken.
            for number, mark in enumerate(marks):
                if self._result.forward or self._stopwatch.seconds > _LOADING_SHARE * self._seconds:
                    break
                await page.evaluate("number => __onefold.open(number)", number)
                await self._settle(page)
                panel = await page.evaluate("number => __onefold.opened(number)", number)
                self._result.markup = self._result.markup.replace(mark, str(panel), 1)

    async def _markup_before_clicks(self, page: Page) -> tuple[list[str], str]:
        """Returns a placeholder comment for each closed panel, and the markup that holds them."""
        while True:
            try:
                await self._settle(page)
                # Scrolling to the end starts whatever loads lazily.
                if await page.evaluate("scrollTo(0, 1e7), scrollY > 0"):
                    await self._settle(page)
                script = "url => [__onefold.markPanels(), __onefold.markup(url)]"
                marks, markup = await page.evaluate(script, self._url)
                return list(map(str, marks)), str(markup)
            except Error as error:
                # That error means that the page reloaded itself, so it is tried again.
                if "context was destroyed" not in error.message:
                    raise

    async def _settle(self, page: Page) -> None:
        """Waits until the page has been quiet twice in a row, or its time for loading is over."""
        rests = 0
        while rests < 2 and not self._result.forward:
            made = self._requests.made
            state: _PageActivity = await page.evaluate("__onefold.state()")
            is_loading = state["is_loading"] or self._requests.under_way > 0 or made != self._requests.made
            if self._stopwatch.seconds > _LOADING_SHARE * self._seconds:
                self._result.trouble = (
                    "what its scripts asked for did not come in time" if is_loading else None
                )
                return
            is_awaited = self._stopwatch.seconds - self._requests.answered_at < _BUSY_SECONDS
            is_unready = is_loading or (is_awaited and (state["is_busy"] or state["is_blank"]))
            rests = 0 if is_unready else rests + 1


async def _close(window: Page) -> None:
    with suppress(Error):
        await window.close()
