"""Pages that only present other pages: a shop's category, a blog's archive, a manual's index."""

import re
from itertools import accumulate, compress, count, pairwise

from onefold.dedup.urls.keys import site_of
from onefold.store.documents import Document

_FEWEST_ITEMS = 3
_CAPTION = 200
"""Characters under a link that may be a price, a date or a summary."""
_EXCERPT = 700
"""The same under a linked heading."""

_INDEX_LINKS = 50  # The main text of an index leads to at least so many pages.
_INDEX_LINE, _INDEX_TEXT = 60, 250  # It has at most so many characters for each line, and for each page.
_INDEX_TITLE = re.compile(r"\b[ií]nd(?:ex|ice)\b", re.IGNORECASE)


def is_listing(document: Document, url: str, named: dict[str, str]) -> bool:
    """Whether most of a page's main text is items: the name of another page, linked, and a little about it.

    `named` holds the targets of the main text's links, by their texts.
    """
    if named.keys().isdisjoint(document.blocks):
        return False
    blocks = document.blocks
    if document.heading not in named:
        blocks = list(filter(document.heading.__ne__, blocks))
    offsets = list(accumulate(map(len, blocks), initial=0))
    headings = set(document.headings)
    starts = compress(count(), map(named.__contains__, blocks))
    items = [
        (blocks[start], offsets[end] - offsets[start])
        for start, end in pairwise([*starts, len(blocks)])
        if offsets[end] - offsets[start + 1] <= (_EXCERPT if blocks[start] in headings else _CAPTION)
    ]
    if 2 * sum(size for _, size in items) <= offsets[-1]:
        return False
    site = site_of(url)
    items = [(name, size) for name, size in items if site_of(named[name]) == site]
    is_plain = len(items) >= _FEWEST_ITEMS or all(name in headings for name, _ in items)
    return is_plain and 2 * sum(size for _, size in items) > offsets[-1]


def is_index(document: Document, url: str, links: list[str]) -> bool:
    """Whether the main text is short lines that lead to many pages of its site. `links` are its targets."""
    site = site_of(url)
    if len(links) < _INDEX_LINKS or (targets := list(map(site_of, links)).count(site)) < _INDEX_LINKS:
        return False
    longest = min(_INDEX_LINE * len(document.blocks), _INDEX_TEXT * targets)
    return sum(map(len, document.blocks)) <= longest or bool(_INDEX_TITLE.search(document.title))
