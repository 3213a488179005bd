"""Exports the canonical pages or the URLs to a file. Each page is read in a short snapshot of its own."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple, replace

from onefold.dedup.clusters.changes import changed_after, log_span
from onefold.dedup.urls.keys import seen_key
from onefold.export.pages import PageText, canonical_text
from onefold.search.reports.export import csv_lines, json_line, urls_csv, with_bom
from onefold.search.reports.times import exact_time
from onefold.search.reports.urls import UrlRow, reported_pages, url_row
from onefold.store.drafts import replacing
from onefold.store.errors import OnefoldError
from onefold.store.reasons import Exclusion
from onefold.store.records import Page
from onefold.store.store import Store
from onefold.store.tables import Tables

_REPORT_EVERY = 50


class Removed(Struct):
    """A page that is gone, or is now a duplicate."""

    url: str
    removed: bool = True


class Exported(Struct):
    file: str
    rows: int  # It includes the rows that say `removed`.
    removed: int = 0
    until: str | None = None  # For JSON Lines, it is the `since` to give the next export.


def export_pages(
    store: Store,
    target: Path,
    since: int | None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    public: bool = False,
) -> Exported:
    """Writes JSON Lines of every canonical page, or with `since` of those that changed or left after then."""
    with store.read() as tables:
        until = max(log_span(tables)[1], since or 0)
        numbers = _canonicals(tables) if since is None else [url for _, url in changed_after(tables, since)]
        is_private = tables.holds_private and not public
    removed = 0

    def lines() -> Iterator[str]:
        nonlocal removed
        for done, number in enumerate(numbers):
            if done % _REPORT_EVERY == 0:
                on_progress(done, len(numbers))
            row = _public_row_of(store, number) if public else row_of(store, number)
            if isinstance(row, PageText) or (row and since is not None):
                removed += isinstance(row, Removed)
                yield f"{json_line(row)}\n"

    rows = write_lines(target, lines(), private=is_private)
    return Exported(str(target), rows, removed, exact_time(until))


def canonical_pages(store: Store) -> Iterator[PageText]:
    with store.read() as tables:
        numbers = _canonicals(tables)
    return (row for number in numbers if isinstance(row := row_of(store, number), PageText))


def _canonicals(tables: Tables) -> list[int]:
    return [number for number, membership in tables.memberships.items() if not membership.reason]


def row_of(store: Store, number: int) -> PageText | Removed:
    """A page's row as it is now. If it changed after the log was read, the next export will send it again."""
    with store.read() as tables:
        return canonical_text(tables, number) or Removed(tables.pages[number].url)


def _public_row_of(store: Store, number: int) -> PageText | Removed | None:
    """Like `row_of`, but a private page reads as removed, or as None if the public never knew of it."""
    with store.read() as tables:
        page = tables.pages[number]
        if page.private:
            return Removed(page.url) if _was_ever_public(tables, page) else None
        return canonical_text(tables, number) or Removed(page.url)


def export_urls(store: Store, target: Path, *, public: bool = False, bom: bool = False) -> Exported:
    with store.read() as tables:
        lines = with_bom(_public_urls_csv(tables) if public else urls_csv(tables), wanted=bom)
        written = write_lines(target, lines, private=tables.holds_private and not public)
    return Exported(str(target), written - 1)  # The first line is the header.


def write_lines(target: Path, lines: Iterable[str], *, private: bool) -> int:
    """Writes a file whole or not at all, and returns the number of lines."""
    count = 0
    try:
        with replacing(target, private=private) as file:
            for line in lines:
                file.write(line.encode())
                count += 1
    except OSError as error:
        raise OnefoldError(f"Cannot write {target} ({error.strerror}). Name another file.") from error
    return count


def _was_ever_public(tables: Tables, page: Page) -> bool:
    """Whether the public may be told that a URL has gone. The address alone can be a secret."""
    if not page.private:
        return True
    open_to_all = (each for _, each in tables.history(page) if not each.with_credentials)
    was_served = any(each.status == 200 or each.failure == Exclusion.FORGOTTEN for each in open_to_all)
    return was_served and not page.no_public_lead


def _public_urls_csv(tables: Tables) -> Iterator[str]:
    """The public URLs that lead to a page in the results, less the columns that tell of other pages."""

    def if_public(url: str | None) -> str | None:
        return url if url and tables.number_of(seen_key(url)) not in tables.pages.private else None

    rows = (
        url_row(tables, number, page)
        for number, page in reported_pages(tables)
        if not page.private and number in tables.memberships
    )
    shown = (replace(row, found_on=None, inlinks=0) for row in rows if if_public(row.canonical))
    return csv_lines(UrlRow.__struct_fields__, map(astuple, shown))
