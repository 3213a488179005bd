"""What the store says of the clusters that a search meets, whatever the query."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.indexer.receipts import Blocks, Row, receipt_of
from onefold.indexer.sources import searchable_content
from onefold.indexer.words import words_of
from onefold.store.clusters import FamilyMember
from onefold.store.records import Observation
from onefold.store.tables import Tables

T = TypeVar("T")
_KEPT = 50_000  # answers


class Indexed(NamedTuple):
    """A cluster that is both in the store and in the index."""

    name: str
    group: int
    family: str
    rows: list[Row]  # the best first
    canonicals: list[int]
    private: bool
    blocks: Blocks


class Traits(NamedTuple):
    """Of a cluster's representative."""

    title: tuple[str, ...]
    quality: float  # 0 to 1
    is_listing: bool


class Member(NamedTuple):
    """A cluster's place in its family."""

    place: int
    variant: FamilyMember
    words: list[str]  # of its difference


class Memory:
    """Answers that hold for one version of the store. Threads may share it."""

    def __init__(self, version: int) -> None:
        self._version = version
        self._answers: dict[tuple[object, ...], Any] = {}

    def serves(self, tables: Tables) -> bool:
        return self._version == tables.version and len(self._answers) < _KEPT

    def recall(self, key: tuple[object, ...], find: Callable[[], T]) -> T:
        if key not in self._answers:
            self._answers[key] = find()
        answer: T = self._answers[key]
        return answer


def newly_private(tables: Tables) -> frozenset[int]:
    """The private pages that the index may still hold as public ones."""
    if not tables.holds_private:
        return frozenset()
    private = tables.pages.private
    places = (tables.memberships.get(page) for page in tables.dirty.keys() if page in private)  # noqa: SIM118
    waiting = {*tables.index_log.keys(), *(place.cluster for place in places if place)}
    receipts = filter(None, (receipt_of(tables, cluster) for cluster in waiting))
    rows = (row for each in receipts if not (each.private and each.stamp) for row in each.rows)
    return frozenset(row.entry for row in rows if row.number in private)


class Catalog:
    """Serves one search. The index may be behind the store, which has the last word on what is shown."""

    def __init__(self, tables: Tables, memory: Memory, *, public_only: bool) -> None:
        self.tables = tables
        self.recall = memory.recall
        self._public_only = public_only

    def cluster(self, name: str) -> Indexed | None:
        """None if it has gone, or if the asker may not see it."""
        found = self.recall(("cluster", name), lambda: self._read(name))
        return None if found and found.private and self._public_only else found

    def name_of(self, page: int) -> str:
        """Of a URL's cluster, or empty."""
        place = self.tables.memberships.get(page)
        return place.cluster if place else ""

    def cluster_of(self, page: int) -> Indexed | None:
        name = self.name_of(page)
        return self.cluster(name) if name else None

    def traits(self, cluster: Indexed) -> Traits:
        return self.recall(("traits", cluster.name), lambda: self._traits(cluster.rows[0].number))

    def family(self, cluster: Indexed) -> dict[str, Member]:
        """By cluster, the one that represents them first. It is empty for a cluster without variants."""

        def read() -> dict[str, Member]:
            family = self.tables.families.get(cluster.family)
            members = enumerate(family.members if family else ())
            return {each.cluster: Member(place, each, words_of(each.difference)) for place, each in members}

        return self.recall(("family", cluster.family), read) if cluster.family else {}

    def title(self, row: Row) -> str:
        seen = self.content(row)
        return seen.title if seen else ""

    def content(self, row: Row) -> Observation | None:
        """Of its entry. A redirect or a predicted URL has none, and goes with the representative's."""
        pages = self.tables.pages
        if seen := searchable_content(pages[row.entry]):
            return seen
        place = self.tables.memberships.get(row.entry)
        return searchable_content(pages[place.representative]) if place else None

    def _read(self, name: str) -> Indexed | None:
        cluster, receipt = self.tables.clusters.get(name), receipt_of(self.tables, name)
        if cluster is None or receipt is None:
            return None
        members = set(cluster.members)
        indexed = {row.number: row for row in receipt.rows if row.entry in members}
        rows = [indexed[number] for number in cluster.members if number in indexed]
        private = any(number in self.tables.pages.private for number in members)
        canonicals = cluster.members[: cluster.canonicals]
        return (
            Indexed(name, receipt.group, cluster.family, rows, canonicals, private, receipt.blocks)
            if rows
            else None
        )

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.tables, self.tables.recall("dedup", DedupSettings) or DedupSettings())

    def _traits(self, number: int) -> Traits:
        page, scorer = self.tables.pages[number], self._scorer
        quality = max(scorer.score(number, page), 0) / scorer.maximum if scorer.maximum else 0
        title = tuple(words_of(page.seen.title if page.seen else ""))
        return Traits(title, quality, bool(page.seen and page.seen.lists_others))
