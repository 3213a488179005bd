"""Which URL should redirect or name a canonical, and which belong in a sitemap."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from onefold.dedup.states import holds_text, observed, redirect_chain
from onefold.dedup.urls.keys import host_of, path_of, route_of, site_of
from onefold.dedup.urls.parameters import has_params
from onefold.search.reports.audit.canonicals import is_own_part, seen_at
from onefold.search.reports.urls import host_test
from onefold.store.records import Page
from onefold.store.tables import Tables

_IGNORED_IN_A_PATH = re.compile(r"/(?=/)|(?:/(?:index|default)\.(?:s?html?|php|aspx?|jsp)|\.html?|/)$")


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
        if route_of(canonical.url):
            continue  # neither a server nor a search engine sees what follows a "#"
        for number in (best, *cluster.members[cluster.canonicals :]):
            page = tables.pages[number]
            if is_chosen(page.url) and _needs_fixing(tables, number, page, best):
                action: Literal["redirect", "canonical"]
                action = "redirect" if _may_redirect(tables, number, best) else "canonical"
                found.append(Fix(page.url, action, canonical.url, tables.memberships[number].reason))
    return found


def sitemap_urls(tables: Tables, host: str | None = None) -> list[str]:
    """The representatives that anyone may read."""
    is_chosen = _ownership(tables, host)
    pages = _representatives(tables)
    return sorted(page.url for page in pages if is_chosen(page.url) and not observed(page).with_credentials)


def _representatives(tables: Tables) -> Iterator[Page]:
    pages = (tables.pages[cluster.members[0]] for cluster in tables.clusters.values() if cluster.searchable)
    return (page for page in pages if holds_text(page) and not route_of(page.url))


def _ownership(tables: Tables, host: str | None) -> Callable[[str], bool]:
    if host:
        is_on_host = host_test(host)
        return lambda url: is_on_host(host_of(url))
    seeds = (number for number, page in tables.pages.items() if page.found_by == "seed")
    sites = {site_of(tables.pages[hop].url) for seed in seeds for hop in redirect_chain(tables, seed)}
    return lambda url: site_of(url) in sites


def _needs_fixing(tables: Tables, number: int, page: Page, best: int) -> bool:
    if route_of(page.url) or (page.seen and page.seen.redirect) or is_own_part(tables, number, page):
        return False
    seen = seen_at(tables, page)
    if seen and seen.declared:
        return redirect_chain(tables, seen.declared)[-1] != best
    return number != best


def _may_redirect(tables: Tables, number: int, best: int) -> bool:
    """Only to the same page under another spelling of its URL. Anywhere else, rel=canonical does no harm.

    At another address even the same bytes may show another picture, or have a script load other words.
    """
    page, canonical = tables.pages[number], tables.pages[best]
    if not (holds_text(page) and holds_text(canonical)) or has_params(page.url):
        return False  # a parameter may mean something to the site: a campaign, a session, a download
    if page.url.partition(":")[2] == canonical.url.partition(":")[2]:
        return False  # behind a proxy, a server cannot tell http from https
    return _essence(tables, number, page) == _essence(tables, best, canonical)


def _essence(tables: Tables, number: int, page: Page) -> tuple[object, ...]:
    """Its place, every word in it, who may read it and where its links lead."""
    seen = observed(page)
    links = {_place(tables.pages[target].url) for target in tables.link_targets(number)}
    return _place(page.url), seen.document, seen.media_type, seen.with_credentials, links


def _place(url: str) -> str:
    """The URL without what servers commonly ignore."""
    path, mark, query = path_of(url).partition("?")
    return site_of(url) + _IGNORED_IN_A_PATH.sub("", path.lower()) + mark + query
