"""A parsed query: a tree whose leaves are clauses, each a word, a phrase or a filter."""

import re
from collections.abc import Iterator
from datetime import date
from enum import StrEnum, auto
from functools import lru_cache, partial

from msgspec import Struct

from onefold.indexer.addresses import exact_site, path_term, split_address
from onefold.indexer.languages import code_of
from onefold.indexer.words import GAP, UNSPACED, fold, symbols_of, tokens, words_of
from onefold.store.errors import UsageError

_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b", re.IGNORECASE)
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_DAY = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_TYPE_ALIASES = {"htm": "html", "txt": "text", "md": "markdown"}
_ADDRESS = re.compile(r"[^\W\d][./]\w|\w[./][^\W\d]|\d[./]\d.*/")
PROSE_MARKS = re.compile(r".|-+|[?!]+")
"""Symbols such as the & of "Tea & Cake", which count only in quotes or as the whole query."""


class Qualifier(StrEnum):
    """What stands before a clause's colon. TEXT is a clause without one, and the last four are not typed."""

    TEXT = auto()
    TITLE = auto()
    TYPE = auto()
    LANG = auto()
    AFTER = auto()
    BEFORE = auto()
    URL = auto()
    SITE = auto()
    HOST = auto()
    PATH = auto()
    LOCALE = auto()
    VERSION = auto()


class Clause(Struct, frozen=True, cache_hash=True):
    qualifier: Qualifier
    typed: str
    weight: float = 1.0
    words: tuple[str, ...] = ()  # folded, with a gap where a quoted sentence ends; they must stand together
    symbols: tuple[str, ...] = ()  # such as "->>", or ".net" beside the word "net"
    prefix: str = ""  # the start of one more word
    slack: int = 0  # other words allowed between neighbours
    is_quoted: bool = False  # No other form of its words will do.
    may_be_url: bool = False
    tag: str = ""  # such as "type:pdf" or "site:example.com"
    days: tuple[int, int] | None = None  # the first and last that pass, as 20240131

    @property
    def is_about_words(self) -> bool:
        return self.qualifier in (Qualifier.TEXT, Qualifier.TITLE)

    @property
    def is_about_address(self) -> bool:
        return not (self.is_about_words or self.days or self.qualifier in (Qualifier.TYPE, Qualifier.LANG))

    @property
    def is_bare(self) -> bool:
        """Whether it was typed without quotes and without a star."""
        return not (self.is_quoted or self.prefix)

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if word != GAP)

    def is_unfinished(self, symbol: str) -> bool:
        """As ".pa" is in os.pa*"""
        return bool(self.prefix) and symbol.endswith(self.prefix)


class AllOf(Struct, frozen=True):
    parts: tuple["Node", ...]  # Without any, every page matches.


class AnyOf(Struct, frozen=True):
    parts: tuple["Node", ...]
    best_only: bool = False  # They are readings of one term, so their scores do not add up.


class Not(Struct, frozen=True):
    part: "Node"


Node = Clause | AllOf | AnyOf | Not


def clauses_of(*nodes: Node, with_excluded: bool = False) -> Iterator[Clause]:
    for node in nodes:
        if isinstance(node, Clause):
            yield node
        elif not isinstance(node, Not):
            yield from clauses_of(*node.parts, with_excluded=with_excluded)
        elif with_excluded:
            yield from clauses_of(node.part, with_excluded=True)


@lru_cache(maxsize=2048)
def clause_of(
    typed: str,
    qualifier: Qualifier = Qualifier.TEXT,
    weight: float = 1.0,
    *,
    quoted: bool = False,
    starred: bool = False,
    slack: int = 0,
) -> Clause:
    """Cuts the text into words as pages are cut."""
    clause, text = partial(Clause, qualifier, typed, weight, is_quoted=quoted), typed
    match qualifier:
        case Qualifier.AFTER | Qualifier.BEFORE:
            day = _day(qualifier, text)  # An undated page has the day 0, and passes neither.
            return clause(days=(day, 99_999_999) if qualifier is Qualifier.AFTER else (1, day - 1))
        case Qualifier.TYPE:
            name = text.strip(" .").lower()
            return clause(tag=f"type:{_TYPE_ALIASES.get(name, name)}")
        case Qualifier.LANG:
            return clause(tag=f"lang:{code_of(text.strip(' .'))}")
        case Qualifier.LOCALE | Qualifier.VERSION:
            return clause(tag=f"{qualifier}:{text}")
        case Qualifier.PATH:
            return clause(tag=f"path:{path_term(split_address(text)[1])}")
        case Qualifier.SITE | Qualifier.HOST:
            site, rest = split_address(text.strip().lstrip("*."))
            if qualifier is Qualifier.HOST:
                return clause(tag=f"site:{exact_site(_as_crawled(site))}")
            return clause(words=tuple(words_of(rest)), tag=f"site:{_as_crawled(site)}" if site else "")
    is_url = qualifier is Qualifier.URL
    if is_url or _SCHEME.match(text):
        text = "".join(split_address(text))
    elif not quoted:
        text = _POSSESSIVE.sub("", text)
    words = words_of(text)
    if quoted and not slack and not is_url:
        words = tokens(fold(text)).decode().strip(f"{GAP} ").split()
    found = () if is_url else sorted(map(bytes.decode, symbols_of(fold(text))))
    symbols = tuple(each for each in found if not (words and PROSE_MARKS.fullmatch(each)))
    prefix = words.pop() if starred and words and not UNSPACED.match(words[-1]) else ""
    may_be_url = qualifier is Qualifier.TEXT and bool(_ADDRESS.search(text))
    return clause(words=tuple(words), symbols=symbols, prefix=prefix, slack=slack, may_be_url=may_be_url)


def _day(name: str, text: str) -> int:
    parts = _DAY.fullmatch(text.strip())
    try:
        day = date(*(int(part or 1) for part in (parts.groups() if parts else (0, 0, 0))))
    except ValueError:
        raise UsageError(
            f"{name}:{text} names no date. Write it as {name}:2024, {name}:2024-03 or {name}:2024-03-31."
        ) from None
    return day.year * 10_000 + day.month * 100 + day.day


def _as_crawled(site: str) -> str:
    if site.isascii() and not site.endswith((":80", ":443")):
        return site
    from ada_url import URL  # It is seldom needed, and slow to import.

    try:
        return str(URL(f"{'https' if site.endswith(':443') else 'http'}://{site}").host)
    except ValueError:
        return site
