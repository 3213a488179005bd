"""Decides whether a fetched page is rendered, and whether the rendering is the better evidence."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from string import punctuation
from typing import TYPE_CHECKING, NamedTuple, Self
from urllib.parse import quote

from onefold import clock
from onefold.crawler.content import media
from onefold.crawler.fetch.client import content_of
from onefold.crawler.messages import Reading, Response
from onefold.crawler.render.installation import find_chromium
from onefold.crawler.render.resources import Network, Resource, Resources, cookie_headers
from onefold.crawler.render.results import BrowserResult, RenderingError
from onefold.crawler.render.templates import Gain, Trials, gain_of, template_of
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.workers.stream import DocumentStream
from onefold.dedup.urls.keys import origin_of
from onefold.dedup.urls.patterns import Patterns
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import REFUSED_HEADER, Observation, header

if TYPE_CHECKING:
    from onefold.crawler.render.browser import Browser

_MOST_WAITING = 128
# A rendered page inherits these headers. It gets no ETag or Last-Modified, since its scripts' data can change
# while its HTML does not.
_INHERITED = ("x-robots-tag", "link", "content-language")
_SHRUNK = 0.9
_PRINTABLE = f" {punctuation}"


class Rendered(NamedTuple):
    response: Response
    reading: Reading


class Renderer:
    def __init__(
        self,
        settings: CrawlSettings,
        network: Network,
        stream: DocumentStream,
        redact: Callable[[Response], None],
        since: float,
    ) -> None:
        """`since` is when the rendering settings last changed. Older pages have not been tried under them."""
        self._settings = settings
        self._stream = stream
        self._redact = redact
        self._since = since
        self._executable = find_chromium(settings.rendering)
        self._always = Patterns(settings.rendering.always)
        self._never = Patterns(settings.rendering.never)
        self._resources = Resources(network, settings.limits.body_bytes)
        self._trials = defaultdict[str, Trials](Trials)
        self._trial_locks = defaultdict[tuple[str, int], asyncio.Lock](asyncio.Lock)
        self._tabs = asyncio.Semaphore(settings.rendering.tabs)
        self._browser: Browser | None = None
        self._waiting = 0

    async def __aenter__(self) -> Self:
        if self._executable is None and self._browser is None:  # only Playwright knows whether it has one
            try:
                await self._opened().start()
            except BaseException:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._browser:
            await self._browser.close()

    @property
    def full(self) -> bool:
        """Whether the caller should wait for a rendering before it fetches more."""
        return self._waiting >= _MOST_WAITING

    def has_considered(self, seen: Observation) -> bool:
        return seen.time >= self._since

    async def improve(
        self, url: str, plain: Response, reading: Reading, seen: Observation | None
    ) -> Rendered | None:
        """Returns the rendering that should be recorded in place of the plain response, if there is one."""
        try:
            return await self._improve(url, plain, reading, seen)
        finally:
            plain.cookies = []

    async def _improve(
        self, url: str, plain: Response, reading: Reading, seen: Observation | None
    ) -> Rendered | None:
        is_page = plain.role in ("page", "probe") and reading.media_type in (media.HTML, media.XHTML)
        if not is_page or plain.status != 200 or plain.failure or reading.failure:
            return None
        if reading.excluded == Exclusion.LIMIT or (self._never and self._never.matches(url)):
            return None
        self._waiting += 1
        try:
            is_needed = url != plain.url or (bool(self._always) and self._always.matches(url))
            if is_needed:
                return (await self._try(url, plain, reading, seen, is_needed=True))[0]
            if reading.redirect or (reading.is_sign_in and not (seen and seen.rendered)):
                return None
            return await self._try_if_promising(plain, reading, seen)
        finally:
            self._waiting -= 1

    async def _try_if_promising(
        self, plain: Response, reading: Reading, seen: Observation | None
    ) -> Rendered | None:
        url, is_shell = plain.url, reading.needs_script
        if seen and seen.rendered:
            return (await self._try(url, plain, reading, seen, is_needed=is_shell))[0]
        if seen and self.has_considered(seen) and seen.content_key == reading.content_key and not is_shell:
            return None  # The page is unchanged, and rendering it now could make it look changed.
        trials = self._trials[origin_of(url)]
        trials.pages += 1
        markup = content_of(plain, self._settings.limits.body_bytes)
        template = template_of(markup, reading.fingerprint, is_shell=is_shell)
        if template is None:
            return None

        async def trial() -> Rendered | None:
            if not trials.wants(template, is_shell=is_shell):
                return None
            rendered, gain = await self._try(url, plain, reading, seen, is_needed=is_shell)
            trials.note(template, gain, is_shell=is_shell)
            return rendered

        async with self._trial_locks[origin_of(url), template]:
            if not trials.is_proven(template):
                return await trial()
        return await trial()

    async def _try(
        self, url: str, plain: Response, reading: Reading, seen: Observation | None, *, is_needed: bool
    ) -> tuple[Rendered | None, Gain]:
        """Renders a page. If the browser fails, the page keeps the text that it has, plain or rendered."""
        before = seen if seen and seen.rendered else None
        try:
            rendering = await self._render(url, plain)
            response = self._response_of(url, plain, rendering)
            new_reading = await self._stream.submit(response)
            has_shrunk = before is not None and len(response.body) < _SHRUNK * before.size
            if rendering.trouble and (has_shrunk or not new_reading.text):
                raise RenderingError(rendering.trouble)
        except RenderingError as error:
            if reading.text and not (before or reading.needs_script or url != plain.url):
                return None, Gain()
            detail = f"it could not be rendered: {error}"
            failure = Response(url, clock.now(), failure=Failure.RENDER, detail=detail, role=plain.role)
            return Rendered(failure, Reading()), Gain()
        if new_reading.excluded == Exclusion.EMPTY and (
            refusal := header(response.headers[::-1], REFUSED_HEADER)
        ):
            new_reading.detail = f"It has no text in a browser either: {refusal}."
        gain = gain_of(reading, new_reading)
        return (Rendered(response, new_reading) if gain or is_needed else None), gain

    async def _render(self, url: str, plain: Response) -> BrowserResult:
        content_type = header(plain.headers, "content-type") or media.HTML
        body = content_of(plain, self._settings.limits.body_bytes)
        headers = [("content-type", content_type), *cookie_headers(plain)]
        document = Resource(200, headers, body, plain.with_credentials)
        async with self._tabs:
            return await self._opened().render(url, document, self._resources)

    def _response_of(self, url: str, plain: Response, rendering: BrowserResult) -> Response:
        limit = self._settings.limits.body_bytes
        if len(rendering.markup) > limit:
            raise RenderingError(f"it grows larger than {limit:,} bytes (body_bytes in [crawl.limits])")
        headers = [pair for pair in plain.headers if pair[0].lower() in _INHERITED]
        headers.append(("Content-Type", "text/html; charset=utf-8"))
        headers += ((REFUSED_HEADER, quote(refusal, safe=_PRINTABLE)) for refusal in rendering.refusals)
        if rendering.forward:
            headers.append(("Refresh", f"0; url={rendering.forward}"))
        response = Response(url, clock.now(), 200, "HTTP/1.1 200 OK", headers, rendering.markup.encode())
        response.role, response.rendered = plain.role, True
        response.with_credentials = rendering.with_credentials
        self._redact(response)
        return response

    def _opened(self) -> "Browser":
        # Playwright is slow to import, and a site without scripts never needs it.
        from onefold.crawler.render.browser import Browser

        self._browser = self._browser or Browser(self._settings, self._executable)
        return self._browser
