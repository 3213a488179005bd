"""The spider: asks hosts side by side, each at its own pace, and passes the answers on.

Requests run as tasks, which never write to the store. What they bring waits in `_arrivals` for the main loop,
so the tables agree with each other at every turn of it.
"""

import asyncio
import heapq
import math
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from functools import partial

from onefold import clock
from onefold.crawler.fetch.fetcher import Fetcher
from onefold.crawler.fetch.robots import RobotsRules, fetch_robots
from onefold.crawler.frontier.queues import Queues
from onefold.crawler.messages import Reading, Response
from onefold.crawler.policy.pace import LONGEST_PAUSE, backoff, is_worth_retrying, retry_after
from onefold.crawler.record.captures import Captures
from onefold.crawler.render.renderer import Rendered, Renderer
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.spider.challenges import Challenges
from onefold.crawler.spider.controls import Check, Controls
from onefold.crawler.spider.dispatcher import Dispatcher, Request
from onefold.crawler.spider.hosts import Host, Hosts, Origin
from onefold.crawler.spider.intake import Intake
from onefold.crawler.spider.remarks import pace_notes, report_trouble, script_notes, seconds_left
from onefold.crawler.spider.side_requests import SideRequests
from onefold.crawler.workers.stream import DocumentStream
from onefold.dedup.urls.keys import route_of, seen_key
from onefold.store.lmdb.table import Table
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion
from onefold.store.records import Page, Robots, Stage

_LONGEST_WAIT = 0.2
_ESTIMATE_SECONDS = 1.0


