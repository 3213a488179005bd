"""Sorts URLs into shapes by their spelling, since traps are found and stopped by shape."""

import re
from collections import defaultdict
from datetime import date
from itertools import groupby
from urllib.parse import unquote

from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.parameters import base_of, has_params, is_later_page, params_of

_DIGIT = re.compile(r"\d")
_PLAIN_WORD = re.compile(r"[A-Za-z_]{1,24}")
_NAMED_VALUE = re.compile(r"[?&]([^&=]+)=([^&]+)")
_SEPARATORS = re.compile(r"[/?&;]")
_VALUES_TOLD_APART = 12
# Seconds since 1970, or their thousandths and so on; or a date with a time of day.
_TIME = re.compile(
    r"(?<![\w.])1[5-9]\d{8}(?:\.\d+|(?:\d{3}){0,3})(?!\w)"
    r"|20\d\d-\d\d-\d\d(?:T|%20|\+)\d\d(?::|%3[Aa])\d\d[^&;/]*"
)
_MONTH = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-/_]|%2F)(0?[1-9]|1[0-2])(?!\d)|[?&;](?:y|yr|year)=(\d{4})(?!\d)",
    re.IGNORECASE,
)
_YEARS_OF_RECORDS = 50


def _generalised(segments: list[str]) -> str:
    return "/" + "/".join("*" if _DIGIT.search(segment) else segment[:60] for segment in segments)


class Shapes:
    """The shapes of one host's URLs."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], set[str]] = {}

    def recall(self, shape: str) -> None:
        """Takes in a shape of an earlier run, so that its URLs keep it."""
        for name, value in _NAMED_VALUE.findall(shape):
            self._named(shape.partition("?")[0], name, value)

    def of(self, url: str) -> tuple[str, int]:
        """A URL's shape, and how many parameters it has."""
        if not has_params(url):
            return _generalised(url.split("/", 5)[3:-1]), 0
        place = _generalised(path_of(base_of(url)).split("/")[1:3])
        params = params_of(url)
        named = sorted({self._named(place, name[:40], value) for name, value in params})
        return f"{place}?{'&'.join(named[:12])}", len(params)

    def _named(self, place: str, name: str, value: str) -> str:
        """A parameter as part of a shape.

        Its first few word values are kept, so that do=edit is not do=view.
        """
        if _PLAIN_WORD.fullmatch(value):
            known = self._values.setdefault((place, name), set())
            if value in known or len(known) < _VALUES_TOLD_APART:
                known.add(value)
                return f"{name}={value}"
        return "*" if _DIGIT.search(name) else name


def outline_of(url: str) -> str:
    """Like a shape, but with no parameter's value."""
    names = sorted({name for name, _ in params_of(url)})
    return f"{_generalised(base_of(url).split('/', 5)[3:-1])}?{'&'.join(names)}"


def continues_a_text(url: str) -> bool:
    """Whether a URL names a page after the first. Those may differ even where all first pages are copies."""
    return any(is_later_page(name, value) for name, value in params_of(url))


def month_of(url: str) -> tuple[int, int] | None:
    """The year and month that an address names, as a calendar's does."""
    found = _MONTH.search(path_of(url))
    return (int(found[1] or found[3]), int(found[2] or 1)) if found else None


def may_be_made_up(url: str, today: date) -> bool:
    """Whether a URL looks computed: it repeats itself, holds a time, or names a month in the future or far
    past.
    """
    month = month_of(url)
    if month and not (today.year - _YEARS_OF_RECORDS, 1) <= month <= (today.year, today.month):
        return True
    return timed_shape(url) is not None or _repeats_words(url)


def _repeats_words(url: str) -> bool:
    """Like `repeats`, but /1/1/1 is a place in a numbered series."""
    return _has_repeat([token for token in _tokens(url) if not token.isdigit()])


def timed_shape(url: str) -> str | None:
    """A URL's path and query with each time masked, or None if it holds no time."""
    shape, times = _TIME.subn("*", path_of(url))
    return shape[:200] if times else None


def pool_of(url: str) -> str:
    """The first directory, then "?" if the URL has a query, or "#" if it has a number."""
    path, mark, _ = path_of(url).partition("?")
    return _generalised(path.split("/", 2)[1:-1]) + (mark or ("#" if _DIGIT.search(path) else ""))


def repeats(url: str) -> bool:
    """Whether a block of path segments or parameters, of any length, comes again."""
    return _has_repeat(_tokens(url))


def _tokens(url: str) -> list[str]:
    return [part.partition("=")[0] for part in _SEPARATORS.split(unquote(unquote(path_of(url)))) if part]


def _has_repeat(tokens: list[str]) -> bool:
    """Whether a token comes three times, or a block of them twice in a row."""
    if len(set(tokens)) == len(tokens):
        return False
    places = defaultdict(list)
    for place, token in enumerate(tokens):
        places[token].append(place)
    if any(len(found) > 2 for found in places.values()):
        return True
    # Each token of a doubled block comes again exactly the block's length further on.
    gaps = {found[0]: found[1] - found[0] for found in places.values() if len(found) == 2}
    runs = groupby(gaps.get(place, 0) for place in range(len(tokens)))
    return any(0 < gap <= len(list(run)) for gap, run in runs)
