"""Reads a table of URLs and how often each was visited."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from onefold.dedup.urls.keys import readings_of, seen_key
from onefold.dedup.urls.lists import (
    SEPARATORS,
    TOTAL,
    Line,
    cells_of,
    column,
    looks_like_address,
    read_lines,
    url_columns,
)
from onefold.store.errors import UsageError

_COUNT_NAMES = ("visits", "views", "sessions", "hits", "clicks", "visitors", "count")  # the likeliest first
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[%/]")
_FILLERS = {"page", "screen", "total", "all", "ga", "nb", "number", "of"}
_NOT_COUNTS = re.compile(
    r"per|avg|average|mean|rate|ratio|ctr|share|percent(?:age)?|[%/]"
    r"|change|diff(?:erence)?|duration|rank|position|status"
)
_NO_COUNT = ("", "-", "–", "n/a", "#n/a", "na", "null", "none", "nan")
# Visits are whole, so three digits after any mark are a group, and zeros after the last are decimals.
_GROUPED = re.compile(r"([1-9]\d{0,2}([,. '’\u202f])(?:\d{2,3}\2){0,5}\d{3})(?:(?!\2)[.,]0+)?", re.ASCII)
_PLAIN = re.compile(r"\d{1,18}(?:[.,]\d{1,18})?(?:e\+?0?1?\d)?", re.ASCII | re.IGNORECASE)
_THOUSANDS_OR_DECIMALS = re.compile(r"\d{1,3}\.000")
_ADVICE = "Write each row like https://example.com/page,120."


class _Layout(NamedTuple):
    separator: str
    url: int
    visits: int
    names: list[str]  # empty ones if there is no header

    @property
    def width(self) -> int:
        return len(self.names)

    def name(self, place: int) -> str:
        return repr(self.names[place][:60]) if self.names[place] else f"column {place + 1}"


def read_visits(path: Path, say: Callable[[str], None] = lambda remark: None) -> dict[str, int]:
    """Visits by seen key. Rows for one URL add up, and a bare one counts under both schemes.

    `say` is told which columns were used.
    """
    lines = read_lines(path, "visits file")
    start = _first_counted_row(lines)
    if start is None:
        raise UsageError(f"The visits file {path} has no row with a full URL and a number. {_ADVICE}")
    visits: Counter[str] = Counter()
    line = lines[start]
    try:
        layout = _layout_of(lines[:start], lines[start:])
        while start and _has_url(lines[start - 1].text, layout):  # rows whose number is missing or faulty
            start -= 1
        counts = set()
        for line in lines[start:]:
            if start and line.text == lines[start - 1].text:  # the header again, where two files were joined
                continue
            address, count = _row_of(line.text, layout)
            if address and not TOTAL.fullmatch(address) and count.lower() not in _NO_COUNT:
                counts.add(count)
                visits.update(dict.fromkeys(map(seen_key, readings_of(address)), _number(count)))
        if counts and all(map(_THOUSANDS_OR_DECIMALS.fullmatch, counts)):
            raise UsageError(f"{min(counts)} could be in thousands or have decimals. Write digits alone.")
    except UsageError as error:
        raise UsageError(f"{path}, line {line.number}: {error}") from None
    urls, numbers = layout.name(layout.url), layout.name(layout.visits)
    say(f"{path}: the URLs are taken from {urls}, and their visits from {numbers}.")
    return dict(visits)


def _first_counted_row(lines: list[Line]) -> int | None:
    """A title may name a site too, but only a row has a number beside its URL."""
    return next((index for index, line in enumerate(lines) if _separator_of(line.text)), None)


def _separator_of(row: str) -> str | None:
    for separator in SEPARATORS:
        cells = cells_of(row, separator)
        is_prose = separator == " " and (len(cells) > 2 or any(mark in row for mark in ",;"))
        if not is_prose and any(map(looks_like_address, cells)) and any(map(_is_number, cells)):
            return separator
    return None


def _layout_of(above: list[Line], lines: list[Line]) -> _Layout:
    separator = _separator_of(lines[0].text) or ","
    rows = [cells_of(line.text, separator) for line in lines]
    names = _header_among([cells_of(line.text, separator) for line in above], rows[0]) or [""] * len(rows[0])
    layout = _Layout(separator, 0, 0, names)
    rows = [row for row in rows if row != names]
    urls = url_columns(names, rows)
    if not urls:
        raise UsageError(f"no column holds full URLs. {_ADVICE}")
    counts = _count_columns(names, rows, urls)
    if not counts:
        raise UsageError("no column holds a count of visits. Add one that is named visits.")
    for places, what, wanted in ((urls, "URL columns", "url"), (counts, "numbers", "visits")):
        if len(places) > 1:
            raise UsageError(
                f"it has several {what}: {', '.join(map(layout.name, places))}. "
                f"In a header row, name one column {wanted}."
            )
    return layout._replace(url=urls[0], visits=counts[0])


def _header_among(above: list[list[str]], row: list[str]) -> list[str] | None:
    """The nearest line that names a count, or else the nearest that names one of a row's numbers."""
    headers = [
        names
        for names in reversed(above)
        if len(names) > 1
        and not any(looks_like_address(name) or TOTAL.fullmatch(name) for name in names)
        and any(
            _is_number(cell) and any(map(str.isalpha, name)) for name, cell in zip(names, row, strict=False)
        )
    ]
    return min(headers, key=lambda names: _words(" ".join(names)).isdisjoint(_COUNT_NAMES), default=None)


