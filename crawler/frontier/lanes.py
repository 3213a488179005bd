"""Finds a URL's lane: the URLs of one host that wait together, and that are judged together as a possible
trap.
"""

from dataclasses import dataclass
from typing import NamedTuple

from onefold.crawler.frontier.shapes import Shapes, continues_a_text, pool_of, timed_shape
from onefold.crawler.policy.traps import LaneKind, allowance, is_too_small
from onefold.store.reasons import FoundBy
from onefold.store.records import LaneRecord, Page, Priority

_RANKS: dict[int, int] = {
    LaneKind.URGENT: 0,
    LaneKind.KNOWN: 1,
    LaneKind.SAFE: 2,
    LaneKind.SHAPE: 2,
    LaneKind.POOLED: 3,
    LaneKind.ASSET: 4,
    LaneKind.FAILED: 5,
}
"""The lane with the lowest rank is fetched first."""


class LaneKey(NamedTuple):
    """Tells a host's lanes apart."""

    kind: int
    shape: str = ""
    pool: str = ""

    def merged(self) -> "LaneKey":
        """The lane that takes every further shape, once a host has too many."""
        pool = self.pool and "/" + "".join(mark for mark in "?#" if mark in self.pool)
        return self._replace(shape="/…", pool=pool)

    def family(self) -> "LaneKey | None":
        """A host's pools are one family, and so are the sets of parameters that one place is asked with."""
        place, mark, _ = self.shape.partition("?")
        if self.kind == LaneKind.SHAPE and mark:
            return LaneKey(LaneKind.FAMILY, place + mark)
        return LaneKey(LaneKind.FAMILY, "/") if self.kind == LaneKind.POOL else None


@dataclass(slots=True, eq=False)
class Lane:
    """A lane while a run uses it."""

    number: int
    record: LaneRecord
    pool: "Lane | None" = None
    family: "Lane | None" = None
    size: int = 0
    head: int = 0  # About the number of its first URL, which keeps the order breadth-first.
    in_flight: int = 0
    ticket: int = 0  # It identifies the lane's valid entry in its host's heap.

    @property
    def rank(self) -> int:
        return _RANKS[self.record.kind]

    @property
    def with_pool(self) -> tuple["Lane", ...]:
        return (self, self.pool) if self.pool else (self,)

    @property
    def account(self) -> "Lane | None":
        """The lane, pool or family whose allowance this lane uses up.

        None if it is never stopped as a trap.
        """
        if not self.pool and self.record.kind != LaneKind.SHAPE:
            return None
        own = self.pool or self
        return own.family if own.family and is_too_small(own.record, own.size) else own

    @property
    def allowance(self) -> int:
        return allowance(self.record, self.size)

    @property
    def counted_in(self) -> set["Lane"]:
        """The lanes in whose record a fetch from this one counts."""
        return {*self.with_pool, self.account or self}


_URGENT = LaneKey(LaneKind.URGENT)


def lane_key(page: Page, shapes: Shapes) -> LaneKey:
    if page.failures and page.depth:
        return LaneKey(LaneKind.FAILED)
    if page.role == "asset":
        return LaneKey(LaneKind.ASSET)
    if page.seen:
        return LaneKey(LaneKind.KNOWN)
    is_internal = page.role != "page" and page.found_by != FoundBy.LINK
    is_redirect_target = page.hops > 0 and page.priority >= Priority.FRUITFUL
    if is_internal or is_redirect_target or page.depth == 0:
        return _URGENT
    shape, params = shapes.of(page.url)
    if page.forced or page.priority >= Priority.LISTED:
        return LaneKey(LaneKind.SAFE, shape)
    if page.priority < Priority.FRUITFUL:
        return LaneKey(
            LaneKind.POOLED, shape, shape if params == 1 and "=" not in shape else pool_of(page.url)
        )
    if page.role == "sitemap":
        return LaneKey(LaneKind.SHAPE, "/… (feeds)")
    if timed := timed_shape(page.url):
        return LaneKey(LaneKind.SHAPE, timed)
    return LaneKey(LaneKind.SAFE if params <= 1 or continues_a_text(page.url) else LaneKind.SHAPE, shape)


def possible_accounts(lane: Lane, url: str) -> list[LaneKey]:
    """Every lane, pool or family that could stop a URL, whichever lane it ends up in."""
    pools = {lane.record.pool, pool_of(url)} - {""}
    own = [LaneKey(LaneKind.SHAPE, lane.record.shape), *(LaneKey(LaneKind.POOL, pool) for pool in pools)]
    return own + [family for key in own if (family := key.family())]
