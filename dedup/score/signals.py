"""What settling learns from the links: their counts and texts, PageRank, and the standing of sites."""

from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from onefold.dedup.score.graph import Edges, Mask, Nodes, Numbers, pair, read_edges, read_nodes
from onefold.dedup.score.quality import YEAR, saturate
from onefold.store.lmdb.packing import unpack
from onefold.store.records import LinkFlag, Links, Site
from onefold.store.tables import SIGNAL_BLOCK, Tables

ANCHORS_KEPT = 16
_DAMPING = 0.85
_ROUNDS = 20
_RANKS_A_DOUBLING = 8  # PageRank moves in steps of 9%, so that a few new links leave most ranks as they are
_POSITION_WEIGHTS = np.array([0, 2, 3, 0], np.uint8)  # furniture, main text, its first third
_ROW = np.dtype(  # as SIGNAL_ROW reads it
    [
        ("inlinks", "<u4"),
        ("outlinks", "<u4"),
        ("main_inlinks", "<u4"),
        ("described_inlinks", "<u4"),
        ("pagerank", "<f4"),
        ("redirects", "<u2"),
        ("main_outlinks", "<u2"),
        ("declarations", "<u2"),
        ("siblings", "<u2"),
        ("anchors", "<u4"),
    ]
)

Rows = NDArray[np.void]


def settle_signals(tables: Tables) -> None:
    """Stores the signals that changed, and marks the clusters that they may rank or index differently."""
    blocks = (tables.pages.last_key() or 0) // SIGNAL_BLOCK + 1
    size = blocks * SIGNAL_BLOCK
    nodes = read_nodes(tables, size)
    edges = read_edges(tables, nodes)
    rows = np.zeros(size, _ROW)
    rows["inlinks"] = np.bincount(edges.targets, minlength=size)
    rows["redirects"] = _short_counts(nodes.ends[nodes.redirecting], size)
    rows["declarations"] = _short_counts(nodes.ends[nodes.declared], size)

    # Copies of one text that link to each other, as in infinite space, endorse nothing.
    endorsing = nodes.texts[edges.sources] != nodes.texts[edges.targets]
    edges = edges.where(endorsing & nodes.is_page[edges.targets] & edges.lack(LinkFlag.ASSET))
    positions = _POSITION_WEIGHTS[edges.flags & LinkFlag.POSITION]
    rows["outlinks"] = np.bincount(edges.sources, minlength=size)
    rows["main_inlinks"] = np.bincount(edges.targets, positions, size)
    rows["pagerank"] = _pagerank(edges, nodes.is_page)
    changed_sites = _write_sites(tables, nodes, edges)
    if len(nodes.site_names) > 1:  # these only tell one site's page from another's copy
        inner = edges.where(nodes.sites[edges.sources] == nodes.sites[edges.targets])
        is_mutual = np.isin(pair(inner.sources, inner.targets), pair(inner.targets, inner.sources))
        rows["main_outlinks"] = _short_counts(
            inner.sources[~(is_mutual | inner.lack(LinkFlag.POSITION))], size
        )
        rows["siblings"] = _short_counts(inner.sources[is_mutual], size)

    edges = edges.where(edges.anchors != 0)
    chosen = _commonest_anchors(edges)
    rows["described_inlinks"] = np.bincount(edges.targets, minlength=size)
    rows["anchors"] = _anchor_checksums(chosen, size)

    stored = _read_rows(tables, size)
    _write_anchors(tables, edges, chosen, rows["anchors"] != stored["anchors"])
    changed = rows != stored
    _write_rows(tables, rows, changed)
    _loosen_contests(tables, nodes.is_page, changed | np.isin(nodes.sites, changed_sites))


def _short_counts(numbers: Numbers, size: int) -> NDArray[np.intp]:
    return np.bincount(numbers, minlength=size).clip(max=0xFFFF)


def _read_rows(tables: Tables, size: int) -> Rows:
    rows = np.zeros(size, _ROW)
    for block, raw in tables.signal_blocks.items():
        rows.reshape(-1, SIGNAL_BLOCK)[block] = np.frombuffer(raw, _ROW)
    return rows


def _write_rows(tables: Tables, rows: Rows, changed: Mask) -> None:
    for block in np.flatnonzero(changed.reshape(-1, SIGNAL_BLOCK).any(axis=1)).tolist():
        tables.signal_blocks.put(block, rows.reshape(-1, SIGNAL_BLOCK)[block].tobytes())