def _words(name: str) -> set[str]:
    words = {word.lower().replace("pageview", "view") for word in _NAME_WORD.findall(name)} - _FILLERS
    counted = words - {"count"}  # "View count" is views, and "Word count" is no more than words
    return {word.removesuffix("s") + "s" for word in counted} if counted and counted != words else words


def _is_no_count(name: str) -> bool:
    return any(_NOT_COUNTS.fullmatch(word.lower()) for word in _NAME_WORD.findall(name))


def _count_columns(names: list[str], rows: list[list[str]], urls: list[int]) -> list[int]:
    """The place of the visits; several if nothing tells which."""
    merits = {}
    for place, name in enumerate(names):
        words = _words(name)
        cells = [cell for cell in column(rows, place) if cell.lower() not in _NO_COUNT]
        if place in urls or _is_no_count(name) or not any(map(_is_number, cells)):
            continue
        if ranks := [rank for rank, word in enumerate(_COUNT_NAMES) if word in words]:
            merits[place] = (len(words) > 1, ranks[0])  # "Views" before "New visits"
        elif 2 * sum(map(_is_number, cells)) >= len(cells):
            merits[place] = (True, len(_COUNT_NAMES))
    best = min(merits.values(), default=None)
    return [place for place, merit in merits.items() if merit == best]


def _has_url(text: str, layout: _Layout) -> bool:
    cells = cells_of(text, layout.separator)
    return len(cells) == layout.width and looks_like_address(cells[layout.url])


def _row_of(text: str, layout: _Layout) -> tuple[str, str]:
    cells = cells_of(text, layout.separator)
    if any(cells[layout.width :]):
        raise UsageError(f"it has too many columns. Put a cell that holds {layout.separator!r} in quotes.")
    if len(cells) <= max(layout.url, layout.visits):
        if len(cells) == 1 and not any(looks_like_address(word) for word in re.split(r"[\s;,|]", text)[:1]):
            return "", ""  # a note below the table
        raise UsageError(f"it has too few columns, or another separator than {layout.separator!r}. {_ADVICE}")
    return cells[layout.url], cells[layout.visits]


def _is_number(cell: str) -> bool:
    return bool(_GROUPED.fullmatch(cell) or _PLAIN.fullmatch(cell))


def _number(cell: str) -> int:
    if grouped := _GROUPED.fullmatch(cell):
        return int(grouped[1].replace(grouped[2], ""))
    if not _PLAIN.fullmatch(cell):
        raise UsageError(f"{cell[:40]!r} is not a number of visits. {_ADVICE}")
    return round(float(cell.replace(",", ".")))
