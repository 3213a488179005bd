"""Hands out the next URL of a host, and takes in what came of it. No request is made here."""

from typing import NamedTuple

from onefold.crawler.frontier import Frontier, Lead
from onefold.crawler.lanes import TAKEN, WAITING, Line
from onefold.crawler.messages import Reading, Response
from onefold.crawler.pace import Pace, is_worth_retrying
from onefold.crawler.predictor import Predictor
from onefold.crawler.recorder import Recorder, Yield, failure_of
from onefold.crawler.review import review
from onefold.crawler.robots import RobotsRules
from onefold.dedup.states import destination, redirect_chain
from onefold.dedup.urls import seen_key
from onefold.store.records import Page, Progress, Stage, Standing

_PARENTS_CREDITED = 2
_HARMLESS_COPIES = 4
_DECISIONS_AT_ONCE = 500


class Errand(NamedTuple):
    number: int
    page: Page
    line: Line


class Dispatcher:
    def __init__(self, frontier: Frontier, recorder: Recorder, progress: Progress, *, predict: bool) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._settings = frontier.settings
        self._recorder = recorder
        self._progress = progress
        self._predict = predict
        self._asked_twice: set[int] = set()
        self._unheld: set[int] = set()
        self.predictor = Predictor(frontier, enabled=predict)

    def resume(self) -> None:
        """Puts back in line what an earlier run had taken or held back, or got no answer for."""
        self._frontier.recover(TAKEN)
        self._frontier.recover(WAITING)
        for number in self._tables.unanswered.keys():  # noqa: SIM118
            page = self._tables.pages[number]
            self._tables.unanswered.delete(number)
            if page.stage != Stage.PREDICTED:
                page.attempts = 0
                self._frontier.requeue(number, page)

    def next(self, origin: str, robots: RobotsRules, failure: str | None, pace: Pace) -> Errand | None:
        """`failure` is why robots.txt got no answer, if it got none."""
        frontier, lanes = self._frontier, self._frontier.lanes
        for _ in range(_DECISIONS_AT_ONCE):
            if (peeked := lanes.peek(origin)) is None:
                return None
            number, line = peeked
            page = self._tables.pages[number]
            if pace.given_up:
                self._put_off(
                    number, page, pace.given_up[0], f"It was not asked for: its host {pace.given_up[1]}."
                )
            elif robots.unreachable and (self._settings.obey_robots or failure == "private"):
                self._put_off(number, page, failure, f"{robots.unreachable}.")
            elif self._settings.obey_robots and not robots.allows(page.url):
                frontier.withdraw(number, page)
                frontier.skip(number, page, "robots")
                self._tables.pages.put(number, page)
            elif number not in self._unheld and self.predictor.intercept(number, page, line):
                pass
            elif not page.attempts and (trap := lanes.stopping_trap(line)):
                frontier.withdraw(number, page)
                frontier.skip(number, page, "trap", trap=trap)
                self._tables.pages.put(number, page)
                self.predictor.learn(number, page)
            else:
                frontier.set_aside(number, page, TAKEN)
                lanes.start(line)
                return Errand(number, page, line)
        lanes.awakened.add(origin)
        return None

    def _put_off(self, number: int, page: Page, failure: str | None, detail: str | None) -> None:
        """Leaves a URL for the next run. What is known of it stands."""
        self._frontier.withdraw(number, page)
        if page.seen is None and failure in (None, "private"):
            self._frontier.skip(number, page, failure or "robots", detail)
        else:
            page.stage, page.failure, page.detail = Stage.DONE, failure or "robots-unreachable", detail
            self._progress.failed += page.role in ("page", "asset")
            self._frontier.release(number)
        self._tables.pages.put(number, page)
        self._tables.unanswered.put(number, b"")

    def find_more(self) -> bool:
        """Called when nothing is left to fetch. True if that has changed."""
        if self._frontier.scope_grew:
            review(self._frontier, predict=self._predict)
        # Whatever still waits, waits in a circle.
        waiting = self._tables.queue.get(WAITING)
        if waiting and len(waiting) == len(self._tables.queue):
            self._unheld.add(waiting[0])
            self._frontier.requeue(waiting[0], self._tables.pages[waiting[0]])
        if self._predict and not len(self._tables.queue):
            self.predictor.audit(all_rules=False)
        return len(self._tables.queue) > 0

    def take_in(self, errand: Errand, response: Response, reading: Reading) -> bool:
        """Records a fetch. False means that the URL is to be `retry`ed after a pause."""
        number, frontier = errand.number, self._frontier
        page = self._tables.pages[number]
        capture = page.last_capture = self._recorder.keep(response, reading, previous=page.last_capture)
        unchanged = response.status == 304 and page.seen is not None
        failure = None if unchanged else failure_of(response, reading)
        if failure and is_worth_retrying(response) and page.attempts < self._settings.retries:
            page.attempts += 1
            self._tables.pages.put(number, page)
            frontier.lanes.finish(errand.line, None)
            return False

        frontier.withdraw(number, page)
        page.stage, page.attempts = Stage.DONE, 0
        page.forced |= frontier.verifying and frontier.trusted.twin_of(page.url) is not None
        self._progress.fetched += page.role in ("page", "asset")
        outcome: bool | None = None
        if failure:
            self._fail(number, page, failure, response, reading)
        elif unchanged:
            self._recorder.confirm(number, page, response)
        else:
            brought = self._recorder.observe(number, page, capture, response, reading)
            page = self._tables.pages[number]
            outcome = self._weigh(number, page, errand.line, reading, brought)
        if reopened := frontier.lanes.finish(errand.line, outcome):
            frontier.requeue_all_of(reopened)
        self.predictor.learn(number, page)
        frontier.release(number)
        if reading.redirect and not failure:
            self._ask_again_if_circular(number, reading.redirect)
        return True

    def retry(self, number: int) -> None:
        self._unheld.add(number)
        self._frontier.requeue(number, self._tables.pages[number])

    def _fail(self, number: int, page: Page, failure: str, response: Response, reading: Reading) -> None:
        if is_worth_retrying(response) or response.failure:
            self._put_off(number, page, failure, response.detail)
        else:
            page.failure, page.detail = failure, reading.detail
            self._progress.failed += page.role in ("page", "asset")
            self._tables.pages.put(number, page)

    def _weigh(self, number: int, page: Page, line: Line, reading: Reading, brought: Yield) -> bool | None:
        """Whether a fetch was fruitful, barren or neither, as far as its lane is concerned."""
        if page.seen and page.seen.failure and page.role in ("page", "asset"):
            self._progress.failed += 1
        if reading.is_sitemap:
            return brought.new_urls > 0
        if brought.fruitful:
            self._credit_parents(page)
            return True
        if reading.redirect:
            return None
        if reading.fingerprint and page.seen and not page.seen.excluded:
            self._recorder.soft404s.suspect(number, page, reading.fingerprint.words)
        if line.pool and not line.pool.lane.shape.endswith("?"):
            # Neither a dead end among plain names nor one of a few copies of a page leads on for ever.
            is_dead_end = not brought.new_urls and not line.pool.lane.shape.endswith("#")
            if is_dead_end or 1 < brought.copies <= _HARMLESS_COPIES:
                return None
        return False

    def _credit_parents(self, page: Page) -> None:
        """A bare listing is worth what it leads to."""
        credited = 0
        while page.found_on and credited < _PARENTS_CREDITED:
            number, page = page.found_on, self._tables.pages[page.found_on]
            if page.fruitful:
                return
            page.fruitful = True
            self._tables.pages.put(number, page)
            if reopened := self._frontier.lanes.credit(page):
                self._frontier.requeue_all_of(reopened)
            self._frontier.offer_stored_links(number, page)
            credited += number in self._tables.links

    def _ask_again_if_circular(self, number: int, location: str) -> None:
        """A browser follows a redirect back, with a new cookie or in a new spelling, and often gets the page."""
        if destination(self._tables, number) is not None:
            return
        target = self._tables.number_of(seen_key(location))
        page = self._tables.pages[target]
        if target not in self._asked_twice:
            self._asked_twice.update(redirect_chain(self._tables, number))
            page.url, page.forced = location, True
            self._unheld.add(target)
            self._frontier.requeue(target, page)

    def add_sitemaps(self, origin: str, robots: RobotsRules) -> None:
        frontier = self._frontier
        if self._settings.sitemaps and self._settings.max_depth != 0 and not robots.unreachable:
            usual = f"{origin}/sitemap.xml"
            for url in robots.sitemaps or ([] if frontier.scope.refusal(usual) else [usual]):
                frontier.offer(url, Lead(0, "sitemap", 0, Standing.REQUIRED, "sitemap"))
