"""How many more URLs of a kind may be fetched, from what that kind has yielded.

A kind is a trap once it has given a run of barren pages. Any fruitful page ends the run.
"""

from enum import IntEnum

from onefold.crawler.messages import Yield
from onefold.crawler.policy.rules import url_hash
from onefold.store.records import LaneRecord

# The runs that make a trap. With any of them, a trap costs about a hundred requests at most.
_SHAPE_RUN = 8  # Several parameters combine into the most URLs.
_PARAMETER_RUN = 16
_FAMILY_RUN = 24
_POOL_RUN = 40
_CHAIN_RUN = 85  # Pages that each lead only to the next cannot multiply, and a gap hides all that follows.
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
        run = _SHAPE_RUN if record.kind == LaneKind.SHAPE else _FAMILY_RUN
    elif waiting <= 1 and not record.stopped:
        run = _CHAIN_RUN
    else:
        run = _PARAMETER_RUN if "?" in record.shape[:-1] else _POOL_RUN
    return run - record.barren_run


def is_too_small(record: LaneRecord, waiting: int) -> bool:
    """A trap can make up a new shape for every few URLs, so such shapes share one allowance."""
    return record.tried + waiting < _SHAPE_RUN and record.barren_run == record.tried


def is_probe(record: LaneRecord, url: str) -> bool:
    """Whether a stopped URL is fetched all the same. A barren page's links never are, as they have no end."""
    return record.kind == LaneKind.SHAPE and url_hash(url) % _PROBE_ONE_IN == 0


def counts_as_barren(record: LaneRecord, brought: Yield) -> bool:
    """For a fetch that was not fruitful. `record` is that of its own lane."""
    if brought.is_redirect:
        return False
    # Without a query, neither a few copies of a page nor a name that leads nowhere can go on for ever.
    is_plain = record.kind == LaneKind.POOLED and "?" not in record.pool
    is_dead_end = not (brought.new_urls or record.pool.endswith("#"))
    return not (is_plain and (is_dead_end or 1 < brought.copies <= _FEW_COPIES))
