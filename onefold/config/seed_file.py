"""Reads a seed list: URLs one to a line or side by side, or a column of a table."""

import re
from pathlib import Path

from onefold.dedup.urls.keys import parse_url
from onefold.dedup.urls.lists import SEPARATORS, Line, cells_of, first_row, looks_like_address, read_lines
from onefold.store.errors import UsageError

_COLUMN_NAME = re.compile(r"(?:\w+[ _-])?(?:ur[li]|seed|address|link|(?:web ?)?site|host|domain)e?s?", re.I)
_COMMENT = re.compile(r"\s#.*")
_BULLET = re.compile(r"\A(?:[-*•]|\d+[.)]) +")


def read_seeds(path: Path) -> list[str]:
    """The seeds in their order, each once and as typed, so that a bare host is still known to be bare."""
    lines = [Line(number, _BULLET.sub("", text)) for number, text in read_lines(path, "seed file")]
    start = first_row([Line(number, _COMMENT.sub("", text).strip()) for number, text in lines])
    if start is None:
        raise UsageError(
            f"The seed file {path} holds no URL. Write one to a line, like https://example.com/."
        )
    column = _url_column(lines[start - 1].text) if start else None
    seeds: dict[str, str] = {}
    for line in lines[start:]:
        for typed in _cell_of(line.text, *column) if column else _seeds_in(line.text):
            if _COLUMN_NAME.fullmatch(typed):  # a header again, where two lists were joined
                continue
            try:
                seeds.setdefault(parse_url(typed), typed)
            except UsageError as error:
                raise UsageError(f"{path}, line {line.number}: {error}") from None
    return list(seeds.values())


def _url_column(header: str) -> tuple[str, int] | None:
    """The separator of a table with this header, and the place of its URLs."""
    for separator in SEPARATORS[:-1]:
        names = cells_of(header, separator)
        places = [place for place, name in enumerate(names) if _COLUMN_NAME.fullmatch(name)]
        if len(names) > 1 and places:
            return separator, min(places, key=lambda place: "url" not in names[place].lower())
    return None


def _cell_of(text: str, separator: str, place: int) -> list[str]:
    return list(filter(None, cells_of(text, separator)[place : place + 1]))


def _seeds_in(text: str) -> list[str]:
    text = _COMMENT.sub("", text).strip(SEPARATORS)
    words = [word.rstrip(",;|") for word in text.split()]
    # In "example.com/my file.pdf" the space is part of the path.
    if len(words) > 1 and all(map(looks_like_address, words)) and ("/" in words[-1] or _is_host(words[0])):
        return [seed for word in words for seed in _seeds_in(word)]
    for separator in SEPARATORS:
        cells = list(filter(None, cells_of(text, separator)))
        addresses = list(filter(looks_like_address, cells))
        if len(cells) > 1 and addresses and _is_parted(text, cells, separator):
            return [seed for address in addresses for seed in _seeds_in(address)]
    return cells_of(text, "\t")[:1]


def _is_parted(text: str, cells: list[str], separator: str) -> bool:
    """Commas, semicolons, bars and spaces occur inside URLs too, so they part a line only where plain."""
    first = cells[0]
    if separator == "\t" or f"{separator} " in text or text.startswith('"') or not looks_like_address(first):
        return True
    ends_at_host = _is_host(first) and "=" not in cells[1]
    return ends_at_host or all(cell.lower().startswith(("http://", "https://")) for cell in cells[1:])


def _is_host(address: str) -> bool:
    return "/" not in address.replace("://", "", 1).removesuffix("/")
