"""Applies filters member by member, and counts what passes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from whoosh.query import And, Query, Term

from onefold.indexer.addresses import without_port
from onefold.indexer.engines.interface import CLUSTER, PROFILE
from onefold.indexer.receipts import Row, rows_of
from onefold.search.query.filters import excludes, goes_by_profile, passes
from onefold.search.query.trees import all_of, among, unscored
from onefold.search.query.view import View
from onefold.search.results import Count, Facets
from onefold.store.tables import Tables

_LISTED = 12  # values of a facet
_EXAMINED = 40  # clusters whose members' own words are read


class Group(NamedTuple):
    """Clusters that filters cannot tell apart."""

    term: str
    clusters: int
    rows: list[tuple[Row, int]]  # each kind of member of one such cluster, with their number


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
            groups = [Group(each, 1, [(row, 1) for row in self.roster(each)]) for each in clusters]
        passing = [each.term for each in groups if any(self.passes(row) for row, _ in each.rows)]
        return Selection(all_of([query, among(passing, field)]), query, groups, field)

    def groups(self, selection: Selection, matches: int, *, fold: bool) -> list[Group]:
        if selection.groups is not None:
            return selection.groups
        only = self._view.only_profile if fold else None  # which spares a second walk over all matches
        return _by_profile({only: matches} if only else self._view.pages.profiles(selection.query))

    def doubtful(self, selection: Selection, groups: list[Group], *, fold: bool) -> list[str]:
        """The best clusters for whose count it matters which members have the words.

        They are the same whichever facets are chosen, so a count is the total that choosing it gives.
        """
        terms = [
            group.term
            for group in groups
            if (len(group.rows) if fold else sum(number for _, number in group.rows)) > 1
            and any(all(passes(row, each) for each in self._typed) for row, _ in group.rows)
        ]
        query = all_of([selection.unfiltered, among(terms, selection.field)])
        return [cluster for cluster, _ in self._view.pages.search(query, _EXAMINED).best] if terms else []

    def count(self, groups: Iterable[Group], *, fold: bool) -> tuple[int, Facets]:
        """The hits in all, and those that each value of a facet would give."""
        total = 0
        counts: dict[str, Counter[str]] = {"host": Counter(), "type": Counter(), "lang": Counter()}
        sites: set[str] = set()
        for group in groups:
            members = sum(number for row, number in group.rows if self.passes(row))
            total += group.clusters * (min(members, 1) if fold else members)
            sites.update(row.site for row, _ in group.rows)
            for facet, counted in counts.items():
                own: Counter[str] = Counter()
                for row, number in group.rows:
                    own.update(
                        dict.fromkeys(_values(row, facet) if self.passes(row, but=facet) else (), number)
                    )
                counted.update({value: group.clusters * (1 if fold else own[value]) for value in own})
        counts["host"] = Counter({site: counts["host"][site] for site in sites})
        return total, Facets(*map(_commonest, counts.values()))


def _by_profile(counts: Mapping[str, int]) -> list[Group]:
    return [Group(profile, count, rows_of(profile)) for profile, count in counts.items()]


def _values(row: Row, facet: str) -> tuple[str, ...]:
    if facet == "host":  # a host without a port stands for all its ports
        return row.site, without_port(row.site)
    return (row.type if facet == "type" else row.language,)


def _commonest(counts: Counter[str]) -> tuple[Count, ...]:
    ordered = sorted((+counts).items(), key=lambda each: (-each[1], each[0]))
    return tuple(Count(*each) for each in ordered[:_LISTED])
