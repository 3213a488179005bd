"""Counts the results, in all and by the values of each facet. The engine does it by the entries' profiles."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from whoosh.query import Query

from onefold.indexer.addresses import without_port
from onefold.indexer.engines.interface import Field
from onefold.indexer.tags import Flag, Profile, in_slot, profile_of, unpack_profile
from onefold.search.hits.catalog import Catalog
from onefold.search.query.filters import goes_by_address, passes, passing
from onefold.search.query.trees import all_of, tag, unscored, without
from onefold.search.query.view import View
from onefold.search.results import Count

_PROFILES = 2_500  # enough to count 1,000 results exactly, though each has a profile or two of its own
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
    entries: int
    weight: float = 1.0  # above 1 if it also stands for entries that were not looked at


def count_results(
    view: View, catalog: Catalog, words: Query, filters: Sequence[Query], *, fold: bool
) -> Tally:
    """With `fold` a family or a cluster counts once, and without it each URL that passes does."""
    query = all_of([words, passing(filters, view.lexicon.slots)]) if filters else words
    # A profile cannot tell which of an entry's URLs pass, so where that matters they are looked at.
    several = Flag.MIRRORED.value if fold else in_slot(1)
    buckets = []
    if any(map(goes_by_address, filters)) and view.lexicon.frequency(Field.TAGS, several):
        buckets = _by_rows(view, catalog, all_of([query, unscored(tag(several))]), filters)
        query = without(query, tag(several))
    buckets += _by_profile(view, query, fold=fold)

    counts: dict[Value, float] = defaultdict(float)
    counted: set[tuple[int, Value]] = set()
    for profile, entries, weight in buckets:
        for value, urls in _values(*profile[1:]):
            if not (fold and profile.group):
                counts[value] += weight * entries * (1 if fold else urls)
            elif (profile.group, value) not in counted:
                counted.add((profile.group, value))
                counts[value] += weight
    sites = {site for each in buckets for site, _ in each.profile.sites}
    return Tally(counts, sites, any(each.weight != 1 for each in buckets))


def _by_profile(view: View, query: Query, *, fold: bool) -> list[_Bucket]:
    profiles, unseen = view.pages.profiles(query, _PROFILES)
    buckets = [_Bucket(unpack_profile(profile), entries) for profile, entries in profiles.items()]
    if not unseen:
        return buckets
    # The engine counts the entries that have a group to themselves, and estimates the groups of the others.
    shared = all_of([query, tag(Flag.SHARED)])
    in_groups = view.pages.count(shared)
    seen = [each for each in buckets if each.profile.group]
    seen_alone = sum(profiles.values()) - sum(each.entries for each in seen)
    alone = (sum(profiles.values()) + unseen - in_groups) / max(seen_alone, 1)
    if fold:
        grouped = view.pages.groups(shared) / max(len({each.profile.group for each in seen}), 1)
    else:
        grouped = in_groups / max(sum(each.entries for each in seen), 1)
    return [each._replace(weight=grouped if each.profile.group else alone) for each in buckets]


def _by_rows(view: View, catalog: Catalog, query: Query, filters: Sequence[Query]) -> list[_Bucket]:
    matches = view.pages.search(query, _EXAMINED)
    weight = view.pages.count(query) / _EXAMINED if len(matches) == _EXAMINED else 1
    buckets = []
    for key, group, _ in matches:
        cluster = catalog.cluster_of(key)
        own = (row for row in (cluster.rows if cluster else ()) if row.entry == key)
        if rows := [row for row in own if all(passes(row, each) for each in filters)]:
            buckets.append(_Bucket(profile_of(rows, group), 1, weight))
    return buckets


@lru_cache(maxsize=2**14)
def _values(type: str, language: str, sites: tuple[tuple[str, int], ...]) -> list[tuple[Value, int]]:
    """What an entry counts for, each with its number of URLs. A bare host stands for all its ports."""
    urls: dict[Value, int] = defaultdict(int)
    for site, number in sites:
        for value in {_ALL, ("type", type), ("lang", language), ("host", site), ("host", without_port(site))}:
            urls[value] += number
    return list(urls.items())


def commonest(counts: Mapping[str, int]) -> tuple[Count, ...]:
    first = heapq.nsmallest(_LISTED, ((-count, value) for value, count in counts.items() if count > 0))
    return tuple(Count(value, -count) for count, value in first)
