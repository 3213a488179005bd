"""The duplicate detector: brings the clusters up to date with the URLs whose evidence changed."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

from onefold.dedup.clusters.gathering import Gathered, gather
from onefold.dedup.clusters.kin import kin_keys
from onefold.dedup.clusters.membership import cluster_id, listing_key, memberships, summarise
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.candidates import FIRST_SITES, is_redescribed, regroup
from onefold.dedup.near.texts import Texts
from onefold.dedup.near.verdicts import describe
from onefold.dedup.score.backlog import note_unsettled
from onefold.dedup.score.representative import Selector
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import holds_text, leads_to, observed, page_behind
from onefold.dedup.urls.keys import site_of
from onefold.store.records import Cluster, Membership, Page, Stage, Text, Ties
from onefold.store.tables import Tables

_TAKEN_IN_AT_ONCE = 5000
_WRITTEN_AT_ONCE = 20_000


def ties_of(texts: Texts, number: int, page: Page, overrides: Overrides) -> Ties | None:
    """What can tie a URL to others; None if nothing can."""
    if target := leads_to(page):
        return Ties(leads_to=target, redirects=page.stage != Stage.PREDICTED)
    if not holds_text(page):
        return None
    seen = observed(page)
    text = b"" if number in overrides.splits else seen.text
    kin = kin_keys(page, texts.fingerprint(seen.text).heading) if seen.document else []
    return Ties(text=text, declared=seen.declared, site=site_of(page.url), date=seen.date, kin=kin)


def description(tables: Tables, text: bytes) -> Text | None:
    """A text as today's holders describe it. None if it has none, or is an asset's and has no words."""
    holders, fingerprint = tables.holders.get(text), tables.fingerprints.get(text)
    if not holders or fingerprint is None:
        return None
    return describe([tables.pages[holder] for holder in holders], fingerprint.heading)


@dataclass
class _Change:
    """The clusters that give way to others when one URL is looked at again."""

    before: dict[int, Membership | None] = field(default_factory=dict)  # of every URL concerned
    dissolved: dict[str, Cluster] = field(default_factory=dict)
    formed: list[Gathered] = field(default_factory=list)
    placed: set[int] = field(default_factory=set)  # the members of those formed


class DuplicateDetector:
    """A URL with new evidence waits in `tables.dirty`, and one that may rank anew in `tables.loose`."""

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
        while batch := list(islice(tables.dirty.keys(), _TAKEN_IN_AT_ONCE)):
            self._take_in(batch, texts, overrides)
            if len(batch) == _TAKEN_IN_AT_ONCE:
                tables.checkpoint()
        selector = Selector(tables, self._settings, overrides.pins)
        written = 0
        while first := tables.loose.first(0):
            change = self._work_out(first[0], texts, overrides)
            self._apply(change, selector)
            written += len(change.before)
            if written > _WRITTEN_AT_ONCE:
                tables.checkpoint()
                written = 0

    @staticmethod
    def forget(tables: Tables) -> None:
        """Drops what was derived from the texts, so that the next `fold` judges every URL afresh.

        Sound clusters stay until they are replaced, so that readers never find the folder empty.
        """
        for by_url in (tables.ties, tables.holders, tables.pointers, tables.kin):
            by_url.clear()
        for by_text in (tables.texts, tables.buckets, tables.far_buckets, tables.joined, tables.far_joined):
            by_text.clear()
        tables.remember(FIRST_SITES, [])
        _drop_damaged_clusters(tables)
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
        merges = sum(len(names) - 1 for names in sources.values())
        splits = sum(len(names) - 1 for names in ends.values())
        return merges, splits

    def _take_in(self, batch: list[int], texts: Texts, overrides: Overrides) -> None:
        """Files the URLs' new evidence, anchors their texts, and loosens whatever that may have moved."""
        tables = self._tables
        touched: set[bytes] = set()
        for number in batch:
            if before := tables.ties.get(number):
                self._untie(number, before)
                touched.add(before.text)
            if now := ties_of(texts, number, tables.pages[number], overrides):
                self._tie(number, now)
                touched.add(now.text)
            tables.dirty.delete(number)
            tables.loose.put(number, b"")
        note_unsettled(tables, batch)
        described = {text: description(tables, text) for text in touched if text}
        changed = {
            text: record
            for text, record in described.items()
            if is_redescribed(tables.texts.get(text), record)
        }
        for text in regroup(texts, changed):
            for holder in tables.holders.get(text, limit=1):
                tables.loose.put(holder, b"")

    def _tie(self, number: int, ties: Ties) -> None:
        if ties.text:
            self._tables.holders.add(ties.text, number)
        if (target := ties.leads_to or ties.declared) not in (0, number):
            self._tables.pointers.add(target, number)
        self._tables.kin.add_to_each(ties.kin, number)
        self._tables.ties.put(number, ties)

    def _untie(self, number: int, ties: Ties) -> None:
        if ties.text:
            self._tables.holders.remove(ties.text, number)
        self._tables.pointers.remove(ties.leads_to or ties.declared, number)
        for key in ties.kin:
            self._tables.kin.remove(key, number)
        self._tables.ties.delete(number)

    def _work_out(self, start: int, texts: Texts, overrides: Overrides) -> _Change:
        """Gathers a URL's cluster anew, and with it every cluster that gains or loses a member by that."""
        tables, change = self._tables, _Change()
        unvisited = [start]
        while unvisited:
            number = unvisited.pop()
            if number in change.before:
                continue
            membership = change.before[number] = tables.memberships.get(number)
            if membership and membership.cluster not in change.dissolved:
                old = change.dissolved[membership.cluster] = tables.clusters[membership.cluster]
                unvisited += old.members
            end = None if number in change.placed else page_behind(tables, number)
            if end and end[0] not in change.placed:
                cluster = gather(texts, overrides, *end)
                members = [*cluster.pages, *cluster.followers]
                change.formed.append(cluster)
                change.placed.update(members)
                unvisited += members
        return change

    def _apply(self, change: _Change, selector: Selector) -> None:
        tables = self._tables
        for name, old in change.dissolved.items():
            _delete_cluster(tables, name, old)
        for cluster in change.formed:
            self._write(cluster, selector.rank(cluster), change.before)
        for number, membership in change.before.items():
            tables.loose.delete(number)
            if membership and number not in change.placed:
                tables.memberships.delete(number)
            if number <= self._known_at_start:
                self._clusters_at_start.setdefault(number, membership.cluster if membership else None)

    def _write(self, gathered: Gathered, ranked: list[int], before: dict[int, Membership | None]) -> None:
        tables = self._tables
        name = cluster_id(gathered)
        followers = sorted(gathered.followers, key=lambda number: gathered.followers[number].url)
        searchable = bool(observed(gathered.pages[ranked[0]]).document)
        canonicals = min(self._canonicals, len(ranked)) if searchable else 1
        places = memberships(gathered, name, ranked, canonicals)
        for number, membership in places.items():
            if membership != before[number]:
                tables.memberships.put(number, membership)
        tables.clusters.put(name, Cluster(ranked + followers, canonicals, searchable))
        tables.index_log.put(name, b"")
        if len(places) > 1:
            tables.folded.put(listing_key(name, len(places)), summarise(gathered, name, places))


def _delete_cluster(tables: Tables, name: str, cluster: Cluster) -> None:
    tables.clusters.delete(name)
    tables.folded.delete(listing_key(name, len(cluster.members)))
    tables.index_log.put(name, b"")


def _drop_damaged_clusters(tables: Tables) -> None:
    """Folding relies on the clusters, their members and their listing to agree with each other."""
    for name, cluster in tables.clusters.items():
        places = map(tables.memberships.get, cluster.members)
        if not all(place and place.cluster == name for place in places):
            _delete_cluster(tables, name, cluster)
    for number, membership in tables.memberships.items():
        if membership.cluster not in tables.clusters:
            tables.memberships.delete(number)
    for key, summary in tables.folded.items():
        listed = tables.clusters.get(summary.cluster)
        if listed is None or key != listing_key(summary.cluster, len(listed.members)):
            tables.folded.delete(key)
