"""Asks for a control when a host gives a streak of bad answers, and acts on what it shows."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from onefold.crawler.fetch.client import Request
from onefold.crawler.frontier import transitions
from onefold.crawler.messages import Response
from onefold.crawler.outage.held import notice_in
from onefold.crawler.policy.pace import is_struggling, is_worth_retrying
from onefold.crawler.record.observations import is_refusal
from onefold.crawler.render.resources import RefusedError
from onefold.crawler.spider.challenges import Challenges
from onefold.crawler.spider.dispatcher import Dispatcher, Errand
from onefold.crawler.spider.hosts import Host, Hosts
from onefold.crawler.spider.side_requests import SideRequests
from onefold.crawler.spider.tasks import Tasks
from onefold.crawler.workers.stream import DocumentStream
from onefold.dedup.same.notices import Notice
from onefold.dedup.states import holds_text
from onefold.dedup.urls.keys import origin_of, seen_key, without_route
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import Stage
from onefold.store.views import Urls

_PAUSE_SECONDS = 5.0  # Then a host that turned us away is asked once more.
_RECOVERIES = 3

Step = Callable[[], None]


@dataclass(slots=True)
class Controls:
    tables: Urls
    dispatcher: Dispatcher
    hosts: Hosts
    side: SideRequests
    progress: Progress
    challenges: Challenges
    stream: DocumentStream
    tasks: Tasks

    def watch(self, host: Host, errand: Errand, response: Response) -> None:
        """Takes in an answer that has been recorded, and asks for a control if that calls for one."""
        self._note(host, errand, response)
        if host.health.needs_control and not host.pace.given_up:
            self._start(
                host,
                partial(self._check, host, host.health.end_streak(), is_refusing=host.health.is_refusing),
            )
        self._check_any_text(host, is_last=False)

    def ask_last(self) -> bool:
        """Checks the hosts whose last answers were bad, before a crawl ends. False if there is none."""
        for host in self.hosts:
            if host.health.ends_badly and not host.pace.given_up:
                host.health.bad_at = 0.0
                self._start(host, partial(self._check, host, "", is_refusing=host.health.is_refusing))
            self._check_any_text(host, is_last=True)
        return bool(self.tasks)

    def _start(self, host: Host, check: Callable[[], Awaitable[Step]]) -> None:
        async def run() -> None:
            self.tasks.steps.append(await check())
            host.health.is_being_checked = False
            self.hosts.wake(host)

        host.health.is_being_checked = True
        self.tasks.start(run())

    def _note(self, host: Host, errand: Errand, response: Response) -> None:
        page, health = errand.page, host.health
        if page.role != "page":
            return
        if page.seen is None and page.depth:
            self.challenges.note(errand.number, is_given_up=bool(host.pace.given_up))
        is_new = page.depth and not (holds_text(page) or page.refused)
        if is_new and (_is_failure(response) or is_refusal(response)):
            health.bad_at, health.is_refusing = max(health.bad_at, response.time), is_refusal(response)
        if page.attempts and response.status not in (200, 304):
            return
        if is_struggling(response):
            health.note_failure(page.url)
        elif is_refusal(response):
            # Indexed pages that are refused from the start, or ask for a login, are judged as an outage.
            if not holds_text(page) or (health.last_well and response.status != 401):
                health.note_refusal(errand.number, page.url)
        elif response.status in (200, 304):
            health.note_well(page.url, response.time)
        if host.pace.given_up and health.is_refusing:
            self._requeue_refused(host)

    async def _check(self, host: Host, directory: str, *, is_refusing: bool) -> Step:
        """Returns what the main loop is to do.

        `directory` holds all the URLs that gave bad answers. It is empty for a run's last control.
        """
        url = (is_refusing and host.health.last_well) or self._control_outside(host, directory)
        if not url:
            return lambda: None
        first = await self._ask(host, url)
        if is_refusing and is_refusal(first):
            host.pace.slow_down()
            await asyncio.sleep(_PAUSE_SECONDS)
            return partial(self._turned_away, host, url, await self._ask(host, url))
        if _is_failure(first) and not (directory or host.pace.given_up):
            return partial(self._stopped_working, host, url, first)
        if is_struggling(first):
            return lambda: None  # The pace gives the host up if that goes on.
        is_part = not (is_refusing or (host.health.last_well or url).startswith(directory))
        return partial(self._go_on, host, directory if is_part else "")

    def _check_any_text(self, host: Host, *, is_last: bool) -> None:
        """Asks for a control if the host's new pages answer 200 with one text."""
        for origin in () if host.health.is_being_checked or host.pace.given_up else host.origins:
            text = self.challenges.take_suspect(origin.name, is_last=is_last)
            url = self.challenges.control_for(origin.name, text) if text else ""
            obeys = self.dispatcher.settings.obey_robots
            if text and url and origin.robots and (origin.robots.allows(url) or not obeys):
                self._start(host, partial(self._check_text, host, url, text))
                return

    async def _check_text(self, host: Host, url: str, text: Notice) -> Step:
        if not await self._gives(await self._ask(host, url), text):
            return partial(self.challenges.clear, origin_of(url), text)
        host.pace.slow_down()
        await asyncio.sleep(_PAUSE_SECONDS)
        second = await self._ask(host, url)
        return partial(self._challenged, host, url, second, text, lasts=await self._gives(second, text))

    async def _gives(self, response: Response, text: Notice) -> bool:
        if response.failure or not 200 <= response.status < 300:
            return False
        reading = await self.stream.submit(response)
        is_page = reading.excluded in (None, Exclusion.EMPTY) and not reading.redirect
        return is_page and text.is_like(notice_in(reading, response.url))

    def _challenged(self, host: Host, url: str, second: Response, text: Notice, *, lasts: bool) -> None:
        self._turned_away(host, url, second, is_challenge=lasts)
        self.challenges.take_back(origin_of(url), text)

    def _control_outside(self, host: Host, directory: str) -> str:
        """A page that worked in this run, or a seed that did before. One outside the directory is best."""
        urls = list(filter(None, (host.health.last_well, host.health.first_well)))
        for origin in host.origins:
            roots = map(seen_key, self.dispatcher.roots.by_origin[origin.name])
            stored = (self.tables.pages.get(self.tables.number_of(key)) for key in roots)
            well = (page.url for page in stored if page and holds_text(page) and not page.failure)
            urls += (url for url in well if origin.robots and origin.robots.allows(url))
        return min(urls, key=lambda url: url.startswith(directory), default="")

    async def _ask(self, host: Host, url: str) -> Response:
        await self.hosts.wait_for_turn(host)
        if host.pace.given_up:
            return Response(url, 0.0, failure=Failure.CONNECTION)
        try:
            return await self.side.load(Request(without_route(url)), "")
        except RefusedError:  # The login failed, which the run reports.
            return Response(url, 0.0, failure=Failure.CONNECTION)

    def _go_on(self, host: Host, failing_part: str) -> None:
        host.health.refused.clear()
        host.pace.forgive()
        if failing_part:
            self.dispatcher.set_aside(failing_part)

    def _stopped_working(self, host: Host, url: str, answer: Response) -> None:
        host.pace.give_up(answer, f"has stopped working: even {url} now fails")
        self._requeue_refused(host)

    def _turned_away(self, host: Host, url: str, second: Response, *, is_challenge: bool = False) -> None:
        host.health.recoveries += 1
        if is_challenge:
            cause = f"is turning us away: it now gives one page for every URL, even {url}, which had worked"
            host.pace.give_up(second, cause)
        elif second.status != 200 or host.health.recoveries > _RECOVERIES:
            host.pace.give_up(second, f"is turning us away: it now refuses even {url}, which had worked")
        elif host.health.recoveries == 1:
            self.progress.notes.append(
                f"{host.name} turned us away for a while, so it was asked more slowly."
            )
        self._requeue_refused(host)

    def _requeue_refused(self, host: Host) -> None:
        """Queues the refused URLs again, since it was the host that refused us, and not those pages."""
        while host.health.refused:
            page = self.tables.pages[number := host.health.refused.pop()]
            if page.stage == Stage.DONE:
                self.progress.failed -= (page.failure or "").startswith("http-")
                self.progress.fetched -= 1
                transitions.refuse(page, refused=False)
                self.dispatcher.admission.requeue(number, page)


def _is_failure(response: Response) -> bool:
    return is_struggling(response) or is_worth_retrying(response)
