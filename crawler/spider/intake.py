"""Takes in what came of a request: a retry, a failure, a 304, or a response for the recorder."""

from collections.abc import Callable
from dataclasses import dataclass, field

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.lanes import Lane
from onefold.crawler.frontier.queues import TAKEN
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.messages import Reading, Response
from onefold.crawler.outage.watch import Cleared, Watch
from onefold.crawler.policy.pace import is_worth_retrying
from onefold.crawler.predict.predictor import Predictor
from onefold.crawler.predict.traps import Traps
from onefold.crawler.record.captures import Captures
from onefold.crawler.record.noise import NoiseProbes
from onefold.crawler.record.observations import failure_of, is_refusal
from onefold.crawler.record.recorder import Recorder
from onefold.crawler.record.revalidation import Revalidation
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.spider.dispatcher import Dispatcher, Errand
from onefold.dedup.states import goes_in_a_circle, holds_text, observed, redirect_chain
from onefold.dedup.urls.keys import seen_key
from onefold.store.progress import Progress
from onefold.store.records import Page, Stage
from onefold.store.views import TextTables


@dataclass(slots=True)
class Intake:
    tables: TextTables
    settings: CrawlSettings
    rulebook: Rulebook
    admission: Admission
    dispatcher: Dispatcher
    captures: Captures
    recorder: Recorder
    revalidation: Revalidation
    watch: Watch | None  # None when every answer is to be taken as true
    predictor: Predictor
    traps: Traps
    progress: Progress
    noise: NoiseProbes
    _asked_twice: set[int] = field(default_factory=set)  # URLs in a circle of redirects

    def take(self, errand: Errand, response: Response, reading: Reading) -> bool:
        """Takes in a response. Returns False if the URL is to be asked for again after a pause."""
        number, pages = errand.number, self.tables.pages
        page = pages[number]
        transitions.capture(page, self.captures.keep_next(page, response, reading))
        if response.with_credentials:
            transitions.note_credentials(page, sent=True)
        unchanged = response.status == 304 and page.seen is not None
        failure = None if unchanged else failure_of(response, reading)
        # A URL that failed in the last run too gets no quick retry.
        may_retry = page.attempts < self.settings.retries and not page.failures
        if failure and is_worth_retrying(response) and may_retry:
            transitions.count_attempt(page)
            pages.put(number, page)
            self.traps.finish(number, page, errand.lane, None)
            return False
        self.admission.finish(number, page)
        transitions.forget_attempts(page)
        if self.admission.verifying and self.rulebook.fixed.twin_of(page.url):
            transitions.force(page)
        is_repeat = bool(self.watch and number in self.watch.repeated)
        is_probe = self.is_probe(number, page)
        self.progress.fetched += page.is_reported and not (is_repeat or is_probe)
        may_count = page.is_reported and (not failure or is_refusal(response))
        if self.watch and may_count and not is_probe and self.watch.holds(number, page, response, reading):
            self.traps.finish(number, page, errand.lane, None)
        elif is_probe or (is_repeat and not failure and page.checked >= self.progress.started):
            pages.put(number, page)  # For a probe or a control, the first answer stands.
            self.traps.finish(number, page, errand.lane, None)
            self.admission.release(number)
        else:
            self._record(Cleared(number, page, response, reading, not self.watch), errand.lane)
        for moved in self.watch.moves() if self.watch else ():
            self._record(moved)
        self._probe_for_noise(number, page.url, response, reading)
        return True

    def take_back(self, number: int, page: Page) -> None:
        """Queues a URL again whose first answer, in this run, proved to be a firewall's."""
        self.progress.fetched -= 1
        self.progress.new -= holds_text(page)
        self.recorder.take_back(number, page)
        self.admission.requeue(number, page)
        self.traps.reopen_lane_of(page)

    def is_probe(self, number: int, page: Page) -> bool:
        """Whether this run has its answer already, and asked again only to learn the site's noise."""
        return self.noise.is_asking(number, page.url) and page.checked >= self.progress.started

    def _probe_for_noise(self, number: int, url: str, response: Response, reading: Reading) -> None:
        is_unfinished = self.noise.is_asking(number, url) and not self.noise.learn(number, response, reading)
        if wanted := number if is_unfinished else self.noise.next_to_ask(url):
            page = self.tables.pages[wanted]
            if page.stage == Stage.DONE:  # Otherwise it is being fetched already.
                self.dispatcher.ask_again(wanted, page)

    def conclude(self, tick: Callable[[], None]) -> None:
        """Records the answers that were held back, unless they were part of an outage."""
        for cleared in self.watch.conclude() if self.watch else ():
            self._record(cleared)
            tick()

    def _record(self, answer: Cleared, lane: Lane | None = None) -> None:
        number, page, response, reading, is_accepted = answer
        failure, brought = failure_of(response, reading), None
        if page.seen and is_refusal(response) and (page.refused or is_accepted):
            failure = None
        if response.status in (200, 304) and not reading.is_sign_in:
            transitions.note_sign_in_wall(page, walled=False)
        if response.status == 304 and page.seen:
            self.revalidation.confirm(number, page, response)
            page = self.tables.pages[number]
        elif failure:
            self._fail(number, page, failure, response, reading)
        else:
            before = page.seen
            brought = self.recorder.record(number, page, page.last_capture, response, reading)
            page = self.tables.pages[number]
            self.noise.suspect(number, page, before)
            self.progress.failed += bool(observed(page).failure and page.is_reported)
        if lane:
            self.traps.finish(number, page, lane, brought)
        self.predictor.learn(number, page)
        self.admission.release(number)
        if reading.redirect and not failure:
            self._ask_again_if_circular(number, reading.redirect)

    def _fail(self, number: int, page: Page, failure: str, response: Response, reading: Reading) -> None:
        if response.failure or is_worth_retrying(response):
            transitions.count_failure(page, response.time)
            self.dispatcher.put_off(number, page, failure, response.detail)
            return
        # An answer such as 403 is likely to last, so it waits for its turn like a page that did not change.
        transitions.note_check(page, response.time, self.settings.recrawl, changed=False)
        transitions.finish(page, failure, reading.detail)
        if is_refusal(response):
            transitions.refuse(page)
        self.progress.failed += page.is_reported
        self.tables.pages.put(number, page)

    def _ask_again_if_circular(self, number: int, location: str) -> None:
        """Asks once more for a URL in a circle of redirects.

        With a new cookie or spelling, it often gives the page.
        """
        if not goes_in_a_circle(self.tables, number, self.settings.limits.redirect_hops):
            return
        target = self.tables.number_of(seen_key(location))
        page = self.tables.pages[target]
        if target not in self._asked_twice and page.lane != TAKEN:
            self._asked_twice.update(redirect_chain(self.tables, number))
            transitions.respell(page, location)
            self.dispatcher.ask_again(target, page)
