"""Why two URLs are together or apart."""

import math
from enum import StrEnum
from itertools import takewhile
from operator import eq

from msgspec import Struct
from msgspec.structs import replace

from onefold.dedup.clusters.claims import claims_between
from onefold.dedup.clusters.membership import equality_of
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.families.dating import are_editions
from onefold.dedup.near.likeness import MIN_WORDS, Obstacle, obstacle_between
from onefold.dedup.near.texts import LoadedText, Overlap, TextReader, text_id
from onefold.dedup.same.compare import Claim, differences
from onefold.dedup.same.outcomes import EXPLAINED, Difference, Outcome
from onefold.dedup.settings import settings_of
from onefold.dedup.states import destination, holds_text, state_of
from onefold.store.reasons import FoldReason
from onefold.store.records import Page
from onefold.store.tables import Tables

_CONTAINED = 0.8
_WORTH_QUOTING = 0.5  # the overlap from which the differences of two different pages are listed
_QUOTED = 240  # characters

_JOINED = {  # The weakest evidence comes first.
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
_SPLIT = "You split one of them from the other."
_PRIVATE = "One is private and the other is public, so they are never one result."
_NO_TEXT = "A file without text folds only with the very same bytes."


class Ruling(StrEnum):
    """What decides a pair, where that is no `FoldReason`, `Obstacle` or `UrlState`."""

    SAME_URL = "same-url"
    DIFFERENCE = "difference"
    THIRD_PAGE = "third-page"
    CONTAINED = "contained"
    PRIVATE = "private"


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
    differences: list[Difference] = []  # those that count first; none if the texts have little in common


def compare(tables: Tables, a: int, b: int) -> Comparison:
    """A redirect or a predicted URL is compared by the page that it leads to."""
    ours, theirs = tables.memberships.get(a), tables.memberships.get(b)
    first, second = (destination(tables, number) or (number, tables.pages[number]) for number in (a, b))
    our_family, their_family = (
        tables.clusters[each.cluster].family if each else "" for each in (ours, theirs)
    )
    are_family = our_family == their_family != ""
    found = _by_texts(
        TextReader(tables, settings_of(tables).similarity), first, second, are_family=are_family
    )
    if not (ours and theirs):
        page = tables.pages[outsider := b if ours else a]
        state, reason = state_of(tables, outsider, page)
        fate = f"{state} ({reason})" if reason else state
        return replace(found, rule=state, explanation=f"{page.url} is {fate}, so it is in no cluster.")
    if ours.cluster == theirs.cluster:
        return _together(tables, a, b, replace(found, together=True))
    if found.outcome != Outcome.DIFFERENT and not Overrides(tables).splits.isdisjoint((first[0], second[0])):
        return replace(found, rule=FoldReason.MANUAL, explanation=_SPLIT)
    if found.outcome != Outcome.DIFFERENT and first[1].private != second[1].private:
        return replace(found, rule=Ruling.PRIVATE, explanation=_PRIVATE)
    return replace(found, outcome=Outcome.VARIANTS) if are_family else found


def _by_texts(texts: TextReader, a: tuple[int, Page], b: tuple[int, Page], *, are_family: bool) -> Comparison:
    """What two pages come to, explained as for two that are in different clusters."""
    pages = a[1], b[1]
    if not all(page.seen and page.seen.document for page in pages):
        outcome = Outcome.SAME if all(map(holds_text, pages)) and equality_of(*pages) else Outcome.DIFFERENT
        return Comparison(False, outcome, FoldReason.CHECKSUM, _NO_TEXT, None)
    first, second = (_as_folded(texts, page) for page in pages)
    likeness = _likeness(texts, pages, Overlap.of(first, second))
    claim = next(claims_between(texts, a[0], b[0]), None)
    if not claim and (claim := next(claims_between(texts, b[0], a[0]), None)):
        found = [Difference(theirs, ours, why) for ours, theirs, why in differences(second, first, claim)]
    else:
        found = differences(first, second, claim or Claim.NONE)
    counted = next((each for each in found if not each.explanation), None)
    obstacle = obstacle_between(first, second, texts.similarity)
    if claim or equality_of(*pages) or not (counted or obstacle):
        outcome, obstacle = Outcome.SAME, None
    elif not obstacle or are_editions(texts, *pages):
        outcome, obstacle = Outcome.VARIANTS, None
    else:
        outcome = Outcome.DIFFERENT
        found, counted = (found, counted) if likeness.similarity >= _WORTH_QUOTING else ([], None)

    if obstacle and not (are_family and counted):
        rule, explanation = _obstructed(obstacle, likeness, texts.similarity)
        explanation += f" Where they first differ, {_quoted(counted)}" if counted else ""
    elif counted:
        lead = "They are variants, shown as one result" if are_family else "They are alike, and not the same"
        rule, explanation = Ruling.DIFFERENCE, f"{lead}: {_quoted(counted)}"
    else:
        rule, explanation = Ruling.THIRD_PAGE, _THIRD_PAGE
    return Comparison(False, outcome, rule, explanation, likeness, found)


def _as_folded(texts: TextReader, page: Page) -> LoadedText:
    """With the locales and versions of all pages that have its text, as folding saw it."""
    own = texts.describe(page)
    if stored := texts.tables.texts.get(text_id(page)):
        own.about = replace(own.about, locales=stored.about.locales, versions=stored.about.versions)
    return texts.load(own)


def _likeness(texts: TextReader, pages: tuple[Page, Page], overlap: Overlap) -> Likeness:
    from simhash import Simhash  # No other report needs it.

    if equality_of(*pages):
        return Likeness(1.0, 1.0, 1.0, 0)
    ours, theirs = (Simhash(texts.fingerprint(text_id(page)).simhash) for page in pages)
    return Likeness(
        similarity=overlap.similarity,
        a_in_b=overlap.shared / (overlap.first or 1),
        b_in_a=overlap.shared / (overlap.second or 1),
        simhash_distance=ours.distance(theirs),
    )


def _together(tables: Tables, a: int, b: int, found: Comparison) -> Comparison:
    if a == b:
        return replace(found, outcome=Outcome.SAME, rule=Ruling.SAME_URL, explanation="They are one URL.")
    pages = tables.pages[a], tables.pages[b]
    reason = equality_of(*pages) if all(map(holds_text, pages)) else None
    if reason is None:
        # The weakest evidence on the way from one to the other is what holds them together.
        way = _steps_to_representative(tables, a) ^ _steps_to_representative(tables, b)
        reason = min((evidence for _, evidence in way), key=list(_JOINED).index)
    if reason == FoldReason.MANUAL:
        return replace(found, rule=reason, explanation=_JOINED[reason])
    causes = dict.fromkeys(EXPLAINED[each.explanation] for each in found.differences if each.explanation)
    explanation = _JOINED[reason] + (f" They differ only in {'; and in '.join(causes)}." if causes else "")
    return replace(found, outcome=Outcome.SAME, rule=reason, explanation=explanation)


def _steps_to_representative(tables: Tables, number: int) -> set[tuple[int, FoldReason]]:
    steps = set()
    while (membership := tables.memberships[number]).evidence:
        steps.add((number, membership.evidence))
        number = membership.via
    return steps


def _quoted(difference: Difference) -> str:
    """Long passages are quoted around the place where they part."""
    parting, quotes = sum(takewhile(bool, map(eq, difference.first, difference.second))), []
    for text in difference[:2]:
        start = max(0, min(parting - _QUOTED // 2, len(text) - _QUOTED))
        excerpt = "…" * bool(start) + text[start : start + _QUOTED] + "…" * (len(text) > start + _QUOTED)
        quotes.append(f"“{excerpt}”" if text else "nothing there")
    return f"the first says {quotes[0]}, and the second says {quotes[1]}."


def _obstructed(obstacle: Obstacle, likeness: Likeness, threshold: float) -> tuple[str, str]:
    """The rule and its explanation."""
    similarity = math.floor(100 * likeness.similarity)
    less, more = sorted((likeness.a_in_b, likeness.b_in_a))
    if obstacle is Obstacle.OVERLAP and more >= _CONTAINED and less < threshold:
        inner, outer = ("first", "second") if likeness.a_in_b == more else ("second", "first")
        return Ruling.CONTAINED, (
            f"The {outer} page contains {more:.0%} of the {inner}, but holds more besides: "
            f"they overlap by {similarity}%, and one result takes {threshold:.0%}."
        )
    return obstacle, _APART[obstacle].format(similarity=similarity, threshold=threshold)
