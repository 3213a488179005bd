"""When a known URL is due again."""

from onefold.crawler.frontier import transitions
from onefold.crawler.settings import Recrawl
from onefold.store.records import Page

_HOUR = 3600


def next_interval(interval: float, settings: Recrawl, *, changed: bool) -> float:
    """Halves after a change and grows by half after none, so it settles near how often the page changes."""
    if not interval:
        return _bounded(settings.first_hours * _HOUR, settings)
    return _bounded(interval * (0.5 if changed else 1.5), settings)


def _bounded(interval: float, settings: Recrawl) -> float:
    return min(max(interval, settings.min_hours * _HOUR), settings.max_hours * _HOUR)


def note_check(page: Page, time: float, settings: Recrawl, *, changed: bool) -> None:
    transitions.schedule(page, time, next_interval(page.interval, settings, changed=changed))


def due_time(page: Page, settings: Recrawl, *, duplicate: bool) -> float:
    return page.checked + _bounded(page.interval, settings) * (settings.duplicate_factor if duplicate else 1)
