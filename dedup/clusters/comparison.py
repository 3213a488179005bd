"""Why two URLs are together or apart."""

import math
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from onefold.dedup.clusters.claims import agrees_with_canonical, claim_of, has_words, is_view_of, named_by
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.families.dating import are_editions
from onefold.dedup.near.likeness import MIN_WORDS, Obstacle, obstacle_between
from onefold.dedup.near.overlap import Overlap
from onefold.dedup.near.texts import Texts, text_id
from onefold.dedup.same.compare import Claim, differences
from onefold.dedup.same.outcomes import EXPLAINED, Difference, Outcome
from onefold.dedup.settings import settings_of
from onefold.dedup.states import destination, holds_text, observed, page_behind, state_of
from onefold.dedup.urls.views import view_of
from onefold.store.clusters import Text
from onefold.store.reasons import FoldReason
from onefold.store.records import Page
from onefold.store.tables import Tables

_CONTAINED = 0.8
_ALIKE = 0.5
_QUOTED = 240

_JOINED: dict[FoldReason, str] = {  # the weakest evidence first
    FoldReason.MANUAL: "You merged them.",
    FoldReason.PREDICTED: "A URL rule says that they are one page, so one of them was not fetched.",
    FoldReason.REDIRECT: "A redirect leads from one to the other, or to a copy of it.",
    FoldReason.VIEW: "One is a view of the other, or both are views of one page.",
    FoldReason.DECLARED: "rel=canonical ties them, and their content agrees.",
    FoldReason.NEAR: "They have the same text, but for differences that do not count.",
    FoldReason.TEXT: "They have the same main text.",
    FoldReason.CHECKSUM: "They have the same bytes.",
}
_APART = {
    Obstacle.OVERLAP: "Their main texts overlap by {similarity}%, and one result takes {threshold:.0%}.",
    Obstacle.HEADING: "They are on one site under different main headings, so they are different pages.",
    Obstacle.SUBJECT: "Their headings, titles or file names show that they are about different subjects.",
    Obstacle.NAMESAKE: "They are namesakes: each text gives the full name in its own URL alone.",
    Obstacle.SHORT: f"A text of fewer than {MIN_WORDS} words folds only with the very same text.",
    Obstacle.REPETITIVE: "Their texts repeat themselves too much for overlap to mean anything.",
    Obstacle.PAGINATION: "They look like pages of one paginated list, each with items of its own.",
}
_THIRD_PAGE = (
    "Every difference between them is explained, but a text joins a cluster only if it is the same as "
    "every text there and is found beside them. That keeps two pages from meeting through a third."
)


class Ruling(NamedTuple):
    rule: str
    explanation: str


class Likeness(Struct, frozen=True):
    similarity: float
    a_in_b: float
    b_in_a: float
    simhash_distance: int


class Comparison(Struct, frozen=True):
    together: bool  # in one cluster
    outcome: Outcome  # what their texts come to, even where an override decides `together`
    rule: str
    explanation: str
    likeness: Likeness | None  # None unless both have a text
    differences: list[
        Difference
    ] = []  # those that count come first; empty if the texts have little in common
    margin: float | None = None  # by how much their overlap passes the threshold; near 0 is a close call


class _Finding(Struct, frozen=True):
    """What two texts come to, whatever clusters they are in."""

    outcome: Outcome
    likeness: Likeness | None = None
    obstacle: Obstacle | None = None
    differences: list[Difference] = []


