"""Reads a table of URLs and how often each was visited."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from onefold.dedup.urls.keys import readings_of, seen_key
from onefold.dedup.urls.lists import SEPARATORS, Line, cells_of, first_row, looks_like_address, read_lines
from onefold.store.errors import UsageError

_COUNT_NAMES = ("visits", "views", "sessions", "hits", "clicks", "count")  # the likeliest first
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum", re.IGNORECASE)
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
    width: int


def read_visits(path: Path) -> dict[str, int]:
    """Visits by seen key. Rows for one URL add up, and a bare one counts under both schemes."""
    lines = read_lines(path, "visits file")
    start = _first_counted_row(lines)
    if start is None:
        if len(lines) > 1 or first_row(lines) is not None:
            raise UsageError(f"The visits file {path} has no row with a full URL and a number. {_ADVICE}")
        return {}
    visits: Counter[str] = Counter()
    line = lines[start]
    try:
        layout = _layout_of(line.text, [above.text for above in lines[:start]])
        while start and _has_url(lines[start - 1].text, layout):  # rows whose number is missing or faulty
            start -= 1
        counts = set()
        for line in lines[start:]:
            if start and line.text == lines[start - 1].text:  # the header again, where two files were joined
                continue
            address, count = _row_of(line.text, layout)
            if address and not _TOTAL.fullmatch(address) and count.lower() not in _NO_COUNT:
                counts.add(count)
                visits.update(dict.fromkeys(map(seen_key, readings_of(address)), _number(count)))
        if counts and all(map(_THOUSANDS_OR_DECIMALS.fullmatch, counts)):
            raise UsageError(f"{min(counts)} could be in thousands or have decimals. Write digits alone.")
    except UsageError as error:
        raise UsageError(f"{path}, line {line.number}: {error}") from None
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


def _layout_of(row: str, above: list[str]) -> _Layout:
    separator = _separator_of(row) or ","
    cells = cells_of(row, separator)
    url = next(place for place, cell in enumerate(cells) if looks_like_address(cell))
    for text in reversed(above):
        names = cells_of(text.lower(), separator)
        named = [at for word in _COUNT_NAMES for at, name in enumerate(names) if word in name and at != url]
        if named and len(names) > 1:
            exact = [at for at in named if names[at] == "visits"]
            return _Layout(separator, url, (exact or named)[0], len(names))
    numbers = [place for place, cell in enumerate(cells) if _is_number(cell)]
    if len(numbers) > 1:
        raise UsageError("it has several numbers. Add a header row that names one column url and one visits.")
    return _Layout(separator, url, numbers[0], len(cells))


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
