"""Writes reports as CSV and JSON Lines, a line at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from onefold.search.reports.clusters import ClusterFilter, DuplicateRow, cluster_rows
from onefold.search.reports.families import family_rows
from onefold.search.reports.urls import EVERY_URL, UrlFilter, UrlRow, url_rows
from onefold.store.tables import Tables

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_UNSAFE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029]")


def urls_csv(tables: Tables, wanted: UrlFilter = EVERY_URL) -> Iterator[str]:
    return csv_lines(UrlRow.__struct_fields__, map(msgspec.structs.astuple, url_rows(tables, wanted)))


def clusters_csv(tables: Tables, wanted: ClusterFilter) -> Iterator[str]:
    """One row for each member."""
    rows = (
        (row.cluster, row.size, row.canonical, row.title, member.url, member.reason, member.similarity)
        for row in cluster_rows(tables, wanted)
        for member in (DuplicateRow(row.canonical, None, None), *row.duplicates)
    )
    return csv_lines(("cluster", "size", "canonical", "title", "url", "reason", "similarity"), rows)


def families_csv(tables: Tables, wanted: ClusterFilter) -> Iterator[str]:
    """One row for each variant."""
    rows = (
        (
            row.family,
            row.size,
            each.url,
            each.title,
            each.difference,
            " ".join(each.editions),
            each.similarity,
        )
        for row in family_rows(tables, wanted.host, wanted.min_size)
        for each in row.variants
    )
    return csv_lines(("family", "size", "url", "title", "difference", "editions", "similarity"), rows)


def with_bom(lines: Iterable[str], *, wanted: bool) -> Iterator[str]:
    """Adds the byte order mark that Excel needs to read UTF-8.

    It is optional, since other programs take it for text.
    """
    return (f"\ufeff{line}" if wanted and not at else line for at, line in enumerate(lines))


def json_line(value: object) -> str:
    """Writes JSON on one line.

    It escapes what a terminal would obey, and what some readers take for a line break.
    """
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode())


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    yield _csv_line(header)
    yield from map(_csv_line, rows)


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return value
    text = _CONTROLS.sub(" ", value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
