"""Why two URLs are together or apart."""

from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from msgspec import Struct

from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.facts import Fact
from onefold.dedup.near.overlap import Body, Overlap
from onefold.dedup.near.verdicts import MIN_WORDS, Obstacle, describe, fact_between, judge
from onefold.dedup.settings import settings_of
from onefold.dedup.states import destination, holds_text, observed, state_of
from onefold.store.records import Page, Reason, Text
from onefold.store.tables import Tables

_CONTAINED = 0.8
_ALIKE = 0.5
_QUOTED = 240

_JOINED: dict[Reason, str] = {  # the weakest evidence first
    "manual": "You merged them.",
    "predicted": "A URL rule says that they are one page, so one of them was not fetched.",
    "redirect": "A redirect leads from one to the other, or to a copy of it.",
    "view": "One is a view of the other, or both are views of one page.",
    "declared": "rel=canonical ties them, and their content agrees.",
    "near": "They have nearly the same main text, about the same subject.",
    "text": "They have the same main text.",
    "checksum": "They have the same bytes.",
}
_APART: dict[Obstacle, str] = {
    "overlap": "Their main texts overlap by {similarity:.0%}, and folding takes {threshold:.0%}.",
    "heading": "They are on one site under different main headings, so they are different pages.",
    "subject": "Their headings, titles or file names show that they are about different subjects.",
    "namesake": "They are namesakes: each text gives the full name in its own URL, and not the other's.",
    "short": f"A text of fewer than {MIN_WORDS} words folds only with the very same text.",
    "repetitive": "Their texts repeat themselves too much for overlap to mean anything.",
    "pagination": "They look like pages of one paginated list, each with items of its own.",
    "translation": "Their URLs name different languages, and each has text of its own.",
}
_NO_COMMON_ANCHOR = (
    "They are alike, but a page folds only with the anchor of a group, and these have none in common. "
    "That keeps a chain of small differences, or a mirror, from joining different pages."
)


class Ruling(NamedTuple):
    rule: str
    explanation: str
    fact: Fact | None = None


class Likeness(Struct, frozen=True):
    similarity: float
    a_in_b: float
    b_in_a: float
    simhash_distance: int


class Comparison(Struct, frozen=True):
    together: bool
    rule: str
    explanation: str
    likeness: Likeness | None  # None unless both have a text
    fact: Fact | None = None  # in which two pages that are alike and apart disagree
    margin: float | None = None  # by how much their overlap passes the threshold; near 0 is a close call


def compare(tables: Tables, a: int, b: int) -> Comparison:
    """A redirect or a predicted URL is compared by the page that it leads to."""
    ours, theirs = tables.memberships.get(a), tables.memberships.get(b)
    ends = [destination(tables, number) or (number, tables.pages[number]) for number in (a, b)]
    pages = ends[0][1], ends[1][1]
    first, second = map(tables.document_of, pages)
    bodies = (Body(first), Body(second)) if first and second else None
    likeness = _likeness(tables, pages, bodies) if bodies else None

    together = bool(ours and theirs and ours.cluster == theirs.cluster)
    if together:
        ruling = _joined(tables, a, b)
    elif not (ours and theirs):
        ruling = _in_no_cluster(tables, b if ours else a)
    elif not Overrides(tables).splits.isdisjoint(number for number, _ in ends):
        ruling = Ruling("manual", "You split one of them from its cluster.")
    elif bodies and likeness:
        ruling = _apart(tables, pages, bodies, likeness)
    else:
        ruling = Ruling("checksum", "A file without text folds only with the very same bytes.")
    margin = round(likeness.similarity - settings_of(tables).similarity, 4) if likeness else None
    return Comparison(together, ruling.rule, ruling.explanation, likeness, ruling.fact, margin)


def _likeness(tables: Tables, pages: tuple[Page, Page], bodies: tuple[Body, Body]) -> Likeness:
    from simhash import Simhash  # no other report needs it

    texts = [observed(page).text for page in pages]
    if texts[0] == texts[1]:
        return Likeness(1.0, 1.0, 1.0, 0)
    ours, theirs = (Simhash(tables.fingerprints[text].simhash) for text in texts)
    overlap = Overlap.of(*bodies)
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
    reason: Reason
    if holds_text(ours) and holds_text(theirs) and observed(ours).text == observed(theirs).text:
        reason = "checksum" if observed(ours).checksum == observed(theirs).checksum else "text"
    else:
        # The weakest evidence on the way from one to the other is what holds them together.
        way = _steps_to_representative(tables, a) ^ _steps_to_representative(tables, b)
        reason = min((evidence for _, evidence in way), key=list(_JOINED).index)
    return Ruling(reason, _JOINED[reason])


def _steps_to_representative(tables: Tables, number: int) -> set[tuple[int, Reason]]:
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


def _apart(tables: Tables, pages: tuple[Page, Page], bodies: tuple[Body, Body], likeness: Likeness) -> Ruling:
    threshold = settings_of(tables).similarity
    first, second = (_described(tables, page) for page in pages)
    _, obstacle, fact = judge(first, second, bodies, threshold)
    if obstacle is None:
        return Ruling("anchor", _NO_COMMON_ANCHOR)
    if fact:
        return Ruling("fact", f"They differ in {_quoted(fact)}", fact)
    rule, explanation, _ = _obstructed(obstacle, likeness, threshold)
    if likeness.similarity >= _ALIKE and (fact := fact_between(first, second, bodies)):
        explanation += f" They also differ in {_quoted(fact)}"
    return Ruling(rule, explanation, fact)


def _quoted(fact: Fact) -> str:
    first, second = (f"“{quote}”" if quote else "nothing of it" for quote in _excerpts(fact))
    return f"a {fact.kind}: the first says {first}, and the second says {second}."


def _excerpts(fact: Fact) -> Iterator[str]:
    """Long statements are quoted around the place where they part."""
    parting = sum(takewhile(bool, map(eq, fact.first, fact.second)))
    for text in (fact.first, fact.second):
        start = max(0, min(parting - _QUOTED // 2, len(text) - _QUOTED))
        yield "…" * bool(start) + text[start : start + _QUOTED] + "…" * (len(text) > start + _QUOTED)


def _obstructed(obstacle: Obstacle, likeness: Likeness, threshold: float) -> Ruling:
    less, more = sorted((likeness.a_in_b, likeness.b_in_a))
    if obstacle == "overlap" and more >= _CONTAINED and less < threshold:
        inner, outer = ("first", "second") if likeness.a_in_b == more else ("second", "first")
        return Ruling(
            "contained",
            f"The {outer} page contains {more:.0%} of the {inner}, but holds more besides: "
            f"they overlap by {likeness.similarity:.0%}, and folding takes {threshold:.0%}.",
        )
    return Ruling(obstacle, _APART[obstacle].format(similarity=likeness.similarity, threshold=threshold))


def _described(tables: Tables, page: Page) -> Text:
    text = observed(page).text
    return tables.texts.get(text) or describe([page], tables.fingerprints[text].heading)
