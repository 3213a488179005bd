"""The small interface behind which both engines stand."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from onefold.store.errors import OnefoldError

if TYPE_CHECKING:
    from whoosh.query import Query


class Field(StrEnum):
    TITLE = "title"
    HEADINGS = "headings"
    MAIN = "main"
    ADDED = "added"  # passages and titles that only the cluster's other members hold
    ANCHORS = "anchors"
    PATH = "path"  # the telling words of every member's URL
    OTHER = "other"
    URL = "url"  # every member's whole URL, unstemmed
    FORMS = "forms"  # words as written, and symbols: for prefixes, spelling and programmers' terms
    TITLE_FORMS = "title_forms"
    SITE = "site"
    SPARE = "spare"  # holds SPARE_TERM in the entry of a second or later canonical


STEMMED = (Field.TITLE, Field.HEADINGS, Field.MAIN, Field.ADDED, Field.ANCHORS, Field.PATH, Field.OTHER)
POSITIONAL = (*STEMMED, Field.URL)
SPARE_TERM = "yes"


class Entry(NamedTuple):
    """What is indexed for one canonical."""

    cluster: str
    stamp: bytes  # of the inputs from which it was made
    members: int
    hosts: list[str]
    fields: dict[Field, list[str]]  # spaced words; a phrase cannot run from one value into the next


class Matches(NamedTuple):
    total: int
    best: list[tuple[str, float]]  # cluster and score


class DamagedIndexError(OnefoldError):
    """The index is missing or unreadable. The store holds all that is needed to make it again."""


class Snapshot(Protocol):
    """One commit of an index.

    Queries are Whoosh trees of And, Or, AndNot, AndMaybe, ConstantScoreQuery, Every, Term, Prefix, Phrase
    and, for two words in either order, SpanNear2.
    """

    @property
    def size(self) -> int: ...

    def search(self, query: "Query", limit: int, offset: int = 0) -> Matches: ...

    def count_hosts(self, query: "Query", limit: int) -> list[tuple[str, int]]: ...

    def count_members(self, query: "Query") -> int: ...

    def frequency(self, field: Field, term: str) -> int:
        """How many entries hold the term. Removed ones may count for a while."""

    def completions(self, field: Field, prefix: str, limit: int) -> list[tuple[str, int]]:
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
