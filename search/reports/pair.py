"""Why two URLs are together or apart."""

from msgspec import Struct

from onefold.dedup.explain import compare
from onefold.dedup.states import destination
from onefold.dedup.urls import find_url, parse_url
from onefold.search.reports.diff import Diff, diff_blocks
from onefold.search.reports.urls import UrlRow, rounded, url_row
from onefold.store.records import Document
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
    text_a, text_b = text_behind(tables, a), text_behind(tables, b)
    shares = [share for share in (found.a_in_b, found.b_in_a) if share is not None]
    return Pair(
        a=row_a,
        b=row_b,
        together=found.together,
        rule=found.rule,
        explanation=found.explanation,
        similarity=rounded(found.similarity),
        a_in_b=rounded(found.a_in_b),
        b_in_a=rounded(found.b_in_a),
        containment=rounded(max(shares, default=None)),
        simhash_distance=found.simhash_distance,
        diff=diff_blocks(text_a.blocks, text_b.blocks) if text_a and text_b else None,
    )


def text_behind(tables: Tables, number: int) -> Document | None:
    """The stored text of the page that a URL serves, redirects to or is predicted to equal."""
    end = destination(tables, number)
    return tables.document_of(end[1]) if end else None


def _row(tables: Tables, number: int, typed: str) -> UrlRow:
    return url_row(tables, number, tables.pages[number]) if number else UrlRow(parse_url(typed), "unknown")
