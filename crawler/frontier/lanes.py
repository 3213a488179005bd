"""The kinds of lane that URLs wait in, and which one a URL belongs to."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from onefold.crawler.frontier.shapes import Shapes, continues_a_text, pool_of, timed_shape
from onefold.store.reasons import FoundBy
from onefold.store.records import LaneRecord, Page, Priority


class Kind(IntEnum):
    URGENT = 0  # seeds, redirect targets and sitemaps
    KNOWN = 1  # fetched before
    SAFE = 2  # linked from a fruitful page, with one parameter at most or a page number: never stopped
    SHAPE = 3  # other URLs linked from fruitful pages
    POOLED = 4  # linked only from barren pages
    ASSET = 5
    POOL = 6  # holds no URL, but the record of its pooled lanes
    FAMILY = 7  # holds no URL, but the record of shapes or pools that are too small to have their own
    FAILED = 8  # These go last, so that they cannot use up a host's patience run after run.


_RANKS: dict[int, int] = {
    Kind.URGENT: 0,
    Kind.KNOWN: 1,
    Kind.SAFE: 2,
    Kind.SHAPE: 2,
    Kind.POOLED: 3,
    Kind.ASSET: 4,
    Kind.FAILED: 5,
}
"""The lowest is fetched first."""

BARREN_RUNS: dict[int, int] = {Kind.SHAPE: 8, Kind.POOL: 40, Kind.FAMILY: 24}
"""Barren pages in a row that make a trap. A kind that is not listed is never stopped."""


class LaneKey(NamedTuple):
    """Tells a host's lanes apart."""

    kind: int
    shape: str = ""
    pool: str = ""

    def merged(self) -> "LaneKey":
        """The lane that takes every further shape, once a host has too many."""
        pool = self.pool and "/" + (self.pool[-1] if self.pool[-1] in "?#" else "")
        return self._replace(shape="/…", pool=pool)

    def family(self) -> "LaneKey | None":
        """A host's pools are one family, and so are the sets of parameters that one place is asked with."""
        place, mark, _ = self.shape.partition("?")
        if self.kind == Kind.SHAPE and mark:
            return LaneKey(Kind.FAMILY, place + mark)
        return LaneKey(Kind.FAMILY, "/") if self.kind == Kind.POOL else None


@dataclass(slots=True, eq=False)
class Lane:
    """A lane while a run uses it."""

    number: int
    record: LaneRecord
    pool: "Lane | None" = None
    family: "Lane | None" = None
    size: int = 0
    head: int = 0  # about the number of its first URL, which keeps the order breadth-first
    in_flight: int = 0
    ticket: int = 0  # of its current entry in the host's heap

    @property
    def rank(self) -> int:
        return _RANKS[self.record.kind]

    @property
    def place(self) -> str:
        """Its shape without the parameters."""
        return self.record.shape.partition("?")[0]

    @property
    def with_pool(self) -> tuple["Lane", ...]:
        return (self, self.pool) if self.pool else (self,)

    @property
    def judge(self) -> "Lane | None":
        """The lane whose run of barren pages stops this one. None if it is never stopped."""
        own = self.pool or self
        if own.record.kind not in BARREN_RUNS:
            return None
        # A trap that makes up a new shape for every few URLs is judged by the family that they belong to.
        is_small = own.record.tried + own.size < BARREN_RUNS[Kind.SHAPE]
        was_never_fruitful = own.record.barren_run == own.record.tried
        return own.family if own.family and is_small and was_never_fruitful else own

    @property
    def counted_in(self) -> set["Lane"]:
        """The lanes in whose record a fetch from this one counts."""
        return {*self.with_pool, self.judge or self}

    @property
    def run_limit(self) -> int:
        return BARREN_RUNS[self.record.kind]


_URGENT = LaneKey(Kind.URGENT)


def lane_key(page: Page, shapes: Shapes) -> LaneKey:
    if page.failures and page.depth:
        return LaneKey(Kind.FAILED)
    if page.role == "asset":
        return LaneKey(Kind.ASSET)
    if page.seen:
        return LaneKey(Kind.KNOWN)
    is_internal = page.role != "page" and page.found_by != FoundBy.LINK
    is_redirect_target = page.hops > 0 and page.priority >= Priority.FRUITFUL
    if is_internal or is_redirect_target or page.depth == 0:
        return _URGENT
    shape, params = shapes.of(page.url)
    if page.forced or page.priority >= Priority.LISTED:
        return LaneKey(Kind.SAFE, shape)
    if page.priority < Priority.FRUITFUL:
        return LaneKey(Kind.POOLED, shape, pool_of(page.url))
    if page.role == "sitemap":
        return LaneKey(Kind.SHAPE, "/… (feeds)")
    if timed := timed_shape(page.url):
        return LaneKey(Kind.SHAPE, timed)
    return LaneKey(Kind.SAFE if params <= 1 or continues_a_text(page.url) else Kind.SHAPE, shape)


def possible_judges(lane: Lane, url: str) -> list[LaneKey]:
    """All that may stop a URL, as its lane grows and as the pages that link to it turn out."""
    own = [LaneKey(Kind.SHAPE, lane.record.shape), LaneKey(Kind.POOL, lane.record.pool or pool_of(url))]
    return own + [family for key in own if (family := key.family())]
