"""What settling learns from the links: their counts and texts, PageRank, and the quality of sites.

Memory holds a row for each URL. The links pass through in batches, and wait in a temporary file.
"""

from collections.abc import Iterable
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from onefold.dedup.score.anchor_texts import settle_anchor_texts, withdraw_anchor_texts
from onefold.dedup.score.graph import Edges, Mask, Nodes, filings_around, pair, read_edges, read_nodes
from onefold.dedup.score.partitions import Numbers, Partitions
from onefold.dedup.score.quality import YEAR, saturate
from onefold.dedup.text.shingles import among
from onefold.store.clusters import Signals, Site
from onefold.store.lmdb.environment import cannot_use
from onefold.store.reasons import FoldReason
from onefold.store.records import LinkFlag, Links
from onefold.store.tables import SIGNAL_BLOCK, SIGNAL_ROW, Tables

_BACKLOG = "settling"
_PART_BYTES = 16 << 20  # of stored links
_IN_MEMORY_BYTES = 64 << 20
_DAMPING = 0.85
_ROUNDS = 20
_RANKS_A_DOUBLING = 8  # PageRank moves in steps of 9%, so that a few new links leave most ranks as they are
_POSITION_WEIGHTS = np.array([0, 2, 3, 0], np.uint32)  # furniture, main text, its first third
_ROW = np.dtype(
    {"names": Signals.__struct_fields__, "formats": [f"<{code}" for code in SIGNAL_ROW.format[1:]]}
)

Rows = NDArray[np.void]


class _Backlog(Struct):
    """What has changed since all links were last weighed."""

    first_new: int = 1  # the first URL that was not known then
    changes: int = 0  # A URL counts each time, so even a few that keep changing lead to a whole pass.
    is_fresh: bool = True  # Some came after the last pass, whole or partial.


def note_unsettled(tables: Tables, numbers: list[int]) -> None:
    for number in numbers:
        tables.unsettled.put(number, b"")
    backlog = tables.recall(_BACKLOG, _Backlog) or _Backlog()
    tables.remember(_BACKLOG, _Backlog(backlog.first_new, backlog.changes + len(numbers)))


