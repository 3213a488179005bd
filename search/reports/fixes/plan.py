"""Which URL should redirect or name a canonical, and which belong in a sitemap."""

from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from onefold.dedup.states import holds_text, observed, redirect_chain
from onefold.dedup.urls.clues import part_of
from onefold.dedup.urls.keys import host_of, site_of
from onefold.dedup.urls.parameters import has_params
from onefold.search.reports.audit.canonicals import is_own_part, seen_at
from onefold.search.reports.urls import host_test
from onefold.store.records import Page
from onefold.store.tables import Tables


class Fix(Struct):
    url: str
    action: Literal["redirect", "canonical"]
    target: str
    reason: str | None  # why the URL is a duplicate; None for a representative that names another


def fixes(tables: Tables, host: str | None = None) -> list[Fix]:
    """For the duplicates on one host, or on the seeds' hosts, that do not yet point to their canonical."""
    is_chosen, is_owned = _ownership(tables, host), _ownership(tables, None)
    found = []
    for summary in tables.folded.values():
        cluster = tables.clusters[summary.cluster]
        best, canonical = cluster.members[0], tables.pages[cluster.members[0]]
        if not (cluster.searchable and (is_owned(canonical.url) or is_chosen(canonical.url))):
            continue  # no owner wants their visitors sent to a stranger's copy
        for number in (best, *cluster.members[cluster.canonicals :]):
            page = tables.pages[number]
            if is_chosen(page.url) and _needs_fixing(tables, number, page, best):
                action: Literal["redirect", "canonical"]
                action = "redirect" if _may_redirect(tables, page, canonical) else "canonical"
                found.append(Fix(page.url, action, canonical.url, tables.memberships[number].reason))
    return found


def sitemap_urls(tables: Tables, host: str | None = None) -> list[str]:
    """The representatives that anyone may read."""
    is_chosen = _ownership(tables, host)
    pages = _representatives(tables)
    return sorted(page.url for page in pages if is_chosen(page.url) and not observed(page).with_credentials)


def _representatives(tables: Tables) -> Iterator[Page]:
    pages = (tables.pages[cluster.members[0]] for cluster in tables.clusters.values() if cluster.searchable)
    return filter(holds_text, pages)


def _ownership(tables: Tables, host: str | None) -> Callable[[str], bool]:
    if host:
        is_on_host = host_test(host)
        return lambda url: is_on_host(host_of(url))
    seeds = (number for number, page in tables.pages.items() if page.found_by == "seed")
    sites = {site_of(tables.pages[hop].url) for seed in seeds for hop in redirect_chain(tables, seed)}
    return lambda url: site_of(url) in sites


def _needs_fixing(tables: Tables, number: int, page: Page, best: int) -> bool:
    if (page.seen and page.seen.redirect) or is_own_part(tables, number, page):
        return False
    seen = seen_at(tables, page)
    if seen and seen.declared:
        return redirect_chain(tables, seen.declared)[-1] != best
    return number != best


def _may_redirect(tables: Tables, page: Page, canonical: Page) -> bool:
    """Only where a visitor loses nothing by it. Anywhere else, rel=canonical does no harm."""
    if not (holds_text(page) and holds_text(canonical)) or has_params(page.url):
        return False  # a parameter may mean something to the site: a campaign, a session, a download
    if part_of(page.url):
        return False  # a later page of a list may have a text of its own tomorrow
    if page.url.partition(":")[2] == canonical.url.partition(":")[2]:
        return False  # behind a proxy, a server cannot tell http from https
    ours, theirs = (tables.document(observed(each).document) for each in (page, canonical))
    same_kind = observed(page).media_type == observed(canonical).media_type
    return same_kind and all(
        getattr(ours, part) == getattr(theirs, part) for part in ("blocks", "hidden", "comments", "language")
    )
