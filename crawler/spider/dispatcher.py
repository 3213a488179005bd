"""Hands out the next URL of a host. No request is made here."""

from dataclasses import dataclass, field
from typing import NamedTuple

from onefold.crawler.fetch.robots import RobotsRules
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.lanes import Lane
from onefold.crawler.frontier.queues import PARKED, TAKEN, Queues
from onefold.crawler.frontier.review import Review
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.policy.pace import Pace
from onefold.crawler.predict.predictor import Predictor
from onefold.crawler.predict.traps import Traps
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.spider.sitemaps import Sitemaps
from onefold.dedup.states import holds_text
from onefold.dedup.urls.keys import origin_of
from onefold.store.lmdb.table import Table
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import Page, Rule, Stage

_DECISIONS_AT_ONCE = 500  # After so many, other hosts get their turn.
_LATE_STREAKS = (
    3  # So many streaks of failures are allowed when the parts that were set aside are tried again.
)


class Errand(NamedTuple):
    """A URL that was handed out to be fetched."""

    number: int
    page: Page
    lane: Lane


@dataclass(slots=True)
class Dispatcher:
    pages: Table[int, Page]
    settings: CrawlSettings
    roots: Roots
    queues: Queues
    admission: Admission
    sitemaps: Sitemaps
    review: Review
    predictor: Predictor
    traps: Traps
    progress: Progress
    exempt: dict[str, list[int]] = field(default_factory=dict)
    """By origin, the only URLs that are still handed out once `max_pages` is reached."""
    _aside: dict[str, list[int]] = field(default_factory=dict)  # by failing directory
    _has_tried_again: bool = False
    _late_streaks: int = 0

    def set_aside(self, directory: str) -> None:
        """Makes a failing directory wait until nothing else is left, or for the next run if it
        keeps failing.
        """
        self._late_streaks += self._has_tried_again
        if not self._has_tried_again or self._late_streaks >= _LATE_STREAKS:
            self._aside.setdefault(directory, [])

    def left_aside(self) -> list[str]:
        """The failing directories with URLs that were not asked for."""
        return [directory for directory, numbers in self._aside.items() if numbers]

    def add_sitemaps(self, origin: str, robots: RobotsRules) -> None:
        if self.settings.sitemaps and self.settings.max_depth != 0 and not robots.unreachable:
            self.sitemaps.offer(origin, robots)

    def next(self, origin: str, robots: RobotsRules, pace: Pace) -> Errand | None:
        for _ in range(_DECISIONS_AT_ONCE):
            if (peeked := self._peek(origin)) is None:
                return None
            number, lane = peeked
            page = self.pages[number]
            if not (self._is_turned_away(number, page, robots, pace) or self._is_spared(number, page, lane)):
                self.queues.shelve(number, page, TAKEN)
                self.queues.start(lane)
                return Errand(number, page, lane)
        self.queues.awakened.add(origin)
        return None

    def exempt_from_limit(self, numbers: list[int]) -> None:
        for number in numbers:
            self.exempt.setdefault(origin_of(self.pages[number].url), []).append(number)
        self.queues.awakened.update(self.exempt)

    def _peek(self, origin: str) -> tuple[int, Lane] | None:
        if not self.exempt:
            return self.queues.peek(origin)
        if origin not in self.exempt:
            return None
        number = self.exempt[origin].pop()
        if not self.exempt[origin]:
            del self.exempt[origin]
        return number, self.queues.lane_for(self.pages[number])

    def _is_turned_away(self, number: int, page: Page, robots: RobotsRules, pace: Pace) -> bool:
        """Takes a URL out of line if its host or its robots.txt keeps it from being asked for."""
        obey = self.settings.obey_robots
        if pace.given_up and page.attempts:
            self.put_off(number, page, pace.given_up.failure, f"Its host {pace.given_up.cause}.")
        elif pace.given_up:
            self.queues.park(number, page)
        elif not page.attempts and (part := next(filter(page.url.startswith, self._aside), None)):
            self.queues.park(number, page)
            self._aside[part].append(number)
        elif robots.unreachable and (obey or robots.failure == Failure.PRIVATE):
            self.put_off(number, page, robots.failure, f"{robots.unreachable}.")
        elif obey and not robots.allows(page.url):
            self.progress.gone += page.role == "page" and holds_text(page)
            self._skip(number, page, Exclusion.ROBOTS)
        else:
            return False
        return True

    def _is_spared(self, number: int, page: Page, lane: Lane) -> bool:
        """Takes a URL out of line if a rule parks it or a trap stops it."""
        if self.predictor.parks(number, page):
            return True
        trap = None if page.attempts else self.traps.stopping(number, page, lane)
        if trap:
            self._skip(number, page, Exclusion.TRAP, trap)
        return trap is not None

    def _skip(self, number: int, page: Page, reason: Exclusion, trap: Rule | None = None) -> None:
        self.admission.withdraw(number, page)
        self.admission.skip(number, page, reason, trap=trap)
        self.pages.put(number, page)

    def put_off(self, number: int, page: Page, failure: str | None, detail: str | None) -> None:
        self.admission.put_off(number, page, failure, detail)
        self.progress.failed += page.is_reported and page.stage == Stage.DONE

    def ask_again(self, number: int, page: Page | None = None) -> None:
        self.admission.requeue(number, page or self.pages[number])

    def find_more(self) -> bool:
        """Looks for more work once nothing is left to fetch. Returns whether it found any."""
        if self.roots.scope_grew:
            self.review.catch_up(wider=True)
        self.review.rechecks.ask_for_the_rest()
        self.predictor.decide()
        if self._aside and not (self._has_tried_again or len(self.queues)):
            self._has_tried_again = True
            while self._aside:
                for number in self._aside.popitem()[1]:
                    if (page := self.pages[number]).lane == PARKED:
                        self.admission.requeue(number, page)
        return len(self.queues) > 0
