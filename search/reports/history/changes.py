"""Reads the folder's history."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from onefold.dedup.urls.keys import site_of
from onefold.search.reports.audit.kinds import FINDING_KINDS, FindingKind
from onefold.search.reports.diff import Diff, diff_blocks
from onefold.search.reports.export import csv_lines
from onefold.search.reports.history.baseline import history_state
from onefold.search.reports.history.events import serves_a_page
from onefold.search.reports.history.kinds import PAGE_KINDS, ChangeKind, event_key, time_of
from onefold.search.reports.sites import require_crawled, site_test
from onefold.search.reports.times import plain_time
from onefold.search.reports.urls import UnknownError, look_up
from onefold.store.findings import Event
from onefold.store.progress import Progress
from onefold.store.tables import Tables

NO_HISTORY = "No crawl has changed anything yet. `onefold crawl --refresh` looks again."


class Change(Struct):
    kind: str
    url: str  # For a cluster, it is the representative or the member that stayed.
    title: str | None = None
    detail: str | None = None
    urls: list[str] = []  # those that joined or left a cluster
    finding: str | None = None  # its kind
    time: float | None = None  # when the run began that saw it


class PageChange(Change):
    diff: Diff | None = None  # from the earlier main text to the present one


class ChangeFilter(NamedTuple):
    kind: ChangeKind | None = None
    host: str | None = None
    since: int | None = None  # in microseconds; None stands for the latest run that changed anything


def start_of(tables: Tables, wanted: ChangeFilter) -> int | None:
    """From when changes are listed; None if there never was one."""
    if wanted.since is not None:
        return max(wanted.since, 0)
    latest = history_state(tables).latest or None
    if latest and wanted.host and not any(_events(tables, wanted._replace(kind=None, since=latest))):
        earlier = _events(tables, wanted._replace(kind=None, since=0))
        return max((when for _, when, _ in earlier), default=None)
    return latest


def changes(tables: Tables, wanted: ChangeFilter, window: slice = slice(None)) -> Iterator[Change]:
    """Yields the changes by kind, and in each kind the oldest first."""
    events = islice(_events(tables, wanted), window.start, window.stop)
    return (_change_of(tables, *each) for each in events)


def count_changes(tables: Tables, wanted: ChangeFilter) -> dict[ChangeKind, int]:
    return dict(Counter(kind for kind, _, _ in _events(tables, wanted)))


def changes_of_last_run(tables: Tables) -> dict[ChangeKind, int]:
    run = tables.recall("progress", Progress)
    has_changed = run is not None and history_state(tables).last_written >= int(run.started * 1e6)
    return count_changes(tables, ChangeFilter()) if has_changed else {}


def changes_csv(tables: Tables, wanted: ChangeFilter) -> Iterator[str]:
    """One row for each change and each URL that moved with it."""
    rows = (
        (
            plain_time(each.time or 0),
            each.kind,
            each.url,
            each.title,
            each.detail,
            each.finding,
            other,
        )
        for each in changes(tables, wanted)
        for other in each.urls or [""]
    )
    require_crawled(tables, wanted.host)
    return csv_lines(("time", "kind", "url", "title", "detail", "finding", "other"), rows)


def page_change(tables: Tables, typed: str, page: int | None = 1) -> PageChange:
    """One URL's latest change with a page of its diff. Its kind is "unchanged" if there is none."""
    if not (number := look_up(tables, typed)):
        raise UnknownError(f"{typed} is not a known URL. `onefold changes` lists those that changed.")
    now, (since, earlier) = tables.pages[number], tables.earlier_texts.get(number) or (None, b"")
    events = (each for kind in PAGE_KINDS for each in _events(tables, ChangeFilter(kind, since=since)))
    latest = max(
        (each for each in events if each[2].number == number), key=lambda each: each[1], default=None
    )
    if latest is None:
        return PageChange("unchanged", now.url, detail="The history holds no change to its text.")
    document = tables.document_of(now) if serves_a_page(now) else None
    diff = diff_blocks(
        tables.document(earlier).blocks if earlier else [], document.blocks if document else [], page
    )
    change = _change_of(tables, *latest)
    return PageChange(change.kind, change.url, change.title, change.detail, time=change.time, diff=diff)


def _events(tables: Tables, wanted: ChangeFilter) -> Iterator[tuple[ChangeKind, int, Event]]:
    require_crawled(tables, wanted.host)
    if (start := start_of(tables, wanted)) is None:
        return
    is_wanted = site_test(wanted.host)
    for kind in [wanted.kind] if wanted.kind else ChangeKind:
        first = event_key(kind, start)
        for key, event in tables.history_events.items(first, prefix=first[:1]):
            if not wanted.host or any(map(is_wanted, _sites_of(tables, event))):
                yield kind, time_of(key), event


def _sites_of(tables: Tables, event: Event) -> Iterator[str]:
    if event.site:
        return iter([event.site])
    return (site_of(tables.pages[number].url) for number in (event.number, *event.others))


def _change_of(tables: Tables, kind: ChangeKind, when: int, event: Event) -> Change:
    if event.finding:
        heading = FINDING_KINDS[FindingKind(event.finding)].heading
        return Change(kind, event.url, heading, event.detail, finding=event.finding, time=when / 1e6)
    page, detail = tables.pages[event.number], event.detail or None
    if moved := len(event.others):
        how = "no longer" if kind == ChangeKind.CLUSTER_BROKEN else "now"
        detail = f"{moved:,} {'URL is' if moved == 1 else 'URLs are'} {how} one page with it."
    title = event.title or (page.seen.title if page.seen else "")
    urls = [tables.pages[number].url for number in event.others]
    return Change(kind, page.url, title or None, detail, urls, time=when / 1e6)
