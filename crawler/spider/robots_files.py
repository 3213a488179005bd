"""Gives each origin its robots.txt, from the store or from the host, before anything else is asked of it."""

import asyncio
from dataclasses import dataclass
from functools import partial

from onefold import clock
from onefold.crawler.fetch.robots import RobotsRules
from onefold.crawler.messages import Reading, Response
from onefold.crawler.policy.pace import LONGEST_PAUSE, backoff, is_worth_retrying, retry_after
from onefold.crawler.record.captures import Captures
from onefold.crawler.spider.dispatcher import Dispatcher
from onefold.crawler.spider.hosts import Hosts, Origin
from onefold.crawler.spider.side_requests import SideRequests
from onefold.crawler.spider.tasks import Tasks
from onefold.crawler.workers.stream import DocumentStream
from onefold.store.lmdb.table import Table
from onefold.store.records import Robots

_LOOK_AGAIN_SECONDS = 0.2


@dataclass(slots=True)
class RobotsFiles:
    stored: Table[str, Robots]
    valid_since: float  # A stored file is used again only if it was read after this time.
    dispatcher: Dispatcher
    captures: Captures
    hosts: Hosts
    side: SideRequests
    stream: DocumentStream
    tasks: Tasks

    def get(self, origin: Origin) -> None:
        """Gets an origin's rules, and schedules the origin once it has them."""
        stored = self.stored.get(origin.name)
        if stored and stored.time >= self.valid_since:
            rules = RobotsRules(stored, origin.name, self.dispatcher.settings.user_agent)
            if not (rules.unreachable or rules.is_stale()):
                self._use(origin, rules)
                return
        origin.is_reading_robots = True
        self.hosts.connect(origin.host)
        self.tasks.start(self._read(origin))

    async def _read(self, origin: Origin) -> None:
        retries = self.dispatcher.settings.retries
        for attempt in range(retries + 1):
            record, responses = await self.side.fetch_robots(origin)
            for response in responses:
                self.tasks.steps.append(partial(self._keep, response, await self.stream.submit(response)))
            pause = max(retry_after(responses[-1]), backoff(attempt), origin.host.pace.gap)
            if attempt == retries or not is_worth_retrying(responses[-1]) or pause > LONGEST_PAUSE:
                break
            await asyncio.sleep(pause)
            while not self.hosts.free_connections:
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            self.hosts.connect(origin.host)
        self.tasks.steps.append(partial(self._take_in, origin, record))

    def _keep(self, response: Response, reading: Reading) -> None:
        self.dispatcher.progress.bytes += len(response.body)
        self.captures.keep(response, reading, role="robots")

    def _take_in(self, origin: Origin, record: Robots) -> None:
        self.stored.put(origin.name, record)
        self._use(origin, RobotsRules(record, origin.name, self.dispatcher.settings.user_agent))

    def _use(self, origin: Origin, rules: RobotsRules) -> None:
        origin.robots, origin.is_reading_robots = rules, False
        if self.dispatcher.settings.obey_robots:
            origin.host.pace.keep_crawl_delay(origin.host.crawl_delay, clock.monotonic())
        self.dispatcher.add_sitemaps(origin.name, rules)
        self.hosts.wake(origin.host)
