"""When a run of pages with nothing new makes a trap, and which of its URLs are still fetched as probes."""

import math

from onefold.crawler.lines import Kind, Line
from onefold.crawler.rulebook import Rulebook
from onefold.dedup.urls import origin_of
from onefold.store.records import Lane, Page, Rule
from onefold.store.tables import Tables

_RUNS: dict[int, int] = {Kind.SHAPE: 8, Kind.POOL: 40, Kind.FAMILY: 24}
_PROBE_EVERY = 20
_MOST_PROBES: dict[int, int] = {Kind.POOL: 10, Kind.FAMILY: 5}  # since they may lead to more of their kind
_CHAIN_RUN = 85  # a pool that offers one URL at a time is followed this far, and costs no more than others
_RICH_PLACE = 8  # fruitful pages
_RICH_RUN = 16


def judge_of(line: Line) -> Line | None:
    """The line whose run of barren pages stops this one. None if it is never stopped."""
    own = line.pool or line
    if own.lane.kind not in _RUNS:
        return None
    # A trap that makes up a new shape for every few URLs is judged by the family that they all belong to.
    is_small = own.lane.tried + own.size < _RUNS[Kind.SHAPE]
    was_never_fruitful = own.lane.barren_run == own.lane.tried
    return own.family if own.family and is_small and was_never_fruitful else own


def records_of(line: Line) -> set[Line]:
    """The lines in whose record a fetch from this one counts."""
    return {*line.with_pool, judge_of(line) or line}


def run_limit(judge: Line) -> int:
    return _RUNS[judge.lane.kind]


def trap_of(judge: Line, rulebook: Rulebook) -> Rule | None:
    """The trap that a line has turned out to be, unless the user switched it off."""
    lane = judge.lane
    if lane.barren_run < run_limit(judge):
        return None
    description = f"{_name(lane)} brought nothing new {run_limit(judge)} times in a row"
    trap = rulebook.trap(Kind(lane.kind).name.lower(), lane.host, lane.shape, description)
    return None if trap.off else trap


def _name(lane: Lane) -> str:
    place = lane.host + lane.shape.rstrip("?#")
    if lane.kind == Kind.SHAPE:
        return f"URLs like {lane.host}{lane.shape}"
    if lane.kind == Kind.FAMILY and lane.shape.endswith("?"):
        return f"Ever new combinations of parameters at {place}"
    if lane.kind == Kind.FAMILY:
        return f"URLs in ever new directories of {lane.host}, linked only from pages with nothing new,"
    sort = {"?": " with a query", "#": " with a number"}.get(lane.shape[-1], "")
    return f"URLs{sort} below {place}, linked only from pages with nothing new,"


def has_own_tries(line: Line, fruitful_in_place: int) -> bool:
    """Whether a pooled shape goes on though its pool has stopped.

    One parameter on a path that has given many real pages often selects another version of them, which
    has few new phrases or none.
    """
    shape = line.lane.shape
    has_one_param = "?" in shape and "&" not in shape
    is_promising = line.pool is not None and has_one_param and fruitful_in_place >= _RICH_PLACE
    return is_promising and line.lane.barren_run < _RICH_RUN


def takes_probe(judge: Line) -> bool:
    """Counts off the next URL of a trap, and says whether it is fetched all the same."""
    lane = judge.lane
    is_chain = lane.kind == Kind.POOL and judge.size == 1 and not lane.passed
    if is_chain and lane.barren_run < _CHAIN_RUN:
        return True
    lane.passed += 1
    probes = lane.barren_run - run_limit(judge)
    if lane.passed < _PROBE_EVERY or probes >= _MOST_PROBES.get(lane.kind, math.inf):
        return False
    lane.passed = 0
    return True


def infinite_space(tables: Tables, rulebook: Rulebook, page: Page) -> Rule | None:
    """The trap of the URLs that share a page's content, unless the user switched it off."""
    content = page.seen and (page.seen.gist or page.seen.checksum)
    if not (content and (first := tables.gists.get(content, 1))):
        return None
    url = tables.pages[first[0]].url
    description = f"Infinite space: more and more URLs repeat {url}, so their links are not followed"
    trap = rulebook.trap("infinite-space", origin_of(url), url, description)
    trap.state = "active"
    return None if trap.off else trap
