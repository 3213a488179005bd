"""The frontier's order: each host's URLs wait on disk in lanes, and the most promising lane goes first."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.lanes import ASSETS, LIKELY_NEW, Kind, Lane, LaneKey, lane_key
from onefold.crawler.frontier.shapes import Shapes
from onefold.dedup.urls.keys import origin_of
from onefold.store.records import LaneRecord, Page
from onefold.store.views import QueueTables

# Keys of `tables.queue` that are no lane. A run that starts puts their URLs back in lane.
TAKEN, WAITING = 1, 2

_LANES_PER_HOST = 5000
_SEEDS, _FIRST_SEEDS = LaneKey(Kind.URGENT), 8

_Entry = tuple[int, int, bool, int, int, Lane]
"""A lane's place in its host's heap: what it is sorted by, then its ticket. An old ticket voids the entry."""


@dataclass(slots=True)
class _Host:
    lanes: dict[LaneKey, Lane] = field(default_factory=dict)
    heap: list[_Entry] = field(default_factory=list)
    held: set[Lane] = field(default_factory=set)  # out of the heap until a page comes back
    opening: set[Lane] = field(default_factory=set)  # those whose first page is on its way
    shapes: Shapes = field(default_factory=Shapes)
    flying: Counter[int] = field(default_factory=Counter)  # by rank
    fruitful: Counter[str] = field(default_factory=Counter)  # pages, by place
    size: int = 0
    has_started: bool = False  # a URL other than a seed or a sitemap has come back in this run
    stalls: int = 0  # calls of `relax` since a page last came back


class Queues:
    def __init__(self, tables: QueueTables, *, stop_traps: bool) -> None:
        self._tables = tables
        self._stop_traps = stop_traps
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._lanes: dict[int, Lane] = {}
        self._changed: set[Lane] = set()
        self._tickets = 0
        self._starting: list[str] = []  # the origins of the first new seeds; each waits for those before it
        self.awakened: set[str] = set()
        """Origins that may have a URL to give again. The spider empties it."""
        for number, record in tables.lanes.items():
            lane = self._enter(number, record)
            self._grow(lane, tables.queue.count(number))
            self._hosts[record.host].shapes.recall(record.shape)
            if record.kind == Kind.SAFE:  # the count is not stored, and this is at least as high
                self._hosts[record.host].fruitful[lane.place] += record.tried - record.barren_run
            if lane.size:
                self._enlist(lane)
                self.awakened.add(record.host)

    def save(self) -> None:
        for lane in self._changed:
            self._tables.lanes.put(lane.number, lane.record)
        self._changed.clear()

    # What waits.

    def add(self, number: int, page: Page, *, later: bool = False) -> None:
        """`later` is for a likely duplicate."""
        lane = self.lane_for(page, later=later)
        is_first = not (lane.record.tried or lane.in_flight or lane.size)
        if is_first and page.found_by == "seed" and not page.seen and len(self._starting) < _FIRST_SEEDS:
            self._starting.append(lane.record.host)
        transitions.move(page, lane.number)
        self._tables.queue.add(lane.number, number)
        self._grow(lane, 1)
        if lane.size == 1:
            lane.head = number
            self._enlist(lane)
            self.awakened.add(lane.record.host)

    def remove(self, number: int, page: Page) -> None:
        self._tables.queue.remove(page.lane, number)
        if lane := self._lanes.get(page.lane):
            self._grow(lane, -1)
        transitions.move(page, 0)

    def __len__(self) -> int:
        return len(self._tables.queue)

    def shelved(self, shelf: int) -> list[int]:
        return self._tables.queue.get(shelf)

    def first_if_all_wait(self) -> int:
        """A URL that is held back, if all are; else 0."""
        queue = self._tables.queue
        return queue.get(WAITING, 1)[0] if 0 < queue.count(WAITING) == len(queue) else 0

    def shelve(self, number: int, page: Page, shelf: int) -> None:
        """Moves a URL from its lane to TAKEN or WAITING."""
        self.remove(number, page)
        transitions.move(page, shelf)
        self._tables.queue.add(shelf, number)

    def is_busy(self, origin: str) -> bool:
        host = self._hosts.get(origin)
        return bool(host and (host.size or host.flying.total()))

    def first_of(self, origin: str) -> int:
        """A URL that waits for this origin, a page rather than an asset; 0 if there is none."""
        lanes = self._hosts[origin].lanes.values()
        waiting = [lane for lane in lanes if lane.size and lane.record.kind != Kind.POOL]
        return self._first(min(waiting, key=lambda lane: lane.rank == ASSETS)) if waiting else 0

    def _first(self, lane: Lane) -> int:
        return self._tables.queue.get(lane.number, 1)[0]

    def _grow(self, lane: Lane, step: int) -> None:
        lane.size += step
        if lane.pool:
            lane.pool.size += step
        self._hosts[lane.record.host].size += step

    # What goes next.

    def peek(self, origin: str) -> tuple[int, Lane] | None:
        """The host's best URL, unless it is better to wait for pages on their way."""
        host = self._hosts[origin]
        while host.heap:
            ticket, lane = host.heap[0][-2:]
            if ticket != lane.ticket or not lane.size:
                heapq.heappop(host.heap)
            elif self._must_wait(lane, host):
                host.held.add(lane)
                heapq.heappop(host.heap)
            elif self._better_may_come(lane, host) or self._is_ahead(origin, lane):
                return None
            else:
                lane.head = self._first(lane)
                self._enlist(lane)
                return lane.head, lane
        return None

    def _must_wait(self, lane: Lane, host: _Host) -> bool:
        # Slow start: a kind of URL shows what it is worth before many of it are asked for.
        is_untried = lane.in_flight > lane.record.tried + 2 * host.stalls
        if is_untried and lane.record.kind in (Kind.SAFE, Kind.SHAPE, Kind.POOLED):
            return True
        # No rule can be learned while the original's first page is late, so its copy must not run ahead.
        if lane.record.tried and not host.stalls and any(map(lane.may_mirror, host.opening)):
            return True
        # Pages on their way count as barren, so that many connections overshoot no limit.
        judge = lane.judge if self._stop_traps else None
        if judge is None or not judge.in_flight:
            return False
        return judge.record.barren_run + judge.in_flight >= judge.run_limit

    def _better_may_come(self, lane: Lane, host: _Host) -> bool:
        """An unpromising lane waits while better pages, and so their links, are on their way."""
        # So does any for a host's first seeds, or a copy could be fetched before its original is known.
        seeds = host.lanes.get(_SEEDS)
        is_starting = seeds is not None and seeds.record.tried < _FIRST_SEEDS
        if host.stalls or not (LIKELY_NEW < lane.rank < ASSETS or (is_starting and lane.rank == LIKELY_NEW)):
            return False
        return any(count and rank < lane.rank for rank, count in host.flying.items())

    def _is_ahead(self, origin: str, lane: Lane) -> bool:
        """A mirror that answers sooner than its original could be fetched in full before a rule is known."""
        return origin in self._starting[1:] and self._hosts[origin].has_started and lane.rank >= LIKELY_NEW

    def release_ahead(self) -> None:
        """Lets a host go on once those of earlier seeds have started too, or have nothing to fetch."""
        while self._starting:
            first = self._starting[0]
            if self.is_busy(first) and not self._hosts[first].has_started:
                return
            del self._starting[0]
            self.awakened.update(self._starting[:1])

    def _enlist(self, lane: Lane) -> None:
        """Gives a lane its place in the heap, and voids its earlier one."""
        record, host = lane.record, self._hosts[lane.record.host]
        self._tickets = lane.ticket = self._tickets + 1
        # A pool takes its least tried shape first, and other lanes go by their run of barren pages.
        demerit = record.tried if lane.pool else record.barren_run
        entry = (lane.rank, demerit, "?" in record.shape, lane.head, lane.ticket, lane)
        if host.heap and host.heap[0][-1] is lane:
            heapq.heapreplace(host.heap, entry)
        else:
            heapq.heappush(host.heap, entry)
        if len(host.heap) > 4 * len(host.lanes) + 64:
            host.heap[:] = sorted(kept for kept in host.heap if kept[-1].ticket == kept[-2])

    def _wake(self, origin: str) -> None:
        host = self._hosts[origin]
        for lane in host.held:
            if lane.size:
                self._enlist(lane)
        host.held.clear()
        self.awakened.add(origin)

    def relax(self) -> None:
        """Called every few seconds, so that a page that hangs does not hold its host up, nor others."""
        self.awakened.update(self._starting)
        self._starting.clear()
        for origin, host in self._hosts.items():
            if host.size and host.flying.total():
                host.stalls += 1
                self._wake(origin)

    # How each lane fares.

    def start(self, lane: Lane) -> None:
        self._count_flight(lane, 1)
        if not lane.record.tried:
            self._hosts[lane.record.host].opening.add(lane)

    def finish(self, lane: Lane, fruitful: bool | None) -> None:
        """None is neither fruitful nor barren."""
        self._count_flight(lane, -1)
        for counted in lane.counted_in:
            counted.record.tried += 1
            counted.record.barren_run += fruitful is False
            self.touch(counted)
        host = self._hosts[lane.record.host]
        host.fruitful[lane.place] += bool(fruitful)
        host.has_started |= lane.record.kind != Kind.URGENT
        host.stalls = 0
        host.opening.discard(lane)
        host.held.add(lane)  # its place in the order has changed
        self._wake(lane.record.host)

    def touch(self, lane: Lane) -> None:
        self._changed.add(lane)

    def fruitful_in_place(self, lane: Lane) -> int:
        return self._hosts[lane.record.host].fruitful[lane.place]

    def _count_flight(self, lane: Lane, step: int) -> None:
        for counted in lane.with_pool:
            counted.in_flight += step
            if counted.family:
                counted.family.in_flight += step
        self._hosts[lane.record.host].flying[lane.rank] += step

    # Finding a URL's lane.

    def lane_for(self, page: Page, *, later: bool = False) -> Lane:
        origin = origin_of(page.url)
        host = self._hosts[origin]
        key = lane_key(page, host.shapes, later=later)
        if lane := host.lanes.get(key):
            return lane
        return self._lane(origin, key.merged() if key.shape and len(host.lanes) >= _LANES_PER_HOST else key)

    def _lane(self, origin: str, key: LaneKey) -> Lane:
        if lane := self._hosts[origin].lanes.get(key):
            return lane
        if key.pool:
            self._lane(origin, LaneKey(Kind.POOL, key.pool))
        if family := key.family():
            self._lane(origin, family)
        number = len(self._lanes) + WAITING + 1
        record = LaneRecord(origin, key.kind, key.shape, key.pool, later=key.later)
        self._tables.lanes.put(number, record)
        return self._enter(number, record)

    def _enter(self, number: int, record: LaneRecord) -> Lane:
        lanes = self._hosts[record.host].lanes
        key = LaneKey(record.kind, record.shape, record.pool, record.later)
        lane = self._lanes[number] = lanes[key] = Lane(number, record)
        if record.pool:
            lane.pool = lanes[LaneKey(Kind.POOL, record.pool)]
        if family := key.family():
            lane.family = lanes.get(family)
        return lane
