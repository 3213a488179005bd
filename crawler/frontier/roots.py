"""Keeps a crawl's roots, which make its scope: the seeds, their redirect targets and their twins."""

from collections import defaultdict

from onefold.crawler.frontier.forgotten import Forgotten
from onefold.crawler.frontier.scope import Scope
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.store.reasons import Exclusion, FoundBy
from onefold.store.records import Page
from onefold.store.tables import Tables


class Roots:
    def __init__(self, tables: Tables, settings: CrawlSettings) -> None:
        self._tables = tables
        self.seeds = tables.recall("seeds", list[str]) or []
        self.urls = tables.recall("roots", list[str]) or []
        self.forgotten = Forgotten.of(tables)
        self.scope_grew = False
        self._settings = settings
        self._sitemap_sites = set(tables.recall("sitemap_sites", list[str]) or ())
        self._blocks = tables.recall("decided_blocks", list[str]) or []
        self._removed = tables.recall("removed_sites", dict[str, list[str]]) or {}  # each seed with its roots
        self._rebuild_scope()

    def _rebuild_scope(self) -> None:
        self.scope = Scope(self.urls, self._settings.follow, [*self._settings.block, *self._blocks])
        self._removed_scope = Scope(url for urls in self._removed.values() for url in urls)
        self._known = set(self.urls)
        self.sites = set(map(site_of, self.urls))
        self._saved = len(self.urls)
        self.by_origin: dict[str, list[str]] = defaultdict(list)
        for url in self.urls:
            self.by_origin[origin_of(url)].append(url)

    def save(self) -> None:
        if len(self.urls) != self._saved:
            self._tables.remember("roots", self.urls)
            self._saved = len(self.urls)

    @property
    def revision(self) -> int:
        """Changes when the scope does more than grow, so that every URL must be reviewed."""
        return self._tables.recall("scope_revision", int) or 0

    def _revise(self) -> None:
        self._tables.remember("scope_revision", self.revision + 1)

    def add_seeds(self, urls: list[str]) -> None:
        if self._removed and not set(urls) <= set(self.seeds):
            self._revise()  # A new seed may bring a removed site's pages back.
        self.seeds = list(dict.fromkeys([*self.seeds, *urls]))
        self._tables.remember("seeds", self.seeds)
        for url in urls:
            self.add(url)

    def add(self, url: str) -> None:
        if url not in self._known:
            self._known.add(url)
            self.sites.add(site_of(url))
            self.urls.append(url)
            self.by_origin[origin_of(url)].append(url)
            self.scope.add_seed(url)
            self.scope_grew = True

    def drop(self, seed: str, root_keys: set[str]) -> None:
        """Forgets a seed, and the roots with these seen keys unless they are seeds too."""
        self.seeds.remove(seed)
        self._revise()
        self.urls[:] = [url for url in self.urls if seen_key(url) not in root_keys or url in self.seeds]
        self._tables.remember("seeds", self.seeds)
        self._tables.remember("roots", self.urls)
        self._rebuild_scope()

    def block(self, patterns: list[str]) -> None:
        """Sets the patterns that the owner has blocked beside those of the settings."""
        self._blocks = patterns
        self._tables.remember("decided_blocks", patterns)
        self.save()
        self._rebuild_scope()

    def exclude(self, seed: str, roots: list[str]) -> None:
        """Blocks what lies below a dropped seed's roots, unless it is in scope for another reason."""
        self._removed[seed] = roots
        self._tables.remember("removed_sites", self._removed)
        self._rebuild_scope()

    def restore(self, seed_keys: set[str]) -> list[str]:
        """Undoes `exclude` for the seeds with these seen keys, and returns them."""
        seeds = [seed for seed in self._removed if seen_key(seed) in seed_keys]
        self.urls += [url for seed in seeds for url in self._removed.pop(seed) if url not in self._known]
        self._tables.remember("removed_sites", self._removed)
        self.save()
        self._rebuild_scope()
        return seeds

    def allow_sitemaps_beside(self, url: str) -> None:
        """Allows sitemaps on this URL's site, since a root's robots.txt may name one on any host."""
        if site_of(url) not in self.sites | self._sitemap_sites:
            self._sitemap_sites.add(site_of(url))
            self._tables.remember("sitemap_sites", sorted(self._sitemap_sites))

    def refusal(self, page: Page, url: str) -> Exclusion | None:
        """Why the scope bars `url` in this page's role. A root's sitemaps may lie anywhere on its site."""
        if url in self.forgotten:
            return Exclusion.FORGOTTEN
        anywhere = page.role == "asset"
        lists_versions = url.endswith(".json")  # Such a list lies above the versions that it names.
        if page.role in ("sitemap", "probe") and (page.found_by != FoundBy.LINK or lists_versions):
            anywhere = site_of(url) in self.sites or site_of(url) in self._sitemap_sites
        refusal = self.scope.refusal(url, asset=anywhere)
        is_removed = refusal == Exclusion.SCOPE and self._removed and not self._removed_scope.refusal(url)
        return Exclusion.BLOCKED if is_removed else refusal
