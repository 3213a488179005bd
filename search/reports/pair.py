"""Explains why two URLs are together or apart."""

from msgspec import Struct

from onefold.dedup.clusters.comparison import Comparison, compare
from onefold.dedup.same.outcomes import EXPLAINED, Explanation, Outcome
from onefold.dedup.states import destination, redirect_chain
from onefold.dedup.urls.keys import parse_url
from onefold.search.reports.diff import Diff, Hunk, around_first_difference, diff_blocks, marked
from onefold.search.reports.evidence import Step, step_to, steps_between
from onefold.search.reports.urls import UrlRow, look_up, rounded, url_row
from onefold.search.reports.wording import FOLDED, meaning
from onefold.store.documents import Document
from onefold.store.reasons import FoldReason
from onefold.store.records import Stage
from onefold.store.tables import Tables

DIFFERENCES_SHOWN = 20
_OTHER_COMMENTS = "Their readers' comments differ, which keeps no pages apart."


class DifferenceRow(Struct):
    """What each page says in one place. A side that says nothing there is empty."""

    a: str
    b: str
    explained_by: Explanation | None  # None if the difference counts

    def verdict(self) -> str:
        return f"Explained as {EXPLAINED[self.explained_by]}" if self.explained_by else "Counts"

    def passage(self) -> Hunk:
        return marked(self.a, self.b)


class Pair(Struct):
    a: UrlRow
    b: UrlRow
    together: bool
    rule: str  # the name of what joined them or kept them apart
    explanation: str
    similarity: float | None = None
    a_in_b: float | None = None  # the share of a's text that b holds
    b_in_a: float | None = None
    containment: float | None = None  # the larger of those two
    simhash_distance: int | None = None
    diff: Diff | None = None  # None unless both were fetched and lead to two texts
    fact: dict[str, str] | None = None  # the first difference that counts
    steps: list[Step] = []  # from a to b, if they are together
    stand_ins: list[str] = []  # the pages that a and b lead to, where one redirects or is predicted
    outcome: Outcome | None = None  # What comparing their texts gives, whatever the owner decided.
    differences: list[DifferenceRow] = []  # those that count come first
    difference_count: int = 0


def why_pair(tables: Tables, first: str, second: str, page: int | None = 1) -> Pair:
    """Compares two URLs, with one `page` of the diff or with None all of it.

    Raises UsageError if either is no URL.
    """
    a, b = look_up(tables, first), look_up(tables, second)
    row_a, row_b = _row(tables, a, first), _row(tables, b, second)
    if not (a and b):
        unknown = " or ".join(row.url for row in (row_a, row_b) if row.state == "unknown")
        return Pair(
            row_a, row_b, False, "unknown", f"The crawl never met {unknown}, so there is nothing to compare."
        )
    found = compare(tables, a, b)
    pair = Pair(row_a, row_b, found.together, found.rule, found.explanation)
    if pair.together:
        _trace(tables, pair, a, b, found)
    elif outsider := next((row for row in (row_a, row_b) if row.reason and not row.cluster), None):
        pair.explanation = f"{outsider.url} is in no cluster: {meaning(outsider.state, outsider.reason)}."
    ends = [destination(tables, number) or (number, tables.pages[number]) for number in (a, b)]
    if (ends[0][0], ends[1][0]) != (a, b):
        pair.stand_ins = [end.url for _, end in ends]
        # What a URL would serve is not known until it is fetched, and a redirect has no text of its own.
        if ends[0][0] == ends[1][0] or any(_is_unread(tables, number) for number in (a, b)):
            return pair
    text_a, text_b = (tables.document_of(end) for _, end in ends)
    if (likeness := found.likeness) and text_a and text_b:
        pair.similarity = rounded(likeness.similarity)
        pair.a_in_b, pair.b_in_a = rounded(likeness.a_in_b), rounded(likeness.b_in_a)
        pair.containment = rounded(max(likeness.a_in_b, likeness.b_in_a))
        pair.simhash_distance = likeness.simhash_distance
        pair.diff = diff_blocks(_lines(text_a), _lines(text_b), page)
        _list_differences(pair, found, in_full=page is None)
        if pair.together and text_a.comments != text_b.comments:
            pair.explanation += f" {_OTHER_COMMENTS}"
    return pair


def _list_differences(pair: Pair, found: Comparison, *, in_full: bool) -> None:
    pair.outcome, pair.difference_count = found.outcome, len(found.differences)
    pair.differences = [
        DifferenceRow(*((first, second) if in_full else around_first_difference(first, second)), explanation)
        for first, second, explanation in found.differences[: None if in_full else DIFFERENCES_SHOWN]
    ]
    if counts := next((each for each in pair.differences if not each.explained_by), None):
        pair.fact = {"kind": "difference", "first": counts.a, "second": counts.b}


def _lines(document: Document) -> list[str]:
    """All that a reader could find different, but for menus and footers."""
    data = (f"{name}: {value}" for name, value in document.data)
    beside = f"{document.hidden_text}\n{document.comments}".splitlines()
    return [*document.details, *document.blocks, *data, *filter(None, beside), *document.surroundings]


def _trace(tables: Tables, pair: Pair, a: int, b: int, found: Comparison) -> None:
    """Fills in the evidence from a to b.

    Equal texts need one step, while a redirect, a view or a merge may lead through other members.
    """
    steps = pair.steps = steps_between(tables, a, b)
    if len(steps) < 2:
        return
    if found.rule in (FoldReason.CHECKSUM, FoldReason.TEXT, FoldReason.NEAR):
        pair.steps = [step_to(tables, a, b, found.rule, found.likeness.similarity if found.likeness else 1.0)]
        return
    told = ", then to ".join(f"{step.via} ({FOLDED[step.reason or '']})" for step in steps)
    pair.rule = "indirect"
    pair.explanation = f"They are not tied directly, but in {len(steps)} steps: the first to {told}."


def _is_unread(tables: Tables, number: int) -> bool:
    return any(tables.pages[hop].stage == Stage.PREDICTED for hop in redirect_chain(tables, number))


def _row(tables: Tables, number: int, typed: str) -> UrlRow:
    return url_row(tables, number, tables.pages[number]) if number else UrlRow(parse_url(typed), "unknown")
