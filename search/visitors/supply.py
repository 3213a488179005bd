"""What a search has to show: any page at all, and the sites that it is of."""

from onefold.dedup.states import destination
from onefold.dedup.urls.keys import seen_key
from onefold.store.tables import Tables

_MOST_HOMES = 100


def has_pages(tables: Tables, *, public_only: bool) -> bool:
    if not (public_only and tables.holds_private):
        return len(tables.indexed) > 0
    clusters = (tables.clusters.get(name) for name in tables.indexed.keys())  # noqa: SIM118 - it is no dict
    return any(cluster and cluster.members[0] not in tables.pages.private for cluster in clusters)


def home_pages(tables: Tables, *, public_only: bool) -> list[str]:
    """Where the first seeds lead."""
    numbers = (
        tables.number_of(seen_key(seed)) for seed in (tables.recall("seeds", list[str]) or [])[:_MOST_HOMES]
    )
    pages = (end[1] for number in numbers if number and (end := destination(tables, number)))
    return [
        page.url
        for page in pages
        if page.seen and not page.seen.failure and not (public_only and page.private)
    ]
