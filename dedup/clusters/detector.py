"""The duplicate detector: brings the clusters up to date with the URLs whose evidence changed.

It files each URL in `tables.dirty` under its text, and groups the texts that came or went. That marks URLs in
`tables.to_recluster`. Then it derives their clusters and families again, and writes what differs.
"""

from itertools import islice

from onefold.dedup.clusters.deriving import Deriver, Rows, size_key
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.candidates import Groups
from onefold.dedup.near.copies import Copies
from onefold.dedup.near.relations import MOST_RELATED, relation_keys
from onefold.dedup.near.texts import TextReader, text_id
from onefold.dedup.score.signals import note_unsettled
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import has_words, holds_text, leads_to, observed
from onefold.dedup.urls.keys import site_of
from onefold.store.clusters import Filing, Text
from onefold.store.lmdb.table import K, Table, V
from onefold.store.records import Page, Stage
from onefold.store.tables import Tables

_FILED_AT_ONCE = 5000
_WRITTEN_AT_ONCE = 20_000


def filing_of(texts: TextReader, number: int, page: Page, overrides: Overrides) -> Filing | None:
    """None for a URL that can be in no cluster."""
    if target := leads_to(page):
        return Filing(leads_to=target, redirects=page.stage != Stage.PREDICTED)
    if not holds_text(page):
        return None
    seen = observed(page)
    text = b"" if number in overrides.splits else text_id(page)
    related = relation_keys(page, texts.fingerprint(text_id(page)).heading) if seen.document else []
    return Filing(text=text, declared=seen.declared, site=site_of(page.url), date=seen.date, related=related)


def new_record(texts: TextReader, text: bytes) -> Text | None:
    """A text as its pages describe it today. None if it has no page, or is an asset's."""
    pages = map(texts.tables.pages.__getitem__, texts.tables.by_key.get(text))
    # A page whose new evidence waits for a later batch may have another text by now.
    current = [page for page in pages if has_words(page) and text_id(page) == text]
    return texts.describe(*current) if current else None


class DuplicateDetector:
    def __init__(self, tables: Tables, settings: DedupSettings, canonicals: int) -> None:
        self._tables = tables
        self._settings = settings
        self._canonicals = canonicals

    def fold(self) -> None:
        tables = self._tables
        if not (len(tables.dirty) or len(tables.to_recluster)):
            return
        deriver = Deriver(tables, self._settings, self._canonicals)
        while batch := list(islice(tables.dirty.keys(), _FILED_AT_ONCE)):
            self._regroup(deriver.texts, self._file(batch, deriver.texts, deriver.overrides))
            if len(batch) == _FILED_AT_ONCE:
                tables.checkpoint()
        written = 0
        while first := tables.to_recluster.first(0):
            urls, stored, derived = deriver.around(first[0])
            self._write(urls, stored, derived)
            if (written := written + len(urls)) >= _WRITTEN_AT_ONCE:
                tables.checkpoint()
                written = 0

    @staticmethod
    def forget(tables: Tables) -> None:
        """Drops what was derived from the texts, so that the next `fold` judges every URL afresh.

        The clusters stay until they are replaced, so that readers never find the folder empty.
        """
        for table in (
            tables.filings,
            tables.by_key,
            tables.aliases,
            tables.texts,
            tables.buckets,
            tables.groups,
        ):
            table.clear()
        _drop_strays(tables)
        for number, page in tables.pages.items():
            if page.seen or page.twin or number in tables.memberships:
                tables.dirty.put(number, b"")

    def _file(self, batch: list[int], texts: TextReader, overrides: Overrides) -> set[bytes]:
        """Returns the texts that the URLs had or have."""
        tables, touched = self._tables, set[bytes]()
        for number in batch:
            if before := tables.filings.get(number):
                self._mark_if_just_too_many(before.related)
                for key in before.keys:
                    tables.by_key.remove(key, number)
                tables.aliases.remove(before.target, number)
                tables.filings.delete(number)
            if now := filing_of(texts, number, tables.pages[number], overrides):
                tables.by_key.add_to_each(now.keys, number)
                self._mark_if_just_too_many(now.related)
                if now.target not in (0, number):
                    tables.aliases.add(now.target, number)
                tables.filings.put(number, now)
            touched.update(filing.text for filing in (before, now) if filing and filing.text)
            tables.dirty.delete(number)
            tables.to_recluster.put(number, b"")
        note_unsettled(tables, batch)
        return touched

    def _mark_if_just_too_many(self, keys: list[bytes]) -> None:
        """One page more than the limit ends all editions under a key, and one fewer brings them back."""
        for key in keys:
            if self._tables.by_key.count(key) == MOST_RELATED + 1:
                for number in self._tables.by_key.get(key):
                    self._tables.to_recluster.put(number, b"")

    def _regroup(self, texts: TextReader, touched: set[bytes]) -> None:
        tables, groups, copies, described = self._tables, Groups(texts), Copies(self._tables), {}
        for text in touched:
            before, now = tables.texts.get(text), new_record(texts, text)
            if (before and before.about) != (now and now.about):
                described[text] = now
                copies.assign(text, b"")
        moved, divided = groups.update(described), set[bytes]()
        for text in list(moved):
            if text not in divided:
                divided.update(group := groups.of(text))
                for member, head in copies.changes(texts, group).items():
                    copies.assign(member, head)
                    moved.add(member)
        for text in moved:
            for number in tables.by_key.get(text, limit=1):
                tables.to_recluster.put(number, b"")

    def _write(self, urls: set[int], stored: Rows, derived: Rows) -> None:
        """The index hears of each cluster that changed, or whose pages or place in its family may have."""
        tables = self._tables
        marked = {number for number in urls if tables.to_recluster.delete(number)}
        marked.update(_replace(tables.memberships, stored.memberships, derived.memberships))
        changed = {derived.memberships[number].cluster for number in derived.memberships.keys() & marked}
        changed.update(_replace(tables.clusters, stored.clusters, derived.clusters))
        _replace(tables.clusters_by_size, stored.clusters_by_size, derived.clusters_by_size)
        _replace(tables.families, stored.families, derived.families)
        before = {each.cluster: each for family in stored.families.values() for each in family.members}
        for family in derived.families.values():
            changed.update(each.cluster for each in family.members if each != before.get(each.cluster))
        for name in changed:
            tables.index_log.put(name, b"")


def _replace(table: Table[K, V], old: dict[K, V], new: dict[K, V]) -> list[K]:
    """Returns the keys whose rows changed."""
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    for key in changed:
        if key in new:
            table.put(key, new[key])
        else:
            table.delete(key)
    return changed


def _drop_strays(tables: Tables) -> None:
    """After damage, a row may be left that no URL leads to, and that folding would so never replace."""
    for name, cluster in tables.clusters.items():
        if not (first := tables.memberships.get(cluster.members[0])) or first.cluster != name:
            tables.clusters.delete(name)
            tables.index_log.put(name, b"")
    for key, summary in tables.clusters_by_size.items():
        if not (listed := tables.clusters.get(summary.cluster)) or key != size_key(summary.cluster, listed):
            tables.clusters_by_size.delete(key)
    for name in tables.families.keys():  # noqa: SIM118
        if not (lowest := tables.clusters.get(name)) or lowest.family != name:
            tables.families.delete(name)
