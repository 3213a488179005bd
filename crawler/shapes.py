"""What kind of URL this is, as far as its spelling tells. Traps are stopped by kind."""

import re
from urllib.parse import unquote

from onefold.dedup.params import base_of, params_of
from onefold.dedup.urls import path_of

_DIGIT = re.compile(r"\d")
_PLAIN_WORD = re.compile(r"[A-Za-z_]{1,24}")
_SEPARATORS = re.compile(r"[/?&;]")
_VALUES_TOLD_APART = 12
_SQUARE = re.compile(r"(.+?)\1", re.DOTALL)


def _generalised(segments: list[str]) -> str:
    return "/" + "/".join("*" if _DIGIT.search(segment) else segment[:60] for segment in segments)


class Shapes:
    """The shapes of one host's URLs."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], set[str]] = {}

    def of(self, url: str) -> tuple[str, int]:
        """A URL's shape, and how many parameters it has."""
        if "?" not in url and ";" not in url:
            return _generalised(url.split("/", 5)[3:-1]), 0
        place = _generalised(path_of(base_of(url)).split("/")[1:3])
        params = params_of(url)
        named = sorted({self._named(place, name[:40], value) for name, value in params})
        return f"{place}?{'&'.join(named[:12])}", len(params)

    def _named(self, place: str, name: str, value: str) -> str:
        """A parameter's first few plain values count, so that do=edit is not do=view."""
        if _PLAIN_WORD.fullmatch(value):
            known = self._values.setdefault((place, name), set())
            if value in known or len(known) < _VALUES_TOLD_APART:
                known.add(value)
                return f"{name}={value}"
        return "*" if _DIGIT.search(name) else name


def pool_of(url: str) -> str:
    """The first directory, then "?" if the URL has a query, or "#" if it has a number."""
    path, mark, _ = path_of(url).partition("?")
    return _generalised(path.split("/", 2)[1:-1]) + (mark or ("#" if _DIGIT.search(path) else ""))


def repeats(url: str) -> bool:
    """Whether a block of path segments or parameters, of any length, comes again."""
    parts = [part for part in _SEPARATORS.split(unquote(unquote(path_of(url)))) if part]
    for tokens in (parts, [part.partition("=")[0] for part in parts]):
        letters: dict[str, str] = {}
        word = "".join(letters.setdefault(token, chr(len(letters))) for token in tokens)
        if len(letters) < len(word) and (_SQUARE.search(word) or max(map(word.count, set(word))) > 2):
            return True
    return False
