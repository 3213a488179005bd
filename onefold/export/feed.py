"""The canonical pages, or those that changed, one short snapshot at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from onefold.dedup.clusters.changes import changed_after, log_span
from onefold.export.pages import PageText, canonical_text
from onefold.export.times import exact_time
from onefold.search.reports.export import json_line, write_lines
from onefold.store.store import Store
from onefold.store.tables import Tables

_REPORT_EVERY = 50


class Removed(Struct):
    """A page that is gone, or is now a duplicate."""

    url: str
    removed: bool = True


class Exported(Struct):
    file: str
    rows: int  # those that say `removed` too
    removed: int = 0
    until: str | None = None  # of JSON Lines: the `since` from which the next export goes on


def export_pages(
    store: Store,
    target: Path,
    since: int | None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Exported:
    """JSON Lines: every canonical page, or with `since` what changed or left after then."""
    with store.read() as tables:
        until = max(log_span(tables)[1], since or 0)
        numbers = _canonicals(tables) if since is None else [url for _, url in changed_after(tables, since)]
    removed = 0

    def lines() -> Iterator[str]:
        nonlocal removed
        for done, number in enumerate(numbers):
            if done % _REPORT_EVERY == 0:
                on_progress(done, len(numbers))
            row = row_of(store, number)
            if isinstance(row, PageText) or since is not None:
                removed += isinstance(row, Removed)
                yield f"{json_line(row)}\n"

    rows = write_lines(target, lines())
    return Exported(str(target), rows, removed, exact_time(until))


def canonical_pages(store: Store) -> Iterator[PageText]:
    with store.read() as tables:
        numbers = _canonicals(tables)
    return (row for number in numbers if isinstance(row := row_of(store, number), PageText))


def _canonicals(tables: Tables) -> list[int]:
    return [number for number, membership in tables.memberships.items() if not membership.reason]


def row_of(store: Store, number: int) -> PageText | Removed:
    """As it is now. If that is newer than the log said, the log will name it again."""
    with store.read() as tables:
        return canonical_text(tables, number) or Removed(tables.pages[number].url)
