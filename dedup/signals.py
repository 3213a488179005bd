"""The settle step's view of the link graph: link counts, PageRank, anchor texts and the standing of sites."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onefold.dedup.quality import YEAR, saturate
from onefold.store.packing import unpack
from onefold.store.records import LinkFlag, Site
from onefold.store.tables import SIGNAL_BLOCK, Tables

ANCHORS_KEPT = 16
_DAMPING = 0.85
_ROUNDS = 20
_ROW = np.dtype(
    [
        *((name, "<u4") for name in ("inlinks", "outlinks", "main_inlinks", "described_inlinks")),
        ("pagerank", "<f4"),
        *((name, "<u4") for name in ("redirects", "declarations", "anchors")),
    ]
)
_POSITION_WEIGHTS = np.array([0, 2, 3, 0], np.uint8)

Numbers = NDArray[np.uint32]


@dataclass
class _Nodes:
    ends: Numbers  # where each URL's redirects and predictions lead
    sites: NDArray[np.int32]  # -1 for a URL that holds no text
    texts: NDArray[np.uint64]
    site_names: list[str]
    oldest: dict[int, float]
    newest: float
    redirecting: list[int]
    declared: list[int]


@dataclass
class _Edges:
    sources: Numbers
    targets: Numbers
    flags: NDArray[np.uint8]
    anchors: Numbers

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "_Edges":
        return _Edges(self.sources[chosen], self.targets[chosen], self.flags[chosen], self.anchors[chosen])


def settle_signals(tables: Tables) -> None:
    """Stores the signals that changed, and marks the clusters that they may rank or index differently."""
    size = ((tables.pages.last_key() or 0) // SIGNAL_BLOCK + 1) * SIGNAL_BLOCK
    nodes = _read_nodes(tables, size)
    edges = _with_credit(_read_edges(tables), nodes.ends)
    is_page = nodes.sites >= 0
    rows = np.zeros(size, _ROW)
    rows["inlinks"] = np.bincount(edges.targets, minlength=size)
    rows["redirects"] = np.bincount(nodes.ends[nodes.redirecting], minlength=size)
    rows["declarations"] = np.bincount(nodes.ends[nodes.declared], minlength=size)

    # Copies of one text that link to each other, as in infinite space, endorse nothing.
    endorsing = nodes.texts[edges.sources] != nodes.texts[edges.targets]
    edges = edges.where(endorsing & is_page[edges.targets] & (edges.flags & LinkFlag.ASSET == 0))
    rows["outlinks"] = np.bincount(edges.sources, minlength=size)
    rows["main_inlinks"] = np.bincount(
        edges.targets, _POSITION_WEIGHTS[edges.flags & LinkFlag.POSITION], size
    )
    followed = edges.flags & LinkFlag.NOFOLLOW == 0
    rows["pagerank"] = _pagerank(edges.sources[followed], edges.targets[followed], is_page)
    changed_sites = _write_sites(tables, nodes, edges)

    edges = edges.where(edges.anchors != 0)
    rows["described_inlinks"] = np.bincount(edges.targets, minlength=size)
    chosen = _commonest_anchors(edges)
    sums = np.bincount((chosen >> 32).astype(np.intp), chosen & 0xFFFFFFFF, size)
    rows["anchors"] = sums.astype(np.uint64) & 0xFFFFFFFF

    stored = np.zeros(size, _ROW)
    for block, raw in tables.signal_blocks.items():
        stored[block * SIGNAL_BLOCK : (block + 1) * SIGNAL_BLOCK] = np.frombuffer(raw, _ROW)
    changed = rows != stored
    _write_anchors(tables, edges, chosen, rows["anchors"] != stored["anchors"])
    for block in np.flatnonzero(changed.reshape(-1, SIGNAL_BLOCK).any(axis=1)).tolist():
        tables.signal_blocks.put(block, rows[block * SIGNAL_BLOCK : (block + 1) * SIGNAL_BLOCK].tobytes())
    for summary in tables.folded.values():
        pages = [number for number in tables.clusters[summary.cluster].members if is_page[number]]
        if pages[1:] and any(changed[page] or nodes.sites[page] in changed_sites for page in pages):
            tables.loose.put(pages[0], b"")


def _read_nodes(tables: Tables, size: int) -> _Nodes:
    numbers = np.arange(size, dtype=np.uint32)
    nodes = _Nodes(numbers, np.full(size, -1, np.int32), numbers.astype(np.uint64), [], {}, 0.0, [], [])
    site_numbers: dict[str, int] = {}
    for number, ties in tables.ties.items():
        if ties.leads_to:
            nodes.ends[number] = ties.leads_to
            if ties.redirects:
                nodes.redirecting.append(number)
            continue
        site = nodes.sites[number] = site_numbers.setdefault(ties.site, len(site_numbers))
        nodes.texts[number] = int.from_bytes(ties.text[:8]) or number
        if ties.declared:
            nodes.declared.append(ties.declared)
        if ties.date:
            nodes.oldest[site] = min(ties.date, nodes.oldest.get(site, ties.date))
            nodes.newest = max(ties.date, nodes.newest)
    nodes.site_names = list(site_numbers)
    for _ in range(6):  # each round doubles the hops covered; a loop ends on a URL that is no page
        nodes.ends = nodes.ends[nodes.ends]
    return nodes


def _read_edges(tables: Tables) -> _Edges:
    sources, counts = [], []
    targets, flags, anchors = bytearray(), bytearray(), bytearray()
    for source, links in tables.links.items():
        sources.append(source)
        counts.append(len(links.flags))
        targets += links.targets
        flags += links.flags
        anchors += links.anchor_hashes
    edges = _Edges(
        np.repeat(np.array(sources, np.uint32), np.array(counts, np.intp)),
        np.frombuffer(targets, "<u4"),
        np.frombuffer(flags, np.uint8),
        np.frombuffer(anchors, "<u4"),
    )
    return edges.where(
        (edges.flags & (LinkFlag.LISTED | LinkFlag.SITEMAP) == 0) & (edges.sources != edges.targets)
    )


def _pair(high: Numbers, low: Numbers) -> NDArray[np.uint64]:
    return high.astype(np.uint64) << np.uint64(32) | low


def _with_credit(edges: _Edges, ends: Numbers) -> _Edges:
    """Adds, once for each source, a link to where its links to redirects and predicted URLs lead."""
    extra = edges.where(ends[edges.targets] != edges.targets)
    if not len(extra.targets):
        return edges
    extra.targets = ends[extra.targets]
    pairs, first = np.unique(_pair(extra.sources, extra.targets), return_index=True)
    direct = edges.where(np.isin(edges.targets, extra.targets))
    extra = extra.where(first[~np.isin(pairs, _pair(direct.sources, direct.targets))])
    extra = extra.where(extra.sources != extra.targets)
    return _Edges(
        np.concatenate([edges.sources, extra.sources]),
        np.concatenate([edges.targets, extra.targets]),
        np.concatenate([edges.flags, extra.flags]),
        np.concatenate([edges.anchors, extra.anchors]),
    )


def _pagerank(sources: Numbers, targets: Numbers, is_page: NDArray[np.bool_]) -> NDArray[np.float64]:
    size = len(is_page)
    share = _DAMPING / np.maximum(np.bincount(sources, minlength=size), 1)
    rank = is_page.astype(np.float64)
    pages = max(int(is_page.sum()), 1)
    into = targets.astype(np.intp)
    for _ in range(_ROUNDS):
        rank = np.bincount(into, (rank * share)[sources], size).astype(np.float64)
        rank += is_page * (1 - rank.sum() / pages)
    # In steps of 9%, so that a few new links leave most ranks as they are.
    rounded: NDArray[np.float64] = is_page * 2 ** (np.round(np.log2(np.maximum(rank, 1e-9)) * 8) / 8)
    return rounded


def _write_sites(tables: Tables, nodes: _Nodes, edges: _Edges) -> set[int]:
    count = len(nodes.site_names)
    pages = np.bincount(nodes.sites[nodes.sites >= 0], minlength=count)
    sources, targets = nodes.sites[edges.sources], nodes.sites[edges.targets]
    from_outside = np.bincount(targets[(sources != targets) & (sources >= 0)], minlength=count)
    changed = set()
    for number, name in enumerate(nodes.site_names):
        quality = (saturate(int(pages[number]), 100) + saturate(int(from_outside[number]), 5)) / 2
        age = (nodes.newest - nodes.oldest.get(number, nodes.newest)) / YEAR
        site = Site(round(quality, 2), round(age, 1))
        if site != tables.sites.get(name):
            tables.sites.put(name, site)
            changed.add(number)
    return changed


def _commonest_anchors(edges: _Edges) -> NDArray[np.uint64]:
    """Pairs of a target and the hash of a link text, at most ANCHORS_KEPT for each target."""
    pairs, counts = np.unique(_pair(edges.targets, edges.anchors), return_counts=True)
    targets = pairs >> np.uint64(32)
    order = np.lexsort((-counts, targets))
    place = np.arange(len(pairs)) - targets.searchsorted(targets)
    return pairs[order[place < ANCHORS_KEPT]]


def _write_anchors(
    tables: Tables, edges: _Edges, chosen: NDArray[np.uint64], changed: NDArray[np.bool_]
) -> None:
    edges = edges.where(changed[edges.targets])
    pairs, first = np.unique(_pair(edges.targets, edges.anchors), return_index=True)
    edges = edges.where(np.sort(first[np.isin(pairs, chosen)]))
    texts: dict[int, list[str]] = defaultdict(list)
    read, by_hash = 0, {}
    for source, target, anchor in zip(
        edges.sources.tolist(), edges.targets.tolist(), edges.anchors.tolist(), strict=True
    ):
        if source != read:
            read, links = source, tables.links[source]
            hashes = np.frombuffer(links.anchor_hashes, "<u4").tolist()
            by_hash = dict(zip(hashes, unpack(links.anchors).decode().split("\n"), strict=True))
        texts[target].append(by_hash[anchor])
    for target in np.flatnonzero(changed).tolist():
        if target in texts:
            tables.anchors.put(target, sorted(texts[target]))
        else:
            tables.anchors.delete(target)
        if membership := tables.memberships.get(target):
            tables.index_log.put(membership.cluster, b"")
