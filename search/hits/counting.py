"""Counts the results, in all and by the values of each facet. The engine counts the entries' facet keys."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from onefold.indexer.addresses import without_port
from onefold.indexer.engines.interface import MOST_FACET_KEYS, Snapshot
from onefold.indexer.engines.queries import Field, Query, all_of, constant, tag, without
from onefold.indexer.tags import FacetKey, Flag, of_url, unpack_facet_key
from onefold.search.hits.retrieval import Criteria, Search
from onefold.search.query.filters import is_about_address
from onefold.search.results import Count

_EXACT_UP_TO = 1_000  # results
_GROUP_KEYS = 2_500  # These are enough for so many results, though each has two or more.
_CHEAP_GROUPS = 300  # So many entries in shared groups are counted exactly in any case.
_EXAMINED = 1_000  # entries whose URLs are looked at one by one
_LISTED = 12  # values of a facet
_ALL = ("", "")


class ResultCounts(NamedTuple):
    total: int
    facets: Mapping[str, dict[str, int]]
    is_approximate: bool


class _Bucket(NamedTuple):
    key: FacetKey
    results: float  # a fraction where it is an estimate
    group: int = 0  # set if other buckets may hold the same result


def count_results(search: Search, criteria: Criteria, *, fold: bool) -> ResultCounts:
    """With `fold` a family or a cluster counts once, and without it each URL that passes does."""
    lexicon = search.lexicon
    words = criteria.query(search.expander, language=criteria.intent.language)
    query = lexicon.visible(search.filtered(words))
    # A facet key cannot tell which of an entry's URLs pass, so where that matters they are looked at.
    several = Flag.MIRRORED if fold else of_url(1)
    examined: list[_Bucket] = []
    if any(map(is_about_address, search.filters)) and lexicon.frequency(Field.TAGS, several):
        examined = _by_members(search, all_of(query, constant(tag(several))))
        query = without(query, tag(several))
    buckets, is_estimate = _by_facet_keys(lexicon.snapshot, query, fold=fold)

    counts: dict[tuple[str, str], float] = defaultdict(float)
    counted: set[tuple[int, tuple[str, str]]] = set()
    for key, results, group in (*examined, *buckets):
        for value, urls in _values(key).items():
            if not (fold and group and (group, value) in counted):
                counted.add((group, value))
                counts[value] += results if fold else results * urls
    sites = {site for each in (*examined, *buckets) for site, _ in each.key.sites}
    facets: dict[str, dict[str, int]] = defaultdict(dict)
    for (facet, name), count in counts.items():
        if facet != "host" or name in sites:
            facets[facet][name] = round(count)
    is_sample = any(each.results > 1 for each in examined)
    return ResultCounts(round(counts[_ALL]), facets, is_estimate or is_sample)


def _by_facet_keys(snapshot: Snapshot, query: Query, *, fold: bool) -> tuple[list[_Bucket], bool]:
    """Most entries are a result each. The groups of the others are listed, or if they are many, estimated."""
    keys, unlisted_keys = snapshot.facet_keys(query, MOST_FACET_KEYS)
    buckets = [_Bucket(unpack_facet_key(key), entries) for key, entries in keys.items()]
    sharing = [each for each in buckets if each.key.is_shared]
    if not (fold and sharing):
        return buckets, bool(unlisted_keys)
    alone = [each for each in buckets if not each.key.is_shared]
    shared, entries = all_of(query, tag(Flag.SHARED)), sum(each.results for each in sharing)
    if entries <= _CHEAP_GROUPS or sum(each.results for each in alone) <= _EXACT_UP_TO:
        by_group, unlisted_groups = snapshot.facet_keys(shared, _GROUP_KEYS, by_group=True)
        if not unlisted_groups:
            listed = (each.split(" ", 1) for each in by_group)
            groups = [_Bucket(unpack_facet_key(key), 1, int(group)) for group, key in listed]
            return alone + groups, bool(unlisted_keys)
    share = snapshot.groups(shared) / entries
    return alone + [_Bucket(each.key, each.results * share) for each in sharing], True


def _by_members(search: Search, query: Query) -> list[_Bucket]:
    """If the entries are too many to be looked at, a sample stands for them."""
    matches = search.lexicon.search(query, _EXAMINED)
    weight = search.lexicon.count(query) / _EXAMINED if len(matches) == _EXAMINED else 1
    buckets = []
    for key, group, _ in matches:
        cluster = search.catalog.cluster_of(key)
        if cluster and (members := search.matching(cluster, [key])):
            buckets.append(_Bucket(FacetKey.of(members, is_shared=True), weight, group))
    return buckets


@lru_cache(maxsize=2**14)
def _values(key: FacetKey) -> dict[tuple[str, str], int]:
    """The facets' values that an entry counts for, each with its number of URLs."""
    urls: dict[tuple[str, str], int] = defaultdict(int)
    for site, number in key.sites:
        hosts = {("host", site), ("host", without_port(site))}  # A bare host stands for all its ports.
        for value in (_ALL, ("type", key.type), ("lang", key.language), *hosts):
            urls[value] += number
    return urls


def commonest(counts: Mapping[str, int]) -> tuple[Count, ...]:
    first = heapq.nsmallest(_LISTED, ((-count, value) for value, count in counts.items() if count > 0))
    return tuple(Count(value, -count) for count, value in first)
