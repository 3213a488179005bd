"""Listings: pages that only present other pages, such as a shop's category or a blog's archive."""

import struct
from itertools import pairwise

from onefold.dedup.urls.keys import site_of
from onefold.store.documents import Document
from onefold.store.lmdb.packing import unpack
from onefold.store.records import LinkFlag
from onefold.store.tables import Tables

_FEWEST_ITEMS = 3
_CAPTION = 200
"""Characters under a link that may be a price, a date or a summary."""
_EXCERPT = 700
"""The same under a linked heading."""


def is_listing(tables: Tables, number: int, document: Document) -> bool:
    """Whether most of a page's main text is items: the name of another page, linked, and a little about it.

    It follows from the page's own capture, so it can be indexed with it.
    """
    named = _links_by_text(tables, number)
    blocks = [block for block in document.blocks if block != document.heading or block in named]
    starts = [at for at, block in enumerate(blocks) if block in named]
    if not starts:
        return False
    headings = set(document.headings)
    items = [blocks[start:end] for start, end in pairwise([*starts, len(blocks)])]
    items = [item for item in items if _length(item[1:]) <= (_EXCERPT if item[0] in headings else _CAPTION)]
    if 2 * sum(map(_length, items)) <= _length(blocks):
        return False
    site = site_of(tables.pages[number].url)
    items = [item for item in items if site_of(tables.pages[named[item[0]]].url) == site]
    is_plain = len(items) >= _FEWEST_ITEMS or all(item[0] in headings for item in items)
    return is_plain and 2 * sum(map(_length, items)) > _length(blocks)


def _links_by_text(tables: Tables, number: int) -> dict[str, int]:
    links = tables.links.get(number)
    if links is None:
        return {}
    targets = struct.unpack(f"<{len(links.flags)}I", links.targets)
    rows = zip(unpack(links.anchors).decode().split("\n"), targets, links.flags, strict=True)
    return {text: target for text, target, flags in rows if flags & LinkFlag.POSITION and target != number}


def _length(blocks: list[str]) -> int:
    return sum(map(len, blocks))
