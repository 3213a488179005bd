"""Why two URLs are together or apart."""

from msgspec import Struct

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.clusters.explanations import identities
from onefold.dedup.states import destination, holds_text, observed, redirect_chain
from onefold.dedup.urls.keys import parse_url
from onefold.search.reports.diff import Diff, diff_blocks
from onefold.search.reports.evidence import Step, steps_between
from onefold.search.reports.urls import UrlRow, look_up, rounded, url_row
from onefold.search.reports.wording import FOLDED, meaning
from onefold.store.documents import Document
from onefold.store.records import Stage
from onefold.store.tables import Tables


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
    fact: dict[str, str] | None = None  # its kind, and how the first and the second state it
    steps: list[Step] = []  # from a to b, if they are together
    stand_ins: list[str] = []  # the pages that a and b lead to, where one redirects or is predicted


def why_pair(tables: Tables, first: str, second: str, page: int | None = 1) -> Pair:
    """With one `page` of the diff, or None for all of it. Raises UsageError if either is no URL."""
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
        _trace(tables, pair, a, b)
    elif outsider := next((row for row in (row_a, row_b) if row.reason and not row.cluster), None):
        pair.explanation = f"{outsider.url} is in no cluster: {meaning(outsider.state, outsider.reason)}."
    ends = [destination(tables, number) or (number, tables.pages[number]) for number in (a, b)]
    if (ends[0][0], ends[1][0]) != (a, b):
        pair.stand_ins = [end.url for _, end in ends]
        # What a URL would serve is not known until it is fetched, and a redirect has no text of its own.
        if ends[0][0] == ends[1][0] or any(_is_unread(tables, number) for number in (a, b)):
            return pair
    text_a, text_b = text_behind(tables, a), text_behind(tables, b)
    if (likeness := found.likeness) and text_a and text_b:
        pair.similarity = rounded(likeness.similarity)
        pair.a_in_b, pair.b_in_a = rounded(likeness.a_in_b), rounded(likeness.b_in_a)
        pair.containment = rounded(max(likeness.a_in_b, likeness.b_in_a))
        pair.simhash_distance = likeness.simhash_distance
        pair.diff = diff_blocks(text_a.blocks, text_b.blocks, page)
    return pair


def _trace(tables: Tables, pair: Pair, a: int, b: int) -> None:
    """What ties each of two members to a third need not hold between the two."""
    steps = pair.steps = steps_between(tables, a, b)
    if len(steps) < 2:
        return
    ours, theirs = tables.pages[a], tables.pages[b]
    if holds_text(ours) and holds_text(theirs) and observed(ours).text == observed(theirs).text:
        pair.steps = [Step(ours.url, theirs.url, pair.rule, 1.0, identities(tables, b).checksum)]
        return
    told = ", then to ".join(f"{step.via} ({FOLDED[step.reason or '']})" for step in steps)
    pair.rule = "indirect"
    pair.explanation = f"They are not tied directly, but in {len(steps)} steps: the first to {told}."


def _is_unread(tables: Tables, number: int) -> bool:
    return any(tables.pages[hop].stage == Stage.PREDICTED for hop in redirect_chain(tables, number))


def text_behind(tables: Tables, number: int) -> Document | None:
    """The stored text of the page that a URL serves, redirects to or is predicted to equal."""
    end = destination(tables, number)
    return tables.document_of(end[1]) if end else None


def _row(tables: Tables, number: int, typed: str) -> UrlRow:
    return url_row(tables, number, tables.pages[number]) if number else UrlRow(parse_url(typed), "unknown")