def compare(tables: Tables, a: int, b: int) -> Comparison:
    """A redirect or a predicted URL is compared by the page that it leads to."""
    ours, theirs = tables.memberships.get(a), tables.memberships.get(b)
    ends = [destination(tables, number) or (number, tables.pages[number]) for number in (a, b)]
    threshold = settings_of(tables).similarity
    found = _examine(Texts(tables, threshold), ends[0], ends[1])
    outcome, together = found.outcome, bool(ours and theirs and ours.cluster == theirs.cluster)
    if together:
        ruling = _joined(tables, a, b)
        if ruling.rule != FoldReason.MANUAL:
            outcome = Outcome.SAME
            ruling = Ruling(ruling.rule, ruling.explanation + _explained(found.differences))
    elif not (ours and theirs):
        ruling = _in_no_cluster(tables, b if ours else a)
    elif outcome != Outcome.DIFFERENT and not Overrides(tables).splits.isdisjoint(n for n, _ in ends):
        ruling = Ruling("manual", "You split one of them from the other.")
    elif outcome != Outcome.DIFFERENT and ends[0][1].private != ends[1][1].private:
        ruling = Ruling("private", "One is private and the other is public, so they are never one result.")
    else:
        family = tables.clusters[ours.cluster].family
        are_family = bool(family) and family == tables.clusters[theirs.cluster].family
        outcome = Outcome.VARIANTS if are_family else outcome
        ruling = _apart(found, threshold, are_family=are_family)
    margin = round(found.likeness.similarity - threshold, 4) if found.likeness else None
    return Comparison(together, outcome, *ruling, found.likeness, found.differences, margin)


def _examine(texts: Texts, a: tuple[int, Page], b: tuple[int, Page]) -> _Finding:
    pages = a[1], b[1]
    if not all(texts.tables.document_of(page) for page in pages):
        is_one_file = all(map(holds_text, pages)) and observed(a[1]).text == observed(b[1]).text
        return _Finding(Outcome.SAME if is_one_file else Outcome.DIFFERENT)
    first, second = (_described(texts, page) for page in pages)
    likeness = _likeness(texts, pages, Overlap.of(*texts.bodies(first, second)))
    obstacle = obstacle_between(first, second, texts.bodies(first, second), texts.similarity)
    if claim := _claim(texts, a, b):
        found = differences(texts.side(first), texts.side(second), claim)
    elif claim := _claim(texts, b, a):
        turned = differences(texts.side(second), texts.side(first), claim)
        found = [Difference(each.second, each.first, each.explanation) for each in turned]
    else:
        found = differences(texts.side(first), texts.side(second))
    is_same = all(each.explanation for each in found)
    if claim or observed(a[1]).text == observed(b[1]).text or (is_same and not obstacle):
        return _Finding(Outcome.SAME, likeness, None, found)
    if not obstacle or are_editions(texts, *pages):
        return _Finding(Outcome.VARIANTS, likeness, None, found)
    return _Finding(Outcome.DIFFERENT, likeness, obstacle, found if likeness.similarity >= _ALIKE else [])


def _described(texts: Texts, page: Page) -> Text:
    """With the sites and versions of all pages that hold its text, as folding saw it."""
    own, stored = texts.of_page(page), texts.tables.texts.get(text_id(page))
    return replace(own, sites=stored.sites, areas=stored.areas, versions=stored.versions) if stored else own


def _claim(texts: Texts, source: tuple[int, Page], target: tuple[int, Page]) -> Claim | None:
    """What the site says of the first page, if that holds."""
    page, other = source[1], target[1]
    if not (has_words(page) and has_words(other)):
        return None
    if (view := view_of(page.url)) and target[0] in named_by(texts.tables, view):
        return claim_of(view) if is_view_of(texts, page, other) else None
    named = page_behind(texts.tables, observed(page).declared) if observed(page).declared else None
    return (
        Claim.CANONICAL
        if named and named[0] == target[0] and agrees_with_canonical(texts, page, other)
        else None
    )


def _likeness(texts: Texts, pages: tuple[Page, Page], overlap: Overlap) -> Likeness:
    from simhash import Simhash  # no other report needs it

    if observed(pages[0]).text == observed(pages[1]).text:
        return Likeness(1.0, 1.0, 1.0, 0)
    ours, theirs = (Simhash(texts.fingerprint(text_id(page)).simhash) for page in pages)
    return Likeness(
        similarity=overlap.similarity,
        a_in_b=overlap.shared / (overlap.first or 1),
        b_in_a=overlap.shared / (overlap.second or 1),
        simhash_distance=ours.distance(theirs),
    )