def settle_signals(tables: Tables, scratch: Path) -> None:
    """Stores the signals that changed, and marks the clusters that they may rank or index differently.

    After few changes to a large folder only the URLs that are new get theirs, from the pages that changed.
    Those below `first_open` then keep what they have.
    """
    backlog = tables.recall(_BACKLOG, _Backlog) or _Backlog()
    is_due = tables.is_worth_a_pass(backlog.changes)
    if not (is_due or backlog.is_fresh):
        return
    stored = _read_rows(tables, (len(tables.pages) // SIGNAL_BLOCK + 1) * SIGNAL_BLOCK)
    all_links: Iterable[tuple[int, Links]]
    if not is_due and (nodes := _changed_part(tables, stored, backlog.first_new)):
        first_open, sources = backlog.first_new, tables.unsettled.keys()
        all_links = ((source, links) for source in sources if (links := tables.links.get(source)))
    else:
        first_open, nodes, all_links = (
            0,
            read_nodes(tables.filings.items(), len(stored)),
            tables.links.items(),
        )
    try:
        with SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(scratch)) as file:
            survey = _Survey(nodes, file, tables.links.size // _PART_BYTES + 1, tables.pages.private.keys())
            for edges in read_edges(all_links, nodes):
                survey.take(edges)
            rows = survey.rows
            rows["pagerank"] = _pagerank(survey, stored["pagerank"][:first_open])
            _count_siblings(survey)
            settle_anchor_texts(tables, survey.described, first_open)
    except OSError as error:
        raise cannot_use(scratch, error) from error
    rows[:first_open] = stored[:first_open]
    withdraw_anchor_texts(tables, first_open)
    changed = rows != stored
    _write_rows(tables, rows, changed)
    changed_sites = _write_sites(tables, survey, first_open)
    _mark_for_ranking(tables, survey.is_page & (changed | np.isin(nodes.sites, changed_sites)))
    if not first_open:
        backlog = _Backlog(len(tables.pages) + 1)
        tables.unsettled.clear()
    tables.remember(_BACKLOG, _Backlog(backlog.first_new, backlog.changes, is_fresh=False))


def _changed_part(tables: Tables, stored: Rows, first_new: int) -> Nodes | None:
    """The URLs around the changes. None if that is too few, as when a known URL has become a page."""
    sources = list(tables.unsettled.keys())
    nodes = read_nodes(filings_around(tables, sources), len(stored))
    known = [source for source in sources if source < first_new]
    is_unranked = nodes.is_page[known] & (stored["pagerank"][known] == 0)
    return None if is_unranked.any() or (nodes.ends[known] >= first_new).any() else nodes


class _Survey:
    """Counts links a batch at a time, and keeps them on disk for the steps that need them all."""

    def __init__(self, nodes: Nodes, file: IO[bytes], parts: int, private: Iterable[int]) -> None:
        size = len(nodes.ends)
        self.nodes, self.is_page = nodes, nodes.is_page
        self._is_private = np.zeros(size, np.bool_)
        self._is_private[np.fromiter(private, np.intp)] = True
        self.rows = np.zeros(size, _ROW)
        self.rows["redirects"] = _short(np.bincount(nodes.ends[nodes.redirecting], minlength=size))
        self.rows["declarations"] = _short(np.bincount(nodes.ends[nodes.declared], minlength=size))
        self.followed_outlinks = np.zeros(size, np.uint32)
        self.from_outside = np.zeros(len(nodes.site_names), np.uint32)  # links to each site
        self.followed = Partitions(file, parts)  # target, source
        self.inner = Partitions(file, parts)  # the lower of its two numbers, source, target, position
        self.described = Partitions(file, parts)  # target, source, hash of the anchor text

    def take(self, edges: Edges) -> None:
        rows, nodes = self.rows, self.nodes
        _count(rows["inlinks"], edges.targets)
        # Copies of one text that link to each other, as in infinite space, endorse nothing.
        endorsing = nodes.texts[edges.sources] != nodes.texts[edges.targets]
        edges = edges.where(endorsing & self.is_page[edges.targets] & edges.lack(LinkFlag.ASSET))
        _count(rows["outlinks"], edges.sources)
        np.add.at(rows["main_inlinks"], edges.targets, _POSITION_WEIGHTS[edges.flags & LinkFlag.POSITION])

        followed = edges.where(edges.lack(LinkFlag.NOFOLLOW))
        _count(self.followed_outlinks, followed.sources)
        self.followed.add(followed.targets, followed.sources)

        homes, sites = nodes.sites[edges.sources], nodes.sites[edges.targets]
        _count(self.from_outside, sites[(homes != sites) & (homes >= 0)].astype(np.uint32))
        inner = edges.where(homes == sites)
        positions = (inner.flags & LinkFlag.POSITION).astype(np.uint32)
        self.inner.add(np.minimum(inner.sources, inner.targets), inner.sources, inner.targets, positions)

        # A link's text is indexed with its target, so a private page's may not reach a public one,
        # and that of a page which is out of the results may reach none.
        is_open = self._is_private[edges.targets] | ~self._is_private[edges.sources]
        described = edges.where((edges.anchor_hashes != 0) & is_open & self.is_page[edges.sources])
        _count(rows["described_inlinks"], described.targets)
        self.described.add(described.targets, described.sources, described.anchor_hashes)


def _count(counts: Numbers, numbers: Numbers) -> None:
    np.add.at(counts, numbers, np.uint32(1))


def _short(counts: NDArray[np.intp] | Numbers) -> NDArray[np.uint16]:
    return counts.clip(max=0xFFFF).astype(np.uint16)


def _count_siblings(survey: _Survey) -> None:
    """Siblings link to each other. An original has more of them than its copy on another site."""
    siblings, main_outlinks = np.zeros((2, len(survey.rows)), np.uint32)
    for _, (_, sources, targets, positions) in survey.inner:
        is_mutual = among(pair(sources, targets), np.sort(pair(targets, sources)))
        _count(siblings, sources[is_mutual])
        _count(main_outlinks, sources[~is_mutual & (positions != 0)])
    survey.rows["siblings"], survey.rows["main_outlinks"] = _short(siblings), _short(main_outlinks)


def _read_rows(tables: Tables, size: int) -> Rows:
    rows = np.zeros(size, _ROW)
    for block, raw in tables.signal_blocks.items():
        rows.reshape(-1, SIGNAL_BLOCK)[block] = np.frombuffer(raw, _ROW)
    return rows


def _write_rows(tables: Tables, rows: Rows, changed: Mask) -> None:
    for block in np.flatnonzero(changed.reshape(-1, SIGNAL_BLOCK).any(axis=1)).tolist():
        tables.signal_blocks.put(block, rows.reshape(-1, SIGNAL_BLOCK)[block].tobytes())


def _mark_for_ranking(tables: Tables, rescored: Mask) -> None:
    """New scores matter only in a family, or in a cluster with two pages or more."""
    met: set[str] = set()
    for number in np.flatnonzero(rescored).tolist():
        place = tables.memberships.get(number)
        if place and place.cluster not in met:
            met.add(place.cluster)
            cluster = tables.clusters[place.cluster]
            # Redirects and predicted URLs come last.
            reasons = {tables.memberships[other].reason for other in cluster.members[1:2]}
            if cluster.family or reasons - {FoldReason.REDIRECT, FoldReason.PREDICTED}:
                tables.to_recluster.put(number, b"")


def _pagerank(survey: _Survey, fixed: NDArray[np.float32]) -> NDArray[np.float64]:
    """1 is the average page. The first URLs keep the `fixed` ranks."""
    is_page, links = survey.is_page, survey.followed
    pages = max(int(is_page.sum()), 1)
    share = _DAMPING / np.maximum(survey.followed_outlinks, 1)
    rank = is_page.astype(np.float64)
    for _ in range(_ROUNDS):
        rank[: len(fixed)] = fixed
        given, rank = rank * share, np.zeros(len(rank))
        for part, (targets, sources) in links:
            own = rank[part :: links.count]
            own += np.bincount(targets // links.count, given[sources], len(own))
        # What no link passed on is shared out evenly.
        rank += is_page * (1 - _DAMPING if len(fixed) else 1 - rank.sum() / pages)
    steps = np.round(np.log2(np.maximum(rank, 1e-9)) * _RANKS_A_DOUBLING)
    rounded: NDArray[np.float64] = is_page * 2 ** (steps / _RANKS_A_DOUBLING)
    return rounded


def _write_sites(tables: Tables, survey: _Survey, first_open: int) -> list[int]:
    """Returns the sites whose quality or age changed. A partial pass scores only the sites that are new."""
    nodes = survey.nodes
    pages = np.bincount(nodes.sites[survey.is_page], minlength=len(nodes.site_names))
    changed = []
    for number, name in enumerate(nodes.site_names):
        quality = (saturate(int(pages[number]), 100) + saturate(int(survey.from_outside[number]), 5)) / 2
        age = (nodes.newest - nodes.oldest.get(number, nodes.newest)) / YEAR
        site, stored = Site(round(quality, 2), round(age, 1)), tables.sites.get(name)
        if site != stored and not (first_open and stored):
            tables.sites.put(name, site)
            changed.append(number)
    return changed
