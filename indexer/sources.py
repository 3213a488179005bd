"""Reads from the store all that a cluster's entries depend on."""

import time
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import msgspec
import xxhash

from onefold.indexer.sections import aside_of
from onefold.indexer.tags import SLOTS
from onefold.store.documents import Document
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

MAX_LINK_TEXTS = 200
"""Distinct ones, to a cluster."""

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


class Text(NamedTuple):
    """What one entry is made of: a text, and members of a cluster that have it."""

    document: bytes
    type: str
    day: int  # of the document's own date, as 20240131
    urls: list[tuple[int, str]]
    is_canonical: bool


class Sources(NamedTuple):
    """All that a cluster's entries depend on, short of the documents themselves."""

    texts: list[Text]  # the representative's first
    link_texts: list[str]
    family: str
    private: bool
    canonicals: int
    stamp: bytes = b""


def searchable_content(page: Page) -> Observation | None:
    """The page's observation, if it has text of its own that may be shown."""
    return page.seen if page.seen and page.seen.is_readable else None


def sources_of(tables: Tables, cluster_id: str) -> Sources | None:
    """None for a cluster that gets no entry."""
    cluster = tables.clusters.get(cluster_id)
    if cluster is None or not cluster.searchable:
        return None
    # Duplicates go by number, so that a change in their ranks rewrites nothing.
    canonicals = cluster.members[: cluster.canonicals]
    pages = {each: tables.pages[each] for each in (*canonicals, *sorted(cluster.members[len(canonicals) :]))}
    kinds = _kinds(tables, pages)
    holders = defaultdict(list)
    for number, page in pages.items():
        # A redirect or a predicted URL has no text of its own, and goes with the representative's.
        holders[kinds.get(number) or kinds.get(canonicals[0])].append((number, page.url))
    texts = []
    for kind, urls in holders.items():
        seen = searchable_content(pages[urls[0][0]])
        _, file_type, day = kind or (b"", "", 0)
        for start in range(0, len(urls), SLOTS):
            some = urls[start : start + SLOTS]
            texts.append(Text(seen.document if seen else b"", file_type, day, some, some[0][0] in canonicals))
    every_link = (text for number in pages for text in tables.anchor_texts.get(number) or ())
    link_texts = list(islice(dict.fromkeys(every_link), MAX_LINK_TEXTS))
    private = any(page.private for page in pages.values())
    sources = Sources(texts, link_texts, cluster.family, private, len(canonicals))
    # Only a canonical's menus are indexed, so a duplicate's footer may change without a rewrite.
    stable = [each if each.is_canonical else each._replace(document=b"") for each in texts]
    return sources._replace(stamp=_hash((sources._replace(texts=stable), list(holders))))


def _kinds(tables: Tables, pages: dict[int, Page]) -> dict[int, tuple[bytes, str, int]]:
    """What members must have in common to share an entry: their words, type and date."""
    readable = {number: seen for number, page in pages.items() if (seen := searchable_content(page))}
    keys = {seen.document for seen in readable.values()}
    words = {key: _indexed_part(tables.document(key)) if len(keys) > 1 else b"" for key in keys}
    return {
        number: (words[seen.document], _type_of(seen), _day_of(seen)) for number, seen in readable.items()
    }


def _indexed_part(document: Document) -> bytes:
    own = document.title, document.blocks, document.hidden_text, document.details
    return _hash((own, aside_of(document), document.language))


def _type_of(seen: Observation) -> str:
    subtype = seen.media_type.rpartition("/")[2]
    return _TYPES.get(subtype, subtype.removeprefix("x-"))


def _day_of(seen: Observation) -> int:
    return 0 if seen.date is None else int(time.strftime("%Y%m%d", time.gmtime(seen.date)))


def _hash(value: object) -> bytes:
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode(value))
