"""Hands out the next URL of a host, and takes in what came of it. No request is made here."""

from typing import NamedTuple

from onefold.crawler.frontier import Frontier
from onefold.crawler.lanes import TAKEN, WAITING
from onefold.crawler.leads import Lead
from onefold.crawler.lines import Line
from onefold.crawler.messages import Reading, Response
from onefold.crawler.pace import Pace, is_worth_retrying
from onefold.crawler.predictor import Predictor
from onefold.crawler.recorder import Recorder, Yield, failure_of
from onefold.crawler.recrawl import note_check
from onefold.crawler.review import review
from onefold.crawler.robots import RobotsRules
from onefold.dedup.states import destination, holds_text, redirect_chain
from onefold.dedup.urls import seen_key
from onefold.store.records import Page, Progress, Rule, Stage, Standing

_PARENTS_CREDITED = 2
_HARMLESS_COPIES = 4
_DECISIONS_AT_ONCE = 500  # then other hosts get their turn


class Errand(NamedTuple):
    """A URL that was handed out to be fetched."""

    number: int
    page: Page
    line: Line

    @property
    def is_counted(self) -> bool:
        return _is_counted(self.page)


def _is_counted(page: Page) -> bool:
    """Sitemaps and probes are the crawler's own business: no figure and no page limit counts them."""
    return page.role in ("page", "asset")


