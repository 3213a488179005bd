"""Runs a Chromium that cannot reach the network by itself, and whose pages share no state."""

import asyncio
from contextlib import suppress
from importlib.resources import files

from playwright import async_api

from onefold import system
from onefold.crawler.render.installation import INSTALL
from onefold.crawler.render.resources import Resource, Resources
from onefold.crawler.render.results import BrowserResult, RenderingError
from onefold.crawler.render.tab import Tab
from onefold.crawler.settings import CrawlSettings
from onefold.store.errors import OnefoldError, UsageError

_FLAGS = (
    # Every name and address fails to resolve. That stops what cannot be intercepted: WebSockets, prefetching
    # and the browser's own requests.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
)
# The window is tall, so that what loads only when in view does load.
_WINDOW: async_api.ViewportSize = {"width": 1280, "height": 4000}
_WATCH_SECONDS = 0.25
_CLOSING_SECONDS = 10


class Browser:
    def __init__(self, settings: CrawlSettings, executable: str | None) -> None:
        self._settings = settings
        self._executable = executable
        self._script = files(__package__).joinpath("watch.js").read_text(encoding="utf-8")
        self._driver: async_api.Playwright | None = None
        self._chromium: async_api.Browser | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()

    async def start(self) -> async_api.Browser:
        """Starts Chromium if it is not running, as at first or after a crash."""
        async with self._starting:
            if self._chromium is None or not self._chromium.is_connected():
                self._chromium = await self._launch()
                self._watcher = asyncio.create_task(self._watch_memory(self._chromium))
            return self._chromium

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        if self._driver:
            await self._driver.stop()  # The driver ends its browsers too.
        self._driver = self._chromium = None

    async def render(self, url: str, document: Resource, resources: Resources) -> BrowserResult:
        """Raises RenderingError."""
        chromium, limits = await self.start(), self._settings.rendering
        try:
            context = await chromium.new_context(
                user_agent=self._settings.user_agent,
                viewport=_WINDOW,
                service_workers="block",
                accept_downloads=False,
                reduced_motion="reduce",
            )
            try:
                await context.add_init_script(self._script)
                return await Tab(url, document, resources, limits).render(context)
            finally:
                with suppress(TimeoutError, async_api.Error):
                    await asyncio.wait_for(context.close(), _CLOSING_SECONDS)
        except async_api.Error as error:
            # The message may quote the page, and so is not fit to be stored.
            if "crash" in error.message.partition("\n")[0].lower():
                raise RenderingError(
                    f"it crashed the browser, or needs more than {limits.memory_bytes:,} bytes of memory "
                    "(memory_bytes in [crawl.rendering])"
                ) from None
            raise RenderingError("the browser could not read it") from None

    async def _launch(self) -> async_api.Browser:
        self._driver = self._driver or await async_api.async_playwright().start()
        # Chromium's sandbox does not work for root.
        sandbox = self._settings.rendering.sandbox and not system.is_root()
        try:
            return await self._driver.chromium.launch(
                executable_path=self._executable, args=_FLAGS, chromium_sandbox=sandbox, handle_sigint=False
            )
        except async_api.Error as error:
            if "Executable doesn't exist" in error.message:
                raise UsageError(f"Rendering needs Chromium. {INSTALL}") from None
            advice = "Check that it runs, or name another as browser in [crawl.rendering]."
            if sandbox and "sandbox" in error.message.lower():
                advice = "If this system cannot give it a sandbox, set sandbox = false in [crawl.rendering]."
            raise OnefoldError(f"{self._executable or 'Chromium'} did not start. {advice}") from None

    async def _watch_memory(self, chromium: async_api.Browser) -> None:
        """Kills each renderer process that grows too large. That fails one page, since each has its own."""
        with suppress(async_api.Error):
            session = await chromium.new_browser_cdp_session()
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                if not chromium.contexts:
                    continue
                for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                    if process["type"] == "renderer":
                        system.end_if_larger(process["id"], self._settings.rendering.memory_bytes)
