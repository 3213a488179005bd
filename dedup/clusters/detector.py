"""The duplicate detector: brings the clusters up to date with the URLs whose evidence changed."""

from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from onefold.dedup.clusters.gathering import Gathered, gather
from onefold.dedup.clusters.membership import cluster_id, listing_key, memberships, summarise
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.families.forming import Families
from onefold.dedup.near.candidates import FIRST_AREAS, group_of, is_redescribed, regroup
from onefold.dedup.near.copies import store_division
from onefold.dedup.near.likeness import describe
from onefold.dedup.near.relations import MOST_RELATED, relation_keys
from onefold.dedup.near.texts import Texts, text_id
from onefold.dedup.score.backlog import note_unsettled
from onefold.dedup.score.representative import Selector
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import holds_text, leads_to, observed, page_behind
from onefold.dedup.urls.keys import site_of
from onefold.store.clusters import Cluster, Filing, Membership, Text
from onefold.store.records import Page, Stage
from onefold.store.tables import Tables

_TAKEN_IN_AT_ONCE = 5000
_WRITTEN_AT_ONCE = 20_000


def ties_of(texts: Texts, number: int, page: Page, overrides: Overrides) -> Filing | None:
    """What can tie a URL to others; None if nothing can."""
    if target := leads_to(page):
        return Filing(leads_to=target, redirects=page.stage != Stage.PREDICTED)
    if not holds_text(page):
        return None
    seen = observed(page)
    text = b"" if number in overrides.splits else text_id(page)
    related = relation_keys(page, texts.fingerprint(text_id(page)).heading) if seen.document else []
    return Filing(text=text, declared=seen.declared, site=site_of(page.url), date=seen.date, related=related)


def description(texts: Texts, text: bytes) -> Text | None:
    """A text as today's holders describe it. None if it has none, or is an asset's and has no words."""
    pages = [texts.tables.pages[holder] for holder in texts.tables.holders.get(text)]
    # A holder whose new evidence waits for a later batch has another text by now.
    pages = [page for page in pages if holds_text(page) and observed(page).document and text_id(page) == text]
    return describe(pages, texts.fingerprint(text).heading) if pages else None


@dataclass
class _Change:
    """The clusters that give way to others when one URL is looked at again."""

    before: dict[int, Membership | None] = field(default_factory=dict)  # of every URL concerned
    dissolved: dict[str, Cluster] = field(default_factory=dict)
    formed: list[Gathered] = field(default_factory=list)
    placed: set[int] = field(default_factory=set)  # the members of those formed