def _joined(tables: Tables, a: int, b: int) -> Ruling:
    if a == b:
        return Ruling("same-url", "They are one URL.")
    ours, theirs = tables.pages[a], tables.pages[b]
    reason: FoldReason
    if holds_text(ours) and holds_text(theirs) and observed(ours).text == observed(theirs).text:
        reason = (
            FoldReason.CHECKSUM if observed(ours).checksum == observed(theirs).checksum else FoldReason.TEXT
        )
    else:
        # The weakest evidence on the way from one to the other is what holds them together.
        way = _steps_to_representative(tables, a) ^ _steps_to_representative(tables, b)
        reason = min((evidence for _, evidence in way), key=list(_JOINED).index)
    return Ruling(reason, _JOINED[reason])


def _steps_to_representative(tables: Tables, number: int) -> set[tuple[int, FoldReason]]:
    steps = set()
    while (membership := tables.memberships[number]).evidence:
        steps.add((number, membership.evidence))
        number = membership.via
    return steps


def _in_no_cluster(tables: Tables, number: int) -> Ruling:
    page = tables.pages[number]
    state, reason = state_of(tables, number, page)
    fate = f"{state} ({reason})" if reason else state
    return Ruling(state, f"{page.url} is {fate}, so it is in no cluster.")


def _explained(found: list[Difference]) -> str:
    reasons = dict.fromkeys(EXPLAINED[each.explanation] for each in found if each.explanation)
    return f" They differ only in {'; and in '.join(reasons)}." if reasons else ""


def _apart(found: _Finding, threshold: float, *, are_family: bool) -> Ruling:
    if found.likeness is None:
        return Ruling("checksum", "A file without text folds only with the very same bytes.")
    counts = next((each for each in found.differences if not each.explanation), None)
    if found.obstacle and not (are_family and counts):
        rule, explanation = _obstructed(found.obstacle, found.likeness, threshold)
        return Ruling(
            rule, f"{explanation} Where they first differ, {_quoted(counts)}" if counts else explanation
        )
    if counts is None:
        return Ruling("third-page", _THIRD_PAGE)
    lead = "They are variants, shown as one result" if are_family else "They are alike, and not the same"
    return Ruling("difference", f"{lead}: {_quoted(counts)}")


def _quoted(difference: Difference) -> str:
    first, second = (f"“{quote}”" if quote else "nothing there" for quote in _excerpts(difference))
    return f"the first says {first}, and the second says {second}."


def _excerpts(difference: Difference) -> Iterator[str]:
    """Long passages are quoted around the place where they part."""
    parting = sum(takewhile(bool, map(eq, difference.first, difference.second)))
    for text in (difference.first, difference.second):
        start = max(0, min(parting - _QUOTED // 2, len(text) - _QUOTED))
        yield "…" * bool(start) + text[start : start + _QUOTED] + "…" * (len(text) > start + _QUOTED)


def _obstructed(obstacle: Obstacle, likeness: Likeness, threshold: float) -> Ruling:
    similarity = math.floor(100 * likeness.similarity)
    less, more = sorted((likeness.a_in_b, likeness.b_in_a))
    if obstacle is Obstacle.OVERLAP and more >= _CONTAINED and less < threshold:
        inner, outer = ("first", "second") if likeness.a_in_b == more else ("second", "first")
        return Ruling(
            "contained",
            f"The {outer} page contains {more:.0%} of the {inner}, but holds more besides: "
            f"they overlap by {similarity}%, and one result takes {threshold:.0%}.",
        )
    return Ruling(obstacle.value, _APART[obstacle].format(similarity=similarity, threshold=threshold))
