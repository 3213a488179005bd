"""Reads from the store all that a cluster's entries depend on."""

import time
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import msgspec
import xxhash

from onefold.indexer.sections import side_text_of
from onefold.indexer.tags import URLS_PER_ENTRY
from onefold.store.documents import Document
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

MAX_LINK_TEXTS = 200
"""The most distinct link texts that are indexed for a cluster."""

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


class EntrySource(NamedTuple):
    """What one entry is made of: a text, and members of a cluster that have it."""

    document: bytes
    type: str
    day: int  # of the document's own date, as 20240131
    urls: list[tuple[int, str]]  # each after its number
    is_canonical: bool


class ClusterSource(NamedTuple):
    """All that a cluster's entries depend on, short of the documents themselves."""

    entries: list[EntrySource]  # the representative's first
    link_texts: list[str]
    family: str
    private: bool
    canonicals: int
    hash: bytes = b""


def searchable_content(page: Page) -> Observation | None:
    """The page's observation, if it has text of its own that may be shown."""
    return page.seen if page.seen and page.seen.is_readable else None


def source_of(tables: Tables, cluster_id: str) -> ClusterSource | None:
    """None for a cluster that gets no entry."""
    cluster = tables.clusters.get(cluster_id)
    if cluster is None or not cluster.searchable:
        return None
    # Duplicates go by number, so that a change in their ranks rewrites nothing.
    canonicals = cluster.members[: cluster.canonicals]
    pages = {each: tables.pages[each] for each in (*canonicals, *sorted(cluster.members[len(canonicals) :]))}
    identities = _identities(tables, pages)
    urls_by_identity = defaultdict(list)
    for number, page in pages.items():
        # A redirect or a predicted URL has no text of its own, and goes with the representative's.
        urls_by_identity[identities.get(number) or identities.get(canonicals[0])].append((number, page.url))
    entries = []
    for identity, urls in urls_by_identity.items():
        seen = searchable_content(pages[urls[0][0]])
        document, (_, file_type, day) = seen.document if seen else b"", identity or (b"", "", 0)
        for start in range(0, len(urls), URLS_PER_ENTRY):
            some = urls[start : start + URLS_PER_ENTRY]
            entries.append(EntrySource(document, file_type, day, some, some[0][0] in canonicals))
    every_link = (text for number in pages for text in tables.anchor_texts.get(number) or ())
    link_texts = list(islice(dict.fromkeys(every_link), MAX_LINK_TEXTS))
    private = any(page.private for page in pages.values())
    source = ClusterSource(entries, link_texts, cluster.family, private, len(canonicals))
    # Only a canonical's menus are indexed, so a duplicate's footer may change without a rewrite.
    stable = [each if each.is_canonical else each._replace(document=b"") for each in entries]
    return source._replace(hash=_hash((source._replace(entries=stable), list(urls_by_identity))))


def _identities(tables: Tables, pages: dict[int, Page]) -> dict[int, tuple[bytes, str, int]]:
    """What members must have in common to share an entry: their words, type and date."""
    readable = {number: seen for number, page in pages.items() if (seen := searchable_content(page))}
    keys = {seen.document for seen in readable.values()}
    words = {key: _indexed_part(tables.document(key)) if len(keys) > 1 else b"" for key in keys}
    return {
        number: (words[seen.document], _type_of(seen), _day_of(seen)) for number, seen in readable.items()
    }


def _indexed_part(document: Document) -> bytes:
    own = document.title, document.blocks, document.hidden_text, document.details
    return _hash((own, side_text_of(document), document.language))


def _type_of(seen: Observation) -> str:
    subtype = seen.media_type.rpartition("/")[2]
    return _TYPES.get(subtype, subtype.removeprefix("x-"))


def _day_of(seen: Observation) -> int:
    return 0 if seen.date is None else int(time.strftime("%Y%m%d", time.gmtime(seen.date)))


def _hash(value: object) -> bytes:
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode(value))
