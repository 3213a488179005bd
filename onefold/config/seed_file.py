"""Reads a seed list: URLs one to a line or side by side, a column of a table, Markdown or a sitemap."""

import html
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from onefold.dedup.urls.keys import parse_url
from onefold.dedup.urls.lists import (
    SEPARATORS,
    TOTAL,
    Line,
    cells_of,
    first_row,
    looks_like_address,
    read_lines,
    unquoted,
    url_columns,
)
from onefold.store.errors import UsageError

_COLUMN_NAME = re.compile(r"(?:\w+[ _-])?(?:ur[li]|seed|address|link|(?:web ?)?site|host|domain)e?s?", re.I)
_COMMENT = re.compile(r"\s#.*")
_BULLET = re.compile(r"\A(?:[-*+•>]|\d+[.)])[ \t]+(?:\[[ xX]\] +)?")
_MARKDOWN_LINK = re.compile(r"""\[[^\[\]]*\]\( *<?((?:[^\s()<>]|\([^\s()]*\))++)>?(?: +"[^"]*")? *\)""")
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)")
_MARKDOWN_REFERENCE = re.compile(r"""\A\[[^\[\]]+\]: +(\S+)(?: +["'(].*)?""")
_LINK_OR_URL = re.compile(rf"{_MARKDOWN_LINK.pattern}|(https?://[^\s<>|]*[^\s<>|.,;:)])")
_REMARK = re.compile(r"\A(https?://\S+?):? +(?:[-–—:] |\()(?!.*(?:://|\.\w{2,4}$)).*")
_RULE = re.compile(r"[-=*_|:+ ]{3,}")
_WHOLE_URL = re.compile(r"https?://", re.IGNORECASE)
_FIGURE = re.compile(r"[-+]?[\d.,% ]*")
_LOCATION = r"<{}loc>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*))"
_URLSET = re.compile(r"<(\w+:|)urlset")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_OTHER_FORMATS = {
    "a sitemap index, which lists sitemaps and not pages": re.compile(r"(?s)<.*?<sitemapindex|<sitemapindex"),
    "HTML or XML, and no sitemap": re.compile(r"<(?:[?!]|[a-zA-Z]+(?:>| ))"),
    "rich text": re.compile(r"\{\\rtf"),
    "JSON": re.compile(r'\{\s*"|\[\s*["{]'),
}
_ADVICE = "Write one URL to a line, like https://example.com/."


class _SeedTable(NamedTuple):
    separator: str
    header: list[str]  # The names are empty if the table has no header.
    urls: int  # the column that holds them
    start: int  # the first line after the header


def read_seeds(path: Path, say: Callable[[str], None] = lambda remark: None) -> list[str]:
    """The seeds in their order, each once and as typed, so that a bare host is still known to be bare.

    `say` is told of lines that were passed over.
    """
    seeds: dict[str, str] = {}
    for number, typed in _entries(path, read_lines(path, "seed file"), say):
        if _COLUMN_NAME.fullmatch(typed):  # A header may come again where two lists were joined.
            continue
        try:
            seeds.setdefault(parse_url(typed), typed)
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if not seeds:
        raise UsageError(f"The seed file {path} holds no URL. {_ADVICE}")
    return list(seeds.values())


def _entries(path: Path, lines: list[Line], say: Callable[[str], None]) -> Iterator[Line]:
    whole = "\n".join(line.text for line in lines)
    if whole.startswith("<") and (urlset := _URLSET.search(whole)):
        yield from _locations(lines, whole, prefix=urlset[1])
        return
    for name, start in _OTHER_FORMATS.items():
        if start.match(whole):
            raise UsageError(f"The seed file {path} is {name}. {_ADVICE}")
    lines = [Line(number, _without_markdown(text)) for number, text in lines]
    lines = [line for line in lines if line.text and not _RULE.fullmatch(line.text)]
    table = _table_in(lines)
    begin = table.start if table else _start_of_list(lines)
    for number, text in lines[: begin - bool(table and any(table.header))]:
        if not (_COLUMN_NAME.fullmatch(text.strip(f'{SEPARATORS}"')) or text.startswith("sep=")):
            say(f"{path}, line {number} was taken for a title, and not for a seed: {text[:100]}")
    for number, text in lines[begin:]:
        try:
            yield from (Line(number, seed) for seed in (_cell_of(text, table) if table else _seeds_in(text)))
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None


