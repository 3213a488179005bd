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
        line = row.replace("\0", " ").replace("\u00a0", " ").strip(" \ufeff\x1a")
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
    return [cell.strip() for cell in cells]


def looks_like_address(cell: str) -> bool:
    """Whether a cell is meant as a URL, unlike a title, a column's name or a number."""
    return bool(_ADDRESS.match(cell))


def first_row(lines: list[Line]) -> int | None:
    """Where the URLs begin, below any title and header."""
    for index, line in enumerate(lines):
        if any(looks_like_address(cell) for mark in SEPARATORS[:-1] for cell in cells_of(line.text, mark)):
            return index
    return None