class DuplicateDetector:
    """A URL with new evidence waits in `tables.dirty`, and then in `tables.to_recluster`."""

    def __init__(self, tables: Tables, settings: DedupSettings, canonicals: int) -> None:
        self._tables = tables
        self._settings = settings
        self._canonicals = canonicals

    def fold(self) -> None:
        tables = self._tables
        if not (len(tables.dirty) or len(tables.to_recluster)):
            return
        overrides = Overrides(tables)
        texts = Texts(tables, self._settings.similarity)
        while batch := list(islice(tables.dirty.keys(), _TAKEN_IN_AT_ONCE)):
            self._take_in(batch, texts, overrides)
            if len(batch) == _TAKEN_IN_AT_ONCE:
                tables.checkpoint()
        selector = Selector(tables, self._settings, overrides.pins)
        while len(tables.to_recluster):
            self._rebuild_some(texts, overrides, selector)
            if len(tables.to_recluster):
                tables.checkpoint()

    @staticmethod
    def forget(tables: Tables) -> None:
        """Drops what was derived from the texts, so that the next `fold` judges every URL afresh.

        Sound clusters stay until they are replaced, so that readers never find the folder empty.
        """
        for by_url in (tables.filings, tables.holders, tables.pointers, tables.related):
            by_url.clear()
        for by_text in (tables.texts, tables.buckets, tables.far_buckets, tables.joined, tables.far_joined):
            by_text.clear()
        tables.remember(FIRST_AREAS, [])
        _drop_damaged_clusters(tables)
        for number, page in tables.pages.items():
            if page.seen or page.twin or number in tables.memberships:
                tables.dirty.put(number, b"")

    def _rebuild_some(self, texts: Texts, overrides: Overrides, selector: Selector) -> None:
        """As many clusters as one transaction should hold, and then their families."""
        formed: list[str] = []
        outdated: set[str] = set()
        written = 0
        while written < _WRITTEN_AT_ONCE and (first := self._tables.to_recluster.first(0)):
            change = self._work_out(first[0], texts, overrides)
            formed += self._apply(change, selector)
            outdated.update(cluster.family for cluster in change.dissolved.values())
            written += len(change.before)
        Families(texts, selector).update(formed, outdated)

    def _take_in(self, batch: list[int], texts: Texts, overrides: Overrides) -> None:
        """Files the URLs' new evidence, groups their texts, and loosens whatever that may have moved."""
        tables = self._tables
        touched: set[bytes] = set()
        for number in batch:
            if before := tables.filings.get(number):
                self._untie(number, before)
                touched.add(before.text)
            if now := ties_of(texts, number, tables.pages[number], overrides):
                self._tie(number, now)
                touched.add(now.text)
            tables.dirty.delete(number)
            tables.to_recluster.put(number, b"")
        note_unsettled(tables, batch)
        described = {text: description(texts, text) for text in touched if text}
        changed = {
            text: record
            for text, record in described.items()
            if is_redescribed(tables.texts.get(text), record)
        }
        moved, divided = regroup(texts, changed), set[bytes]()
        for text in list(moved):
            if text not in divided:
                divided.update(group := group_of(texts, text))
                moved.update(store_division(texts, group))
        for text in moved:
            for holder in tables.holders.get(text, limit=1):
                tables.to_recluster.put(holder, b"")

    def _tie(self, number: int, ties: Filing) -> None:
        if ties.text:
            self._tables.holders.add(ties.text, number)
        if (target := ties.leads_to or ties.declared) not in (0, number):
            self._tables.pointers.add(target, number)
        self._tables.related.add_to_each(ties.related, number)
        self._loosen_crowded(ties.related)
        self._tables.filings.put(number, ties)

    def _untie(self, number: int, ties: Filing) -> None:
        if ties.text:
            self._tables.holders.remove(ties.text, number)
        self._tables.pointers.remove(ties.leads_to or ties.declared, number)
        self._loosen_crowded(ties.related)
        for key in ties.related:
            self._tables.related.remove(key, number)
        self._tables.filings.delete(number)

    def _loosen_crowded(self, keys: list[bytes]) -> None:
        """One page more than the limit ends all editions under a key, and one fewer brings them back."""
        for key in keys:
            if self._tables.related.count(key) == MOST_RELATED + 1:
                for number in self._tables.related.get(key):
                    self._tables.to_recluster.put(number, b"")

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
            for cluster in gather(texts, overrides, *end) if end and end[0] not in change.placed else ():
                if change.placed.isdisjoint(cluster.pages):
                    members = [*cluster.pages, *cluster.followers]
                    change.formed.append(cluster)
                    change.placed.update(members)
                    unvisited += members
        return change

    def _apply(self, change: _Change, selector: Selector) -> list[str]:
        """Returns the ids of the clusters that it wrote."""
        tables = self._tables
        for name, old in change.dissolved.items():
            _delete_cluster(tables, name, old)
        names = [self._write(cluster, selector.rank(cluster), change.before) for cluster in change.formed]
        for number, membership in change.before.items():
            tables.to_recluster.delete(number)
            if membership and number not in change.placed:
                tables.memberships.delete(number)
        return names

    def _write(self, gathered: Gathered, ranked: list[int], before: dict[int, Membership | None]) -> str:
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
            tables.clusters_by_size.put(listing_key(name, len(places)), summarise(gathered, name, places))
        return name


def _delete_cluster(tables: Tables, name: str, cluster: Cluster) -> None:
    tables.clusters.delete(name)
    tables.clusters_by_size.delete(listing_key(name, len(cluster.members)))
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
    for key, summary in tables.clusters_by_size.items():
        listed = tables.clusters.get(summary.cluster)
        if listed is None or key != listing_key(summary.cluster, len(listed.members)):
            tables.clusters_by_size.delete(key)
    for name, family in tables.families.items():
        clusters = (tables.clusters.get(member.cluster) for member in family.members)
        if not all(cluster and cluster.family == name for cluster in clusters):
            tables.families.delete(name)
    for name, cluster in tables.clusters.items():
        if cluster.family and cluster.family not in tables.families:
            tables.clusters.put(name, replace(cluster, family=""))
