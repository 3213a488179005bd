"""What the store says of the clusters that a search meets, whatever the query."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.dedup.urls.keys import find_url
from onefold.indexer.records import IndexedMember, record_of
from onefold.indexer.sources import searchable_content
from onefold.indexer.words import words_of
from onefold.store.clusters import FamilyMember
from onefold.store.errors import UsageError
from onefold.store.records import Observation
from onefold.store.tables import Tables

T = TypeVar("T")
Memory = dict[tuple[object, ...], Any]
"""Answers that hold for one version of the store. Threads may share them."""


class FoundCluster(NamedTuple):
    """A cluster that is both in the store and in the index."""

    name: str
    group: int
    family: str
    members: list[IndexedMember]  # the representative first
    canonicals: list[int]
    private: bool


class Traits(NamedTuple):
    """What ranking knows of a cluster's representative."""

    title: tuple[str, ...]
    quality: float  # 0 to 1
    is_listing: bool


class Catalog:
    """Serves one search. The index may be behind the store, which has the last word on what is shown."""

    def __init__(self, tables: Tables, memory: Memory, *, public_only: bool) -> None:
        self.tables, self._memory, self.public_only = tables, memory, public_only

    def recall(self, key: tuple[object, ...], find: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = find()
        return cast(T, self._memory[key])

    def withheld(self) -> frozenset[int]:
        """The entries that the asker may not see, though the index may still hold them as public ones."""
        is_any = self.public_only and self.tables.holds_private
        return self.recall(("newly private",), self._newly_private) if is_any else frozenset()

    def cluster(self, name: str) -> FoundCluster | None:
        """None if it has gone, or if the asker may not see it."""
        found = self.recall(("cluster", name), lambda: self._read(name)) if name else None
        return None if found and found.private and self.public_only else found

    def name_of(self, page: int) -> str:
        """The name of a URL's cluster, or an empty one."""
        place = self.tables.memberships.get(page)
        return place.cluster if place else ""

    def cluster_of(self, page: int) -> FoundCluster | None:
        return self.cluster(self.name_of(page))

    def look_up(self, url: str) -> tuple[int, FoundCluster | None, IndexedMember | None]:
        """A URL's number, which is 0 for an unknown one, and its place in the index."""
        number = 0
        with suppress(UsageError):
            number = find_url(self.tables, url)
        cluster = self.cluster_of(number)
        members = cluster.members if cluster else []
        return number, cluster, next((each for each in members if each.number == number), None)

    def traits(self, cluster: FoundCluster) -> Traits:
        return self.recall(("traits", cluster.name), lambda: self._traits(cluster.members[0].number))

    def family(self, cluster: FoundCluster) -> dict[str, tuple[int, FamilyMember]]:
        """The place and the record of each variant, by cluster. The one that represents them is first."""

        def read() -> dict[str, tuple[int, FamilyMember]]:
            family = self.tables.families.get(cluster.family)
            return {each.cluster: (at, each) for at, each in enumerate(family.members if family else ())}

        return self.recall(("family", cluster.family), read) if cluster.family else {}

    def title(self, member: IndexedMember) -> str:
        seen = self.content(member)
        return seen.title if seen else ""

    def content(self, member: IndexedMember) -> Observation | None:
        """That of its entry. A redirect or a predicted URL has none, and goes with the representative's."""
        if seen := searchable_content(self.tables.pages[member.entry]):
            return seen
        place = self.tables.memberships.get(member.entry)
        return searchable_content(self.tables.pages[place.representative]) if place else None

    def _newly_private(self) -> frozenset[int]:
        tables, private = self.tables, self.tables.pages.private
        changed = (self.name_of(page) for page in tables.dirty.keys() if page in private)  # noqa: SIM118
        records = (record_of(tables, name) for name in {*tables.index_log.keys(), *changed} if name)
        as_public = (each.members for each in records if each and not (each.private and each.source_hash))
        return frozenset(each.entry for members in as_public for each in members if each.number in private)

    def _read(self, name: str) -> FoundCluster | None:
        cluster, record = self.tables.clusters.get(name), record_of(self.tables, name)
        if cluster is None or record is None:
            return None
        numbers = set(cluster.members)
        indexed = {each.number: each for each in record.members if each.entry in numbers}
        members = [indexed[number] for number in cluster.members if number in indexed]
        if not members:
            return None
        private = any(number in self.tables.pages.private for number in numbers)
        canonicals = cluster.members[: cluster.canonicals]
        return FoundCluster(name, record.group, cluster.family, members, canonicals, private)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.tables, self.tables.recall("dedup", DedupSettings) or DedupSettings())

    def _traits(self, number: int) -> Traits:
        page, scorer = self.tables.pages[number], self._scorer
        quality = max(scorer.score(number, page), 0) / scorer.maximum if scorer.maximum else 0
        title = tuple(words_of(page.seen.title if page.seen else ""))
        return Traits(title, quality, bool(page.seen and page.seen.lists_others))
