"""Pages that only present other pages: a shop's category, a blog's archive, a manual's index."""

import re
from itertools import pairwise

from onefold.dedup.urls.keys import site_of
from onefold.store.documents import Document

_FEWEST_ITEMS = 3
_CAPTION = 200
"""Characters under a link that may be a price, a date or a summary."""
_EXCERPT = 700
"""The same under a linked heading."""

_INDEX_LINKS = 50  # pages that the main text of an index leads to, at least
_INDEX_LINE, _INDEX_TEXT = 60, 250  # its characters for each line and for each of those pages, at most
_INDEX_TITLE = re.compile(r"\b[ií]nd(?:ex|ice)\b", re.IGNORECASE)


def is_listing(document: Document, url: str, named: dict[str, str]) -> bool:
    """Whether most of a page's main text is items: the name of another page, linked, and a little about it.

    `named` holds the targets of the main text's links, by their texts.
    """
    if named.keys().isdisjoint(document.blocks):
        return False
    blocks = [block for block in document.blocks if block != document.heading or block in named]
    starts = [at for at, block in enumerate(blocks) if block in named]
    headings = set(document.headings)
    items = [blocks[start:end] for start, end in pairwise([*starts, len(blocks)])]
    items = [item for item in items if _length(item[1:]) <= (_EXCERPT if item[0] in headings else _CAPTION)]
    if 2 * sum(map(_length, items)) <= _length(blocks):
        return False
    site = site_of(url)
    items = [item for item in items if site_of(named[item[0]]) == site]
    is_plain = len(items) >= _FEWEST_ITEMS or all(item[0] in headings for item in items)
    return is_plain and 2 * sum(map(_length, items)) > _length(blocks)


def is_index(document: Document, targets: int) -> bool:
    """Whether the main text, which links to so many pages, is short lines that lead to them."""
    if targets < _INDEX_LINKS:
        return False
    is_terse = _length(document.blocks) <= min(_INDEX_LINE * len(document.blocks), _INDEX_TEXT * targets)
    return is_terse or bool(_INDEX_TITLE.search(document.title))


def _length(blocks: list[str]) -> int:
    return sum(map(len, blocks))
