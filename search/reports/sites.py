"""The sites of a folder, and the one that a user names."""

from collections.abc import Callable, Iterator

from onefold.dedup.urls.keys import seen_key, site_of
from onefold.search.reports.urls import UnknownError, host_test
from onefold.store.tables import Tables

_SITES_NAMED = 10


def site_test(host: str | None) -> Callable[[str], bool]:
    """Whether a site, which is a host without www, falls under what the user typed."""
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
    """Those of the seeds, and those that the seeds redirect to."""
    return list(dict.fromkeys(map(site_of, tables.recall("roots", list[str]) or ())))


def seed_numbers(tables: Tables) -> Iterator[int]:
    return filter(None, (tables.number_of(seen_key(url)) for url in tables.recall("seeds", list[str]) or ()))
