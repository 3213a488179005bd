"""The small interface behind which both engines stand."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from onefold.store.errors import OnefoldError

if TYPE_CHECKING:
    from whoosh.query import Query

TIE_BREAKER = 0.4
"""What each other child of a DisjunctionMax adds, as a share of its score."""
MOST_PROFILES = 60_000  # tantivy refuses to list more than 65,000


class Field(StrEnum):
    """The fields from TITLE to MENUS hold both words as written and their stems."""

    STEMS = "stems"  # of the page's own text: its title, main text and details
    MAIN = "main"  # the same text as written
    TITLE = "title"
    HEADINGS = "headings"
    ASIDE = "aside"  # descriptions, labels, comments, structured data, URL words, and parts of names
    LINKS = "links"  # the texts of links to the cluster
    MENUS = "menus"  # all other text
    URL = "url"  # the words of each URL, marked with its slot
    SYMBOLS = "symbols"  # what spacing loses of programmers' terms
    TAGS = "tags"  # what filters ask for


POSITIONAL = (Field.MAIN, Field.TITLE, Field.HEADINGS, Field.ASIDE, Field.LINKS, Field.MENUS, Field.URL)
COUNTED = (Field.STEMS,)  # with frequencies but no positions; the remaining fields have neither
CLUSTER, KEY, GROUP, DAY = "cluster", "key", "group", "day"  # these can be asked for as terms too
EVERY_PAGE = "0:"
"""A tag of every entry of a page, since each has a URL in its first slot."""


class Entry(NamedTuple):
    """What is indexed for one distinct text of a cluster, or for one section."""

    cluster: str
    key: int  # the number of the first URL that has the text, or a section's key
    fields: dict[Field, list[str]]  # tokens; a phrase cannot run from one value into the next
    group: int = 0  # the same for all entries that are one result
    day: int = 0  # as 20240131
    stamp: bytes = b""  # of the inputs from which it was made
    profile: str = ""  # what totals and facets need to know of it
    group_profile: str = ""  # the same with its group, if other entries are in that


class Match(NamedTuple):
    key: int
    group: int
    score: float


class DamagedIndexError(OnefoldError):
    """The index is missing or unreadable. The store holds all that is needed to make it again."""


class Snapshot(Protocol):
    """One commit of an index.

    Queries are Whoosh trees of And, Or, DisjunctionMax, AndNot, AndMaybe, ConstantScoreQuery, Every, Term,
    Prefix, Phrase, TermRange for days, SpanNear2 for two words in either order, and our own Among.
    """

    @property
    def size(self) -> int: ...

    @property
    def removed(self) -> int:
        """How many removed entries still count in `frequency` and `completions`."""

    def search(self, query: "Query", limit: int, *, by_day: bool = False) -> list[Match]:
        """The best entries, or with `by_day` the latest, whose days then are the scores."""

    def count(self, query: "Query") -> int: ...

    def profiles(self, query: "Query", limit: int, *, by_group: bool = False) -> tuple[dict[str, int], int]:
        """How many matching entries have each of the commonest profiles, and how many have another."""

    def groups(self, query: "Query") -> int:
        """About how many groups the matching entries are in."""

    def frequency(self, field: Field, term: str) -> int:
        """How many entries hold the term."""

    def completions(self, field: Field, prefix: str, limit: int | None = None) -> list[tuple[str, int]]:
        """The most frequent terms that start with `prefix`, with their frequencies."""

    def stamps(self) -> Iterator[tuple[str, bytes]]:
        """The cluster and stamp of every entry."""


class Engine(Protocol):
    """An index on disk. Changes are seen by nobody until `commit`."""

    def snapshot(self) -> Snapshot:
        """The latest commit."""

    def generation(self) -> int:
        """Starts at 0 and rises with each commit."""

    def verify(self) -> None:
        """Reads all files, and raises if one is damaged."""

    def add(self, entry: Entry) -> None: ...

    def remove(self, cluster: str) -> None: ...

    def commit(self) -> None: ...

    def close(self) -> None:
        """Ends writing, and drops what was not committed."""
