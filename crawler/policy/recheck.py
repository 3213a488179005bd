"""Decides when a known URL is due again."""

from onefold.crawler.policy.rules import url_hash
from onefold.crawler.settings import Recrawl
from onefold.dedup.states import holds_text
from onefold.store.reasons import Exclusion
from onefold.store.records import Page, Stage

REFRESHES_TO_CHECK_ALL = 4
"""Within so many refreshes, every predicted URL is fetched."""
_HOUR = 3600
_DOUBLINGS = 30
_FAILED_RUNS = 3


def next_interval(interval: float, settings: Recrawl, *, changed: bool) -> float:
    """Halves after a change and grows by half after none, so it settles near how often the page changes."""
    if not interval:
        return _bounded(settings.first_hours * _HOUR, settings)
    return _bounded(interval * (0.5 if changed else 1.5), settings)


def _bounded(interval: float, settings: Recrawl) -> float:
    return min(max(interval, settings.min_hours * _HOUR), settings.max_hours * _HOUR)


def due_time(page: Page, settings: Recrawl, now: float, *, duplicate: bool = False) -> float:
    """No URL waits past `max_hours`, and one that was stamped by a clock that ran ahead is due at once."""
    if page.stage == Stage.PREDICTED and page.seen is None:
        # Predictions are spread over the longest wait, so that no round has to check them all.
        since, wait = page.postponed, settings.max_hours * _HOUR * url_hash(page.url) / 2**32
        wait = max(wait, settings.first_hours * _HOUR)
    elif page.failures:
        since, wait = page.postponed, settings.min_hours * _HOUR * 2 ** min(page.failures - 1, _DOUBLINGS)
    else:
        factor = settings.duplicate_factor if duplicate else 1
        since, wait = page.checked, _bounded(page.interval, settings) * factor
    return 0.0 if since > now else since + _bounded(wait, settings)


def is_turn_of(page: Page, refreshes: int) -> bool:
    """Whether a refresh checks this prediction."""
    return (url_hash(page.url) + refreshes) % REFRESHES_TO_CHECK_ALL == 0


def has_failed_for_good(page: Page, settings: Recrawl) -> bool:
    """Whether it has failed in several runs in a row, and for longer than an outage may last."""
    failed_for = page.postponed - page.checked
    return page.failures >= _FAILED_RUNS and failed_for >= settings.outage_days * 24 * _HOUR


def is_missing(page: Page) -> bool:
    seen = page.seen
    return seen is not None and (seen.status in (404, 410) or seen.excluded == Exclusion.SOFT_404)


def is_dead(page: Page) -> bool:
    """Whether it was asked for, and gives only an error or a redirect."""
    if page.stage != Stage.DONE or holds_text(page):
        return False
    return page.seen is None or page.seen.status >= 400 or bool(page.seen.redirect) or is_missing(page)
