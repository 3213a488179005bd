"""The frontier's order: each host's URLs wait on disk in lanes, and the most promising lane goes first."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from onefold.crawler.lines import ASSETS, LIKELY_NEW, Kind, LaneKey, Line, lane_key
from onefold.crawler.rulebook import Rulebook
from onefold.crawler.shapes import Shapes
from onefold.crawler.traps import has_own_tries, judge_of, records_of, run_limit, takes_probe, trap_of
from onefold.dedup.urls import origin_of
from onefold.store.records import Lane, Page, Rule
from onefold.store.tables import Tables

# Keys of `tables.queue` that are no lane. A run that starts puts their URLs back in line.
TAKEN, WAITING = 1, 2

_LANES_PER_HOST = 5000

_Entry = tuple[int, int, bool, int, int, Line]
"""A line's place in its host's heap: what it is sorted by, then its ticket. An old ticket voids the entry."""


@dataclass(slots=True)
class _Host:
    lines: dict[LaneKey, Line] = field(default_factory=dict)
    heap: list[_Entry] = field(default_factory=list)
    held: set[Line] = field(default_factory=set)  # out of the heap until a page comes back
    shapes: Shapes = field(default_factory=Shapes)
    flying: Counter[int] = field(default_factory=Counter)  # by rank
    fruitful: Counter[str] = field(default_factory=Counter)  # pages, by place
    size: int = 0
    stalls: int = 0  # calls of `relax` since a page last came back


class Lanes:
    def __init__(self, tables: Tables, rulebook: Rulebook, *, stop_traps: bool) -> None:
        self._tables = tables
        self._rulebook = rulebook
        self._stop_traps = stop_traps
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._lines: dict[int, Line] = {}
        self._changed: set[Line] = set()
        self._tickets = 0
        self.awakened: set[str] = set()
        """Origins that may have a URL to give again. The spider empties it."""
        for number, lane in tables.lanes.items():
            line = self._enter(number, lane)
            self._grow(line, tables.queue.count(number))
            if lane.kind == Kind.SAFE:  # the count is not stored, and this is at least as high
                self._hosts[lane.host].fruitful[line.place] += lane.tried - lane.barren_run
            if line.size:
                self._enlist(line)
                self.awakened.add(lane.host)

    def save(self) -> None:
        for line in self._changed:
            self._tables.lanes.put(line.number, line.lane)
        self._changed.clear()

    # What waits.

    def add(self, number: int, page: Page, *, later: bool = False) -> None:
        """`later` is for a likely duplicate."""
        line = self._line_for(page, later=later)
        page.lane = line.number
        self._tables.queue.add(line.number, number)
        self._grow(line, 1)
        if line.size == 1:
            line.head = number
            self._enlist(line)
            self.awakened.add(line.lane.host)

    def remove(self, number: int, page: Page) -> None:
        self._tables.queue.remove(page.lane, number)
        if line := self._lines.get(page.lane):
            self._grow(line, -1)
        page.lane = 0

    def is_busy(self, origin: str) -> bool:
        host = self._hosts.get(origin)
        return bool(host and (host.size or host.flying.total()))

    def first_of(self, origin: str) -> int:
        """A URL that waits for this origin, a page rather than an asset; 0 if there is none."""
        lines = self._hosts[origin].lines.values()
        waiting = [line for line in lines if line.size and line.lane.kind != Kind.POOL]
        return self._first(min(waiting, key=lambda line: line.rank == ASSETS)) if waiting else 0

    def _first(self, line: Line) -> int:
        return self._tables.queue.get(line.number, 1)[0]

    def _grow(self, line: Line, step: int) -> None:
        line.size += step
        if line.pool:
            line.pool.size += step
        self._hosts[line.lane.host].size += step

    # What goes next.

    def peek(self, origin: str) -> tuple[int, Line] | None:
        """The host's best URL, unless it is better to wait for pages on their way."""
        host = self._hosts[origin]
        while host.heap:
            ticket, line = host.heap[0][-2:]
            if ticket != line.ticket or not line.size:
                heapq.heappop(host.heap)
            elif self._must_wait(line, host):
                host.held.add(line)
                heapq.heappop(host.heap)
            elif self._better_may_come(line, host):
                return None
            else:
                line.head = self._first(line)
                self._enlist(line)
                return line.head, line
        return None

    def _must_wait(self, line: Line, host: _Host) -> bool:
        # Slow start: a kind of URL shows what it is worth before many of it are asked for.
        is_untried = line.in_flight > line.lane.tried + 2 * host.stalls
        if is_untried and line.lane.kind in (Kind.SAFE, Kind.SHAPE, Kind.POOLED):
            return True
        # Pages on their way count as barren, so that many connections overshoot no limit.
        judge = self._judge(line)
        if judge is None or not judge.in_flight:
            return False
        return judge.lane.barren_run + judge.in_flight >= run_limit(judge)

    def _better_may_come(self, line: Line, host: _Host) -> bool:
        """An unpromising lane waits while better pages, and so their links, are on their way."""
        if host.stalls or not LIKELY_NEW < line.rank < ASSETS:
            return False
        return any(count and rank < line.rank for rank, count in host.flying.items())

    def _enlist(self, line: Line) -> None:
        """Gives a line its place in the heap, and voids its earlier one."""
        lane, host = line.lane, self._hosts[line.lane.host]
        self._tickets = line.ticket = self._tickets + 1
        # A pool takes its least tried shape first, and other lanes go by their run of barren pages.
        demerit = lane.tried if line.pool else lane.barren_run
        entry = (line.rank, demerit, "?" in lane.shape, line.head, line.ticket, line)
        if host.heap and host.heap[0][-1] is line:
            heapq.heapreplace(host.heap, entry)
        else:
            heapq.heappush(host.heap, entry)
        if len(host.heap) > 4 * len(host.lines) + 64:
            host.heap[:] = sorted(kept for kept in host.heap if kept[-1].ticket == kept[-2])

    def _wake(self, origin: str) -> None:
        host = self._hosts[origin]
        for line in host.held:
            if line.size:
                self._enlist(line)
        host.held.clear()
        self.awakened.add(origin)

    def relax(self) -> None:
        """Called every few seconds, so that a page that hangs does not hold its host up."""
        for origin, host in self._hosts.items():
            if host.size and host.flying.total():
                host.stalls += 1
                self._wake(origin)

    # How each lane fares.

    def start(self, line: Line) -> None:
        self._count_flight(line, 1)

    def finish(self, line: Line, fruitful: bool | None) -> Rule | None:
        """None is neither fruitful nor barren. Returns the trap that a fruitful page proved to be none."""
        self._count_flight(line, -1)
        reopened = self._reopen(line) if fruitful else None
        for counted in records_of(line):
            counted.lane.tried += 1
            if fruitful is False:
                counted.lane.barren_run += 1
            self._changed.add(counted)
        host = self._hosts[line.lane.host]
        if fruitful:
            host.fruitful[line.place] += 1
        host.stalls = 0
        host.held.add(line)  # its place in the order has changed
        self._wake(line.lane.host)
        return reopened

    def credit(self, page: Page) -> Rule | None:
        """A page that was taken for barren has led to a fruitful one. Returns the trap that this reopens."""
        return self._reopen(self._line_for(replace(page, seen=None), later=False))

    def stopping_trap(self, line: Line) -> Rule | None:
        """The trap that stops the next URL of a line, unless that URL is to be fetched as a probe."""
        judge, trap = self._judge(line), self._trap_of(line)
        if judge is None or trap is None:
            return None
        if has_own_tries(line, self._hosts[line.lane.host].fruitful[line.place]):
            return None
        self._changed.add(judge)
        if takes_probe(judge):
            trap.audits += 1
            return None
        trap.state, trap.support = "active", judge.lane.barren_run
        return trap

    def is_stopped(self, line: Line) -> bool:
        return self._trap_of(line) is not None

    def _judge(self, line: Line) -> Line | None:
        return judge_of(line) if self._stop_traps else None

    def _trap_of(self, line: Line) -> Rule | None:
        judge = self._judge(line)
        return trap_of(judge, self._rulebook) if judge else None

    def _reopen(self, line: Line) -> Rule | None:
        trap = self._trap_of(line)
        if trap and trap.state == "active":
            trap.state = "ended"
        for counted in records_of(line):
            counted.lane.barren_run = counted.lane.passed = 0
            self._changed.add(counted)
        return trap

    def _count_flight(self, line: Line, step: int) -> None:
        for counted in line.with_pool:
            counted.in_flight += step
            if counted.family:
                counted.family.in_flight += step
        self._hosts[line.lane.host].flying[line.rank] += step

    # Finding a URL's line.

    def _line_for(self, page: Page, *, later: bool) -> Line:
        origin = origin_of(page.url)
        host = self._hosts[origin]
        key = lane_key(page, host.shapes, later=later)
        if line := host.lines.get(key):
            return line
        return self._line(origin, key.merged() if key.shape and len(host.lines) >= _LANES_PER_HOST else key)

    def _line(self, origin: str, key: LaneKey) -> Line:
        if line := self._hosts[origin].lines.get(key):
            return line
        if key.pool:
            self._line(origin, LaneKey(Kind.POOL, key.pool))
        if family := key.family():
            self._line(origin, family)
        number = len(self._lines) + WAITING + 1
        lane = Lane(origin, key.kind, key.shape, key.pool, later=key.later)
        self._tables.lanes.put(number, lane)
        return self._enter(number, lane)

    def _enter(self, number: int, lane: Lane) -> Line:
        lines = self._hosts[lane.host].lines
        key = LaneKey(lane.kind, lane.shape, lane.pool, lane.later)
        line = self._lines[number] = lines[key] = Line(number, lane)
        if lane.pool:
            line.pool = lines[LaneKey(Kind.POOL, lane.pool)]
        if family := key.family():
            line.family = lines.get(family)
        return line
