"""When a known URL is due again, and which stored bodies and texts nothing needs any more."""

from onefold.crawler.settings import Recrawl
from onefold.store.records import Page
from onefold.store.tables import Tables

_HOUR = 3600


def next_interval(interval: float, settings: Recrawl, *, changed: bool) -> float:
    """Halves after a change and grows by half after none, so it settles near how often the page changes."""
    hours = interval / _HOUR * (0.5 if changed else 1.5) if interval else settings.first_hours
    return min(max(hours, settings.min_hours), settings.max_hours) * _HOUR


def is_due(page: Page, now: float, settings: Recrawl, *, duplicate: bool) -> bool:
    hours = min(max(page.interval / _HOUR, settings.min_hours), settings.max_hours)
    wait = hours * _HOUR * (settings.duplicate_factor if duplicate else 1)
    return page.failure is not None or now >= page.checked + wait


def reclaim(tables: Tables, keep_versions: int) -> None:
    """Drops the texts that no URL has now, and the bodies of captures beyond a URL's last `keep_versions`."""
    documents, texts = set(), set()
    for page in tables.pages.values():
        if page.seen:
            documents.add(page.seen.document)
            texts.add(page.seen.text)
        if keep_versions:
            _trim_history(tables, page, keep_versions)
    bodies = {capture.body for capture in tables.captures.values()}
    for blobs, needed in ((tables.documents, documents), (tables.bodies, bodies)):
        for key in blobs.keys():  # noqa: SIM118
            if key not in needed:
                blobs.delete(key)
    for text in tables.fingerprints.keys():  # noqa: SIM118
        if text not in texts:
            tables.fingerprints.delete(text)


def _trim_history(tables: Tables, page: Page, keep_versions: int) -> None:
    kept = {tables.captures[page.seen.capture].body} if page.seen else set()
    for number, capture in tables.history(page):
        if capture.body and capture.body not in kept and not capture.imported:
            if len(kept) < keep_versions:
                kept.add(capture.body)
            else:
                capture.body = b""
                tables.captures.put(number, capture)
