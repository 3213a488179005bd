"""Reads from the store all that a cluster's entries depend on."""

import time
from itertools import islice
from typing import NamedTuple

import msgspec
import xxhash

from onefold.indexer.sections import aside_of
from onefold.store.documents import Document
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

MAX_ANCHORS = 200
"""Distinct link texts to a cluster."""

_OFFICE, _OPEN_DOCUMENT = "vnd.openxmlformats-officedocument", "vnd.oasis.opendocument"
_TYPES = {
    "": "html",
    "xhtml+xml": "html",
    "plain": "text",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}.presentationml.presentation": "pptx",
    f"{_OPEN_DOCUMENT}.text": "odt",
    f"{_OPEN_DOCUMENT}.spreadsheet": "ods",
    f"{_OPEN_DOCUMENT}.presentation": "odp",
    "msword": "doc",
    "vnd.ms-excel": "xls",
    "vnd.ms-powerpoint": "ppt",
    "epub+zip": "epub",
}
TYPE_NAMES = ("pdf", "txt", "markdown", *_TYPES.values())


class Member(NamedTuple):
    number: int
    url: str
    private: bool
    title: str = ""
    text: bytes = b""
    type: str = ""
    day: int = 0  # of the document's own date, as 20240131
    document: bytes = b""


class Sources(NamedTuple):
    """All that a cluster's entries depend on, short of the documents themselves."""

    canonicals: list[Member]
    duplicates: list[Member]  # by number, so that a change in their ranks rewrites nothing
    anchors: list[str]
    public: list[Member]  # best first, if some members are private and some are not
    stamp: bytes

    @property
    def entries(self) -> int:
        return len(self.canonicals) + bool(self.public)


def searchable_content(page: Page) -> Observation | None:
    """The page's observation, if it has text of its own that may be shown."""
    return page.seen if page.seen and page.seen.is_readable else None


def sources_of(tables: Tables, cluster_id: str) -> Sources | None:
    """None for a cluster that gets no entry."""
    cluster = tables.clusters.get(cluster_id)
    if cluster is None or not cluster.searchable:
        return None
    pages = {number: tables.pages[number] for number in cluster.members}
    has_private = any(page.seen and page.seen.with_credentials for page in pages.values())
    members = [_member(number, page, has_private) for number, page in pages.items()]
    canonicals, duplicates = members[: cluster.canonicals], sorted(members[cluster.canonicals :])
    texts = (text for each in canonicals + duplicates for text in tables.anchors.get(each.number) or ())
    anchors = list(islice(dict.fromkeys(texts), MAX_ANCHORS))
    public = [each for each in members if each.document and not each.private] if has_private else []
    keys = {each.document for each in duplicates} - {b"", canonicals[0].document}
    indexed = {key: _indexed_part(tables.document(key)) for key in keys}
    rest = [each._replace(document=indexed.get(each.document, each.document)) for each in duplicates]
    stamp = xxhash.xxh3_64_digest(msgspec.msgpack.encode((canonicals, rest, anchors, public[:1])))
    return Sources(canonicals, duplicates, anchors, public, stamp)


def _indexed_part(document: Document) -> bytes:
    """Identifies a duplicate's document without its menus, so that its footer clock may run."""
    parts = document.language, document.hidden_text, aside_of(document)
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode(parts))


def _member(number: int, page: Page, has_private: bool) -> Member:
    seen = searchable_content(page)
    if seen is None:  # it leads to another member, which may be the private one
        return Member(number, page.url, has_private)
    subtype = seen.media_type.rpartition("/")[2]
    day = 0 if seen.date is None else int(time.strftime("%Y%m%d", time.gmtime(seen.date)))
    kind = _TYPES.get(subtype, subtype.removeprefix("x-"))
    return Member(number, page.url, seen.with_credentials, seen.title, seen.text, kind, day, seen.document)
