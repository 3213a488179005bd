"""Tests the images and links that a crawl does not follow, and keeps only what became of each."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from onefold import clock
from onefold.crawler.fetch.client import Request, location_of
from onefold.crawler.fetch.fetcher import Fetcher
from onefold.crawler.fetch.sources import stand_in_for
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.messages import Response
from onefold.crawler.policy.pace import backoff, is_worth_retrying
from onefold.crawler.render.resources import RefusedError
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.spider.hosts import Hosts
from onefold.crawler.spider.side_requests import SideRequests
from onefold.dedup.urls.keys import origin_of, path_of, resolve, seen_key, site_of, without_route
from onefold.store.documents import markup_of
from onefold.store.findings import LinkCheck
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import LinkFlag, Page, Stage
from onefold.store.tables import Tables

_BATCH = 5000  # URLs in memory at once
_SILENT_SITES = 3  # If so many fail and no other site answers, our own network is down.


class LinkChecker:
    def __init__(
        self, tables: Tables, settings: CrawlSettings, roots: Roots, fetcher: Fetcher, progress: Progress
    ) -> None:
        self._tables, self._settings, self._progress = tables, settings, progress
        self._hosts = Hosts(settings)
        for origin in roots.by_origin:  # The crawl has only just asked these hosts.
            self._hosts.origin(origin).host.pace.rest(clock.monotonic())
        self._side = SideRequests(settings, roots.scope, self._hosts, fetcher, progress)
        self._has_credentials = fetcher.has_credentials
        self._started = clock.now()
        self._own_sites = roots.sites
        self._unanswered: list[str] = []
        self._has_network = False
        self.stopped = False

    def stop(self) -> None:
        self.stopped = True

    async def run(self, tick: Callable[[], None], *, only_folders: bool, again: bool) -> None:
        """Tests the links. One that worked is not tested again for `first_hours`, unless `again` is set."""
        trusted_since = self._started - (0 if again else self._settings.recrawl.first_hours * 3600)
        urls = (url for url in self._targets() if self._is_due(url, trusted_since, only_folders=only_folders))
        while not self.stopped and (batch := dict.fromkeys(islice(urls, _BATCH))):
            by_site: dict[str, list[str]] = defaultdict(list)
            for url in batch:
                by_site[site_of(url)].append(url)
            sites = iter(by_site.values())
            await asyncio.gather(*(self._work(sites, tick) for _ in range(self._settings.concurrency)))
        if not self._has_network and len(set(map(site_of, self._unanswered))) >= _SILENT_SITES:
            for url in self._unanswered:
                self._tables.link_checks.put(url, LinkCheck(clock.now(), failure=Failure.OUTAGE))
            self._progress.notes.append("No other site answered, so the outgoing links count as not tested.")

    def _targets(self) -> Iterator[str]:
        tables, offered = self._tables, bytearray(len(self._tables.pages) + 1)
        for number, page in tables.pages.items():
            if page.role != "page" or not page.seen or page.stage == Stage.SKIPPED:
                continue
            if links := tables.links.get(number):
                for target, flags in zip(tables.link_targets(number), links.flags, strict=True):
                    if not (offered[target] or flags & (LinkFlag.ASSET | LinkFlag.SITEMAP)):
                        offered[target] = True
                        if self._is_left_to_us(linked := tables.pages[target]):
                            yield without_route(linked.url)
            if (document := tables.document_of(page)) and (markup := markup_of(document)):
                base = resolve(page.url, markup.base) or page.url
                for url in filter(None, (resolve(base, href) for href in markup.images)):
                    known = tables.number_of(seen_key(url))
                    if not (known and tables.pages[known].seen):
                        yield url

    def _is_left_to_us(self, page: Page) -> bool:
        """Whether the crawl skipped a link that is safe to test.

        One behind a login is not, since it may change something.
        """
        is_skipped = page.stage == Stage.SKIPPED and page.skipped in (Exclusion.SCOPE, Exclusion.NOFOLLOW)
        return is_skipped and not (page.unsafe or self._has_credentials(page.url))

    def _is_due(self, url: str, trusted_since: float, *, only_folders: bool) -> bool:
        stand_in = stand_in_for(url, self._settings.stand_ins)
        last = self._tables.link_checks.get(url)
        if last and last.time >= self._started:
            return False
        if stand_in and stand_in.is_folder:
            # What lies beside the folder's address is in no folder, and cannot be tested.
            return path_of(url).startswith(path_of(stand_in.address))
        return not only_folders and not (last and 0 < last.status < 300 and last.time >= trusted_since)

    async def _work(self, sites: Iterator[list[str]], tick: Callable[[], None]) -> None:
        for urls in sites:
            for url in urls:
                if self.stopped:
                    return
                self._tables.link_checks.put(url, check := await self._check(url))
                self._progress.links_checked += 1
                if not self._has_network and site_of(url) not in self._own_sites:
                    self._has_network = bool(check.status)
                    if check.failure in (Failure.DNS, Failure.CONNECTION):
                        self._unanswered.append(url)
                tick()

    async def _check(self, url: str) -> LinkCheck:
        for _ in range(self._settings.limits.redirect_hops + 1):
            try:
                response = await self._ask(url)
            except RefusedError:
                return LinkCheck(clock.now(), failure=Failure.REFUSED)
            if response.failure or (location := location_of(response)) is None:
                return LinkCheck(clock.now(), response.status, response.failure)
            url = location
        return LinkCheck(clock.now(), failure=Failure.REDIRECT_LOOP)

    async def _ask(self, url: str) -> Response:
        """Makes a GET and does not read its body, since many servers answer HEAD wrongly."""
        if self._settings.obey_robots and not self._side.is_blocked(url):
            robots = await self._side.robots_of(self._hosts.origin(origin_of(url)))
            if robots.failure:  # the host itself cannot be reached
                return Response(url, clock.now(), failure=robots.failure)
        for attempt in range(self._settings.retries + 1):
            await asyncio.sleep(backoff(attempt - 1) if attempt else 0)
            await self._side.admit(url)
            response = await self._side.load(Request(url, "probe", first_bytes=1), "")
            if not is_worth_retrying(response):
                break
        return response
