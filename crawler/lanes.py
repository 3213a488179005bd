"""The frontier's order: each host's URLs wait in lanes by shape, and lanes that bring nothing new are stopped."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from msgspec.structs import replace

from onefold.crawler.rulebook import Rulebook
from onefold.crawler.shapes import Shapes, pool_of
from onefold.dedup.urls import origin_of
from onefold.store.records import Lane, Page, Rule, Standing
from onefold.store.tables import Tables

# Keys of `tables.queue` that are no lane. A run that starts puts their URLs back in line.
TAKEN, WAITING = 1, 2

SHAPE_RUN = 8
POOL_RUN = 40
PROBE_EVERY = 20
POOL_PROBES = 20
_LANES_PER_HOST = 5000


class Kind(IntEnum):
    URGENT = 0  # seeds, redirect targets and sitemaps
    KNOWN = 1  # fetched before
    SAFE = 2  # linked from a fruitful page, with one parameter at most: never stopped
    SHAPE = 3  # other URLs linked from fruitful pages
    POOLED = 4  # linked only from barren pages
    ASSET = 5
    POOL = 6  # holds no URL, but the record of its pooled lanes


_RANKS = {Kind.URGENT: 0, Kind.KNOWN: 1, Kind.SAFE: 2, Kind.SHAPE: 2, Kind.POOLED: 4, Kind.ASSET: 6}
_LIKELY_NEW, _ASSETS = 2, 6


@dataclass(slots=True, eq=False)
class Line:
    """A lane while a run uses it."""

    number: int
    lane: Lane
    pool: "Line | None" = None
    size: int = 0
    head: int = 0  # about the number of its first URL, which keeps the order breadth-first
    in_flight: int = 0
    ticket: int = 0  # of its current entry in the host's heap

    @property
    def rank(self) -> int:
        return _RANKS[Kind(self.lane.kind)] + self.lane.later

    @property
    def limit(self) -> tuple["Line", int] | None:
        """The line whose run of barren pages stops this one, and at what length."""
        if self.pool:
            return self.pool, POOL_RUN
        return (self, SHAPE_RUN) if self.lane.kind == Kind.SHAPE else None


@dataclass(slots=True)
class _Host:
    lines: dict[tuple[int, str, str, bool], Line] = field(default_factory=dict)
    heap: list[tuple[int, int, bool, int, int, int]] = field(default_factory=list)
    held: set[Line] = field(default_factory=set)
    shapes: Shapes = field(default_factory=Shapes)
    flying: Counter[int] = field(default_factory=Counter)  # by rank
    size: int = 0
    stalls: int = 0  # calls of `relax` since a page last came back


class Lanes:
    def __init__(self, tables: Tables, rulebook: Rulebook, *, stop_traps: bool) -> None:
        self._tables = tables
        self._rulebook = rulebook
        self._stop_traps = stop_traps
        self._hosts: dict[str, _Host] = {}
        self._lines: dict[int, Line] = {}
        self._changed: set[Line] = set()
        self._tickets = 0
        self.awakened: set[str] = set()
        """Origins that may have a URL to give again. The spider empties it."""
        for number, lane in tables.lanes.items():
            line = self._enter(number, lane)
            line.size = tables.queue.count(number)
            self._hosts[lane.host].size += line.size
            self._enlist(line)

    def add(self, number: int, page: Page, *, later: bool = False) -> None:
        line = self._line_for(page, later)
        page.lane = line.number
        self._tables.queue.add(line.number, number)
        line.size += 1
        self._hosts[line.lane.host].size += 1
        if line.size == 1:
            line.head = number
            self._enlist(line)

    def remove(self, number: int, page: Page) -> None:
        self._tables.queue.remove(page.lane, number)
        if line := self._lines.get(page.lane):
            line.size -= 1
            self._hosts[line.lane.host].size -= 1
        page.lane = 0

    def is_busy(self, origin: str) -> bool:
        host = self._hosts.get(origin)
        return bool(host and (host.size or host.flying.total()))

    def first_of(self, origin: str) -> int:
        """Any URL that waits for this origin, or 0."""
        lines = self._hosts[origin].lines.values() if origin in self._hosts else ()
        return next((self._tables.queue.get(line.number, 1)[0] for line in lines if line.size), 0)

    def peek(self, origin: str) -> tuple[int, Line] | None:
        """The host's best URL, unless it is better to wait for pages on their way."""
        host = self._hosts[origin]
        while host.heap:
            *_, ticket, number = host.heap[0]
            line = self._lines[number]
            if ticket == line.ticket and line.size:
                if not self._must_wait(line, host):
                    if (
                        _LIKELY_NEW < line.rank < _ASSETS
                        and not host.stalls
                        and self._better_to_come(line, host)
                    ):
                        return None
                    line.head = self._tables.queue.get(line.number, 1)[0]
                    self._enlist(line, wake=False)
                    return line.head, line
                host.held.add(line)
            heapq.heappop(host.heap)
        return None

    def stopping_trap(self, line: Line) -> Rule | None:
        """The trap that stops the next URL of a line, unless that URL is to be fetched as a probe."""
        trap = self._trap_of(line)
        if trap is None or line.limit is None:
            return None
        judge, run = line.limit
        self._changed.add(judge)
        trap.state, trap.support = "active", judge.lane.barren_run
        judge.lane.passed += 1
        if judge.lane.passed < PROBE_EVERY or (line.pool and judge.lane.barren_run >= run + POOL_PROBES):
            return trap
        judge.lane.passed = 0
        trap.audits += 1
        return None

    def is_stopped(self, line: Line) -> bool:
        return self._trap_of(line) is not None

    def start(self, line: Line) -> None:
        self._count_flight(line, 1)

    def finish(self, line: Line, fruitful: bool | None) -> Rule | None:
        """None is neither fruitful nor barren. Returns the trap that a fruitful page proved to be none."""
        self._count_flight(line, -1)
        host = self._hosts[line.lane.host]
        host.stalls = 0
        for counted in filter(None, (line, line.pool)):
            counted.lane.tried += 1
            counted.lane.barren_run += fruitful is False
            self._changed.add(counted)
        reopened = self._reopen(line) if fruitful else None
        host.held.add(line)
        self._release(host)
        self.awakened.add(line.lane.host)
        return reopened

    def credit(self, page: Page) -> Rule | None:
        """A page that was taken for barren has led to a fruitful one. Returns the trap that this reopens."""
        return self._reopen(self._line_for(replace(page, seen=None), later=False))

    def _reopen(self, line: Line) -> Rule | None:
        if trap := self._trap_of(line):
            trap.state = "ended"
        for counted in filter(None, (line, line.pool)):
            counted.lane.barren_run = 0
            self._changed.add(counted)
        return trap

    def relax(self) -> None:
        """Called every few seconds, so that a page that hangs does not hold its host up."""
        for origin, host in self._hosts.items():
            if host.size and host.flying.total():
                host.stalls += 1
                self._release(host)
                self.awakened.add(origin)

    def save(self) -> None:
        for line in self._changed:
            self._tables.lanes.put(line.number, line.lane)
        self._changed.clear()

    def _count_flight(self, line: Line, step: int) -> None:
        line.in_flight += step
        if line.pool:
            line.pool.in_flight += step
        self._hosts[line.lane.host].flying[line.rank] += step

    def _release(self, host: _Host) -> None:
        for line in host.held:
            self._enlist(line, wake=False)
        host.held.clear()

    def _must_wait(self, line: Line, host: _Host) -> bool:
        # Slow start: a kind of URL shows what it is worth before many of it are asked for.
        if Kind.SAFE <= line.lane.kind <= Kind.POOLED and line.in_flight > line.lane.tried + 2 * host.stalls:
            return True
        if line.limit is None or not self._stop_traps:
            return False
        judge, run = line.limit
        return judge.in_flight > 0 and judge.lane.barren_run + judge.in_flight >= run

    def _better_to_come(self, line: Line, host: _Host) -> bool:
        return any(count and rank < line.rank for rank, count in host.flying.items())

    def _trap_of(self, line: Line) -> Rule | None:
        if not self._stop_traps or line.limit is None or line.limit[0].lane.barren_run < line.limit[1]:
            return None
        lane = line.limit[0].lane
        if line.pool:
            sort = {"?": " with a query", "#": " with a number"}.get(lane.shape[-1], "")
            description = (
                f"URLs{sort} below {lane.host}{lane.shape.rstrip('?#')}, linked only from pages with nothing new, "
                f"brought nothing new {POOL_RUN} times in a row"
            )
        else:
            description = f"URLs like {lane.host}{lane.shape} brought nothing new {SHAPE_RUN} times in a row"
        trap = self._rulebook.trap("pool" if line.pool else "shape", lane.host, lane.shape, description)
        return None if trap.off else trap

    def _enlist(self, line: Line, *, wake: bool = True) -> None:
        if not line.size:
            return
        lane = line.lane
        self._tickets = line.ticket = self._tickets + 1
        merit = lane.tried if line.pool else lane.barren_run
        heap = self._hosts[lane.host].heap
        entry = (line.rank, merit, "?" in lane.shape, line.head, line.ticket, line.number)
        (heapq.heapreplace if heap and heap[0][-1] == line.number else heapq.heappush)(heap, entry)
        if len(heap) > 4 * len(self._hosts[lane.host].lines) + 64:
            heap[:] = sorted(kept for kept in heap if self._lines[kept[-1]].ticket == kept[-2])
        if wake:
            self.awakened.add(lane.host)

    def _line_for(self, page: Page, later: bool) -> Line:
        origin = origin_of(page.url)
        if page.role == "asset":
            return self._line(origin, Kind.ASSET)
        if page.seen:
            return self._line(origin, Kind.KNOWN)
        is_errand = page.role != "page" and page.found_by != "link"
        if is_errand or page.depth == 0 or (page.hops and page.standing >= Standing.FRUITFUL):
            return self._line(origin, Kind.URGENT)
        host = self._hosts.get(origin) or self._hosts.setdefault(origin, _Host())
        shape, params = host.shapes.of(page.url)
        kind, pool = Kind.SHAPE, ""
        if page.forced or page.standing >= Standing.LISTED:
            kind = Kind.SAFE
        elif page.standing < Standing.FRUITFUL:
            kind, pool = Kind.POOLED, pool_of(page.url)
        elif page.role == "sitemap":
            shape = "/… (feeds)"
        elif params <= 1:
            kind = Kind.SAFE
        if len(host.lines) >= _LANES_PER_HOST and (kind, shape, pool, later) not in host.lines:
            shape, pool = "/…", pool and "/" + pool[-1].strip("/")[:1] * (pool[-1] in "?#")
        return self._line(origin, kind, shape, pool, later)

    def _line(self, origin: str, kind: Kind, shape: str = "", pool: str = "", later: bool = False) -> Line:
        host = self._hosts.get(origin)
        line = host and host.lines.get((kind, shape, pool, later))
        if not line:
            if pool:
                self._line(origin, Kind.POOL, pool)
            line = self._enter(len(self._lines) + WAITING + 1, Lane(origin, kind, shape, pool, later=later))
            self._tables.lanes.put(line.number, line.lane)
        return line

    def _enter(self, number: int, lane: Lane) -> Line:
        host = self._hosts.setdefault(lane.host, _Host())
        pool = host.lines[Kind.POOL, lane.pool, "", False] if lane.pool else None
        line = self._lines[number] = host.lines[lane.kind, lane.shape, lane.pool, lane.later] = Line(
            number, lane, pool
        )
        return line
