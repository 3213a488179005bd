"""Reads a list or table as people and spreadsheets save it."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from onefold.store.errors import UsageError

SEPARATORS = "\t;,| "
"""What may part the cells of a line, the least likely to occur inside one first."""
TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum", re.IGNORECASE)

_ADDRESS = re.compile(
    r"""[<'"]?(?:
        [a-z]+:/                                              # a scheme
      | (?:[\w-]+\.)+[^\W\d][\w-]+\.?(?::\d+)?(?![^/?#>'"])    # a name with dots
      | (?:\d+\.){3}\d+ | \[[0-9a-f:]+\] | localhost\b        # this machine, or an IP address
      | [a-z][\w-]*:\d+(?![^/])                               # a plain name with a port
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED_CELL = re.compile(r'(?<![^\n\t;,|])"(?:[^"]|"")*+"(?![^\n\t;,|])')  # it may hold line breaks
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_OPENING, _CLOSING = "“”„«»‘’‚`*\u200c\u200d", "“”«»‘’`*\u200c\u200d"
_URL_NAMES = (  # the likeliest first
    re.compile(r"(?:page[ _-]?)?ur[li]s?", re.IGNORECASE),
    re.compile(r"(?:(?:landing|top) )?(?:address|link|page|seed|(?:web ?)?site)e?s?", re.IGNORECASE),
    re.compile(r"(?!ref|image|source|parent).*(?<![a-z])(?:url|address|link)s?\b.*", re.IGNORECASE),
)


class Line(NamedTuple):
    number: int
    text: str


def read_lines(path: Path, what: str) -> list[Line]:
    """The lines of a file that are neither blank nor comments. A quoted cell continues its line."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path}: {error.strerror}. Check its path.") from None
    text = html_to_unicode(None, raw)[1]
    if raw.startswith(_SPREADSHEETS) or "\0" in text:
        raise UsageError(f"The {what} {path} is not plain text. Save it as text or CSV, in UTF-8.")
    rows = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", "\0"), io.StringIO(text, newline=None).read())
    lines, number = [], 1
    for row in rows.split("\n"):
        line = _INVISIBLE.sub("", row).replace("\0", " ").replace("\u00a0", " ").strip(" \x1a")
        content = line.lstrip(f'{SEPARATORS}"')
        if content and not content.startswith(("#", "```")):
            lines.append(Line(number, line))
        number += 1 + row.count("\0")
    return lines


def cells_of(text: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell past the module's size limit
        cells = [text]
    return [unquoted(cell.strip()) for cell in cells]


def unquoted(cell: str) -> str:
    """Without a word processor's quotes or Markdown's emphasis."""
    return cell.lstrip(_OPENING).rstrip(_CLOSING).strip() if cell[:1] in _OPENING else cell


def looks_like_address(cell: str) -> bool:
    """Whether a cell is meant as a URL, unlike a title, a column's name or a number."""
    return bool(_ADDRESS.match(cell))


def column(rows: list[list[str]], place: int) -> list[str]:
    """The cells that are not empty."""
    return [row[place] for row in rows if place < len(row) and row[place]]


def url_columns(names: list[str], rows: list[list[str]]) -> list[int]:
    """The column that holds a table's URLs, judged by its header and cells.

    Several are returned if they tie.
    """
    merits = {}
    for place in range(len(names)):
        cells = column(rows, place)
        addresses = list(filter(looks_like_address, cells))
        if addresses and 2 * len(addresses) >= len(cells):
            rank = next((at for at, name in enumerate(_URL_NAMES) if name.fullmatch(names[place])), 9)
            are_whole = 2 * sum("://" in address for address in addresses) > len(addresses)
            merits[place] = (-rank, are_whole, 2 * len(addresses) > len(rows))
    best = max(merits.values(), default=None)
    return [place for place, merit in merits.items() if merit == best]


def first_row(lines: list[Line]) -> int | None:
    """Where the URLs begin, below any title and header."""
    for index, line in enumerate(lines):
        if any(looks_like_address(cell) for mark in SEPARATORS[:-1] for cell in cells_of(line.text, mark)):
            return index
    return None
