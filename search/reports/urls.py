"""Every known URL as a row: its state, the reason for it and its cluster."""

from collections.abc import Iterator
from itertools import islice
from typing import get_args

from msgspec import Struct

from onefold.dedup.states import state_of
from onefold.store.errors import UsageError
from onefold.store.records import Page, State
from onefold.store.tables import Tables

STATES: tuple[str, ...] = get_args(State)


class UrlRow(Struct):
    url: str
    state: str
    reason: str | None = None
    fetched: bool = False
    status: int | None = None
    title: str | None = None
    cluster: str | None = None
    canonical: str | None = None
    similarity: float | None = None
    inlinks: int = 0
    found_on: str | None = None
    declared_canonical: str | None = None
    detail: str | None = None


def reported_pages(tables: Tables) -> Iterator[tuple[int, Page]]:
    """The known URLs in the order they were found, less the crawler's own errands."""
    return ((number, page) for number, page in tables.pages.items() if page.role in ("page", "asset"))


def url_rows(
    tables: Tables, state: str | None = None, reason: str | None = None, offset: int = 0
) -> Iterator[UrlRow]:
    if state and state not in STATES:
        raise UsageError(f"There is no state {state!r}. Choose from {', '.join(STATES)}.")

    def wanted(entry: tuple[int, Page]) -> bool:
        has_state, has_reason = state_of(tables, *entry)
        return state in (None, has_state) and reason in (None, has_reason)

    pages = filter(wanted, reported_pages(tables)) if state or reason else reported_pages(tables)
    return (url_row(tables, number, page) for number, page in islice(pages, offset, None))


def url_row(tables: Tables, number: int, page: Page) -> UrlRow:
    state, reason = state_of(tables, number, page)
    status, seen = status_of(tables, page), page.seen
    row = UrlRow(
        url=page.url,
        state=state,
        reason=reason,
        fetched=status is not None,
        status=status,
        title=title_of(page),
        inlinks=tables.signals(number).inlinks,
        found_on=url_of(tables, page.found_on),
        declared_canonical=url_of(tables, seen.declared) if seen else None,
        detail=(seen.detail if seen and not page.skipped else None) or page.detail,
    )
    membership = tables.memberships.get(number)
    if membership and state in ("canonical", "duplicate"):
        row.cluster = membership.cluster
        row.canonical = url_of(tables, membership.representative)
        row.similarity = rounded(membership.similarity)
    return row


def status_of(tables: Tables, page: Page) -> int | None:
    """The status that counts: the latest conclusive one, else the last that came."""
    if page.seen:
        return page.seen.status or None
    return (tables.captures[page.last_capture].status or None) if page.last_capture else None


def title_of(page: Page) -> str | None:
    return (page.seen.title or None) if page.seen else None


def url_of(tables: Tables, number: int) -> str | None:
    return tables.pages[number].url if number else None


def rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 4)
