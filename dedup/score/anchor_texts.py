"""The commonest texts of the links to each URL."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from onefold.dedup.score.graph import Mask, pair
from onefold.dedup.score.partitions import Numbers
from onefold.dedup.states import destination
from onefold.store.lmdb.packing import unpack
from onefold.store.records import LinkFlag, Links
from onefold.store.tables import Tables

TEXTS_KEPT = 16


def commonest_anchor_texts(links: Numbers) -> Numbers:
    """`links` has the columns target, source and hash of the text. The first link with each chosen text."""
    pairs, first, counts = np.unique(pair(links[0], links[2]), return_index=True, return_counts=True)
    targets = pairs >> np.uint64(32)
    commonest_first = np.lexsort((-counts, targets))
    place_within_target = np.arange(len(pairs)) - targets.searchsorted(targets)
    return links[:, np.sort(first[commonest_first[place_within_target < TEXTS_KEPT]])]


def anchor_checksums(chosen: Numbers) -> tuple[Numbers, Numbers]:
    """The targets, and for each a number that changes with the texts chosen for it."""
    targets, places = np.unique(chosen[0], return_inverse=True)
    sums: NDArray[np.float64] = np.bincount(places, chosen[2]).astype(np.float64)
    return targets, sums.astype(np.uint64).astype(np.uint32)


def write_anchor_texts(tables: Tables, chosen: Numbers, changed: Mask) -> None:
    texts: dict[int, list[str]] = defaultdict(list)
    for source, its_links in groupby(chosen[:, changed].T.tolist(), key=itemgetter(1)):
        by_hash = _texts_by_hash(tables.links[source])
        for target, _, text_hash in its_links:
            texts[target].append(by_hash[text_hash])
    for target in sorted(texts):
        keep_anchor_texts(tables, target, sorted(texts[target]))


def withdraw_anchor_texts(tables: Tables, first_open: int) -> list[int]:
    """What a page that has left the public's sight said of others cannot wait until all links are weighed.

    Menus can, since other pages repeat them. Returns the URLs below `first_open` that lost a text.
    """
    changed, private = [], tables.pages.private
    earlier = tables.at_baseline().links  # A page that is gone has no links any more.
    for source in takewhile(lambda number: number < first_open, tables.unsettled.keys()):
        is_shown = source in tables.filings and not tables.filings[source].leads_to
        if is_shown and source not in private:
            continue
        for links in filter(None, (tables.links.get(source), earlier.get(source))):
            for target, text in _main_links(tables, links):
                texts = tables.anchor_texts.get(target) or []
                if target < first_open and text in texts and not (is_shown and target in private):
                    keep_anchor_texts(tables, target, [each for each in texts if each != text])
                    changed.append(target)
    return changed


def _main_links(tables: Tables, links: Links) -> Iterator[tuple[int, str]]:
    """Each URL that a link of the main text counts for, with the link's text."""
    targets, hashes = (np.frombuffer(each, "<u4").tolist() for each in (links.targets, links.anchor_hashes))
    by_hash = _texts_by_hash(links) if any(hashes) else {}
    for target, flags, text_hash in zip(targets, links.flags, hashes, strict=False):
        if text_hash and flags & LinkFlag.POSITION != LinkFlag.FURNITURE:
            end = destination(tables, target)
            yield from ((each, by_hash[text_hash]) for each in {target, end[0] if end else target})


def keep_anchor_texts(tables: Tables, target: int, texts: list[str]) -> None:
    if texts:
        tables.anchor_texts.put(target, texts)
    else:
        tables.anchor_texts.delete(target)
    if membership := tables.memberships.get(target):
        tables.index_log.put(membership.cluster, b"")


def _texts_by_hash(links: Links) -> dict[int, str]:
    hashes = np.frombuffer(links.anchor_hashes, "<u4").tolist()
    return dict(zip(hashes, unpack(links.anchor_texts).decode().split("\n"), strict=True))
