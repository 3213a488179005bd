"""How fast one host may be asked: its delay, its connection limit, and slowing down when it struggles."""

import re
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from onefold.crawler.addresses import is_loopback
from onefold.crawler.messages import Response
from onefold.crawler.settings import POLITE_CONNECTIONS, POLITE_DELAY, CrawlSettings
from onefold.store.records import header

LONGEST_PAUSE = 300.0
"""A host that asks for a longer pause is left alone for the rest of the run."""
FAILURES_IN_A_ROW = 20
"""Different URLs that fail one after another before a host is taken to be down."""
_SLOW_ANSWER = 10.0
_FIRST_PENALTY = 0.25
_STRAIN = (429, 502, 503, 504)


def is_worth_retrying(response: Response) -> bool:
    """A request that ran out of time is not: it would cost its limit again."""
    if response.failure:
        return response.failure in ("connection", "protocol", "proxy", "dns")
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
        # Against the server's own clock, which may differ from ours.
        date = header(response.headers, "date")
        now = parsedate_to_datetime(date).timestamp() if date else response.time
        return max(parsedate_to_datetime(value).timestamp() - now, 0.0)
    except (ValueError, OverflowError):
        return 0.0


@dataclass(slots=True)
class Pace:
    delay: float
    connections: int
    crawl_delay: float = 0.0
    in_flight: int = 0
    not_before: float = 0.0
    penalty: float = 0.0
    penalised_at: float = 0.0
    failures: int = 0
    given_up: tuple[str, str] | None = None  # the failure, and a sentence on it

    @classmethod
    def of(cls, origin: str, settings: CrawlSettings) -> "Pace":
        local = is_loopback(origin)
        delay = settings.delay if settings.delay is not None else 0.0 if local else POLITE_DELAY
        return cls(
            delay, settings.host_connections or (settings.concurrency if local else POLITE_CONNECTIONS)
        )

    @property
    def gap(self) -> float:
        return max(self.delay, self.crawl_delay, self.penalty)

    def start(self, now: float) -> None:
        self.in_flight += 1
        self.not_before = now + self.gap

    def finish(self, response: Response, started: float, now: float, *, first_try: bool) -> None:
        self.in_flight -= 1
        failed = response.status in _STRAIN or response.failure in ("connection", "timeout", "dns", "proxy")
        if failed or now - started > _SLOW_ANSWER:
            # Requests that were already under way tell of the same trouble, not of more.
            if started >= self.penalised_at:
                self.penalty = min(
                    max(2 * self.penalty, 2 * self.delay, _FIRST_PENALTY), max(2.0, 8 * self.delay)
                )
                self.penalised_at = now
        else:
            self.penalty = self.penalty / 2 if self.penalty > _FIRST_PENALTY / 8 else 0.0
        self.failures = self.failures + first_try if failed else 0
        pause = retry_after(response)
        failure = response.failure or f"http-{response.status}"
        if pause > LONGEST_PAUSE:
            self.given_up = failure, f"asked for a pause of {min(pause, 1e9):.0f} seconds"
        elif self.failures >= FAILURES_IN_A_ROW + self.connections:
            self.given_up = failure, f"failed {self.failures} requests in a row"
        else:
            self.not_before = max(self.not_before, now + max(self.gap, pause))
