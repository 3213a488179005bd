"""The small interface behind which both engines stand."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from onefold.indexer.engines.queries import Field, Query
from onefold.store.errors import OnefoldError

MOST_FACET_KEYS = 60_000  # tantivy refuses to list more than 65,000.


class Entry(NamedTuple):
    """The engine's document: one distinct text of a cluster."""

    cluster: str
    key: int  # the number of the first URL that has the text
    group: int  # the same for all entries that are one result
    day: int  # as 20240131
    source_hash: bytes  # of all that it was made from
    facet_key: str
    group_facet_key: str  # the facet key after the group, or empty if no other entry is in that
    fields: dict[Field, list[str]]  # tokens; a phrase cannot run from one value into the next


class Match(NamedTuple):
    key: int
    group: int
    score: float


class DamagedIndexError(OnefoldError):
    """The index is missing or unreadable. The store holds all that is needed to make it again."""


class Snapshot(Protocol):
    """One commit of an index."""

    size: int
    removed: int  # entries that are gone, but still count in `frequency` and `completions`

    def search(self, query: Query, limit: int, *, by_day: bool = False) -> list[Match]:
        """The best entries, or with `by_day` the latest, whose days then are the scores."""

    def count(self, query: Query) -> int: ...

    def facet_keys(self, query: Query, limit: int, *, by_group: bool = False) -> tuple[dict[str, int], int]:
        """How many matching entries have each of the commonest keys, and how many have another."""

    def groups(self, query: Query) -> int:
        """About how many groups the matching entries are in."""

    def frequency(self, field: Field, term: str) -> int:
        """How many entries hold the term."""

    def completions(self, field: Field, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The most frequent terms that start with `prefix`, with their frequencies."""

    def source_hashes(self) -> Iterator[tuple[str, bytes]]:
        """The cluster and the source hash of every entry."""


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
