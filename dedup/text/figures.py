"""The rows of a page's tables of figures. Small numbers are never new by themselves, but a row of them is."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_FIGURES = re.compile(r"[^\w\n]{0,3}\d[\d\W]*+(?:[^\W\d]{1,3}\W?)?")  # with a sign or a short unit
_DATE = re.compile(r"\d{4}[-/.]\d|\d[-/.] ?\d\d?[-/.] ?\d\d")
_SCORE = re.compile(r"(?<!\S)(\d{1,3}) ?[-–] ?(\d{1,3})(?!\S)")
_LINE_CHARACTERS = 120
_EARLY_DIGIT = re.compile(rf"\D{{0,{_LINE_CHARACTERS}}}+\d")
_FIGURES_IN_A_LINE = 3


class Row(NamedTuple):
    label: str
    figures: list[str]


def rows_of(blocks: list[str]) -> Iterator[Row]:
    """Each run of figures with the text before it, so that a table in another order has the same rows."""
    return (row for row in _runs(blocks) if row.figures and not _counts_up(row.figures))


def _runs(blocks: list[str]) -> Iterator[Row]:
    label, figures = "", list[str]()
    for block, has_digit in zip(blocks, map(_EARLY_DIGIT.match, blocks), strict=True):
        if not (has_digit or figures):  # as with most
            label = block
            continue
        if _FIGURES.fullmatch(block) and not _DATE.search(block):
            figures += block.split()
            continue
        if figures:
            yield Row(label, figures)
        label, figures = _split_line(block) if len(block) <= _LINE_CHARACTERS else (block, [])
    yield Row(label, figures)


def _split_line(line: str) -> Row:
    """A table in plain text has a row in each line, and so has a list of scores."""
    if ("-" in line or "–" in line) and (score := _SCORE.search(line)):
        return Row(line, list(score.groups()))
    words = line.split() if line[-1:].isdigit() and not _DATE.search(line) else []
    figures: list[str] = []
    while words and _FIGURES.fullmatch(words[-1]):
        figures.append(words.pop())
    return Row(" ".join(words), figures[::-1]) if len(figures) >= _FIGURES_IN_A_LINE else Row(line, [])


def _counts_up(figures: list[str]) -> bool:
    """As the days of a calendar do, and page and line numbers."""
    numbers = [int(figure) for figure in figures if figure.isdecimal() and len(figure) < 10]
    steps = sum(second == first + 1 for first, second in pairwise(numbers))
    return steps >= 4 and 2 * steps > len(figures)
