"""Decides how many more URLs of a kind may be fetched, from what that kind has yielded.

A kind is a trap once it has given a streak of barren pages. Any fruitful page ends the streak.
"""

from enum import IntEnum

from onefold.crawler.messages import Yield
from onefold.crawler.policy.rules import url_hash
from onefold.store.records import LaneRecord

# These streaks make a trap. With any of them, a trap costs about a hundred requests at most.
_SHAPE_STREAK = 8  # Several parameters combine into the most URLs.
_PARAMETER_STREAK = 16
_FAMILY_STREAK = 24
_POOL_STREAK = 40
_CHAIN_STREAK = 85  # Pages that each lead only to the next cannot multiply, and a gap hides all that follows.
_PROBE_ONE_IN = 20
_FEW_COPIES = 4


class LaneKind(IntEnum):
    """The values are stored. Pools and families hold no URL, but only the count of their lanes' yield."""

    URGENT = 0  # Seeds, redirect targets and sitemaps.
    KNOWN = 1  # URLs that were fetched before.
    SAFE = 2  # A fruitful page's plain links, which are never stopped.
    SHAPE = 3  # A fruitful page's links with several parameters or a time, by shape.
    POOLED = 4  # URLs that only barren pages link to, by shape.
    ASSET = 5
    POOL = 6  # The pooled lanes of one directory, or a single one with one parameter.
    FAMILY = 7  # Shapes or pools that are each too small to be judged.
    FAILED = 8  # These go last, so that they cannot use up a host's patience run after run.


def allowance(record: LaneRecord, waiting: int) -> int:
    """How many more barren pages make this kind a trap. `waiting` counts its URLs in line."""
    if record.kind != LaneKind.POOL:
        streak = _SHAPE_STREAK if record.kind == LaneKind.SHAPE else _FAMILY_STREAK
    elif waiting <= 1 and not record.stopped:
        streak = _CHAIN_STREAK
    else:
        streak = _PARAMETER_STREAK if "?" in record.shape[:-1] else _POOL_STREAK
    return streak - record.barren_streak


def is_too_small(record: LaneRecord, waiting: int) -> bool:
    """Whether a shape has too few URLs to be judged alone.

    Such shapes share one allowance, since a trap can make up ever new ones.
    """
    return record.tried + waiting < _SHAPE_STREAK and record.barren_streak == record.tried


def is_probe(record: LaneRecord, url: str) -> bool:
    """Whether a stopped URL is fetched all the same. A barren page's links never are, as they have no end."""
    return record.kind == LaneKind.SHAPE and url_hash(url) % _PROBE_ONE_IN == 0


def counts_as_barren(record: LaneRecord, brought: Yield) -> bool:
    """Whether a fetch that was not fruitful adds to the streak. `record` is that of its own lane."""
    if brought.is_redirect:
        return False
    # Without a query, neither a few copies of a page nor a name that leads nowhere can go on for ever.
    is_plain = record.kind == LaneKind.POOLED and "?" not in record.pool
    is_dead_end = not (brought.new_urls or record.pool.endswith("#"))
    return not (is_plain and (is_dead_end or 1 < brought.copies <= _FEW_COPIES))
