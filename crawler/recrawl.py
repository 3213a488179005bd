"""When a known URL is due again, and which stored bodies and texts nothing needs any more."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rbloom import Bloom

from onefold.crawler.settings import Recrawl
from onefold.store.records import Page
from onefold.store.tables import Tables

T = TypeVar("T")

_HOUR = 3600
_RECLAIMABLE = "reclaimable"
_WRONGLY_KEPT = 1e-7
_BETWEEN_CHECKPOINTS = 50_000


def next_interval(interval: float, settings: Recrawl, *, changed: bool) -> float:
    """Halves after a change and grows by half after none, so it settles near how often the page changes."""
    if not interval:
        return _bounded(settings.first_hours * _HOUR, settings)
    return _bounded(interval * (0.5 if changed else 1.5), settings)


def _bounded(interval: float, settings: Recrawl) -> float:
    return min(max(interval, settings.min_hours * _HOUR), settings.max_hours * _HOUR)


def note_check(page: Page, time: float, settings: Recrawl, *, changed: bool) -> None:
    page.checked = time
    page.interval = next_interval(page.interval, settings, changed=changed)


def is_due(page: Page, now: float, settings: Recrawl, *, duplicate: bool) -> bool:
    wait = _bounded(page.interval, settings) * (settings.duplicate_factor if duplicate else 1)
    return now >= page.checked + wait


def note_replacement(tables: Tables) -> None:
    """Tells the next `reclaim`, even that of a later run, that something may have fallen out of use."""
    tables.remember(_RECLAIMABLE, True)


def reclaim(tables: Tables, keep_versions: int) -> None:
    """Drops the texts that no URL has now, and the bodies of captures beyond a URL's last `keep_versions`."""
    if not tables.recall(_RECLAIMABLE, bool):
        return
    # A filter takes four bytes a key where a set takes a hundred, and errs only by keeping something.
    needed = Bloom(2 * len(tables.pages) + len(tables.captures) + 1, _WRONGLY_KEPT)
    for page in _checkpointing(tables, tables.pages.values()):
        if page.seen:
            needed.update((page.seen.document, page.seen.text))
        if keep_versions:
            _trim_history(tables, page, keep_versions)
    needed.update(capture.body for capture in tables.captures.values())
    for table in (tables.documents, tables.bodies, tables.fingerprints):
        for key in _checkpointing(tables, table.keys()):
            if key not in needed:
                table.delete(key)
    tables.remember(_RECLAIMABLE, False)


def _checkpointing(tables: Tables, rows: Iterable[T]) -> Iterator[T]:
    """Commits now and then, since a transaction holds its changes in memory."""
    for count, row in enumerate(rows, 1):
        yield row
        if count % _BETWEEN_CHECKPOINTS == 0:
            tables.checkpoint()


def _trim_history(tables: Tables, page: Page, keep_versions: int) -> None:
    kept = {tables.captures[page.seen.capture].body} if page.seen else set()
    for number, capture in tables.history(page):
        if capture.body and capture.body not in kept and not capture.imported:
            if len(kept) < keep_versions:
                kept.add(capture.body)
            else:
                capture.body = b""
                tables.captures.put(number, capture)
