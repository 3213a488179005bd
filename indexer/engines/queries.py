"""The fields of the index, and the queries that both engines run. The builders drop what matches nothing."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from itertools import pairwise

from msgspec import Struct


class Field(StrEnum):
    MAIN = auto()  # the page's own text as written: its title, main text and details
    STEMS = auto()  # the stems of that text
    SIDE = auto()  # descriptions, labels, comments, structured data and URL words, as written
    SIDE_STEMS = auto()  # their stems, and those of the parts of names such as getElementById
    MENUS = auto()  # all other text, as written
    MENU_STEMS = auto()
    TITLE = auto()  # as written and as stems
    LINKS = auto()  # the texts of links to the cluster, as written and as stems
    HEADINGS = auto()  # stems alone
    URL = auto()  # the words of each URL, after its ordinal
    SYMBOLS = auto()  # the operators and marked words that a tokeniser loses: "->>", ".net"
    TAGS = auto()  # what filters ask for

    @property
    def written(self) -> "Field":
        """The field that holds the same text as written."""
        return WRITTEN.get(self, self)


WRITTEN = {Field.STEMS: Field.MAIN, Field.SIDE_STEMS: Field.SIDE, Field.MENU_STEMS: Field.MENUS}
"""Long texts keep their stems in a field of their own, which needs no positions."""
POSITIONAL = (*WRITTEN.values(), Field.TITLE, Field.LINKS, Field.HEADINGS, Field.URL)
COUNTED = (*POSITIONAL, Field.STEMS)  # The other fields only know whether an entry has a term.
KEY, GROUP, DAY = "key", "group", "day"
TIE_BREAKER = 0.4


class Words(Struct, frozen=True):
    """A term or a phrase. With `slack`, two terms in either order with at most so many between them."""

    field: Field
    terms: tuple[str, ...]
    slack: int = 0


class Prefix(Struct, frozen=True):
    field: Field
    start: str


class Among(Struct, frozen=True):
    field: str  # KEY or GROUP
    values: tuple[int, ...]


class Days(Struct, frozen=True):
    first: int
    last: int


class Boolean(Struct, frozen=True):
    """Scores add up. One of `should` must match if `must` is empty, and without either every entry does."""

    must: tuple["Query", ...] = ()
    should: tuple["Query", ...] = ()
    must_not: tuple["Query", ...] = ()


class Best(Struct, frozen=True):
    """The score of the best part that matches, and TIE_BREAKER times those of the others."""

    parts: tuple["Query", ...]


class Scored(Struct, frozen=True):
    query: "Query"
    score: float  # a factor, unless it is constant
    is_constant: bool = False


Query = Words | Prefix | Among | Days | Boolean | Best | Scored
EVERYTHING, NOTHING = Boolean(), Best(())


def all_of(*parts: Query) -> Query:
    return NOTHING if not parts or NOTHING in parts else parts[0] if len(parts) == 1 else Boolean(parts)


def any_of(parts: Iterable[Query], *, best_only: bool = False) -> Query:
    kept = tuple(part for part in parts if part is not NOTHING)
    if len(kept) < 2:
        return kept[0] if kept else NOTHING
    return Best(kept) if best_only else Boolean(should=kept)


def with_bonus(query: Query, *bonuses: Query) -> Query:
    kept = tuple(bonus for bonus in bonuses if bonus is not NOTHING)
    return Boolean((query,), kept) if kept and query is not NOTHING else query


def without(query: Query, unwanted: Query) -> Query:
    return query if NOTHING in (query, unwanted) else Boolean((query,), must_not=(unwanted,))


def boosted(query: Query, factor: float) -> Query:
    return query if factor == 1 or query is NOTHING else Scored(query, factor)


def constant(query: Query, score: float = 0.0) -> Query:
    return query if query is NOTHING else Scored(query, score, is_constant=True)


def among(field: str, values: Iterable[int]) -> Query:
    listed = tuple(values)
    return constant(Among(field, listed)) if listed else NOTHING


def tag(name: str) -> Query:
    return Words(Field.TAGS, (str(name),))


def sequence(field: Field, terms: Sequence[str], slack: int = 0) -> Query:
    if len(terms) == 1 or not slack:
        return Words(field, tuple(terms))
    # The engines agree on the nearness of two words only, so more are taken in pairs.
    slacks = dict.fromkeys(pairwise(terms), slack)
    slacks.setdefault((terms[0], terms[-1]), slack + len(terms) - 2)
    return all_of(
        *(Words(field, (a,)) if a == b else Words(field, (a, b), most) for (a, b), most in slacks.items())
    )
