"""The folder's links as arrays, indexed by URL number."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from onefold.store.records import LinkFlag
from onefold.store.tables import Tables

Numbers = NDArray[np.uint32]
Mask = NDArray[np.bool_]

_NO_SITE = -1
_DOUBLINGS = 6  # so chains of up to 64 hops are followed


@dataclass
class Nodes:
    ends: Numbers  # where each URL's redirects and predictions lead
    sites: NDArray[np.int32]  # an index into `site_names`
    texts: NDArray[np.uint64]  # equal for URLs with one text
    site_names: list[str] = field(default_factory=list)
    oldest: dict[int, float] = field(default_factory=dict)  # the date of each site's first document
    newest: float = 0.0
    redirecting: list[int] = field(default_factory=list)
    declared: list[int] = field(default_factory=list)  # the target of each rel=canonical

    @property
    def is_page(self) -> Mask:
        return self.sites > _NO_SITE


@dataclass
class Edges:
    sources: Numbers
    targets: Numbers
    flags: NDArray[np.uint8]
    anchors: Numbers  # hashes of the link texts; 0 for none

    def where(self, chosen: Mask | NDArray[np.intp]) -> Self:
        return type(self)(
            self.sources[chosen], self.targets[chosen], self.flags[chosen], self.anchors[chosen]
        )

    def lack(self, flags: int) -> Mask:
        lacking: Mask = self.flags & flags == 0
        return lacking


def pair(high: Numbers, low: Numbers) -> NDArray[np.uint64]:
    """Two columns as one, so that they can be sorted and looked up together."""
    return high.astype(np.uint64) << np.uint64(32) | low


def read_nodes(tables: Tables, size: int) -> Nodes:
    numbers = np.arange(size, dtype=np.uint32)
    nodes = Nodes(numbers, np.full(size, _NO_SITE, np.int32), numbers.astype(np.uint64))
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
    for _ in range(_DOUBLINGS):  # a loop ends on a URL that is no page
        nodes.ends = nodes.ends[nodes.ends]
    return nodes


def read_edges(tables: Tables, nodes: Nodes) -> Edges:
    """Links from one URL to another. A sitemap's entries are none."""
    sources, counts = [], []
    targets, flags, anchors = bytearray(), bytearray(), bytearray()
    for source, links in tables.links.items():
        sources.append(source)
        counts.append(len(links.flags))
        targets += links.targets
        flags += links.flags
        anchors += links.anchor_hashes
    edges = Edges(
        np.repeat(np.array(sources, np.uint32), np.array(counts, np.intp)),
        np.frombuffer(targets, "<u4"),
        np.frombuffer(flags, np.uint8),
        np.frombuffer(anchors, "<u4"),
    )
    edges = edges.where(edges.lack(LinkFlag.LISTED | LinkFlag.SITEMAP) & (edges.sources != edges.targets))
    return _with_credit(edges, nodes.ends)


def _with_credit(edges: Edges, ends: Numbers) -> Edges:
    """A link to a redirect or a predicted URL counts for its destination too, once for each source."""
    extra = edges.where(ends[edges.targets] != edges.targets)
    if not len(extra.targets):
        return edges
    extra.targets = ends[extra.targets]
    pairs, first = np.unique(pair(extra.sources, extra.targets), return_index=True)
    direct = edges.where(np.isin(edges.targets, extra.targets))
    is_new = ~np.isin(pairs, pair(direct.sources, direct.targets))
    extra = extra.where(first[is_new])
    extra = extra.where(extra.sources != extra.targets)
    return Edges(
        np.concatenate([edges.sources, extra.sources]),
        np.concatenate([edges.targets, extra.targets]),
        np.concatenate([edges.flags, extra.flags]),
        np.concatenate([edges.anchors, extra.anchors]),
    )
