"""The duplicate detector: brings the clusters up to date with the URLs whose evidence changed."""

from collections import defaultdict
from itertools import islice

from msgspec.structs import astuple

from onefold.dedup.gathering import Gathered, Gatherer, observed
from onefold.dedup.membership import cluster_id, memberships
from onefold.dedup.near import Texts, regroup
from onefold.dedup.overrides import Overrides
from onefold.dedup.representative import Selector
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import destination, holds_text, leads_to
from onefold.dedup.urls import host_of, site_of
from onefold.dedup.verdicts import describe
from onefold.store.records import Cluster, ClusterSummary, Membership, Page, Stage, Text, Ties
from onefold.store.tables import Tables

_BATCH = 5000
_DESCRIPTION = Text.__struct_fields__.index("anchor")  # the fields before those that anchoring fills


def ties_of(number: int, page: Page, overrides: Overrides) -> Ties | None:
    if target := leads_to(page):
        return Ties(leads_to=target, redirects=page.stage != Stage.PREDICTED)
    if not holds_text(page):
        return None
    seen = observed(page)
    text = b"" if number in overrides.splits else seen.text
    return Ties(text=text, declared=seen.declared, site=site_of(page.url), date=seen.date)


def _listing_key(name: str, cluster: Cluster) -> bytes:
    return (0xFFFFFFFF - len(cluster.members)).to_bytes(4) + bytes.fromhex(name)


class DuplicateDetector:
    """Whoever changes a URL's evidence puts it in `tables.dirty`; whoever changes its rank, in `tables.loose`."""

    def __init__(self, tables: Tables, settings: DedupSettings, canonicals: int) -> None:
        self._tables = tables
        self._settings = settings
        self._canonicals = canonicals
        self._known_at_start = tables.pages.last_key() or 0
        self._clusters_at_start: dict[int, str | None] = {}

    def fold(self) -> None:
        tables = self._tables
        if not (len(tables.dirty) or len(tables.loose)):
            return
        overrides = Overrides(tables)
        texts = Texts(tables, self._settings.similarity)
        while batch := list(islice(tables.dirty.keys(), _BATCH)):
            self._take_in(batch, texts, overrides)
            if len(batch) == _BATCH:
                tables.checkpoint()
        gatherer, selector = Gatherer(texts, overrides), Selector(tables, self._settings, overrides)
        written = 0
        while first := tables.loose.first(0):
            written += self._recluster(first[0], gatherer, selector)
            if written > 4 * _BATCH:
                tables.checkpoint()
                written = 0

    @staticmethod
    def forget(tables: Tables) -> None:
        """Drops what was derived from the texts, so that the next `fold` judges every URL afresh."""
        for derived in (
            tables.ties, tables.holders, tables.pointers, tables.texts,
            tables.buckets, tables.far_buckets, tables.joined, tables.far_joined,
        ):  # fmt: skip
            derived.clear()
        tables.remember("first_sites", [])
        for number, page in tables.pages.items():
            if page.seen or page.twin or number in tables.memberships:
                tables.dirty.put(number, b"")

    def merges_and_splits(self) -> tuple[int, int]:
        """How the pages that were in clusters when this detector was made have come together or apart."""
        sources, ends = defaultdict(set), defaultdict(set)
        for number, before in self._clusters_at_start.items():
            now = self._tables.memberships.get(number)
            if before and now:
                sources[now.cluster].add(before)
                ends[before].add(now.cluster)
        return sum(len(names) - 1 for names in sources.values()), sum(
            len(names) - 1 for names in ends.values()
        )

    def _take_in(self, batch: list[int], texts: Texts, overrides: Overrides) -> None:
        tables = self._tables
        touched: set[bytes] = set()
        for number in batch:
            before, now = tables.ties.get(number), ties_of(number, tables.pages[number], overrides)
            if before:
                if before.text:
                    tables.holders.remove(before.text, number)
                    touched.add(before.text)
                tables.pointers.remove(before.leads_to or before.declared, number)
                tables.ties.delete(number)
            if now:
                if now.text:
                    tables.holders.add(now.text, number)
                    touched.add(now.text)
                if (target := now.leads_to or now.declared) not in (0, number):
                    tables.pointers.add(target, number)
                tables.ties.put(number, now)
            tables.dirty.delete(number)
            tables.loose.put(number, b"")
        described = {text: self._describe(text) for text in touched}
        changed = {text: new for text, new in described.items() if _differs(tables.texts.get(text), new)}
        for text in regroup(texts, changed):
            for holder in tables.holders.get(text, 1):
                tables.loose.put(holder, b"")

    def _describe(self, text: bytes) -> Text | None:
        tables = self._tables
        holders, fingerprint = tables.holders.get(text), tables.fingerprints.get(text)
        if not holders or fingerprint is None:
            return None  # an asset has no fingerprint, and folds by its bytes alone
        return describe([tables.pages[holder] for holder in holders], fingerprint.heading)

    def _recluster(self, start: int, gatherer: Gatherer, selector: Selector) -> int:
        """Gathers a URL's cluster anew, and with it every cluster that gains or loses a member by that."""
        tables = self._tables
        before: dict[int, Membership | None] = {}
        dissolved: dict[str, Cluster] = {}
        formed: list[Gathered] = []
        placed: set[int] = set()
        stack = [start]

        def loosen(number: int) -> None:
            membership = before[number] = tables.memberships.get(number)
            if membership and membership.cluster not in dissolved:
                dissolved[membership.cluster] = tables.clusters[membership.cluster]
                stack.extend(dissolved[membership.cluster].members)

        while stack:
            number = stack.pop()
            if number in before:
                continue
            loosen(number)
            end = destination(tables, number)
            if end and end[0] not in placed and holds_text(end[1]):
                formed.append(cluster := gatherer.gather(*end))
                for member in (*cluster.pages, *cluster.followers):
                    placed.add(member)
                    loosen(member)

        for name, old in dissolved.items():
            tables.clusters.delete(name)
            tables.folded.delete(_listing_key(name, old))
            tables.index_log.put(name, b"")
        for cluster in formed:
            self._write(cluster, selector.rank(cluster), before)
        for number, membership in before.items():
            tables.loose.delete(number)
            if membership and number not in placed:
                tables.memberships.delete(number)
            if number <= self._known_at_start:
                self._clusters_at_start.setdefault(number, membership.cluster if membership else None)
        return len(before)

    def _write(self, gathered: Gathered, ranked: list[int], before: dict[int, Membership | None]) -> None:
        tables = self._tables
        name = cluster_id(gathered)
        followers = sorted(gathered.followers, key=lambda number: gathered.followers[number].url)
        searchable = bool(observed(gathered.pages[ranked[0]]).document)
        cluster = Cluster(
            ranked + followers, min(self._canonicals, len(ranked)) if searchable else 1, searchable
        )
        places = memberships(gathered, name, ranked, cluster.canonicals)
        for number, membership in places.items():
            if membership != before[number]:
                tables.memberships.put(number, membership)
        tables.clusters.put(name, cluster)
        tables.index_log.put(name, b"")
        if len(cluster.members) > 1:
            hosts = {host_of(page.url) for page in (gathered.pages | gathered.followers).values()}
            reasons = {place.evidence for place in places.values() if place.evidence}
            summary = ClusterSummary(name, len(cluster.members), sorted(hosts), sorted(reasons))
            tables.folded.put(_listing_key(name, cluster), summary)


def _differs(old: Text | None, new: Text | None) -> bool:
    if old is None or new is None:
        return old is not new
    return astuple(old)[:_DESCRIPTION] != astuple(new)[:_DESCRIPTION]
