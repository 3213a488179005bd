"""Parts of `Tables`, as types. A stage of the crawl declares the part that it uses, and mypy checks it."""

from typing import Protocol, TypeVar

from onefold.store.clusters import Membership, Signals
from onefold.store.compressed import CompressedBlobs
from onefold.store.documents import Document
from onefold.store.lmdb.blobs import RecordBlobs
from onefold.store.lmdb.table import SetTable, Table
from onefold.store.lmdb.tracking import Tracked
from onefold.store.pages import Pages, Summaries
from onefold.store.records import Capture, Fingerprint, LaneRecord, Links, Outlook, Page

T = TypeVar("T")


class Named(Protocol):
    def recall(self, name: str, kind: type[T]) -> T | None: ...
    def remember(self, name: str, value: object) -> None: ...


class Urls(Protocol):
    pages: Pages

    def number_of(self, seen_key: str) -> int: ...


class NamedUrls(Named, Urls, Protocol): ...


class LinkTables(Urls, Protocol):
    links: Tracked[Links]

    def link_targets(self, url: int) -> tuple[int, ...]: ...


class CaptureTables(Urls, Protocol):
    captures: Table[int, Capture]

    def body(self, key: bytes) -> bytes: ...


class DiscoveryTables(LinkTables, Protocol):
    seen: Table[bytes, int]
    to_recluster: Table[int, bytes]


class QueueTables(Protocol):
    pages: Pages
    queue: SetTable[int, int]
    lanes: Table[int, LaneRecord]


class AdmissionTables(Urls, Protocol):
    waiting: SetTable[int, int]
    aliases: SetTable[int, int]
    unanswered: Table[int, bytes]
    rule_urls: SetTable[str, int]
    by_content: SetTable[bytes, int]
    dirty: Table[int, bytes]


class ReviewTables(NamedUrls, Protocol):
    links: Tracked[Links]
    queue: SetTable[int, int]
    aliases: SetTable[int, int]
    unanswered: Table[int, bytes]
    memberships: Tracked[Membership]
    outlooks: Summaries[Outlook]
    twins: Table[str, int]
    by_content: SetTable[bytes, int]

    def checkpoint(self) -> None: ...


class TextTables(NamedUrls, Protocol):
    documents: CompressedBlobs
    fingerprints: RecordBlobs[Fingerprint]
    by_content: SetTable[bytes, int]
    host_pages: SetTable[str, int]
    dirty: Table[int, bytes]

    def document(self, key: bytes) -> Document: ...
    def document_of(self, page: Page) -> Document | None: ...


class OutageTables(TextTables, LinkTables, Protocol):
    unanswered: Table[int, bytes]

    def signals(self, url: int) -> Signals: ...


class RuleTables(LinkTables, Protocol):
    rule_urls: SetTable[str, int]
    twins: Table[str, int]
    by_content: SetTable[bytes, int]
    host_pages: SetTable[str, int]
    aliases: SetTable[int, int]
