"""The spider: asks hosts side by side, each at its own pace, and passes the answers on."""

import asyncio
import heapq
import time
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass

from onefold.crawler.content.stream import DocumentStream
from onefold.crawler.dispatcher import Dispatcher, Errand
from onefold.crawler.fetcher import Fetcher
from onefold.crawler.frontier import Frontier
from onefold.crawler.messages import Reading, Response
from onefold.crawler.pace import LONGEST_PAUSE, Pace, backoff, is_worth_retrying, retry_after
from onefold.crawler.recorder import Recorder
from onefold.crawler.robots import RobotsRules, fetch_robots
from onefold.dedup.urls import site_of
from onefold.store.records import Progress, Robots

_IDLE_WAIT = 0.2
_STALL_SECONDS = 2.0


@dataclass(slots=True)
class _Origin:
    pace: Pace
    robots: RobotsRules | None = None
    failure: str | None = None  # why robots.txt got no answer
    reading_robots: bool = False
    scheduled: bool = False


class Spider:
    def __init__(
        self,
        frontier: Frontier,
        dispatcher: Dispatcher,
        recorder: Recorder,
        fetcher: Fetcher,
        stream: DocumentStream,
        progress: Progress,
        *,
        robots_since: float,
    ) -> None:
        """A stored robots.txt is used again only if it was read after `robots_since`."""
        self._frontier, self._dispatcher, self._recorder = frontier, dispatcher, recorder
        self._fetcher, self._stream, self._progress = fetcher, stream, progress
        self._settings = frontier.settings
        self._robots_since = robots_since
        self._origins: dict[str, _Origin] = {}
        self._paces: dict[str, tuple[Pace, list[str]]] = {}
        self._due: list[tuple[float, int, str]] = []
        self._turn = 0
        self._retries: list[tuple[float, int]] = []
        self._finished: deque[Callable[[], None]] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._connections = 0
        self._asking: set[int] = set()  # the hosts with a request under way, by their pace
        self._budget = self._settings.max_pages
        self._wake = asyncio.Event()
        self._stopped = False

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    async def run(self, tick: Callable[[], None]) -> str:
        """Crawls, and says why it ended. `tick` is called whenever the tables agree with each other."""
        loop = asyncio.get_running_loop()
        relaxed = time.monotonic()
        try:
            while not self._stopped:
                self._wake.clear()
                while self._finished:
                    self._finished.popleft()()
                now = time.monotonic()
                while self._retries and self._retries[0][0] <= now:
                    self._budget = None if self._budget is None else self._budget + 1
                    self._dispatcher.retry(heapq.heappop(self._retries)[1])
                if now - relaxed > _STALL_SECONDS:
                    self._frontier.lanes.relax()
                    relaxed = now
                self._dispatcher.predictor.release_held()
                self._dispatch()
                tick()
                if not (self._tasks or self._finished or self._retries):
                    if self._budget == 0:
                        return "max-pages" if len(self._frontier.tables.queue) else "finished"
                    if not (self._due or self._frontier.lanes.awakened or self._dispatcher.find_more()):
                        return "finished"
                timer = loop.call_later(self._time_to_wait(), self._wake.set)
                await self._wake.wait()
                timer.cancel()
            return "interrupted"
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _time_to_wait(self) -> float:
        if self._frontier.lanes.awakened:
            return 0.0
        times = [self._retries[0][0]] if self._retries else []
        if self._due and self._has_room():
            times.append(self._due[0][0])
        return min([_IDLE_WAIT, *(max(at - time.monotonic(), 0) for at in times)])

    def _has_room(self) -> bool:
        return self._connections < self._settings.concurrency and self._budget != 0 and not self._stream.full

    def _dispatch(self) -> None:
        awakened = self._frontier.lanes.awakened
        while awakened:
            self._schedule(awakened.pop())
        while self._due and self._has_room() and self._due[0][0] <= (now := time.monotonic()):
            origin = heapq.heappop(self._due)[2]
            state = self._origins[origin]
            state.scheduled = False
            pace = state.pace
            if pace.not_before > now and not pace.given_up:
                self._schedule(origin)
            elif state.reading_robots or pace.in_flight >= self._share(pace):
                continue  # woken when a request ends
            elif state.robots is None or (
                state.robots.expires < time.time() and not state.robots.unreachable
            ):
                if self._frontier.lanes.is_busy(origin):
                    self._get_robots(origin, state)
            elif errand := self._dispatcher.next(origin, state.robots, state.failure, pace):
                if self._budget and errand.page.role in ("page", "asset"):
                    self._budget -= 1
                self._connect(pace)
                self._spawn(self._fetch(errand, pace))
                self._schedule(origin)

    def _share(self, pace: Pace) -> int:
        """A host's connections. A slow one must not sit on those that the others could use."""
        hosts = len(self._asking | {id(pace)}) if len(self._asking) < 64 else len(self._asking)
        fair = self._settings.concurrency // max(hosts, min(len(self._paces), 2))
        return 1 if pace.penalty or pace.crawl_delay else max(min(pace.connections, fair), 1)

    def _schedule(self, origin: str) -> None:
        state = self._origin(origin)
        if not state.scheduled:
            state.scheduled = True
            self._turn += 1
            at = 0.0 if state.pace.given_up else state.pace.not_before
            heapq.heappush(self._due, (max(at, time.monotonic()), self._turn, origin))

    def _origin(self, origin: str) -> _Origin:
        if origin not in self._origins:
            site = site_of(f"{origin}/")
            pace, origins = self._paces.setdefault(site, (Pace.of(origin, self._settings), []))
            origins.append(origin)
            self._origins[origin] = _Origin(pace)
        return self._origins[origin]

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self._finished.append(task.result)  # raises it where the crawl can end cleanly
            self._wake.set()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(done)

    def _connect(self, pace: Pace) -> None:
        self._connections += 1
        self._asking.add(id(pace))
        pace.start(time.monotonic())

    def _disconnect(self, pace: Pace, response: Response, started: float, *, first_try: bool) -> None:
        self._connections -= 1
        self._progress.requests += 1
        self._progress.bytes += len(response.body)
        gave_up = pace.given_up
        pace.finish(response, started, time.monotonic(), first_try=first_try)
        if pace.given_up and not gave_up:
            self._progress.problems.append(
                f"{site_of(response.url)} {pace.given_up[1]}. Run `onefold crawl` later to fetch the rest."
            )
        if not pace.in_flight:
            self._asking.discard(id(pace))
        self._wake.set()

    async def _fetch(self, errand: Errand, pace: Pace) -> None:
        page, started = errand.page, time.monotonic()
        seen = page.seen
        etag, modified = (seen.etag, seen.last_modified) if seen else (None, None)
        response = await self._fetcher.fetch(page.url, role=page.role, etag=etag, last_modified=modified)
        self._disconnect(pace, response, started, first_try=not page.attempts)
        self._frontier.lanes.awakened.update(self._paces[site_of(page.url)][1])
        reading = await self._stream.submit(response)
        self._finished.append(lambda: self._take_in(errand, response, reading))

    def _take_in(self, errand: Errand, response: Response, reading: Reading) -> None:
        self._count_cpu(reading)
        if not self._dispatcher.take_in(errand, response, reading):
            heapq.heappush(self._retries, (time.monotonic() + backoff(errand.page.attempts), errand.number))
            if self._budget is not None and errand.page.role not in ("page", "asset"):
                self._budget -= self._budget > 0  # it was never counted, and is about to be given back
        elif (
            self._budget is not None
            and reading.redirect
            and errand.page.depth == 0
            and errand.page.role == "page"
        ):
            self._budget += 1

    def _count_cpu(self, reading: Reading) -> None:
        self._progress.cpu["content"] = self._progress.cpu.get("content", 0.0) + reading.cpu

    def _get_robots(self, origin: str, state: _Origin) -> None:
        stored = self._frontier.tables.robots.get(origin)
        if stored and stored.time >= self._robots_since and state.robots is None:
            rules = RobotsRules(stored, origin, self._settings.user_agent)
            if not rules.unreachable and rules.expires > time.time():
                self._use_robots(origin, stored)
                return
        state.reading_robots = True
        self._connect(state.pace)
        self._spawn(self._read_robots(origin, state.pace))

    async def _read_robots(self, origin: str, pace: Pace) -> None:
        for attempt in range(self._settings.retries + 1):
            started = time.monotonic()
            record, responses = await fetch_robots(self._fetcher, origin)
            self._progress.requests += len(responses) - 1
            self._disconnect(pace, responses[-1], started, first_try=False)
            for response in responses:
                reading = await self._stream.submit(response)
                self._finished.append(lambda a=response, b=reading: self._keep_robots(a, b))  # type: ignore[misc]
            pause = max(retry_after(responses[-1]), backoff(attempt), pace.gap)
            if (
                attempt == self._settings.retries
                or not is_worth_retrying(responses[-1])
                or pause > LONGEST_PAUSE
            ):
                break
            await asyncio.sleep(pause)
            self._connect(pace)
        self._finished.append(lambda: self._use_robots(origin, record))

    def _keep_robots(self, response: Response, reading: Reading) -> None:
        self._recorder.keep(response, reading, role="robots")

    def _use_robots(self, origin: str, record: Robots) -> None:
        state = self._origins[origin]
        state.robots = rules = RobotsRules(record, origin, self._settings.user_agent)
        state.failure, state.reading_robots = record.failure, False
        self._frontier.tables.robots.put(origin, record)
        if rules.delay and self._settings.obey_robots:
            state.pace.crawl_delay = rules.delay
            state.pace.not_before = max(state.pace.not_before, time.monotonic() + rules.delay)
        self._dispatcher.add_sitemaps(origin, rules)
        self._frontier.lanes.awakened.update(self._paces[site_of(f"{origin}/")][1])
