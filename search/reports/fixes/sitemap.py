"""Writes a sitemap of the pages of one site that are worth finding."""

from collections import Counter
from collections.abc import Iterator
from html import escape

from onefold.dedup.states import observed, redirect_chain
from onefold.dedup.urls.keys import origin_of, path_of, route_of, site_of
from onefold.dedup.urls.parameters import has_params
from onefold.search.reports.audit.contents import THIN_WORDS, word_count
from onefold.search.reports.audit.duplicates import Duplicates, best_of_each_site
from onefold.search.reports.sites import site_test
from onefold.store.documents import markup_of
from onefold.store.errors import UsageError
from onefold.store.records import Page
from onefold.store.tables import Tables

# The protocol's limits.
SITEMAP_URLS = 50_000
SITEMAP_BYTES = 50_000_000
_LONGEST_URL = 2047

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
_SITES_NAMED = 10


def sitemap_urls(tables: Tables, host: str | None = None) -> list[str]:
    """The URLs to list.

    A sitemap covers one scheme and host, so it takes the site's origin with most pages.
    """
    is_wanted = site_test(host)
    pointed_to = {fix.url: fix.target for fix in Duplicates(tables).fixes()}
    pages = (each for cluster in tables.clusters.values() for each in best_of_each_site(tables, cluster))
    urls = {
        pointed_to.get(page.url, page.url)
        for number, page in pages
        if is_wanted(site_of(page.url)) and _is_worth_listing(tables, number, page)
    }
    sites = sorted(set(map(site_of, urls)))
    # A host covers its subdomains, which are sites of their own.
    sites = (
        [site for site in sites if not any(site.endswith(f".{above}") for above in sites)] if host else sites
    )
    if len(sites) > 1:
        raise UsageError(
            f"A sitemap is for one site. Choose a host, such as {' or '.join(sites[:_SITES_NAMED])}."
        )
    origins = Counter(origin_of(url) for url in urls if site_of(url) in sites)
    origin = max(origins, key=lambda each: (origins[each], each), default="")
    return sorted(url for url in urls if origin_of(url) == origin and len(url) <= _LONGEST_URL)


def _is_worth_listing(tables: Tables, number: int, page: Page) -> bool:
    seen = observed(page)
    if page.private or route_of(page.url) or not seen.document:
        return False
    if seen.declared and redirect_chain(tables, seen.declared)[-1] != number:
        return False
    if path_of(page.url) == "/" or page.depth == 0:
        return True
    if seen.lists_others and has_params(page.url):  # It is another order, a filter or a later page of a list.
        return False
    document = tables.document(seen.document)
    markup = markup_of(document)
    if markup and markup.asks_for_account:
        return False
    # A page such as a basket has little text, and only the menus link to it.
    is_thin = word_count(tables, seen, document) < THIN_WORDS
    return not is_thin or page.in_sitemap or tables.signals(number).main_inlinks > 0


def sitemap_xml(urls: list[str], part: int = 0) -> Iterator[str]:
    """Writes the sitemap.

    If it is too large for one file, part 0 is an index of `sitemap-1.xml` and so on.
    """
    longest = max((len(_entry("url", url)) for url in urls), default=1)
    size = min(SITEMAP_URLS, SITEMAP_BYTES // longest)
    parts = max(-(-len(urls) // size), 1)
    if part > parts:
        raise UsageError(f"The sitemap has no part {part}. Its last is {parts}.")
    root, entry = "urlset", "url"
    if part:
        urls = urls[(part - 1) * size : part * size]
    elif parts > 1:
        root, entry = "sitemapindex", "sitemap"
        urls = [f"{origin_of(urls[0])}/sitemap-{number}.xml" for number in range(1, parts + 1)]
    return iter(
        [_XML, f'<{root} xmlns="{_NAMESPACE}">\n', *(_entry(entry, url) for url in urls), f"</{root}>\n"]
    )


def _entry(name: str, url: str) -> str:
    return f"  <{name}><loc>{escape(url)}</loc></{name}>\n"
