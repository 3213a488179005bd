"""The least certain folds and the nearest misses: where a few minutes of review are worth most."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.settings import settings_of
from onefold.search.reports.audit.lookalikes import lookalikes, served
from onefold.search.reports.diff import Diff
from onefold.search.reports.pair import why_pair
from onefold.store.tables import Tables

SIDES = ("folded", "apart")
MOST_A_SIDE = 100
_REACH = 0.15  # how far below the threshold a miss is still near
_OTHER_SUBJECT = 0.1  # pages that name different subjects are seldom one, however alike


class Candidate(NamedTuple):
    margin: float  # 0 could have gone either way
    side: str
    number: int
    other: int


class CloseCall(Struct):
    side: str  # folded or apart
    url: str  # of a fold, the member that a split would take out
    other: str
    margin: float
    similarity: float | None
    rule: str
    explanation: str
    diff: Diff | None


def candidates(tables: Tables) -> list[Candidate]:
    """The closest first. It reads every cluster, so cache it by `tables.version`."""
    threshold, splits = settings_of(tables).similarity, Overrides(tables).splits
    folds = sorted(_folds(tables, threshold))
    misses = sorted(each for each in _misses(tables, threshold) if splits.isdisjoint(each[2:]))
    return sorted(folds[:MOST_A_SIDE] + misses[:MOST_A_SIDE])


def close_call(tables: Tables, candidate: Candidate) -> CloseCall:
    url, other = (tables.pages[number].url for number in (candidate.number, candidate.other))
    pair = why_pair(tables, other, url)
    margin = round(candidate.margin, 4)
    return CloseCall(
        candidate.side, url, other, margin, pair.similarity, pair.rule, pair.explanation, pair.diff
    )


def _folds(tables: Tables, threshold: float) -> Iterator[Candidate]:
    """The closest of each cluster, so that one list in a hundred orders does not fill the page."""
    closest: dict[str, Candidate] = {}
    for number, member in tables.memberships.items():
        if member.evidence in ("near", "declared") and member.similarity and member.similarity < 1:
            candidate = Candidate(max(member.similarity - threshold, 0), "folded", number, member.via)
            closest[member.cluster] = min(candidate, closest.get(member.cluster, candidate))
    return iter(closest.values())


def _misses(tables: Tables, threshold: float) -> Iterator[Candidate]:
    """One for each group of look-alikes, so that a template's thousand pages do not fill the list."""
    firsts = (cluster.members[0] for cluster in tables.clusters.values() if cluster.searchable)
    pages = served(tables, firsts)
    subjects = {each.number: text.subject for each in pages if (text := tables.texts.get(each.seen.text))}
    closest: dict[int, Candidate] = {}
    for number, leader, similarity in lookalikes(tables, pages, threshold - _REACH):
        margin = max(threshold - similarity, 0)
        if subjects.get(number) != subjects.get(leader):
            margin += _OTHER_SUBJECT + (1 - similarity) / 2
        candidate = Candidate(margin, "apart", number, leader)
        closest[leader] = min(candidate, closest.get(leader, candidate))
    return iter(closest.values())
