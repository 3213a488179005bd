"""Decides which hosts a crawl may reach at a private address."""

import asyncio

from onefold.crawler.fetch.addresses import LOOKUP_SECONDS, PROXIED_LOOKUP_SECONDS, is_loopback, is_private
from onefold.crawler.frontier.queues import Queues
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.states import leads_to
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.dedup.urls.patterns import Patterns
from onefold.store.views import NamedUrls

_LOOKUPS_AT_ONCE = 64


class PrivateScope:
    """The sites of the private seeds, those that they redirect to, and those that `follow` adds to them.

    A public seed gains nothing by redirecting to a private address, nor by resolving to one in a later run.
    """

    def __init__(self, tables: NamedUrls, settings: CrawlSettings, roots: Roots, queues: Queues) -> None:
        self._tables = tables
        self._settings = settings
        self._roots = roots
        self._queues = queues
        self._follow = Patterns(settings.follow)
        self._private_seeds: list[str] = []
        self._sites: set[str] = set()
        self._roots_followed = 0
        self._only_loopback = False

    async def classify(self, seeds: list[str]) -> None:
        """Looks up the seeds' names that no earlier run has resolved."""
        settings = self._settings
        if settings.allow_private:
            return
        verdicts = self._tables.recall("private_origins", dict[str, bool]) or {}
        seconds = PROXIED_LOOKUP_SECONDS if settings.proxy else LOOKUP_SECONDS
        room = asyncio.Semaphore(_LOOKUPS_AT_ONCE)

        async def look_up(origin: str) -> None:
            async with room:
                verdict = await is_private(f"{origin}/", seconds)
            if verdict is not None:
                verdicts[origin] = verdict

        await asyncio.gather(*map(look_up, set(map(origin_of, seeds)) - set(verdicts)))
        self._tables.remember("private_origins", verdicts)
        self._private_seeds = [seed for seed in seeds if verdicts.get(origin_of(seed))]
        self._sites = set(map(site_of, self._private_seeds))
        self._only_loopback = all(map(is_loopback, seeds))

    def allows(self, url: str) -> bool:
        if not self._private_seeds:
            return False
        site = site_of(url)
        if site in self._sites or (self._only_loopback and is_loopback(url)):
            return True
        self._follow_seeds()
        if self._is_followed(url):
            self._sites.add(site)
        return site in self._sites

    def _follow_seeds(self) -> None:
        """Adds the sites that the private seeds lead to. Each such step adds a root to the frontier."""
        if self._roots_followed == len(self._roots.urls):
            return
        self._roots_followed = len(self._roots.urls)
        visited = {0}
        for seed in self._private_seeds:
            number = self._tables.number_of(seen_key(seed))
            while number not in visited:
                visited.add(number)
                page = self._tables.pages[number]
                self._sites.add(site_of(page.url))
                number = leads_to(page)

    def _is_followed(self, url: str) -> bool:
        """Whether `follow` covers a URL.

        For robots.txt, which few patterns match, the host's first queued URL decides.
        """
        if not self._follow:
            return False
        if self._follow.matches(url):
            return True
        waiting = self._queues.first_of(origin_of(url))
        return bool(waiting) and self._follow.matches(self._tables.pages[waiting].url)
