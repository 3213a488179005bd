"""Lists the least certain folds and the most alike variants, where a review is worth most."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from heapq import nlargest
from typing import NamedTuple

from msgspec import Struct

from onefold.dedup.settings import settings_of
from onefold.search.reports.diff import Diff, Hunk, differences, page_of
from onefold.search.reports.families import first_of
from onefold.search.reports.pair import Pair, why_pair
from onefold.store.reasons import FoldReason
from onefold.store.tables import Tables

_LARGEST_SHOWN = 4
_LOOKED_FOR = 50


class CallSide(StrEnum):
    """Which way a close call went."""

    FOLDED = "folded"
    APART = "apart"


class ClosePair(NamedTuple):
    margin: float  # The distance from the threshold. At 0 it could have gone either way.
    side: CallSide
    number: int
    other: int


class CloseCall(Struct):
    side: CallSide
    url: str  # For a fold, it is the member that a split would take out.
    other: str
    margin: float
    similarity: float | None
    rule: str
    explanation: str
    diff: Diff | None  # from `other` to `url`
    title: str | None
    other_title: str | None
    largest: list[Hunk]  # The largest differences with their context, those that count first.
    more: int  # further differences


def candidates(tables: Tables) -> list[ClosePair]:
    """All close calls, the closest first. It reads every cluster, so callers cache it by `tables.version`."""
    return sorted([*_closest_folds(tables), *_closest_variants(tables)])


def close_call(tables: Tables, candidate: ClosePair) -> CloseCall:
    url, other = (tables.pages[number].url for number in (candidate.number, candidate.other))
    pair = why_pair(tables, other, url, page=None)
    found = differences(pair.diff, _counts_in(pair)) if pair.diff else []
    return CloseCall(
        side=candidate.side,
        url=url,
        other=other,
        margin=round(candidate.margin, 4),
        similarity=pair.similarity,
        rule=pair.rule,
        explanation=pair.explanation,
        diff=pair.diff and page_of(pair.diff.passages, 1, identical=pair.diff.identical),
        title=pair.b.title,
        other_title=pair.a.title,
        largest=found[:_LARGEST_SHOWN],
        more=len(found[_LARGEST_SHOWN:]),
    )


def _counts_in(pair: Pair) -> Callable[[str, str], bool]:
    """Returns a test of whether changed words lie in a difference that keeps the pages apart."""
    counting = (each for each in pair.differences if not each.explained_by)
    largest = nlargest(_LOOKED_FOR, counting, key=lambda each: len(each.a) + len(each.b))

    def counts(*changes: str) -> bool:
        a, b = (" ".join(text.split()) for text in changes)
        return any(a in each.a and b in each.b for each in largest)

    return counts


def _closest_folds(tables: Tables) -> Iterator[ClosePair]:
    """The least alike member of each cluster. Taking only one keeps a large cluster from filling the list."""
    threshold = settings_of(tables).similarity
    closest: dict[str, ClosePair] = {}
    for number, member in tables.memberships.items():
        if (
            member.evidence in (FoldReason.NEAR, FoldReason.DECLARED)
            and member.similarity
            and member.similarity < 1
        ):
            candidate = ClosePair(max(member.similarity - threshold, 0), CallSide.FOLDED, number, member.via)
            closest[member.cluster] = min(candidate, closest.get(member.cluster, candidate))
    return iter(closest.values())


def _closest_variants(tables: Tables) -> Iterator[ClosePair]:
    """The variant of each family that is most like its first member."""
    for family in tables.families.values():
        first, *others = family.members
        likest = max(others, key=lambda variant: variant.similarity)
        yield ClosePair(
            1 - likest.similarity, CallSide.APART, first_of(tables, likest), first_of(tables, first)
        )