class Spider:
    def __init__(
        self,
        settings: CrawlSettings,
        queues: Queues,
        dispatcher: Dispatcher,
        intake: Intake,
        captures: Captures,
        robots: Table[str, Robots],
        fetcher: Fetcher,
        stream: DocumentStream,
        progress: Progress,
        *,
        robots_since: float,
        rendering_since: float = 0.0,
    ) -> None:
        """A stored robots.txt is used again only if it was read after `robots_since`.

        Pages observed before `rendering_since` have yet to be considered for rendering.
        """
        self._queues = queues
        self._dispatcher = dispatcher
        self._intake = intake
        self._tables = intake.tables
        self._captures = captures
        self._robots = robots
        self._fetcher = fetcher
        self._stream = stream
        self._progress = progress
        self._robots_since = robots_since
        self._settings = settings
        self._hosts = Hosts(self._settings)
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
        )
        self._began = self._estimated_at = clock.monotonic()
        self._shells: set[int] = set()  # pages that need a browser, in a run without one
        self._pages_left = self._settings.max_pages or math.inf
        self._tasks: set[asyncio.Task[None]] = set()
        self._arrivals: deque[Callable[[], None]] = deque()
        self._retries: list[tuple[float, int, Request]] = []
        self._wake = asyncio.Event()
        self._stopped = False
        self._being_read = 0
        self.idle_seconds = 0.0
        """Time spent waiting for hosts alone, with no response to read or record."""

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def notes(self) -> list[str]:
        return [*pace_notes(self._hosts, clock.monotonic() - self._began), *script_notes(len(self._shells))]

    async def run(self, tick: Callable[[], None]) -> str:
        """Crawls, and says why it ended. `tick` is called whenever the tables agree with each other."""
        async with self._renderer or nullcontext():
            ending = await self._crawl(tick)
        self._progress.seconds_left = None
        report_trouble(self._hosts, self._dispatcher.left_aside(), self._progress)
        return ending

    async def _crawl(self, tick: Callable[[], None]) -> str:
        try:
            while True:
                self._wake.clear()
                while self._arrivals:
                    self._arrivals.popleft()()
                    tick()
                if self._stopped:
                    return "interrupted"
                tick()
                self._release_waiting()
                self._dispatch()
                self._estimate_time_left()
                if (ending := self._ending()) and not self._ask_last_controls():
                    return ending
                await self._sleep()
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    # The main loop's steps.

    def _release_waiting(self) -> None:
        now = clock.monotonic()
        while self._retries and self._retries[0][0] <= now:
            request = heapq.heappop(self._retries)[-1]
            self._pages_left += request.page.is_reported  # its next try is counted instead
            self._dispatcher.insist_on(request.number)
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
                    self._get_robots(origin)
            elif request := self._dispatcher.next(origin.name, origin.robots, origin.host.pace):
                self._pages_left -= request.page.is_reported
                hosts.connect(origin.host)
                self._spawn(self._fetch(request, origin.host))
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

    def _ending(self) -> str | None:
        if self._tasks or self._arrivals or self._retries:
            return None
        if len(self._queues):
            if not self._has_pages_left():
                return "max-pages"
            if self._queues.awakened or self._hosts.next_turn < math.inf:
                return None
        self._return_to_gates()
        return None if self._dispatcher.find_more() else "finished"

    def _return_to_gates(self) -> None:
        for url in self._fetcher.worth_asking_again():
            number = self._tables.number_of(seen_key(url))
            if (page := self._tables.pages.get(number)) and page.stage == Stage.DONE:
                self._dispatcher.insist_on(number, page)

    async def _sleep(self) -> None:
        """Until a task ends, or a host or a retry is due."""
        now = clock.monotonic()
        until = now if self._queues.awakened else now + _LONGEST_WAIT
        if self._retries:
            until = min(until, self._retries[0][0])
        if self._has_room():
            until = min(until, self._hosts.next_turn)
        timer = asyncio.get_running_loop().call_later(until - now, self._wake.set)
        is_idle = not self._being_read
        await self._wake.wait()
        timer.cancel()
        if is_idle:
            self.idle_seconds += clock.monotonic() - now

    # Requests.

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._end_task)

    def _end_task(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self._arrivals.append(task.result)  # raises it where the crawl can end cleanly
        self._wake.set()

    def _end_request(self, host: Host, response: Response, started: float, *, first_try: bool) -> None:
        self._progress.requests += 1
        host.pace.finish(response, started, clock.monotonic(), first_try=first_try)
        self._hosts.disconnect(host)
        self._wake.set()

    async def _fetch(self, request: Request, host: Host) -> None:
        page, started = request.page, clock.monotonic()
        etag, modified = self._validators(page)
        response = await self._fetcher.fetch(
            page.url,
            role=page.role,
            etag=etag,
            last_modified=modified,
            referrer=self._tables.pages[page.found_on].url if page.found_on else "",
            pause=self._side.pause,
        )
        self._end_request(host, response, started, first_try=not page.attempts)
        self._being_read += 1
        reading = await self._stream.submit(response)
        if reading.redirect and response.status >= 300 and "#" not in reading.redirect:
            reading.redirect += route_of(page.url)  # as in a browser
        renderer = self._renderer
        rendered = await renderer.improve(page.url, response, reading, page.seen) if renderer else None
        self._being_read -= 1
        self._arrivals.append(partial(self._take_in, request, response, reading, rendered))
        self._arrivals.append(partial(self._watch_health, host, request, response))

    def _validators(self, page: Page) -> tuple[str | None, str | None]:
        """None for a page that may need a browser, or no longer needs a login: a 304 would not show that."""
        if (seen := page.seen) is None or seen.excluded == Exclusion.EMPTY:
            return None, None
        if seen.with_credentials and not self._fetcher.has_credentials(page.url):
            return None, None
        if self._renderer and not self._renderer.has_considered(seen):
            return None, None
        return seen.etag, seen.last_modified

    def _take_in(
        self, request: Request, response: Response, reading: Reading, rendered: Rendered | None
    ) -> None:
        cpu, page = self._progress.cpu, request.page
        self._progress.bytes += len(response.body)
        cpu["content"] = cpu.get("content", 0.0) + reading.cpu
        if rendered:
            if response.url == page.url:  # what a route begins with is another URL's response
                self._captures.keep_for(self._tables.pages, request.number, response, reading)
            response, reading = rendered
        elif reading.needs_script and not (self._renderer or reading.redirect) and page.role == "page":
            self._shells.add(request.number)
        self._pages_left += self._intake.is_probe(request.number, page)
        if not self._intake.take(request, response, reading):
            heapq.heappush(
                self._retries, (clock.monotonic() + backoff(page.attempts), request.number, request)
            )
        elif reading.redirect and page.depth == 0 and page.role == "page":
            self._pages_left += 1  # so that `--max-pages 1` gives the page that a seed leads to

    def _watch_health(self, host: Host, request: Request, response: Response) -> None:
        self._controls.note(host, request, response)
        if host.health.needs_control and not host.pace.given_up:
            self._ask_control(host, host.health.take_run())
        self._ask_about_text(host, is_last=False)

    def _ask_last_controls(self) -> bool:
        hosts = [host for host in self._hosts if host.health.ends_badly and not host.pace.given_up]
        for host in hosts:
            host.health.bad_at = 0.0
            self._ask_control(host, "")
        hosts += [host for host in self._hosts if self._ask_about_text(host, is_last=True)]
        return bool(hosts)

    def _ask_about_text(self, host: Host, *, is_last: bool) -> bool:
        if not (check := self._controls.text_check(host, is_last=is_last)):
            return False
        self._spawn_check(host, check)
        return True

    def _ask_control(self, host: Host, directory: str) -> None:
        self._spawn_check(
            host, partial(self._controls.check, host, directory, is_refusing=host.health.is_refusing)
        )

    def _spawn_check(self, host: Host, check: Check) -> None:
        host.health.is_being_checked = True
        self._spawn(self._check(host, check))

    async def _check(self, host: Host, check: Check) -> None:
        self._arrivals.append(await check())
        host.health.is_being_checked = False
        self._hosts.wake(host)

    # robots.txt.

    def _get_robots(self, origin: Origin) -> None:
        stored = self._robots.get(origin.name)
        if stored and stored.time >= self._robots_since:
            rules = RobotsRules(stored, origin.name, self._settings.user_agent)
            if not (rules.unreachable or rules.is_stale()):
                self._use_robots(origin, rules)
                return
        origin.is_reading_robots = True
        self._hosts.connect(origin.host)
        self._spawn(self._read_robots(origin))

    async def _read_robots(self, origin: Origin) -> None:
        for attempt in range(self._settings.retries + 1):
            record, answer = await self._ask_for_robots(origin)
            pause = max(retry_after(answer), backoff(attempt), origin.host.pace.gap)
            if attempt == self._settings.retries or not is_worth_retrying(answer) or pause > LONGEST_PAUSE:
                break
            await asyncio.sleep(pause)
            while not self._hosts.free_connections:
                await asyncio.sleep(_LONGEST_WAIT)
            self._hosts.connect(origin.host)
        self._arrivals.append(partial(self._take_in_robots, origin, record))

    async def _ask_for_robots(self, origin: Origin) -> tuple[Robots, Response]:
        """The file, and the last response on the way to it."""
        started = clock.monotonic()
        record, responses = await fetch_robots(self._fetcher, origin.name, self._side.pause)
        self._progress.requests += len(responses) - 1
        self._end_request(origin.host, responses[-1], started, first_try=False)
        for response in responses:
            reading = await self._stream.submit(response)
            self._arrivals.append(partial(self._keep_robots_capture, response, reading))
        return record, responses[-1]

    def _keep_robots_capture(self, response: Response, reading: Reading) -> None:
        self._progress.bytes += len(response.body)
        self._captures.keep(response, reading, role="robots")

    def _take_in_robots(self, origin: Origin, record: Robots) -> None:
        self._robots.put(origin.name, record)
        self._use_robots(origin, RobotsRules(record, origin.name, self._settings.user_agent))

    def _use_robots(self, origin: Origin, rules: RobotsRules) -> None:
        origin.robots, origin.is_reading_robots = rules, False
        if self._settings.obey_robots:
            origin.host.pace.keep_crawl_delay(origin.host.crawl_delay, clock.monotonic())
        self._dispatcher.add_sitemaps(origin.name, rules)
        self._hosts.wake(origin.host)
