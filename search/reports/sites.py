"""Answers questions on a folder's sites: which there are, which one a user means, and their home pages."""

from collections.abc import Callable, Iterator

from onefold.dedup.states import destination
from onefold.dedup.urls.keys import seen_key, site_of
from onefold.search.reports.urls import UnknownError, host_test
from onefold.store.tables import Tables

_MOST_HOMES = 100
_SITES_NAMED = 10


def site_test(host: str | None) -> Callable[[str], bool]:
    """Returns a test of whether a site, which is a host without www, falls under what the user typed."""
    if not host:
        return lambda _: True
    covers = host_test(host)
    return lambda site: covers(site) or covers(f"www.{site}")


def require_crawled(tables: Tables, host: str | None) -> None:
    """Refuses a host that was never fetched from, since its empty report would pass for a clean one."""
    if not host:
        return
    is_wanted = site_test(host)
    if not any(page.last_capture and is_wanted(site_of(page.url)) for page in tables.pages.values()):
        sites = crawled_sites(tables)
        more = f" and {len(sites) - _SITES_NAMED:,} more" if len(sites) > _SITES_NAMED else ""
        known = f" This folder has {', '.join(sites[:_SITES_NAMED])}{more}." if sites else ""
        raise UnknownError(f"The host {host} is unknown: nothing was fetched from it.{known}")


def crawled_sites(tables: Tables) -> list[str]:
    """The sites of the seeds, and those that the seeds redirect to."""
    return list(dict.fromkeys(map(site_of, tables.recall("roots", list[str]) or ())))


def seed_numbers(tables: Tables) -> Iterator[int]:
    return filter(None, (tables.number_of(seen_key(url)) for url in tables.recall("seeds", list[str]) or ()))


def has_pages(tables: Tables, *, public_only: bool) -> bool:
    if not (public_only and tables.holds_private):
        return len(tables.indexed) > 0
    clusters = (tables.clusters.get(name) for name in tables.indexed.keys())  # noqa: SIM118 - it is no dict
    return any(cluster and cluster.members[0] not in tables.pages.private for cluster in clusters)


def home_pages(tables: Tables, *, public_only: bool) -> list[str]:
    """The pages that the first seeds lead to."""
    numbers = (
        tables.number_of(seen_key(seed)) for seed in (tables.recall("seeds", list[str]) or [])[:_MOST_HOMES]
    )
    pages = (end[1] for number in numbers if number and (end := destination(tables, number)))
    return [
        page.url
        for page in pages
        if page.seen and not page.seen.failure and not (public_only and page.private)
    ]
