"""Every table of a data folder, as one transaction sees them."""

import struct
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, Self, TypeVar

import msgspec
import xxhash

from onefold.store.clusters import Cluster, ClusterSummary, Family, Filing, Membership, Signals, Site, Text
from onefold.store.compressed import CompressedBlobs
from onefold.store.documents import Document, unpack_document
from onefold.store.findings import Event, LinkCheck, OpenFinding
from onefold.store.lmdb.blobs import RecordBlobs
from onefold.store.lmdb.table import BYTES, NAME, NUMBER, Codec, SetTable, Table, Transaction, record
from onefold.store.lmdb.tracking import Earlier, Tracked
from onefold.store.pages import EarlierPages, Pages, Summaries
from onefold.store.records import (
    Capture,
    Fingerprint,
    LaneRecord,
    Links,
    Outlook,
    Override,
    Page,
    Robots,
    Rule,
    Tally,
)

T = TypeVar("T")

# A migration keeps these tables. It empties the others unread, so their records may change in any release.
# X_pieces holds the large values of X, and X_before its rows as they were when the latest crawl began.
_KEPT = """
    meta pages private seen captures links robots overrides lifted clicks visits archived revisits
    bodies bodies_pieces dictionaries documents documents_pieces document_dictionaries
    fingerprints fingerprints_pieces
    link_checks history_events earlier_texts open_findings changes change_gaps vectors
    queue lanes waiting unanswered rules rule_urls twins gists host_pages
"""
_DERIVED = """
    dirty to_recluster unsettled filings by_key aliases texts buckets groups
    memberships clusters families clusters_by_size signals anchor_texts sites
    pages_before links_before memberships_before tallies outlooks modified index_log indexed embedded
"""
_SETS = "revisits queue waiting rule_urls gists host_pages modified by_key aliases buckets groups"
LAYOUT = {name: name in _SETS.split() for name in (_KEPT + _DERIVED).split()}
_DERIVED_VALUES = ("index-state", "embedded-with", "settling")

SMALL_FOLDER = 50_000
"""Up to so many pages, every run ends with the steps that read the whole folder."""
_PASS_PER_CHANGE = 50

SIGNAL_BLOCK = 145
"""URLs to a row of `signals`, which so fills one of LMDB's pages. Settling writes a block at a time."""
SIGNAL_ROW = struct.Struct("<IIIIfHHHH")
"""The fields of `Signals`."""


def digest_key(text: str) -> bytes:
    """A key for a string of any length, since LMDB's keys end at 511 bytes."""
    return xxhash.xxh3_128_digest(text.encode())


_HASHED: Codec[str] = Codec(digest_key, bytes.hex)


