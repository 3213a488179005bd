"""The commonest texts of the links to each URL."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import itemgetter

import numpy as np
import xxhash

from onefold.dedup.score.graph import pair
from onefold.dedup.score.partitions import Numbers, Partitions
from onefold.dedup.states import destination
from onefold.store.lmdb.packing import unpack
from onefold.store.records import LinkFlag, Links
from onefold.store.tables import Tables

TEXTS_KEPT = 16


def settle_anchor_texts(tables: Tables, described: Partitions, first_open: int) -> None:
    """The links have the columns target, source and hash of the text. URLs below `first_open` are left alone.

    To unpack a page's link texts is costly. So a URL's are written only if the sum of their hashes changed.
    """
    stored, wanted = np.zeros((2, len(tables.pages) + 1), np.uint32)
    for target, texts in tables.anchor_texts.items(first_open):
        stored[target] = sum(xxhash.xxh32_intdigest(text.encode()) or 1 for text in texts) % 2**32
    for _, links in described:
        chosen = _commonest(links[:, links[0] >= first_open])
        np.add.at(wanted, chosen[0], chosen[2])
        _write(tables, chosen[:, wanted[chosen[0]] != stored[chosen[0]]])
        tables.checkpoint()
    for target in np.flatnonzero((wanted == 0) & (stored != 0)).tolist():
        _keep(tables, target, [])


def _commonest(links: Numbers) -> Numbers:
    """The first link with each of the commonest texts for its target."""
    pairs, first, counts = np.unique(pair(links[0], links[2]), return_index=True, return_counts=True)
    targets = pairs >> np.uint64(32)
    commonest_first = np.lexsort((-counts, targets))
    place_within_target = np.arange(len(pairs)) - targets.searchsorted(targets)
    return links[:, np.sort(first[commonest_first[place_within_target < TEXTS_KEPT]])]


def _write(tables: Tables, links: Numbers) -> None:
    texts: dict[int, list[str]] = defaultdict(list)
    for source, its_links in groupby(links.T.tolist(), key=itemgetter(1)):
        by_hash = _texts_by_hash(tables.links[source])
        for target, _, text_hash in its_links:
            texts[target].append(by_hash[text_hash])
    for target in sorted(texts):
        _keep(tables, target, sorted(texts[target]))


def withdraw_anchor_texts(tables: Tables, first_open: int) -> None:
    """When a page leaves the results or becomes private, the texts of its links must go at once.

    This does that for the URLs below `first_open`. Menus can wait, since other pages repeat them.
    """
    private = tables.pages.private
    earlier = tables.at_baseline().links  # A page that is gone has no links any more.
    for source in takewhile(lambda number: number < first_open, tables.unsettled.keys()):
        is_shown = source in tables.filings and not tables.filings[source].leads_to
        if is_shown and source not in private:
            continue
        for links in filter(None, (tables.links.get(source), earlier.get(source))):
            for target, text in _main_links(tables, links):
                texts = tables.anchor_texts.get(target) or []
                if target < first_open and text in texts and not (is_shown and target in private):
                    _keep(tables, target, [each for each in texts if each != text])


def _main_links(tables: Tables, links: Links) -> Iterator[tuple[int, str]]:
    """Each URL that a link of the main text counts for, with the link's text."""
    targets, hashes = (np.frombuffer(each, "<u4").tolist() for each in (links.targets, links.anchor_hashes))
    by_hash = _texts_by_hash(links) if any(hashes) else {}
    for target, flags, text_hash in zip(targets, links.flags, hashes, strict=False):
        if text_hash and flags & LinkFlag.POSITION != LinkFlag.FURNITURE:
            end = destination(tables, target)
            yield from ((each, by_hash[text_hash]) for each in {target, end[0] if end else target})


def _keep(tables: Tables, target: int, texts: list[str]) -> None:
    if texts:
        tables.anchor_texts.put(target, texts)
    else:
        tables.anchor_texts.delete(target)
    if membership := tables.memberships.get(target):
        tables.index_log.put(membership.cluster, b"")


def _texts_by_hash(links: Links) -> dict[int, str]:
    hashes = np.frombuffer(links.anchor_hashes, "<u4").tolist()
    return dict(zip(hashes, unpack(links.anchor_texts).decode().split("\n"), strict=True))
