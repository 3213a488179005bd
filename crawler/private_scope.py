"""Which hosts a crawl may reach at a private address."""

import asyncio

from onefold.crawler.addresses import is_loopback, is_private
from onefold.crawler.frontier import Frontier
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls import origin_of, seen_key, site_of


class PrivateScope:
    """Those in the scope of a private seed. A public seed gains nothing by redirecting to one."""

    def __init__(self, settings: CrawlSettings, frontier: Frontier) -> None:
        self._settings = settings
        self._frontier = frontier
        self._seeds: list[str] = []
        self._sites: set[str] = set()
        self._only_loopback = False

    async def classify(self, seeds: list[str]) -> None:
        origins = list({origin_of(seed) for seed in seeds})
        verdicts = await asyncio.gather(*(is_private(f"{origin}/") for origin in origins))
        private = {origin for origin, verdict in zip(origins, verdicts, strict=True) if verdict}
        self._seeds = [seed for seed in seeds if origin_of(seed) in private]
        self._sites = set(map(site_of, self._seeds))
        self._only_loopback = all(map(is_loopback, seeds))

    def allows(self, url: str) -> bool:
        site = site_of(url)
        if site in self._sites or (self._only_loopback and is_loopback(url)):
            return True
        if self._seeds and self._is_in_scope(url):
            self._sites.add(site)
            return True
        return False

    def _is_in_scope(self, url: str) -> bool:
        """By host, since robots.txt is asked for first, and lies outside most scopes."""
        tables, site = self._frontier.tables, site_of(url)
        for root in self._frontier.roots:
            if site_of(root) == site:
                page = tables.pages[tables.number_of(seen_key(root))]
                return bool(page.found_on) and site_of(tables.pages[page.found_on].url) in self._sites
        waiting = self._frontier.lanes.first_of(origin_of(url))
        return bool(self._settings.follow) and not self._frontier.scope.refusal(
            tables.pages[waiting].url if waiting else url
        )