def _loosen_contests(tables: Tables, is_page: Mask, rescored: Mask) -> None:
    """Only a cluster with two pages or more has a choice to make."""
    for summary in tables.folded.values():
        pages = [number for number in tables.clusters[summary.cluster].members if is_page[number]]
        if len(pages) > 1 and rescored[pages].any():
            tables.loose.put(pages[0], b"")


def _pagerank(edges: Edges, is_page: Mask) -> NDArray[np.float64]:
    """1 is the average page."""
    followed = edges.lack(LinkFlag.NOFOLLOW)
    sources, targets = edges.sources[followed], edges.targets[followed].astype(np.intp)
    size, pages = len(is_page), max(int(is_page.sum()), 1)
    share = _DAMPING / np.maximum(np.bincount(sources, minlength=size), 1)
    rank = is_page.astype(np.float64)
    for _ in range(_ROUNDS):
        rank = np.bincount(targets, (rank * share)[sources], size).astype(np.float64)
        rank += is_page * (1 - rank.sum() / pages)  # what no link passed on is shared out evenly
    steps = np.round(np.log2(np.maximum(rank, 1e-9)) * _RANKS_A_DOUBLING)
    rounded: NDArray[np.float64] = is_page * 2 ** (steps / _RANKS_A_DOUBLING)
    return rounded


def _write_sites(tables: Tables, nodes: Nodes, edges: Edges) -> list[int]:
    """Returns the sites whose standing changed."""
    count = len(nodes.site_names)
    pages = np.bincount(nodes.sites[nodes.is_page], minlength=count)
    sources, targets = nodes.sites[edges.sources], nodes.sites[edges.targets]
    from_outside = np.bincount(targets[(sources != targets) & (sources >= 0)], minlength=count)
    changed = []
    for number, name in enumerate(nodes.site_names):
        quality = (saturate(int(pages[number]), 100) + saturate(int(from_outside[number]), 5)) / 2
        age = (nodes.newest - nodes.oldest.get(number, nodes.newest)) / YEAR
        site = Site(round(quality, 2), round(age, 1))
        if site != tables.sites.get(name):
            tables.sites.put(name, site)
            changed.append(number)
    return changed


def _commonest_anchors(edges: Edges) -> NDArray[np.uint64]:
    """Pairs of a target and the hash of a link text, at most ANCHORS_KEPT for each target."""
    pairs, counts = np.unique(pair(edges.targets, edges.anchors), return_counts=True)
    targets = pairs >> np.uint64(32)
    commonest_first = np.lexsort((-counts, targets))
    place_within_target = np.arange(len(pairs)) - targets.searchsorted(targets)
    return pairs[commonest_first[place_within_target < ANCHORS_KEPT]]


def _anchor_checksums(chosen: NDArray[np.uint64], size: int) -> Numbers:
    """For each URL, a number that changes with the link texts chosen for it."""
    targets, hashes = (chosen >> 32).astype(np.intp), chosen & 0xFFFFFFFF
    return np.bincount(targets, hashes, size).astype(np.uint64).astype(np.uint32)


def _write_anchors(tables: Tables, edges: Edges, chosen: NDArray[np.uint64], changed: Mask) -> None:
    texts = _anchor_texts(tables, edges.where(changed[edges.targets]), chosen)
    for target in np.flatnonzero(changed).tolist():
        if target in texts:
            tables.anchors.put(target, sorted(texts[target]))
        else:
            tables.anchors.delete(target)
        if membership := tables.memberships.get(target):
            tables.index_log.put(membership.cluster, b"")


def _anchor_texts(tables: Tables, edges: Edges, chosen: NDArray[np.uint64]) -> dict[int, list[str]]:
    """The chosen texts of each target. Each is looked up on the first page that uses it."""
    pairs, first = np.unique(pair(edges.targets, edges.anchors), return_index=True)
    edges = edges.where(np.sort(first[np.isin(pairs, chosen)]))
    links = zip(edges.sources.tolist(), edges.targets.tolist(), edges.anchors.tolist(), strict=True)
    texts: dict[int, list[str]] = defaultdict(list)
    for source, its_links in groupby(links, key=itemgetter(0)):
        by_hash = _texts_by_hash(tables.links[source])
        for _, target, anchor in its_links:
            texts[target].append(by_hash[anchor])
    return texts


def _texts_by_hash(links: Links) -> dict[int, str]:
    hashes = np.frombuffer(links.anchor_hashes, "<u4").tolist()
    return dict(zip(hashes, unpack(links.anchors).decode().split("\n"), strict=True))
