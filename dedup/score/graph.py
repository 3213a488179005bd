"""The folder's links as arrays: the URLs by their number, and the links a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onefold.dedup.score.partitions import Numbers
from onefold.store.clusters import Filing
from onefold.store.records import LinkFlag, Links
from onefold.store.tables import Tables

Mask = NDArray[np.bool_]

_NO_SITE = -1
_BATCH = 500_000  # links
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


class Edges(NamedTuple):
    """Links, as columns."""

    sources: Numbers
    targets: Numbers
    flags: NDArray[np.uint8]
    anchor_hashes: Numbers  # hashes of the link texts; 0 for none

    def where(self, chosen: Mask | NDArray[np.intp]) -> "Edges":
        return Edges(
            self.sources[chosen], self.targets[chosen], self.flags[chosen], self.anchor_hashes[chosen]
        )

    def lack(self, flags: int) -> Mask:
        lacking: Mask = self.flags & flags == 0
        return lacking


def pair(high: Numbers, low: Numbers) -> NDArray[np.uint64]:
    """Two columns as one, so that they can be sorted and looked up together."""
    return high.astype(np.uint64) << np.uint64(32) | low


def filings_around(tables: Tables, sources: list[int]) -> Iterator[tuple[int, Filing]]:
    """Of these URLs, and of all that they link or lead to."""
    met = set(sources).union(*map(tables.link_targets, sources))
    unread = sorted(met)
    while unread:
        number = unread.pop()
        if filing := tables.filings.get(number):
            yield number, filing
            if (target := filing.target) and target not in met:
                met.add(target)
                unread.append(target)


def read_nodes(filings: Iterable[tuple[int, Filing]], size: int) -> Nodes:
    numbers = np.arange(size, dtype=np.uint32)
    nodes = Nodes(numbers, np.full(size, _NO_SITE, np.int32), numbers.astype(np.uint64))
    site_numbers: dict[str, int] = {}
    for number, filing in filings:
        if filing.leads_to:
            nodes.ends[number] = filing.leads_to
            if filing.redirects:
                nodes.redirecting.append(number)
            continue
        site = nodes.sites[number] = site_numbers.setdefault(filing.site, len(site_numbers))
        nodes.texts[number] = int.from_bytes(filing.text[:8]) or number
        if filing.declared:
            nodes.declared.append(filing.declared)
        if filing.date:
            nodes.oldest[site] = min(filing.date, nodes.oldest.get(site, filing.date))
            nodes.newest = max(filing.date, nodes.newest)
    nodes.site_names = list(site_numbers)
    for _ in range(_DOUBLINGS):  # a loop ends on a URL that is no page
        nodes.ends = nodes.ends[nodes.ends]
    return nodes


def read_edges(all_links: Iterable[tuple[int, Links]], nodes: Nodes) -> Iterator[Edges]:
    """Links from one URL to another; a sitemap's entries are none. All those of a page are in one batch."""
    batch, size = [], 0
    for entry in all_links:
        batch.append(entry)
        size += len(entry[1].flags)
        if size >= _BATCH:
            yield _edges_of(batch, nodes)
            batch, size = [], 0
    if batch:
        yield _edges_of(batch, nodes)


def _edges_of(batch: list[tuple[int, Links]], nodes: Nodes) -> Edges:
    sources, links = zip(*batch, strict=True)
    edges = Edges(
        np.repeat(np.array(sources, np.uint32), [len(each.flags) for each in links]),
        np.frombuffer(b"".join(each.targets for each in links), "<u4"),
        np.frombuffer(b"".join(each.flags for each in links), np.uint8),
        np.frombuffer(b"".join(each.anchor_hashes for each in links), "<u4"),
    )
    edges = edges.where(edges.lack(LinkFlag.LISTED | LinkFlag.SITEMAP) & (edges.sources != edges.targets))
    return _with_credit(edges, nodes.ends)


def _with_credit(edges: Edges, ends: Numbers) -> Edges:
    """A link to a redirect or a predicted URL counts for its destination too, once for each source."""
    extra = edges.where(ends[edges.targets] != edges.targets)
    if not len(extra.targets):
        return edges
    extra = extra._replace(targets=ends[extra.targets])
    pairs, first = np.unique(pair(extra.sources, extra.targets), return_index=True)
    direct = edges.where(np.isin(edges.targets, extra.targets))
    is_new = ~np.isin(pairs, pair(direct.sources, direct.targets))
    extra = extra.where(first[is_new])
    extra = extra.where(extra.sources != extra.targets)
    columns: list[Any] = [np.concatenate([edges[at], extra[at]]) for at in range(len(edges))]
    return Edges(*columns)
