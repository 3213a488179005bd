"""Applies filters member by member, and counts what passes."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from whoosh.query import And, Query, Term

from onefold.indexer.addresses import without_port
from onefold.indexer.engines.interface import CLUSTER, PROFILE
from onefold.indexer.receipts import Kinds, Row, rows_of
from onefold.search.query.filters import excludes, goes_by_profile, passes
from onefold.search.query.trees import all_of, among, unscored
from onefold.search.query.view import View
from onefold.search.results import Count, Facets
from onefold.store.tables import Tables

_FACETS = ("host", "type", "lang")
_LISTED = 12  # values of a facet
_EXAMINED = 40  # clusters whose members' own words are read


class Group(NamedTuple):
    """Clusters that filters cannot tell apart."""

    term: str
    clusters: int
    rows: Kinds  # of one such cluster


class Selection(NamedTuple):
    query: Query  # matches the clusters that have a member that passes
    unfiltered: Query
    groups: list[Group] | None = None  # None if there was no need to look at them
    field: str = PROFILE  # of the groups' terms


class Sieve:
    """Serves one search. `chosen` holds the facets' filters, each of which its own facet's counts ignore."""

    def __init__(self, tables: Tables, view: View, typed: list[Query], chosen: Mapping[str, str]) -> None:
        self._tables = tables
        self._view = view
        self._typed = typed
        self._chosen = {facet: Term(facet, value) for facet, value in chosen.items()}
        self.is_open = not typed and not chosen

    def passes(self, row: Row, *, but: str = "") -> bool:
        chosen = (term for facet, term in self._chosen.items() if facet != but)
        return all(passes(row, each) for each in (*self._typed, *chosen))

    def roster(self, cluster: str) -> list[Row]:
        return self._view.roster(self._tables, cluster)

    def select(self, query: Query) -> Selection:
        if self.is_open:
            return Selection(query, query)
        pages = self._view.pages
        if all(map(goes_by_profile, self._typed)):
            field, groups = PROFILE, _by_profile(pages.profiles(query))
        else:
            # The engine knows whether some member passes each filter, which leaves fewer to look at.
            field, needed = CLUSTER, And([each for each in self._typed if not excludes(each)])
            likely = all_of([query, unscored(self._view.in_pages.expand(needed))])
            clusters = (cluster for cluster, _ in pages.search(likely, pages.size).best)
            groups = [Group(each, 1, one_each(self.roster(each))) for each in clusters]
        passing = [each.term for each in groups if any(self.passes(row) for row, _ in each.rows)]
        return Selection(all_of([query, among(passing, field)]), query, groups, field)

    def groups(
        self, selection: Selection, matches: int, first: Collection[str], *, fold: bool
    ) -> list[Group]:
        if selection.groups is not None:
            return selection.groups
        # Either way spares a second walk over all that the words are in.
        if fold and (only := self._view.only_profile):
            return _by_profile({only: matches})
        query = self._view.lexicon.visible(among(first)) if len(first) == matches else selection.query
        return _by_profile(self._view.pages.profiles(query))

    def doubtful(self, selection: Selection, groups: list[Group], *, fold: bool) -> list[str]:
        """The best clusters for whose count it matters which members have the words.

        They are the same whichever facets are chosen, so a count is the total that choosing it gives.
        """
        terms = [
            group.term
            for group in groups
            if (len(group.rows) > 1 or (not fold and any(number > 1 for _, number in group.rows)))
            and any(all(passes(row, each) for each in self._typed) for row, _ in group.rows)
        ]
        query = all_of([selection.unfiltered, among(terms, selection.field)])
        return [cluster for cluster, _ in self._view.pages.search(query, _EXAMINED).best] if terms else []

    def count(self, groups: Iterable[Group], *, fold: bool) -> tuple[int, Facets]:
        """The hits in all, and those that each value of a facet would give."""
        total, counts = 0, defaultdict[tuple[str, str], int](int)
        sites: set[str] = set()
        for _, clusters, rows in groups:
            share = _open_share(rows, fold) if self.is_open else _share(rows, fold, self.passes)
            total += clusters * share.hits
            sites.update(share.sites)
            for value, hits in share.by_value:
                counts[value] += clusters * hits
        return total, Facets(
            _commonest((site, counts["host", site]) for site in sites),
            *(
                _commonest((value, count) for (of, value), count in counts.items() if of == facet)
                for facet in _FACETS[1:]
            ),
        )


class _Share(NamedTuple):
    """What one cluster adds to the counts."""

    hits: int
    by_value: list[tuple[tuple[str, str], int]]  # by facet and value
    sites: list[str]


def _share(rows: Kinds, fold: bool, passes: Callable[..., bool]) -> _Share:
    members = sum(number for row, number in rows if passes(row))
    own: dict[tuple[str, str], int] = {}
    for facet in _FACETS:
        for row, number in rows:
            for value in set(_values(row, facet)) if passes(row, but=facet) else ():
                own[facet, value] = 1 if fold else own.get((facet, value), 0) + number
    return _Share(min(members, 1) if fold else members, list(own.items()), [row.site for row, _ in rows])


@lru_cache(maxsize=2**14)
def _open_share(rows: Kinds, fold: bool) -> _Share:
    return _share(rows, fold, lambda row, but="": True)


def one_each(rows: Iterable[Row]) -> Kinds:
    return tuple((row, 1) for row in rows)


def _by_profile(counts: Mapping[str, int]) -> list[Group]:
    return [Group(profile, count, rows_of(profile)) for profile, count in counts.items()]


def _values(row: Row, facet: str) -> tuple[str, ...]:
    if facet == "host":  # a host without a port stands for all its ports
        return row.site, without_port(row.site)
    return (row.type if facet == "type" else row.language,)


def _commonest(counts: Iterable[tuple[str, int]]) -> tuple[Count, ...]:
    first = heapq.nsmallest(_LISTED, ((-count, value) for value, count in counts if count > 0))
    return tuple(Count(value, -count) for count, value in first)