class Dispatcher:
    def __init__(self, frontier: Frontier, recorder: Recorder, progress: Progress, *, predict: bool) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._settings = frontier.settings
        self._recorder = recorder
        self._progress = progress
        self._predict = predict
        self._asked_twice: set[int] = set()  # URLs in a circle of redirects
        self._unheld: set[int] = set()  # URLs that the predictor may not hold back again
        self.predictor = Predictor(frontier, enabled=predict)

    def resume(self) -> None:
        """Puts back in line what an earlier run had taken or held back, or got no answer for."""
        self._frontier.recover(TAKEN)
        self._frontier.recover(WAITING)
        for number, _ in self._tables.unanswered.items():
            page = self._tables.pages[number]
            self._tables.unanswered.delete(number)
            if page.stage != Stage.PREDICTED:
                page.attempts = 0
                self._frontier.requeue(number, page)

    def add_sitemaps(self, origin: str, robots: RobotsRules) -> None:
        """Offers the sitemaps that robots.txt names, or else the usual one."""
        if not self._settings.sitemaps or self._settings.max_depth == 0 or robots.unreachable:
            return
        usual = f"{origin}/sitemap.xml"
        guessed = [] if self._frontier.scope.refusal(usual) else [usual]
        for url in robots.sitemaps or guessed:
            self._frontier.offer(url, Lead(0, "sitemap", 0, Standing.REQUIRED, "sitemap"))

    # Handing out.

    def next(self, origin: str, robots: RobotsRules, pace: Pace) -> Errand | None:
        lanes = self._frontier.lanes
        for _ in range(_DECISIONS_AT_ONCE):
            if (peeked := lanes.peek(origin)) is None:
                return None
            number, line = peeked
            page = self._tables.pages[number]
            if not (self._is_turned_away(number, page, robots, pace) or self._is_spared(number, page, line)):
                self._frontier.set_aside(number, page, TAKEN)
                lanes.start(line)
                return Errand(number, page, line)
        lanes.awakened.add(origin)
        return None

    def _is_turned_away(self, number: int, page: Page, robots: RobotsRules, pace: Pace) -> bool:
        """Takes a URL out of line if its host or its robots.txt keeps it from being asked for."""
        obey = self._settings.obey_robots
        if pace.given_up:
            detail = f"It was not asked for: its host {pace.given_up.cause}."
            self._put_off(number, page, pace.given_up.failure, detail)
        elif robots.unreachable and (obey or robots.failure == "private"):
            self._put_off(number, page, robots.failure, f"{robots.unreachable}.")
        elif obey and not robots.allows(page.url):
            self._progress.gone += page.role == "page" and holds_text(page)
            self._skip(number, page, "robots")
        else:
            return False
        return True

    def _is_spared(self, number: int, page: Page, line: Line) -> bool:
        """Takes a URL out of line if a rule predicts it or holds it back, or a trap stops it."""
        if number not in self._unheld and self.predictor.intercept(number, page, line):
            return True
        trap = None if page.attempts else self._frontier.lanes.stopping_trap(line)
        if trap:
            self._skip(number, page, "trap", trap)
            self.predictor.learn(number, page)
        return trap is not None

    def _skip(self, number: int, page: Page, reason: str, trap: Rule | None = None) -> None:
        self._frontier.withdraw(number, page)
        self._frontier.skip(number, page, reason, trap=trap)
        self._tables.pages.put(number, page)

    def _put_off(self, number: int, page: Page, failure: str | None, detail: str | None) -> None:
        """Leaves a URL for the next run. What is known of it stands. With no `failure`, robots.txt failed."""
        self._frontier.withdraw(number, page)
        if page.seen is None and failure in (None, "private"):
            self._frontier.skip(number, page, failure or "robots", detail)
        else:
            page.stage, page.failure, page.detail = Stage.DONE, failure or "robots-unreachable", detail
            self._progress.failed += _is_counted(page)
            self._frontier.release(number)
        self._tables.pages.put(number, page)
        self._tables.unanswered.put(number, b"")

    def retry(self, number: int) -> None:
        self._insist_on(number, self._tables.pages[number])

    def _insist_on(self, number: int, page: Page) -> None:
        self._unheld.add(number)
        self._frontier.requeue(number, page)

    def find_more(self) -> bool:
        """Called when nothing is left to fetch. True if that has changed."""
        queue = self._tables.queue
        if self._frontier.scope_grew:
            review(self._frontier, predict=self._predict)
        if 0 < queue.count(WAITING) == len(queue):  # whatever still waits, waits in a circle
            self.retry(queue.get(WAITING, 1)[0])
        if self._predict and not len(queue):
            self.predictor.audit(all_rules=False)
        return len(queue) > 0

    # Taking in.

    def take_in(self, errand: Errand, response: Response, reading: Reading) -> bool:
        """Records a fetch. False means that the URL is to be given to `retry` after a pause."""
        number, frontier = errand.number, self._frontier
        page = self._tables.pages[number]
        page.last_capture = self._recorder.keep(response, reading, previous=page.last_capture)
        unchanged = response.status == 304 and page.seen is not None
        failure = None if unchanged else failure_of(response, reading)
        if failure and is_worth_retrying(response) and page.attempts < self._settings.retries:
            page.attempts += 1
            self._tables.pages.put(number, page)
            frontier.lanes.finish(errand.line, None)
            return False

        frontier.withdraw(number, page)
        page.stage, page.attempts = Stage.DONE, 0
        if frontier.verifying and frontier.trusted.twin_of(page.url):
            page.forced = True
        self._progress.fetched += _is_counted(page)
        fruitful: bool | None = None
        if failure:
            self._fail(number, page, failure, response, reading)
        elif unchanged:
            self._recorder.confirm(number, page, response)
        else:
            brought = self._recorder.observe(number, page, page.last_capture, response, reading)
            page = self._tables.pages[number]
            self._progress.failed += bool(page.seen and page.seen.failure and _is_counted(page))
            fruitful = self._weigh(number, page, errand.line, reading, brought)
        if reopened := frontier.lanes.finish(errand.line, fruitful):
            frontier.requeue_all_of(reopened)
        self.predictor.learn(number, page)
        frontier.release(number)
        if reading.redirect and not failure:
            self._ask_again_if_circular(number, reading.redirect)
        return True

    def _fail(self, number: int, page: Page, failure: str, response: Response, reading: Reading) -> None:
        if response.failure or is_worth_retrying(response):
            self._put_off(number, page, failure, response.detail)
            return
        # An answer such as 403 is likely to last, so it waits for its turn like a page that did not change.
        note_check(page, response.time, self._settings.recrawl, changed=False)
        page.failure, page.detail = failure, reading.detail
        self._progress.failed += _is_counted(page)
        self._tables.pages.put(number, page)

    def _weigh(self, number: int, page: Page, line: Line, reading: Reading, brought: Yield) -> bool | None:
        """Whether a fetch was fruitful, barren or neither, as far as its lane is concerned."""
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
            credited += number in self._tables.links  # a redirect on the way is no listing

    def _ask_again_if_circular(self, number: int, location: str) -> None:
        """A browser follows a redirect back, with a new cookie or a new spelling, and often gets the page."""
        if destination(self._tables, number) is not None:
            return
        target = self._tables.number_of(seen_key(location))
        page = self._tables.pages[target]
        if target not in self._asked_twice and page.lane != TAKEN:
            self._asked_twice.update(redirect_chain(self._tables, number))
            page.url, page.forced = location, True
            self._insist_on(target, page)