def _locations(lines: list[Line], sitemap: str, prefix: str) -> Iterator[Line]:
    sitemap = _XML_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), sitemap)
    index = position = 0
    for found in re.finditer(_LOCATION.format(prefix), sitemap):
        index, position = index + sitemap.count("\n", position, found.start()), found.start()
        # Only whole entities are decoded, since "&copy=1" is a parameter.
        url = found[1] or re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), found[2] or "")
        yield Line(lines[index].number, url.strip())


def _without_markdown(text: str) -> str:
    text = _MARKDOWN_IMAGE.sub("", text)
    if text.startswith("|"):  # a row of a table
        return _MARKDOWN_LINK.sub(r"\1", text)
    if _MARKDOWN_LINK.search(text):
        return "\t".join(link or url for link, url in _LINK_OR_URL.findall(text))
    return _MARKDOWN_REFERENCE.sub(r"\1", _BULLET.sub("", text))


def _start_of_list(lines: list[Line]) -> int:
    """The first line after any title. A line such as "Docs: https://example.com/" is no title."""
    for index, line in enumerate(lines):
        text = _COMMENT.sub("", line.text).strip()
        if _WHOLE_URL.search(text) or first_row([Line(line.number, text)]) is not None:
            return index
    return len(lines)


def _table_in(lines: list[Line]) -> _SeedTable | None:
    """Finds a table, if the lines are one.

    Separators occur inside URLs too, so it takes a header, or a column of figures or titles.
    """
    start = first_row(lines)
    if start is None:
        return None
    for separator in SEPARATORS[:-1]:
        rows = [cells_of(line.text, separator) for line in lines[start:]]
        header = cells_of(lines[start - 1].text, separator) if start else []
        is_named = any(map(_COLUMN_NAME.fullmatch, header)) and f"{separator} " not in lines[start - 1].text
        if len(header) < 2 or not (is_named or 2 * sum(len(row) > 1 for row in rows) > len(rows)):
            if not _is_table_without_header(rows):
                continue
            header = [""] * len(rows[0])
        if places := url_columns(header, rows):
            return _SeedTable(separator, header, places[0], start)
    return None


def _is_table_without_header(rows: list[list[str]]) -> bool:
    if not all(len(row) == len(rows[0]) > 1 and sum(map(looks_like_address, row)) == 1 for row in rows):
        return False
    has_titles = any(" " in row[-1] and "?" not in row[0] for row in rows)
    return len(rows) > 1 and (has_titles or all(row[-1] and _FIGURE.fullmatch(row[-1]) for row in rows))


def _cell_of(text: str, table: _SeedTable) -> list[str]:
    separator, cells = table.separator, cells_of(text, table.separator)
    if cells == table.header:  # The header comes again where two tables were joined.
        return []
    if any(cells[len(table.header) :]) and separator != "\t" and f"{separator} " not in text:
        raise UsageError(f"it has too many columns. Put a cell that holds {separator!r} in quotes.")
    if cell := "".join(cells[table.urls : table.urls + 1]):
        return [] if TOTAL.fullmatch(cell) else [cell]
    return list(filter(_WHOLE_URL.match, cells)) if len(cells) < len(table.header) else []


def _seeds_in(text: str) -> list[str]:
    text = _REMARK.sub(r"\1", _COMMENT.sub("", text)).strip(SEPARATORS)
    words = [unquoted(word.rstrip(",;|")) for word in text.split()]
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
    """Whether the separator really divides the line, since most separators also occur inside URLs."""
    first = cells[0]
    if separator == "\t" or f"{separator} " in text or text.startswith('"') or not looks_like_address(first):
        return True
    ends_at_host = _is_host(first) and "=" not in cells[1]
    return ends_at_host or all(cell.lower().startswith(("http://", "https://")) for cell in cells[1:])


def _is_host(address: str) -> bool:
    return "/" not in address.replace("://", "", 1).removesuffix("/")
