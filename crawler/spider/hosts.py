"""Decides which host's turn it is, and shares the connections among the hosts."""

import asyncio
import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from onefold import clock
from onefold.crawler.fetch.connections import socket_allowance
from onefold.crawler.fetch.robots import RobotsRules
from onefold.crawler.fetch.sources import is_local
from onefold.crawler.messages import Response
from onefold.crawler.policy.health import Health
from onefold.crawler.policy.pace import Pace
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import site_of

_LOOK_AGAIN_SECONDS = 0.01


@dataclass(slots=True, eq=False)
class Host:
    """One server. Its origins, under either scheme and with or without www, keep one pace."""

    name: str
    pace: Pace
    health: Health = field(default_factory=Health)
    origins: list["Origin"] = field(default_factory=list)
    waiting: int = 0  # requests that go before the frontier's next URL

    @property
    def is_held(self) -> bool:
        return self.waiting > 0 or self.health.is_being_checked

    @property
    def crawl_delay(self) -> float:
        """The longest that any of its robots.txt files asks for."""
        return max((origin.robots.delay or 0.0 for origin in self.origins if origin.robots), default=0.0)


@dataclass(slots=True, eq=False)
class Origin:
    """A scheme, name and port, which has a robots.txt of its own."""

    name: str
    host: Host
    robots: RobotsRules | None = None
    is_reading_robots: bool = False
    is_scheduled: bool = False


class Hosts:
    def __init__(self, settings: CrawlSettings) -> None:
        self._settings = settings
        self._hosts: dict[str, Host] = {}
        self._origins: dict[str, Origin] = {}
        self._turns: list[tuple[float, int, Origin]] = []
        self._tickets = itertools.count()
        self.free_connections = min(settings.concurrency, socket_allowance())

    def origin(self, name: str) -> Origin:
        if name not in self._origins:
            site = site_of(name)
            if site not in self._hosts:
                pace = Pace.of(self._settings, is_local=is_local(name, self._settings.stand_ins))
                self._hosts[site] = Host(site, pace)
            origin = self._origins[name] = Origin(name, self._hosts[site])
            origin.host.origins.append(origin)
        return self._origins[name]

    def __iter__(self) -> Iterator[Host]:
        return iter(self._hosts.values())

    @property
    def next_turn(self) -> float:
        """When the first origin in line may be asked, on the monotonic clock; infinite if none is in line."""
        return self._turns[0][0] if self._turns else math.inf

    def schedule(self, origin: Origin) -> None:
        if not origin.is_scheduled:
            origin.is_scheduled = True
            turn = max(origin.host.pace.next_request, clock.monotonic())
            heapq.heappush(self._turns, (turn, next(self._tickets), origin))

    def wake(self, host: Host) -> None:
        for origin in host.origins:
            self.schedule(origin)

    def take_turn(self) -> Origin | None:
        """An origin that may be asked now. It leaves the line until it is scheduled again."""
        now = clock.monotonic()
        while self.next_turn <= now:
            origin = heapq.heappop(self._turns)[-1]
            origin.is_scheduled = False
            pace = origin.host.pace
            if pace.next_request > now:
                self.schedule(origin)
            elif not (origin.is_reading_robots or origin.host.is_held) and self._may_connect(pace):
                return origin
            # Otherwise it has a request under way or waiting, whose end will wake it.
        return None

    async def wait_for_turn(self, host: Host, *, is_connected: bool = False) -> None:
        """Waits until a host may be asked, ahead of its queued URLs.

        It is for requests that hold something up.
        """
        host.waiting += 1
        try:
            while True:
                delay = host.pace.next_request - clock.monotonic()
                if delay <= 0 and (is_connected or (self.free_connections > 0 and host.pace.has_room)):
                    return
                await asyncio.sleep(max(delay, _LOOK_AGAIN_SECONDS))
        finally:
            host.waiting -= 1
            self.wake(host)

    def _may_connect(self, pace: Pace) -> bool:
        # No host takes more than half of what the others leave, so hosts that hang cannot take it all.
        leaves_enough = len(self._hosts) == 1 or pace.in_flight < self.free_connections
        return leaves_enough and pace.has_room

    def connect(self, host: Host) -> None:
        self.free_connections -= 1
        host.pace.start(clock.monotonic())

    def disconnect(self, host: Host, response: Response, started: float, *, first_try: bool = False) -> None:
        host.pace.finish(response, started, clock.monotonic(), first_try=first_try)
        self.free_connections += 1
        self.wake(host)
