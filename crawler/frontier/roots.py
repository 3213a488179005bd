"""The roots of a crawl: its seeds, and the URLs that they redirect to or are stood in for by."""

from onefold.crawler.frontier.scope import Scope
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import site_of
from onefold.store.records import Page
from onefold.store.views import Named


class Roots:
    def __init__(self, tables: Named, settings: CrawlSettings) -> None:
        self._tables = tables
        self.seeds = tables.recall("seeds", list[str]) or []
        self.urls = tables.recall("roots", list[str]) or []
        self.scope = Scope(self.urls, settings.follow, settings.block)
        self.scope_grew = False
        self._known = set(self.urls)
        self._sites = set(map(site_of, self.urls))
        self._saved = len(self.urls)

    def save(self) -> None:
        if len(self.urls) != self._saved:
            self._tables.remember("roots", self.urls)
            self._saved = len(self.urls)

    def add_seeds(self, urls: list[str]) -> None:
        self.seeds = list(dict.fromkeys([*self.seeds, *urls]))
        self._tables.remember("seeds", self.seeds)
        for url in urls:
            self.add(url)

    def add(self, url: str) -> None:
        if url not in self._known:
            self._known.add(url)
            self._sites.add(site_of(url))
            self.urls.append(url)
            self.scope.add_seed(url)
            self.scope_grew = True

    def refusal(self, page: Page, url: str) -> str | None:
        """Why the scope bars `url` in this page's role. A root's sitemaps may lie anywhere on its site."""
        is_internal = page.role in ("sitemap", "probe") and page.found_by != "link"
        anywhere = page.role == "asset" or (is_internal and site_of(url) in self._sites)
        return self.scope.refusal(url, asset=anywhere)
