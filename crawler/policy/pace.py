"""Decides how fast one host may be asked: its delay, its connection limit, and slowing down when it
struggles.
"""

import re
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from onefold.crawler.messages import Response
from onefold.crawler.settings import FASTEST_DELAY, POLITE_CONNECTIONS, POLITE_DELAY, CrawlSettings
from onefold.store.reasons import Failure
from onefold.store.records import header

LONGEST_PAUSE = 300.0
"""A host that asks for a longer pause is left alone for the rest of the run."""
FAILURES_IN_A_ROW = 20
"""Different URLs that fail one after another before a host is taken to be down."""
_SLOW_ANSWER = 10.0
_SPEED_UP = 0.85  # what is left of the delay after each prompt answer
_JITTER = 0.1  # An answer is slow once it takes twice as long as usual, and this much more.
_LONGEST_REST = 30.0
_FIRST_PENALTY = 0.25
_LONGEST_PENALTY = 1.0  # or eight delays, if that is longer
_STRAIN = (429, 502, 503, 504)
_NO_ANSWER = (Failure.CONNECTION, Failure.TIMEOUT, Failure.DNS, Failure.PROXY)


def is_struggling(response: Response) -> bool:
    return response.status in _STRAIN or response.failure in _NO_ANSWER


def is_worth_retrying(response: Response) -> bool:
    """A timeout is not retried, since it would likely take the whole time limit again."""
    if response.failure:
        return response.failure in (Failure.CONNECTION, Failure.PROTOCOL, Failure.PROXY, Failure.DNS)
    return response.status in (408, 500, *_STRAIN)


def backoff(attempt: int) -> float:
    return min(0.5 * 2.0**attempt, 30.0)


def retry_after(response: Response) -> float:
    """The seconds for which a 429 or 503 asks to be left alone."""
    value = (header(response.headers, "retry-after") or "").strip()
    if response.status not in (429, 503) or not value:
        return 0.0
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value):
        return float(value)
    try:
        # The date is compared with the server's own clock, which may differ from ours.
        date = header(response.headers, "date")
        now = _time_of(date) if date else response.time
        return max(_time_of(value) - now, 0.0)
    except (ValueError, OverflowError):
        return 0.0


def _time_of(date: str) -> float:
    """HTTP's dates are in UTC, also in the asctime form, which does not say so."""
    moment = parsedate_to_datetime(date)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class GivenUp(NamedTuple):
    """Why a host is left alone for the rest of the run."""

    failure: str
    cause: str  # completes a sentence that begins with the host


@dataclass(slots=True)
class Pace:
    """The pace of one host. Its times are on the monotonic clock."""

    delay: float
    connections: int
    adapts: bool = False  # No delay was set, so it follows the host's answers.
    usual_answer: float = 0.0  # in seconds
    rested: float = 0.0  # seconds of this run between an answer and the next request
    crawl_delay: float = 0.0
    in_flight: int = 0
    not_before: float = 0.0
    penalty: float = 0.0  # the delay that a struggling host is given
    penalised_at: float = 0.0
    failures: int = 0
    given_up: GivenUp | None = None

    @classmethod
    def of(cls, settings: CrawlSettings, *, is_local: bool = False) -> "Pace":
        if settings.delay is None and not is_local:
            # Two requests at once would keep a host busy for more than half the time.
            return cls(POLITE_DELAY, settings.host_connections or 1, adapts=True)
        connections = settings.concurrency if is_local else POLITE_CONNECTIONS
        return cls(settings.delay or 0.0, settings.host_connections or connections)

    @property
    def gap(self) -> float:
        return max(self.delay, self.crawl_delay, self.penalty)

    @property
    def interval(self) -> float:
        """About how long each further URL takes."""
        if self.adapts and not (self.penalty or self.crawl_delay):
            return max(self.delay, 2 * self.usual_answer)
        return self.gap + self.usual_answer / self.connections

    @property
    def next_request(self) -> float:
        """The URLs of a host that was given up on are parked without a request, and so without a wait."""
        return 0.0 if self.given_up else self.not_before

    @property
    def has_room(self) -> bool:
        return self.in_flight < (1 if self.penalty or self.crawl_delay else self.connections)

    def keep_crawl_delay(self, seconds: float, now: float) -> None:
        """The request for robots.txt counts as the first one."""
        self.crawl_delay = seconds
        self.not_before = max(self.not_before, now + seconds)

    def start(self, now: float) -> None:
        self.in_flight += 1
        self.rest(now)

    def rest(self, now: float) -> None:
        self.not_before = max(self.not_before, now + self.gap)

    def finish(self, response: Response, started: float, now: float, *, first_try: bool) -> None:
        self.in_flight -= 1
        failed, took = is_struggling(response), now - started
        if self.adapts:
            self._adapt(response, took)
        self.usual_answer += (took - self.usual_answer) / 8 if self.usual_answer else took
        if not failed and took <= _SLOW_ANSWER:
            self.penalty = self.penalty / 2 if self.penalty > _FIRST_PENALTY / 8 else 0.0
        # Requests that were already under way show the same trouble, and add no penalty.
        elif started >= self.penalised_at:
            doubled = max(2 * self.penalty, 2 * self.delay, _FIRST_PENALTY)
            self.penalty, self.penalised_at = min(doubled, max(8 * self.delay, _LONGEST_PENALTY)), now
        self.failures = self.failures + first_try if failed else 0
        pause = retry_after(response) if failed else 0.0
        if pause > LONGEST_PAUSE:
            self.give_up(response, f"asked for a pause of {min(pause, 1e9):.0f} seconds")
        elif self.failures >= FAILURES_IN_A_ROW + self.connections:
            self.give_up(response, f"failed {self.failures} requests in a row")
        else:
            # A host is left idle for as long as it was kept busy.
            own = max(self.delay - took, min(took, _LONGEST_REST)) if self.adapts else self.delay
            rest = max(own, self.crawl_delay, self.penalty, pause)
            self.rested += max(now + rest - max(self.not_before, now), 0.0) if self.in_flight else rest
            self.not_before = max(self.not_before, now + rest)

    def _adapt(self, response: Response, took: float) -> None:
        has_slowed = self.usual_answer and took > 2 * self.usual_answer + _JITTER
        is_well = 0 < response.status < 400 or response.status in (404, 410)
        if is_well and not (response.failure or has_slowed):
            self.delay = max(self.delay * _SPEED_UP, FASTEST_DELAY)
        else:
            self.delay = POLITE_DELAY

    def slow_down(self) -> None:
        """Doubles the delay for the rest of the run."""
        self.delay, self.adapts = max(2 * self.delay, _FIRST_PENALTY), False

    def forgive(self) -> None:
        """Lifts the penalty, once a control has shown that only one part of the site fails."""
        self.penalty = 0.0

    def give_up(self, response: Response, cause: str) -> None:
        self.given_up = GivenUp(response.failure or f"http-{response.status}", cause)
