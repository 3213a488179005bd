"""Why two URLs are together or apart."""

from msgspec import Struct

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.states import destination
from onefold.dedup.urls.keys import find_url, parse_url
from onefold.search.reports.diff import Diff, diff_blocks
from onefold.search.reports.urls import UrlRow, rounded, url_row
from onefold.store.documents import Document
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
    diff: Diff | None = None  # None unless both have a text


def why_pair(tables: Tables, first: str, second: str) -> Pair:
    """Raises UsageError if either is no URL."""
    a, b = find_url(tables, first), find_url(tables, second)
    row_a, row_b = _row(tables, a, first), _row(tables, b, second)
    if not (a and b):
        unknown = " or ".join(row.url for row in (row_a, row_b) if row.state == "unknown")
        return Pair(
            row_a, row_b, False, "unknown", f"The crawl never met {unknown}, so there is nothing to compare."
        )
    found = compare(tables, a, b)
    pair = Pair(row_a, row_b, found.together, found.rule, found.explanation)
    text_a, text_b = text_behind(tables, a), text_behind(tables, b)
    if (likeness := found.likeness) and text_a and text_b:
        pair.similarity = rounded(likeness.similarity)
        pair.a_in_b, pair.b_in_a = rounded(likeness.a_in_b), rounded(likeness.b_in_a)
        pair.containment = rounded(max(likeness.a_in_b, likeness.b_in_a))
        pair.simhash_distance = likeness.simhash_distance
        pair.diff = diff_blocks(text_a.blocks, text_b.blocks)
    return pair


def text_behind(tables: Tables, number: int) -> Document | None:
    """The stored text of the page that a URL serves, redirects to or is predicted to equal."""
    end = destination(tables, number)
    return tables.document_of(end[1]) if end else None


def _row(tables: Tables, number: int, typed: str) -> UrlRow:
    return url_row(tables, number, tables.pages[number]) if number else UrlRow(parse_url(typed), "unknown")
