"""The spider: asks hosts side by side, each at its own pace, and passes the answers on."""

import asyncio
import heapq
import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from onefold import clock
from onefold.crawler.fetch.fetcher import Fetcher
from onefold.crawler.messages import Reading, Response
from onefold.crawler.policy.pace import backoff
from onefold.crawler.render.renderer import Rendered, Renderer
from onefold.crawler.spider.challenges import Challenges
from onefold.crawler.spider.controls import Controls
from onefold.crawler.spider.dispatcher import Errand
from onefold.crawler.spider.hosts import Host, Hosts
from onefold.crawler.spider.intake import Intake
from onefold.crawler.spider.remarks import pace_notes, report_trouble, script_notes, seconds_left
from onefold.crawler.spider.robots_files import RobotsFiles
from onefold.crawler.spider.side_requests import SideRequests
from onefold.crawler.spider.tasks import Tasks
from onefold.crawler.workers.stream import DocumentStream
from onefold.dedup.urls.keys import route_of, seen_key
from onefold.store.lmdb.table import Table
from onefold.store.progress import Ending
from onefold.store.reasons import Exclusion
from onefold.store.records import Page, Robots, Stage

_LONGEST_WAIT = 0.2
_ESTIMATE_SECONDS = 1.0


class Spider:
    def __init__(
        self,
        intake: Intake,
        robots: Table[str, Robots],
        fetcher: Fetcher,
        stream: DocumentStream,
        *,
        robots_since: float,
        rendering_since: float = 0.0,
    ) -> None:
        """A stored robots.txt is used again only if it was read after `robots_since`.

        Pages observed before `rendering_since` have yet to be considered for rendering.
        """
        settings, progress = intake.settings, intake.progress
        self._dispatcher = dispatcher = intake.dispatcher
        self._queues = dispatcher.queues
        self._intake = intake
        self._tables = intake.tables
        self._captures = intake.captures
        self._fetcher = fetcher
        self._stream = stream
        self._progress = progress
        self._tasks = Tasks()
        self._hosts = Hosts(settings)
        self._side = SideRequests(settings, dispatcher.roots.scope, self._hosts, fetcher, progress)
        self._renderer = (
            Renderer(settings, self._side, stream, fetcher.redact, rendering_since)
            if settings.render
            else None
        )
        self._controls = Controls(
            intake.tables,
            dispatcher,
            self._hosts,
            self._side,
            progress,
            Challenges(intake.tables, intake),
            stream,
            self._tasks,
        )
        self._robots = RobotsFiles(
            robots, robots_since, dispatcher, self._captures, self._hosts, self._side, stream, self._tasks
        )
        self._began = self._estimated_at = clock.monotonic()
        self._shells: set[int] = set()  # Pages that need a browser, in a run without one.
        self._pages_left = settings.max_pages or math.inf
        self._retries: list[tuple[float, int, Errand]] = []
        self._stopped = False
        self._being_read = 0
        self.idle_seconds = 0.0
        """Time spent waiting for hosts alone, with no response to read or record."""

    def stop(self) -> None:
        self._stopped = True
        self._tasks.wake.set()

    def notes(self) -> list[str]:
        return [*pace_notes(self._hosts, clock.monotonic() - self._began), *script_notes(len(self._shells))]

    async def run(self, tick: Callable[[], None]) -> Ending:
        """Crawls, and says why it ended. `tick` is called whenever the tables agree with each other."""
        async with self._renderer or nullcontext():
            ending = await self._crawl(tick)
        self._progress.seconds_left = None
        report_trouble(self._hosts, self._dispatcher.left_aside(), self._progress)
        return ending

    async def _crawl(self, tick: Callable[[], None]) -> Ending:
        try:
            while True:
                self._tasks.wake.clear()
                while self._tasks.steps:
                    self._tasks.steps.popleft()()
                    tick()
                if self._stopped:
                    return Ending.INTERRUPTED
                tick()
                self._release_waiting()
                self._dispatch()
                self._estimate_time_left()
                if (ending := self._ending()) and not self._controls.ask_last():
                    return ending
                await self._sleep()
        finally:
            await self._tasks.cancel()

    # The main loop's steps.

    def _release_waiting(self) -> None:
        now = clock.monotonic()
        while self._retries and self._retries[0][0] <= now:
            errand = heapq.heappop(self._retries)[-1]
            self._pages_left += errand.page.is_reported  # Its next try is counted instead.
            self._dispatcher.ask_again(errand.number)
        if self._queues.ran_dry:
            self._queues.ran_dry = False
            self._dispatcher.predictor.decide()

    def _dispatch(self) -> None:
        hosts, queues = self._hosts, self._queues
        while queues.awakened:
            hosts.schedule(hosts.origin(queues.awakened.pop()))
        while self._has_room() and (origin := hosts.take_turn()):
            if origin.robots is None or origin.robots.is_stale():
                if queues.is_busy(origin.name):
                    self._robots.get(origin)
            elif errand := self._dispatcher.next(origin.name, origin.robots, origin.host.pace):
                self._pages_left -= errand.page.is_reported
                hosts.connect(origin.host)
                self._tasks.start(self._fetch(errand, origin.host))
                hosts.schedule(origin)

    def _estimate_time_left(self) -> None:
        if (now := clock.monotonic()) - self._estimated_at >= _ESTIMATE_SECONDS and self._progress.requests:
            self._estimated_at, each = now, (now - self._began) / self._progress.requests
            sizes = self._queues.sizes()
            self._progress.seconds_left = seconds_left(self._hosts, sizes, self._pages_left, each)

    def _has_room(self) -> bool:
        is_behind = self._stream.full or (self._renderer is not None and self._renderer.full)
        return self._hosts.free_connections > 0 and self._has_pages_left() and not is_behind

    def _has_pages_left(self) -> bool:
        return self._pages_left > 0 or bool(self._dispatcher.exempt)

    def _ending(self) -> Ending | None:
        if self._tasks or self._retries:
            return None
        if len(self._queues):
            if not self._has_pages_left():
                return Ending.MAX_PAGES
            if self._queues.awakened or self._hosts.next_turn < math.inf:
                return None
        self._return_to_gates()
        return None if self._dispatcher.find_more() else Ending.FINISHED

    def _return_to_gates(self) -> None:
        for url in self._fetcher.worth_asking_again():
            number = self._tables.number_of(seen_key(url))
            if (page := self._tables.pages.get(number)) and page.stage == Stage.DONE:
                self._dispatcher.ask_again(number, page)

    async def _sleep(self) -> None:
        """Sleeps until a task ends, or a host or a retry is due."""
        now = clock.monotonic()
        until = now if self._queues.awakened else now + _LONGEST_WAIT
        if self._retries:
            until = min(until, self._retries[0][0])
        if self._has_room():
            until = min(until, self._hosts.next_turn)
        timer = asyncio.get_running_loop().call_later(until - now, self._tasks.wake.set)
        is_idle = not self._being_read
        await self._tasks.wake.wait()
        timer.cancel()
        if is_idle:
            self.idle_seconds += clock.monotonic() - now

    # Requests.

    async def _fetch(self, errand: Errand, host: Host) -> None:
        page, started = errand.page, clock.monotonic()
        etag, modified = self._validators(page)
        response = await self._fetcher.fetch(
            page.url,
            role=page.role,
            etag=etag,
            last_modified=modified,
            referrer=self._tables.pages[page.found_on].url if page.found_on else "",
            pause=self._side.pause,
        )
        self._progress.requests += 1
        self._hosts.disconnect(host, response, started, first_try=not page.attempts)
        self._tasks.wake.set()
        self._being_read += 1
        reading = await self._stream.submit(response)
        if reading.redirect and response.status >= 300 and "#" not in reading.redirect:
            reading.redirect += route_of(page.url)  # A browser keeps the route too.
        renderer = self._renderer
        rendered = await renderer.improve(page.url, response, reading, page.seen) if renderer else None
        self._being_read -= 1
        self._tasks.steps.append(partial(self._take_in, errand, response, reading, rendered))
        self._tasks.steps.append(partial(self._controls.watch, host, errand, response))

    def _validators(self, page: Page) -> tuple[str | None, str | None]:
        """The ETag and Last-Modified to send.

        A page that may need a browser, or no longer needs a login, gets none, since a 304 would hide that.
        """
        if (seen := page.seen) is None or seen.excluded == Exclusion.EMPTY:
            return None, None
        if seen.with_credentials and not self._fetcher.has_credentials(page.url):
            return None, None
        if self._renderer and not self._renderer.has_considered(seen):
            return None, None
        return seen.etag, seen.last_modified

    def _take_in(
        self, errand: Errand, response: Response, reading: Reading, rendered: Rendered | None
    ) -> None:
        cpu, page = self._progress.cpu, errand.page
        self._progress.bytes += len(response.body)
        cpu["content"] = cpu.get("content", 0.0) + reading.cpu
        if rendered:
            if response.url == page.url:  # A route begins with the response of another URL.
                self._captures.keep_for(self._tables.pages, errand.number, response, reading)
            response, reading = rendered
        elif reading.needs_script and not (self._renderer or reading.redirect) and page.role == "page":
            self._shells.add(errand.number)
        self._pages_left += self._intake.is_probe(errand.number, page)
        if not self._intake.take(errand, response, reading):
            heapq.heappush(self._retries, (clock.monotonic() + backoff(page.attempts), errand.number, errand))
        elif reading.redirect and page.depth == 0 and page.role == "page":
            self._pages_left += 1  # So `--max-pages 1` gives the page that a seed leads to.
