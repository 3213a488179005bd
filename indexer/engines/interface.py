"""The small interface behind which both engines stand."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from onefold.store.errors import OnefoldError

if TYPE_CHECKING:
    from whoosh.query import Query

TIE_BREAKER = 0.4
"""What each other child of a DisjunctionMax adds, as a share of its score."""


class Field(StrEnum):
    TITLE = "title"
    HEADINGS = "headings"
    MAIN = "main"
    ADDED = "added"  # passages and titles that only the cluster's other members hold
    ASIDE = "aside"  # descriptions, labels and readers' comments, of every member
    ANCHORS = "anchors"
    PATH = "path"  # the telling words of every member's URL
    OTHER = "other"
    URL = "url"  # every member's whole URL
    SYMBOLS = "symbols"  # what spacing loses of programmers' terms
    SITE = "site"
    TAGS = "tags"  # the entry's Role, and every member's type, language and day


POSITIONAL = tuple(field for field in Field if field not in (Field.SYMBOLS, Field.SITE, Field.TAGS))
CLUSTER, PROFILE = "cluster", "profile"  # these two can be asked for as terms too


class Role(StrEnum):
    """Sets an entry apart from the one public entry that most clusters have."""

    SPARE = "is:spare"  # of a second or later canonical
    PRIVATE = "is:private"  # some of it was fetched with credentials
    STAND_IN = "is:stand-in"  # the rest of such a cluster


class Entry(NamedTuple):
    """What is indexed for one canonical, or for one section."""

    cluster: str
    key: int  # a page's day, or a section's key
    fields: dict[Field, list[str]]  # tokens; a phrase cannot run from one value into the next
    stamp: bytes = b""  # of the inputs from which it was made
    profile: str = ""


class Matches(NamedTuple):
    total: int
    best: list[tuple[str, float]]  # cluster and score


class DamagedIndexError(OnefoldError):
    """The index is missing or unreadable. The store holds all that is needed to make it again."""


class Snapshot(Protocol):
    """One commit of an index.

    Queries are Whoosh trees of And, Or, DisjunctionMax, AndNot, AndMaybe, ConstantScoreQuery, Every, Term,
    Prefix, Phrase and, for two words in either order, SpanNear2.
    """

    @property
    def size(self) -> int: ...

    def search(self, query: "Query", limit: int, offset: int = 0, *, by_key: bool = False) -> Matches:
        """The best entries, or with `by_key` those with the highest keys, which then are the scores."""

    def keys(self, query: "Query", limit: int) -> list[tuple[int, float]]:
        """The key and score of the best entries."""

    def count(self, query: "Query") -> int: ...

    def profiles(self, query: "Query") -> dict[str, int]:
        """How many matching entries have each profile."""

    def frequency(self, field: Field, term: str) -> int:
        """How many entries hold the term. Removed ones may count for a while."""

    def completions(
        self, field: Field, prefix: str, limit: int | None = None, among: "Query | None" = None
    ) -> list[tuple[str, int]]:
        """The most frequent terms that start with `prefix`, with their frequencies among some entries."""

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
