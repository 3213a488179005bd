"""Makes the requests of logins, browsers and link checks, under the same pace and rules as the
crawl's own.
"""

import asyncio

from onefold import clock
from onefold.crawler.fetch.access import origins_named
from onefold.crawler.fetch.client import Request
from onefold.crawler.fetch.cookies import is_same_site
from onefold.crawler.fetch.fetcher import Fetcher
from onefold.crawler.fetch.robots import RobotsRules, fetch_robots
from onefold.crawler.fetch.session.login import LoginError
from onefold.crawler.frontier.scope import Scope
from onefold.crawler.messages import Response
from onefold.crawler.render.resources import RefusedError
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.spider.hosts import Hosts, Origin
from onefold.dedup.urls.actions import is_action
from onefold.dedup.urls.keys import origin_of
from onefold.store.progress import Progress
from onefold.store.records import Robots


class SideRequests:
    def __init__(
        self, settings: CrawlSettings, scope: Scope, hosts: Hosts, fetcher: Fetcher, progress: Progress
    ) -> None:
        self._settings = settings
        self._scope = scope
        self._hosts = hosts
        self._fetcher = fetcher
        self._progress = progress
        self._named = {origin for host in settings.hosts for origin in origins_named(host)}
        self._robots: dict[str, asyncio.Task[RobotsRules]] = {}  # These are for origins outside the crawl.

    async def pause(self, url: str) -> None:
        """Waits between two requests of one fetch, which keeps its connection meanwhile."""
        host = self._hosts.origin(origin_of(url)).host
        host.pace.rest(clock.monotonic())
        await self._hosts.wait_for_turn(host, is_connected=True)
        host.pace.rest(clock.monotonic())
        self._progress.requests += 1

    def is_blocked(self, url: str) -> bool:
        return bool(self._scope.refusal(url, asset=True))

    def check_credentials(self, url: str, page: str) -> None:
        """Refuses credentials to another site's page, whose script could read a private answer and send it
        away.
        """
        is_a_stranger = self._fetcher.has_credentials(url) and origin_of(page) not in self._named
        if is_a_stranger and not is_same_site(url, page):
            raise RefusedError("needs credentials, and this page's host is not under [crawl.hosts]")

    async def admit(self, url: str) -> None:
        """Waits until a browser's request may be made, or raises RefusedError."""
        if len(url) > self._settings.limits.url_length:
            raise RefusedError("is too long")
        if self.is_blocked(url):
            raise RefusedError("matches a pattern under `block`")
        if is_action(url):
            raise RefusedError("would change the site")
        origin = self._hosts.origin(origin_of(url))
        if self._settings.obey_robots:
            robots = origin.robots or await self.robots_of(origin)
            if robots.unreachable:
                raise RefusedError(f"was not asked for: {robots.unreachable}")
            if not robots.allows(url):
                raise RefusedError("is forbidden by robots.txt")
        await self._hosts.wait_for_turn(origin.host)
        if given_up := origin.host.pace.given_up:
            raise RefusedError(f"was not asked for: its host {given_up.cause}")

    async def load(self, request: Request, referrer: str) -> Response:
        host, started = self._hosts.origin(origin_of(request.url)).host, clock.monotonic()
        # If the request is cancelled, this blank response keeps the host from being blamed.
        response = Response(request.url, clock.now())
        self._hosts.connect(host)
        try:
            response = await self._fetcher.load(request, referrer, self.pause)
            return response
        except LoginError as error:  # The error cannot end the crawl from inside the browser.
            if str(error) not in self._progress.problems:
                self._progress.problems.append(str(error))
            self._progress.went_wrong = True
            raise RefusedError("is behind a login that failed") from None
        finally:
            self._progress.requests += 1
            self._progress.bytes += len(response.body)
            self._hosts.disconnect(host, response, started)

    async def fetch_robots(self, origin: Origin) -> tuple[Robots, list[Response]]:
        """Fetches robots.txt, and frees the connection that the caller took for it."""
        started = clock.monotonic()
        record, responses = await fetch_robots(self._fetcher, origin.name, self.pause)
        self._progress.requests += len(responses)
        self._hosts.disconnect(origin.host, responses[-1], started)
        return record, responses

    async def robots_of(self, origin: Origin) -> RobotsRules:
        if origin.name not in self._robots:
            self._robots[origin.name] = asyncio.create_task(self._read_robots(origin))
        return await asyncio.shield(self._robots[origin.name])

    async def _read_robots(self, origin: Origin) -> RobotsRules:
        host = origin.host
        await self._hosts.wait_for_turn(host)
        self._hosts.connect(host)
        record, _ = await self.fetch_robots(origin)
        rules = RobotsRules(record, origin.name, self._settings.user_agent)
        host.pace.keep_crawl_delay(max(rules.delay or 0.0, host.crawl_delay), clock.monotonic())
        return rules
