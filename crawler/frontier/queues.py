"""Orders the frontier. Each host's URLs wait on disk in lanes, and the most promising lane goes first."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.lanes import Lane, LaneKey, lane_key
from onefold.crawler.frontier.shapes import Shapes
from onefold.crawler.policy.traps import LaneKind
from onefold.dedup.urls.keys import origin_of
from onefold.store.records import LaneRecord, Page
from onefold.store.views import QueueTables

# These two keys of `tables.queue` hold the URLs that are being fetched, and those that are set aside. The
# next run puts both back in their lanes.
TAKEN, PARKED = 1, 2

_LANES_PER_HOST = 5000
_FIRST_WINDOW = 2

_Entry = tuple[int, int, bool, int, int, Lane]
"""A lane's place in its host's heap: what it is sorted by, then its ticket. An old ticket voids the entry."""


@dataclass(slots=True)
class _HostQueue:
    lanes: dict[LaneKey, Lane] = field(default_factory=dict)
    heap: list[_Entry] = field(default_factory=list)
    held: set[Lane] = field(default_factory=set)  # These are out of the heap until a page comes back.
    shapes: Shapes = field(default_factory=Shapes)
    size: int = 0
    in_flight: int = 0


class Queues:
    def __init__(self, tables: QueueTables, *, stop_traps: bool) -> None:
        self._tables = tables
        self._stop_traps = stop_traps
        self._hosts: dict[str, _HostQueue] = defaultdict(_HostQueue)
        self._lanes: dict[int, Lane] = {}
        self._changed: set[Lane] = set()
        self._tickets = 0
        self.ran_dry = False
        """Whether a host may have run out of URLs. The spider resets it."""
        self.awakened: set[str] = set()
        """Origins that may have a URL to give again. The spider empties it."""
        for number, record in tables.lanes.items():
            lane = self._enter(number, record)
            self._grow(lane, tables.queue.count(number))
            self._hosts[record.host].shapes.recall(record.shape)
            if lane.size:
                self._enlist(lane)
                self.awakened.add(record.host)

    def save(self) -> None:
        for lane in self._changed:
            self._tables.lanes.put(lane.number, lane.record)
        self._changed.clear()

    # What waits.

    def add(self, number: int, page: Page) -> None:
        lane = self.lane_for(page)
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
            self.ran_dry |= not self.is_busy(lane.record.host)
        transitions.move(page, 0)

    def __len__(self) -> int:
        """The URLs in lanes."""
        queue = self._tables.queue
        return len(queue) - queue.count(TAKEN) - queue.count(PARKED)

    def shelved(self, shelf: int) -> list[int]:
        return self._tables.queue.get(shelf)

    def shelve(self, number: int, page: Page, shelf: int) -> None:
        """Moves a URL from its lane to TAKEN or PARKED, and stores it."""
        self.remove(number, page)
        transitions.move(page, shelf)
        self._tables.queue.add(shelf, number)
        self._tables.pages.put(number, page)

    def park(self, number: int, page: Page) -> None:
        """Sets a queued URL aside until it is requeued, which the next run does at the latest."""
        self.shelve(number, page, PARKED)

    def park_all(self) -> None:
        for lane in self._lanes:
            for number in self._tables.queue.get(lane):
                self.park(number, self._tables.pages[number])

    def sizes(self) -> dict[str, int]:
        """By origin, the URLs in its lanes."""
        return {origin: host.size for origin, host in self._hosts.items() if host.size}

    def is_busy(self, origin: str) -> bool:
        host = self._hosts.get(origin)
        return bool(host and (host.size or host.in_flight))

    def first_of(self, origin: str) -> int:
        """A URL that waits for this origin, a page rather than an asset; 0 if there is none."""
        lanes = self._hosts[origin].lanes.values()
        waiting = [lane for lane in lanes if lane.size and lane.record.kind != LaneKind.POOL]
        return (
            self._first(min(waiting, key=lambda lane: lane.record.kind == LaneKind.ASSET)) if waiting else 0
        )

    def _first(self, lane: Lane) -> int:
        return self._tables.queue.get(lane.number, 1)[0]

    def _grow(self, lane: Lane, step: int) -> None:
        lane.size += step
        if lane.pool:
            lane.pool.size += step
        self._hosts[lane.record.host].size += step

    # What goes next.

    def peek(self, origin: str) -> tuple[int, Lane] | None:
        """The host's best URL, among the lanes that may start another request."""
        host = self._hosts[origin]
        while host.heap:
            ticket, lane = host.heap[0][-2:]
            if ticket != lane.ticket or not lane.size:
                heapq.heappop(host.heap)
            elif self._is_full(lane):
                host.held.add(lane)
                heapq.heappop(host.heap)
            else:
                lane.head = self._first(lane)
                self._enlist(lane)
                return lane.head, lane
        return None

    def _is_full(self, lane: Lane) -> bool:
        # A new lane starts with few requests at once, so that its yield is known before many are made.
        is_new_kind = lane.record.kind in (LaneKind.SAFE, LaneKind.SHAPE, LaneKind.POOLED)
        if is_new_kind and lane.in_flight >= lane.record.tried + _FIRST_WINDOW:
            return True
        # Requests under way count as barren, so that many connections cannot overshoot an allowance.
        account = lane.account if self._stop_traps else None
        return account is not None and account.in_flight >= max(account.allowance, 1)

    def _enlist(self, lane: Lane) -> None:
        """Gives a lane its place in the heap, and voids its earlier one."""
        record, host = lane.record, self._hosts[lane.record.host]
        self._tickets = lane.ticket = self._tickets + 1
        # A pool takes its least tried shape first, and other lanes go by their streak of barren pages.
        demerit = record.tried if lane.pool else record.barren_streak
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

    # How each lane fares.

    def start(self, lane: Lane) -> None:
        self._count_flight(lane, 1)

    def finish(self, lane: Lane, *, is_barren: bool = False) -> None:
        self._count_flight(lane, -1)
        for counted in lane.counted_in:
            counted.record.tried += 1
            counted.record.barren_streak += is_barren
            self.touch(counted)
        host = self._hosts[lane.record.host]
        self.ran_dry |= not self.is_busy(lane.record.host)
        host.held.add(lane)  # Its place in the order has changed, and `_wake` sorts it in again.
        self._wake(lane.record.host)

    def end_streak(self, lane: Lane) -> list[Lane]:
        """Ends the streaks of barren pages that a lane counts in, and returns the lanes that had one."""
        ended = [counted for counted in lane.counted_in if counted.record.barren_streak]
        for counted in ended:
            counted.record.barren_streak = counted.record.stopped = 0
            self.touch(counted)
        return ended

    def touch(self, lane: Lane) -> None:
        self._changed.add(lane)

    def _count_flight(self, lane: Lane, step: int) -> None:
        for counted in lane.with_pool:
            counted.in_flight += step
            if counted.family:
                counted.family.in_flight += step
        self._hosts[lane.record.host].in_flight += step

    # Finding a URL's lane.

    def lane_for(self, page: Page) -> Lane:
        origin = origin_of(page.url)
        host = self._hosts[origin]
        key = lane_key(page, host.shapes)
        if lane := host.lanes.get(key):
            return lane
        return self._lane(origin, key.merged() if key.shape and len(host.lanes) >= _LANES_PER_HOST else key)

    def _lane(self, origin: str, key: LaneKey) -> Lane:
        if lane := self._hosts[origin].lanes.get(key):
            return lane
        if key.pool:
            self._lane(origin, LaneKey(LaneKind.POOL, key.pool))
        if family := key.family():
            self._lane(origin, family)
        number = len(self._lanes) + PARKED + 1
        record = LaneRecord(origin, key.kind, key.shape, key.pool)
        self._tables.lanes.put(number, record)
        return self._enter(number, record)

    def _enter(self, number: int, record: LaneRecord) -> Lane:
        lanes = self._hosts[record.host].lanes
        key = LaneKey(record.kind, record.shape, record.pool)
        lane = self._lanes[number] = lanes[key] = Lane(number, record)
        if record.pool:
            lane.pool = lanes[LaneKey(LaneKind.POOL, record.pool)]
        if family := key.family():
            lane.family = lanes.get(family)
        return lane
