"""What one word or phrase of a query asks for, once it is cut into words as pages are."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from whoosh.query import Not, Phrase, Prefix, Query

from onefold.indexer.addresses import exact_site, path_term, split_address
from onefold.indexer.languages import code_of
from onefold.indexer.words import GAP, UNSPACED, fold, symbols_of, tokens, words_of
from onefold.store.errors import UsageError

Scope = Literal[
    "text", "title", "url", "site", "host", "type", "lang", "after", "before", "path", "locale", "version"
]

_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b", re.IGNORECASE)
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_DAY = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_TYPE_ALIASES = {"htm": "html", "txt": "text", "md": "markdown"}
_ADDRESS = re.compile(r"[^\W\d][./]\w|\w[./][^\W\d]|\d[./]\d.*/")
_PROSE_MARKS = re.compile(r".|-+|[?!]+")


class Clause(NamedTuple):
    scope: Scope
    words: tuple[str, ...] = ()  # folded; several must stand together
    symbols: tuple[str, ...] = ()  # such as "->>", or ".net" beside the word "net"
    prefix: str = ""  # the start of one more word
    slack: int = 0  # other words allowed between neighbours
    address: bool = False  # it may be part of a URL
    exact: bool = False  # no other form of its words will do
    tag: str = ""  # such as "type:pdf" or "site:example.com"
    day: int = 0  # as 20240131

    @property
    def in_words(self) -> bool:
        """Whether it asks about a page's words rather than its address."""
        return self.scope in ("text", "title")

    @property
    def in_address(self) -> bool:
        return self.scope in ("url", "site", "host", "path", "locale", "version")

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if word != GAP)

    @property
    def days(self) -> tuple[int, int]:
        """The first and last that pass. `after:` includes its own day, and an undated page passes neither."""
        return (self.day, 99_999_999) if self.scope == "after" else (1, self.day - 1)

    def is_unfinished(self, symbol: str) -> bool:
        """As ".pa" is in os.pa*"""
        return bool(self.prefix) and symbol.endswith(self.prefix)


def clause_of(leaf: Query) -> Clause:
    if isinstance(leaf, Phrase):
        return _clause(leaf.fieldname.lower(), " ".join(leaf.words), quoted=True, slack=leaf.slop - 1)
    return _clause(leaf.fieldname.lower(), leaf.text, starred=isinstance(leaf, Prefix))


@lru_cache(maxsize=2048)
def _clause(
    scope: Scope, text: str, *, quoted: bool = False, starred: bool = False, slack: int = 0
) -> Clause:
    if scope in ("after", "before"):
        return Clause(scope, day=_day(scope, text))
    if scope in ("type", "lang"):
        name = text.strip(" .").lower()
        return Clause(
            scope, tag=f"{scope}:{code_of(name) if scope == 'lang' else _TYPE_ALIASES.get(name, name)}"
        )
    if scope in ("locale", "version"):  # like the next and the host, these cannot be typed
        return Clause(scope, tag=f"{scope}:{text}")
    if scope == "path":
        return Clause(scope, tag=f"path:{path_term(split_address(text)[1])}")
    if scope in ("site", "host"):
        site, rest = split_address(text.strip().lstrip("*."))
        if scope == "host":
            return Clause(scope, tag=f"site:{exact_site(_as_crawled(site))}")
        return Clause(scope, tuple(words_of(rest)), tag=f"site:{_as_crawled(site)}" if site else "")
    if scope == "url" or _SCHEME.match(text):
        text = "".join(split_address(text))
    elif not quoted:
        text = _POSSESSIVE.sub("", text)
    words = words_of(text)
    if quoted and not slack and scope != "url":
        words = tokens(fold(text)).decode().strip(f"{GAP} ").split()
    symbols = [] if scope == "url" else _symbols(text, alone=not words)
    prefix = ""
    if starred and words and not UNSPACED.match(words[-1]):
        prefix = words.pop()
    return Clause(
        scope,
        tuple(words),
        tuple(symbols),
        prefix,
        slack,
        address=scope == "text" and bool(_ADDRESS.search(text)),
        exact=quoted,
    )


def _day(scope: str, text: str) -> int:
    parts = _DAY.fullmatch(text.strip())
    try:
        day = date(*(int(part or 1) for part in (parts.groups() if parts else (0, 0, 0))))
    except ValueError:
        raise UsageError(
            f"{scope}:{text} names no date. Write it as {scope}:2024, {scope}:2024-03 or {scope}:2024-03-31."
        ) from None
    return day.year * 10_000 + day.month * 100 + day.day


def leaves_of(tree: Query) -> Iterator[Query]:
    """All that a query asks for, without what it excludes."""
    if tree.is_leaf():
        yield tree
    elif not isinstance(tree, Not):
        for child in tree.children():
            yield from leaves_of(child)


def is_punctuation(text: str) -> bool:
    """Whether it is something like the & of "Tea & Cake", which a page need not hold."""
    return not words_of(text) and not _symbols(text, alone=False)


def _symbols(text: str, *, alone: bool) -> list[str]:
    symbols = sorted(symbol.decode() for symbol in symbols_of(fold(text)))
    return symbols if alone else [symbol for symbol in symbols if not _PROSE_MARKS.fullmatch(symbol)]


def _as_crawled(site: str) -> str:
    if site.isascii() and not site.endswith((":80", ":443")):
        return site
    from ada_url import URL  # seldom needed, and slow to import

    try:
        url = URL(f"{'https' if site.endswith(':443') else 'http'}://{site}")
    except ValueError:
        return site
    return str(url.host)
