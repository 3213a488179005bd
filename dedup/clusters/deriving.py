"""Derives clusters and families from the evidence. The detector stores them, and `check` compares them."""

from dataclasses import dataclass, field

import xxhash

from onefold.dedup.clusters.gathering import Gathered, Gatherer
from onefold.dedup.clusters.membership import memberships
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.families.dating import earlier_editions
from onefold.dedup.families.forming import arrange, variants_of
from onefold.dedup.near.candidates import Groups
from onefold.dedup.near.texts import TextReader
from onefold.dedup.score.representative import Rank, Selector
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import observed, page_behind
from onefold.dedup.urls.keys import host_of, seen_key
from onefold.store.clusters import Cluster, ClusterSummary, Family, Membership
from onefold.store.records import Page
from onefold.store.tables import Tables


@dataclass
class Rows:
    """Some rows of the tables with these names."""

    memberships: dict[int, Membership] = field(default_factory=dict)
    clusters: dict[str, Cluster] = field(default_factory=dict)
    clusters_by_size: dict[bytes, ClusterSummary] = field(default_factory=dict)
    families: dict[str, Family] = field(default_factory=dict)


def size_key(name: str, cluster: Cluster) -> bytes:
    """A cluster's key in `clusters_by_size`, which puts the largest first."""
    return (0xFFFFFFFF - len(cluster.members)).to_bytes(4) + bytes.fromhex(name)


def _cluster_id(cluster: Gathered) -> str:
    """It depends on neither the order of arrival nor the choice of representative."""
    return min(xxhash.xxh3_64_hexdigest(seen_key(page.url).encode()) for page in cluster.pages.values())


class Deriver:
    def __init__(self, tables: Tables, settings: DedupSettings, canonicals: int = 1) -> None:
        self._tables, self._canonicals = tables, canonicals
        self.texts, self.overrides = TextReader(tables, settings.similarity), Overrides(tables)
        self._groups = Groups(self.texts)
        self._selector = Selector(tables, settings, self.overrides.pins)

    def around(self, start: int) -> tuple[set[int], Rows, Rows]:
        """The URLs that are or should be in a cluster or family with this one, and so on from each.

        With them come their rows as they are stored, and as they should be.
        """
        urls, stored, derived, unvisited = set[int](), Rows(), Rows(), [start]
        gatherer = Gatherer(self.texts, self.overrides)
        while unvisited:
            if (number := unvisited.pop()) in urls:
                continue
            urls.add(number)
            unvisited += self._read(number, stored)
            end = None if number in derived.memberships else page_behind(self._tables, number)
            if end and end[0] not in derived.memberships:
                unvisited += self._derive(self._family_of(gatherer, *end), derived)
        return urls, stored, derived

    def ranks(self, members: dict[int, Page]) -> dict[int, Rank]:
        """Of a cluster's pages. Only the user's merge can put two editions in one cluster."""
        is_merged = not self.overrides.merges.keys().isdisjoint(members)
        return self._selector.ranks(members, earlier_editions(self.texts, members) if is_merged else set())

    def _read(self, number: int, rows: Rows) -> list[int]:
        """Adds a URL's stored rows, of which any may be lost. Returns the URLs that they name."""
        tables, membership = self._tables, self._tables.memberships.get(number)
        if membership is None:
            return []
        name, rows.memberships[number] = membership.cluster, membership
        if name in rows.clusters or not (cluster := tables.clusters.get(name)):
            return []
        rows.clusters[name] = cluster
        if summary := tables.clusters_by_size.get(key := size_key(name, cluster)):
            rows.clusters_by_size[key] = summary
        if not cluster.family or cluster.family in rows.families:
            return cluster.members
        family = rows.families[cluster.family] = tables.families.get(cluster.family) or Family([])
        others = filter(None, (tables.clusters.get(member.cluster) for member in family.members))
        return cluster.members + [other.members[0] for other in others]

    def _family_of(self, gatherer: Gatherer, number: int, page: Page) -> list[Gathered]:
        family = [gatherer.cluster_of(number, page)]
        known, grouped = set(family[0].pages), set[bytes]()
        for cluster in family:
            for own in cluster.own_pages.values():
                for variant in variants_of(self.texts, self._groups, own, known, grouped):
                    if variant[0] in (other := gatherer.cluster_of(*variant)).own_pages:
                        family.append(other)
                        known.update(other.pages)
        return family

    def _derive(self, family: list[Gathered], rows: Rows) -> list[int]:
        """Adds the rows of a family, or of a cluster that has no variant. Returns its URLs."""
        clusters = {_cluster_id(cluster): cluster for cluster in family}
        family_id = min(clusters) if len(clusters) > 1 else ""
        for name, cluster in clusters.items():
            self._derive_cluster(name, cluster, family_id, rows)
        if family_id:
            own_pages = {
                name: {n: each.pages[n] for n in rows.clusters[name].members if n in each.own_pages}
                for name, each in clusters.items()
            }
            rows.families[family_id] = arrange(self.texts, self._selector, own_pages)
        return [number for name in clusters for number in rows.clusters[name].members]

    def _derive_cluster(self, name: str, gathered: Gathered, family: str, rows: Rows) -> None:
        members, ranked = gathered.pages | gathered.followers, list(gathered.pages)
        if len(ranked) > 1:
            ranked.sort(key=self.ranks(members).__getitem__)
        followers = sorted(gathered.followers, key=lambda number: members[number].url)
        searchable = bool(observed(members[ranked[0]]).document)
        canonicals = min(self._canonicals, len(ranked)) if searchable else 1
        cluster = rows.clusters[name] = Cluster(ranked + followers, canonicals, searchable, family)
        places = memberships(self.texts, gathered, name, ranked, canonicals)
        rows.memberships |= places
        if len(members) > 1:
            hosts = sorted({host_of(page.url) for page in members.values()})
            reasons = sorted({place.evidence for place in places.values() if place.evidence})
            rows.clusters_by_size[size_key(name, cluster)] = ClusterSummary(
                name, len(members), hosts, reasons
            )