class Tables(Transaction):
    def __init__(self, txn: Any, handles: dict[str, Any], commit: Callable[[], None]) -> None:
        super().__init__(txn, handles)
        self._commit = commit
        self.before_checkpoint: list[Callable[[], None]] = []  # Each writes what it holds in memory.
        self.after_checkpoint: list[Callable[[], None]] = []
        self._meta = Table(self, "meta", NAME, BYTES)

        # Evidence.
        self.pages = Pages(self, self._expire_summaries)
        self.seen = Table(self, "seen", BYTES, NUMBER)  # by digest_key of the seen key
        self.captures = Table(self, "captures", NUMBER, record(Capture))
        self.bodies = CompressedBlobs(self, "bodies", "dictionaries")
        self.documents = CompressedBlobs(self, "documents", "document_dictionaries")
        self.fingerprints = RecordBlobs(self, "fingerprints", record(Fingerprint))  # by text
        self.links = Tracked(self, "links", record(Links))
        self.robots = Table(self, "robots", _HASHED, record(Robots))  # by origin
        self.overrides = Table(self, "overrides", _HASHED, record(Override))
        # URL: the rule and twin that it had before an override set them aside.
        self.lifted = Table(self, "lifted", NUMBER, record(tuple[str, int]))
        self.clicks = Table(self, "clicks", NUMBER, NUMBER)
        self.visits = Table(self, "visits", NUMBER, NUMBER)  # from the user's CSV file
        self.archived = Table(self, "archived", BYTES, NUMBER)  # an archive record's identity: its capture
        self.revisits = SetTable(self, "revisits", BYTES, NUMBER)  # an original not yet seen: its revisits

        # What the audit and the history keep.
        self.link_checks = Table(self, "link_checks", _HASHED, record(LinkCheck))  # by URL
        self.history_events = Table(self, "history_events", BYTES, record(Event))  # by kind and time
        self.earlier_texts = Table(self, "earlier_texts", NUMBER, record(tuple[int, bytes]))  # time, document
        self.open_findings = Table(self, "open_findings", NAME, record(OpenFinding))  # by the finding's id

        # The frontier.
        self.queue = SetTable(self, "queue", NUMBER, NUMBER)  # lane: URLs
        self.lanes = Table(self, "lanes", NUMBER, record(LaneRecord))
        self.waiting = SetTable(self, "waiting", NUMBER, NUMBER)  # twin: URLs that wait for its fetch
        self.unanswered = Table(self, "unanswered", NUMBER, BYTES)  # URLs for the next run to try again
        self.rules = Table(self, "rules", NAME, record(Rule))
        self.rule_urls = SetTable(self, "rule_urls", NAME, NUMBER)  # the fetches that each rule saved
        self.twins = Table(self, "twins", _HASHED, NUMBER)  # rule and Predictive ID: a fetched URL
        self.by_content = SetTable(self, "gists", BYTES, NUMBER)  # content: URLs; format 2 named it so
        self.modified = SetTable(self, "modified", BYTES, BYTES)  # site and minute: what was written then
        self.host_pages = SetTable(self, "host_pages", _HASHED, NUMBER)  # origin: fetched URLs

        # Work that waits for the duplicate detector.
        self.dirty = Table(self, "dirty", NUMBER, BYTES)  # URLs with new evidence
        self.to_recluster = Table(self, "to_recluster", NUMBER, BYTES)  # URLs whose cluster may have changed
        self.unsettled = Table(self, "unsettled", NUMBER, BYTES)  # changed since all links were last weighed

        # How it finds the URLs and texts that belong together.
        self.filings = Table(self, "filings", NUMBER, record(Filing))  # URL: where it is in the next two
        self.by_key = SetTable(self, "by_key", BYTES, NUMBER)  # a text, or what editions or views share: URLs
        # URL: those that redirect to it, name it as canonical or are predicted to equal it.
        self.aliases = SetTable(self, "aliases", NUMBER, NUMBER)
        self.texts = Table(self, "texts", BYTES, record(Text))
        self.buckets = SetTable(self, "buckets", BYTES, BYTES)  # a hash that alike texts share: texts
        self.groups = SetTable(self, "groups", BYTES, BYTES)  # which texts are alike, and which the same

        # What it found.
        self.memberships = Tracked(self, "memberships", record(Membership), self._expire_summaries)  # by URL
        self.clusters = Table(self, "clusters", NAME, record(Cluster))
        self.families = Table(self, "families", NAME, record(Family))  # by the lowest id of its clusters
        self.clusters_by_size = Table(self, "clusters_by_size", BYTES, record(ClusterSummary))  # for reports
        self.signal_blocks = Table(self, "signals", NUMBER, BYTES)
        self.anchor_texts = Table(self, "anchor_texts", NUMBER, record(list[str]))  # of the links to a URL
        self.sites = Table(self, "sites", _HASHED, record(Site))

        # Summaries by block of URLs, so that a run need not read them all.
        self.tallies = Summaries(self, "tallies", record(Tally))
        self.outlooks = Summaries(self, "outlooks", record(Outlook))

        # What the indexer has to do, and has done.
        self.index_log = Table(self, "index_log", NAME, BYTES)  # clusters that changed or went
        self.indexed = Table(self, "indexed", NAME, BYTES)  # cluster: what the index holds of it
        self.changes = Table(self, "changes", NAME, BYTES)  # cluster: when its canonicals changed or left
        self.change_gaps = Table(self, "change_gaps", NAME, record(int))  # a run's last change: the next run
        self.vectors = Table(self, "vectors", BYTES, BYTES)  # a hash of model and text: its embedding
        self.embedded = Table(self, "embedded", NUMBER, record(tuple[bytes, list[bytes]]))  # document, hashes

    def _expire_summaries(self, url: int) -> None:
        self.tallies.expire(url)
        self.outlooks.expire(url)

    @property
    def holds_private(self) -> bool:
        return bool(len(self.pages.private))

    def discard_derived(self) -> None:
        """Decodes nothing, so it works on a folder of any format."""
        for name in self.handles.keys() - _KEPT.split():
            Table(self, name, BYTES, BYTES).clear()
        for name in _DERIVED_VALUES:
            self._meta.delete(name)
        for cluster in self.changes.keys():  # noqa: SIM118
            self.index_log.put(cluster, b"")  # Exports must hear of the clusters that do not come back.

    def mark_baseline(self) -> None:
        for table in (self.pages, self.links, self.memberships):
            table.mark(len(self.pages))

    def at_baseline(self) -> Self:
        """For reading: URLs, their links and their places in clusters as they were. All else is today's."""
        earlier = copy(self)
        earlier.pages = EarlierPages(self, self._expire_summaries)
        earlier.links = Earlier(self, "links", record(Links))
        earlier.memberships = Earlier(self, "memberships", record(Membership))
        return earlier

    def is_worth_a_pass(self, changes: int) -> bool:
        """Whether work on the whole folder is in proportion to so many changed URLs."""
        size = len(self.filings)
        return size <= SMALL_FOLDER or size <= changes * _PASS_PER_CHANGE

    def checkpoint(self) -> None:
        """Commits what was written so far. Call it only where the tables agree with each other."""
        for step in (*self.before_checkpoint, self._commit, *self.after_checkpoint):
            step()

    def recall(self, name: str, kind: type[T]) -> T | None:
        """A named value, such as "seeds" (list[str]) or "progress" (Progress)."""
        raw = self._meta.get(name)
        return None if raw is None else msgspec.json.decode(raw, type=kind)

    def remember(self, name: str, value: object) -> None:
        self._meta.put(name, msgspec.json.encode(value))

    @property
    def version(self) -> int:
        """Changes with every commit, so a reader can cache by it."""
        # LMDB counts afresh after a compaction.
        return int(self.txn.id()) + (self.recall("commits_before", int) or 0)

    def number_of(self, seen_key: str) -> int:
        """The number of the URL with this seen key, or 0."""
        return self.seen.get(digest_key(seen_key)) or 0

    def body(self, key: bytes) -> bytes:
        return self.bodies.read(key)

    def document(self, key: bytes) -> Document:
        return unpack_document(self.documents.read(key))

    def document_of(self, page: Page) -> Document | None:
        return self.document(page.seen.document) if page.seen and page.seen.document else None

    def history(self, page: Page) -> Iterator[tuple[int, Capture]]:
        """A URL's captures, the last stored first."""
        number = page.last_capture
        while number:
            capture = self.captures[number]
            yield number, capture
            number = capture.previous

    def link_targets(self, url: int) -> tuple[int, ...]:
        links = self.links.get(url)
        return struct.unpack(f"<{len(links.flags)}I", links.targets) if links else ()

    def signals(self, url: int) -> Signals:
        block = self.signal_blocks.get(url // SIGNAL_BLOCK)
        if block is None:
            return Signals()
        return Signals(*SIGNAL_ROW.unpack_from(block, url % SIGNAL_BLOCK * SIGNAL_ROW.size))
