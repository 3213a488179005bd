"""Editions: pages that stay apart because they state one document at different times."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from onefold.dedup.clusters.kin import series_key, versions_key
from onefold.dedup.states import holds_text, observed
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.urls.keys import seen_key
from onefold.dedup.urls.versions import currency, split_version
from onefold.store.records import Fingerprint, Page
from onefold.store.tables import Tables

_MOST = 200
"""Pages of one series that are looked at. More under one subject are a template's, not editions."""
_MOST_READ = 24
_ALIKE = 0.4


class Edition(NamedTuple):
    cluster: str
    number: int  # of its representative
    labels: tuple[str, ...]  # the versions that it holds, the most current first; or its year; or its date


def editions(tables: Tables, number: int) -> list[Edition]:
    """All editions of a page, its own among them, the current one first. Empty if it has no other."""
    page = tables.pages[number]
    if number not in tables.memberships or not _fingerprint(tables, page):
        return []
    return _by_version(tables, page) or _by_time(tables, number, page)


def _fingerprint(tables: Tables, page: Page) -> Fingerprint | None:
    return tables.fingerprints.get(observed(page).text) if holds_text(page) else None


def _likeness(tables: Tables, *pages: Page) -> float:
    return estimate_similarity(*(tables.fingerprints[observed(page).text].sketch for page in pages))


def _by_version(tables: Tables, page: Page) -> list[Edition]:
    numbered = tables.kin.get(versions_key(page.url), _MOST)
    if not numbered:
        return []
    unnumbered = tables.number_of(seen_key(split_version(page.url).place))
    pages = _pages(tables, filter(None, (*numbered, unnumbered)))
    named = {number: split_version(other.url).version for number, other in pages.items()}
    releases = [pages[number] for number, version in named.items() if version[:1].isdigit()]
    # /dev/tools/ may be no version of /tools/, and /api/ only lead to /api/v1/.
    named = {
        number: version
        for number, version in named.items()
        if (version and releases)
        or any(_likeness(tables, pages[number], other) >= _ALIKE for other in releases or [page])
    }
    # /help/12/ and /help/13/ may be two articles.
    named = {number: version for number, version in named.items() if _is_akin(tables, page, pages[number])}
    if page not in (pages[number] for number in named):
        return []
    versions: dict[tuple[str, int], list[str]] = defaultdict(list)
    for number, version in named.items():
        place = tables.memberships[number]
        versions[place.cluster, place.representative].append(version)
    found = [
        Edition(*place, tuple(label or "current" for label in sorted(labels, key=currency, reverse=True)))
        for place, labels in versions.items()
    ]
    found.sort(key=lambda edition: (currency(edition.labels[0]), edition.cluster), reverse=True)
    return found if len(found) > 1 else []


def _is_akin(tables: Tables, *pages: Page) -> bool:
    names = (tables.fingerprints[seen.text].heading or seen.title for seen in map(observed, pages))
    return len({re.sub(r"[\d\W]", "", name) for name in names}) == 1 or _likeness(tables, *pages) >= _ALIKE


def _pages(tables: Tables, numbers: Iterable[int]) -> dict[int, Page]:
    """Those that serve a text and are folded, which while a crawl runs is not all that are filed."""
    pages = {number: tables.pages[number] for number in numbers if number in tables.memberships}
    return {number: page for number, page in pages.items() if _fingerprint(tables, page)}


def _by_time(tables: Tables, number: int, page: Page) -> list[Edition]:
    pages = _alike_in_series(tables, number, page)
    if len(pages) < 2:
        return []
    from onefold.dedup.near.dating import dated  # most searches can do without NumPy

    labels = dated(number, pages, {each: tables.document(observed(p).document) for each, p in pages.items()})
    # Of several with one label, the one most like this page is its edition.
    chosen = {label: each for each, label in reversed(labels.items())}
    places = [(tables.memberships[chosen[label]], label) for label in sorted(chosen, reverse=True)]
    found = [Edition(place.cluster, place.representative, (label,)) for place, label in places]
    return found if len(found) > 1 else []


def _alike_in_series(tables: Tables, number: int, page: Page) -> dict[int, Page]:
    """The page, and then one from each other cluster, the most alike first."""
    own = tables.fingerprints[observed(page).text]
    series = tables.kin.get(series_key(page, own.heading), _MOST)
    if not 1 < len(series) < _MOST:
        return {}
    pages = _pages(tables, series)
    likeness = {each: _likeness(tables, page, other) for each, other in pages.items()}
    by_cluster = {tables.memberships[number].cluster: number}
    for each in sorted(pages, key=lambda each: (-likeness[each], pages[each].url)):
        if likeness[each] >= _ALIKE:
            by_cluster.setdefault(tables.memberships[each].cluster, each)
    return {each: pages.get(each, page) for each in list(by_cluster.values())[:_MOST_READ]}
