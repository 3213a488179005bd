"""Counts the results, in all and by the values of each facet. The engine does it by the entries' profiles."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from whoosh.query import Query

from onefold.indexer.addresses import without_port
from onefold.indexer.engines.interface import MOST_PROFILES, Field
from onefold.indexer.tags import Flag, Profile, in_slot, profile_of, unpack_profile
from onefold.search.hits.catalog import Catalog
from onefold.search.query.filters import goes_by_address, passes, passing
from onefold.search.query.trees import all_of, tag, unscored, without
from onefold.search.query.view import View
from onefold.search.results import Count

_EXACT_UP_TO = 1_000  # results
_GROUP_PROFILES = 2_500  # enough for so many results, though each has two or more
_CHEAP_GROUPS = 300  # entries in shared groups that are counted exactly in any case
_EXAMINED = 1_000  # entries whose URLs are looked at one by one
_LISTED = 12  # values of a facet
_ALL = ("", "")

Value = tuple[str, str]
"""A facet and one of its values."""


class Tally(NamedTuple):
    counts: Mapping[Value, float]
    sites: set[str]
    is_approximate: bool

    @property
    def total(self) -> int:
        return round(self.counts.get(_ALL, 0))

    def of(self, facet: str) -> dict[str, int]:
        found = ((value, count) for (name, value), count in self.counts.items() if name == facet)
        return {value: round(count) for value, count in found if facet != "host" or value in self.sites}


class _Bucket(NamedTuple):
    profile: Profile
    results: float  # a fraction where it is an estimate
    group: int = 0  # if other buckets may hold the same result


def count_results(
    view: View, catalog: Catalog, words: Query, filters: Sequence[Query], *, fold: bool
) -> Tally:
    """With `fold` a family or a cluster counts once, and without it each URL that passes does."""
    query = all_of([words, passing(filters, view.lexicon.slots)]) if filters else words
    # A profile cannot tell which of an entry's URLs pass, so where that matters they are looked at.
    several = Flag.MIRRORED.value if fold else in_slot(1)
    looked_at: list[_Bucket] = []
    is_sample = False
    if any(map(goes_by_address, filters)) and view.lexicon.frequency(Field.TAGS, several):
        looked_at, is_sample = _by_rows(view, catalog, all_of([query, unscored(tag(several))]), filters)
        query = without(query, tag(several))
    buckets, is_estimate = _by_profile(view, query, fold=fold)

    counts: dict[Value, float] = defaultdict(float)
    counted: set[tuple[int, Value]] = set()
    for profile, results, group in (*looked_at, *buckets):
        for value, urls in _values(profile):
            if not (fold and group):
                counts[value] += results if fold else results * urls
            elif (group, value) not in counted:
                counted.add((group, value))
                counts[value] += results
    sites = {site for each in (*looked_at, *buckets) for site, _ in each.profile.sites}
    return Tally(counts, sites, is_sample or is_estimate)


def _by_profile(view: View, query: Query, *, fold: bool) -> tuple[list[_Bucket], bool]:
    """Most entries are a result each. The groups of the others are listed, or if they are many, estimated."""
    profiles, unseen = view.pages.profiles(query, MOST_PROFILES)
    buckets = [_Bucket(unpack_profile(profile), entries) for profile, entries in profiles.items()]
    sharing = sum(each.results for each in buckets if each.profile.is_shared) if fold else 0
    if not sharing:
        return buckets, bool(unseen)
    alone = [each for each in buckets if not each.profile.is_shared]
    shared = all_of([query, tag(Flag.SHARED)])
    if sharing <= _CHEAP_GROUPS or sum(each.results for each in alone) <= _EXACT_UP_TO:
        by_group, unlisted = view.pages.profiles(shared, _GROUP_PROFILES, by_group=True)
        if not unlisted:
            listed = (each.partition(" ") for each in by_group)
            return alone + [
                _Bucket(unpack_profile(profile), 1, int(group)) for group, _, profile in listed
            ], bool(unseen)
    share = view.pages.groups(shared) / sharing
    return alone + [
        _Bucket(each.profile, each.results * share) for each in buckets if each.profile.is_shared
    ], True


def _by_rows(
    view: View, catalog: Catalog, query: Query, filters: Sequence[Query]
) -> tuple[list[_Bucket], bool]:
    """Also tells whether those that were looked at stand for more."""
    matches = view.pages.search(query, _EXAMINED)
    weight = view.pages.count(query) / _EXAMINED if len(matches) == _EXAMINED else 1
    buckets = []
    for key, group, _ in matches:
        cluster = catalog.cluster_of(key)
        own = (row for row in (cluster.rows if cluster else ()) if row.entry == key)
        if rows := [row for row in own if all(passes(row, each) for each in filters)]:
            buckets.append(_Bucket(profile_of(rows, is_shared=True), weight, group))
    return buckets, weight > 1


@lru_cache(maxsize=2**14)
def _values(profile: Profile) -> list[tuple[Value, int]]:
    """What an entry counts for, each with its number of URLs. A bare host stands for all its ports."""
    urls: dict[Value, int] = defaultdict(int)
    for site, number in profile.sites:
        hosts = {("host", site), ("host", without_port(site))}
        for value in (_ALL, ("type", profile.type), ("lang", profile.language), *hosts):
            urls[value] += number
    return list(urls.items())


def commonest(counts: Mapping[str, int]) -> tuple[Count, ...]:
    first = heapq.nsmallest(_LISTED, ((-count, value) for value, count in counts.items() if count > 0))
    return tuple(Count(value, -count) for count, value in first)
