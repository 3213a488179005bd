"""Fills in a run's closing figures. It counts as the reports do, so that the two agree."""

from collections import Counter

from onefold.dedup.states import leads_to
from onefold.search.reports.history.baseline import FETCHING_COMMANDS, record_changes
from onefold.search.reports.history.kinds import PAGE_KINDS, ChangeKind
from onefold.search.reports.stats import UrlCensus
from onefold.search.reports.urls import UrlMark, status_of
from onefold.store.pages import BLOCK
from onefold.store.progress import Command, Progress
from onefold.store.reasons import UrlState
from onefold.store.records import Page, Tally
from onefold.store.tables import Tables


def fill_summary(tables: Tables, run: Progress) -> None:
    counts, excluded = _count_folder(tables)
    for name, count in counts.items():
        setattr(run, name, count)
    run.skipped = dict(excluded.most_common())
    if run.command == Command.CRAWL:
        pages = map(tables.pages.__getitem__, tables.pages.changed_keys())
        run.fetched = sum(_has_answered(tables, page, run.started) for page in pages)
    if run.command in FETCHING_COMMANDS:
        changed = record_changes(tables, run)
        run.new, run.changed, run.gone = (changed[kind] for kind in PAGE_KINDS)
        run.merged, run.split = changed[ChangeKind.CLUSTER_MERGED], changed[ChangeKind.CLUSTER_BROKEN]


def _has_answered(tables: Tables, page: Page, since: float) -> bool:
    has_status = bool(page.is_reported and page.last_capture and status_of(tables, page))
    return has_status and tables.captures[page.last_capture].time >= since


def _count_folder(tables: Tables) -> tuple[Counter[str], Counter[str]]:
    """Returns the figures of `Progress` by name, and the excluded URLs by reason.

    A block's counts are stored, so only the blocks that have changed are counted again.
    """
    kept, total, excluded = dict(tables.tallies.items()), Counter[str](), Counter[str]()
    for block in tables.pages.blocks:
        counted = kept.get(block)
        if counted is None or any(other not in kept for other in counted.leads_to):
            counted = _count_block(tables, block)
            tables.tallies.put(block, counted)
        total.update(counted.counts)
        excluded.update(counted.excluded)
    return total, excluded


def _count_block(tables: Tables, block: int) -> Tally:
    pages = [(number, page) for number, page in tables.pages.in_block(block) if page.is_reported]
    census = UrlCensus(tables, pages)
    counts = {
        "canonicals": census.states[UrlState.CANONICAL],
        "folded": census.states[UrlState.DUPLICATE],
        "failed": census.states[UrlState.FAILED],
        "stale": census.marks[UrlMark.STALE],
        "predicted": census.predicted,
        "queued": census.states[UrlState.QUEUED] + census.rechecks,
        "assets": sum(_is_kept_asset(tables, *entry) for entry in pages),
    }
    ahead: set[int] = set()
    for number, page in pages:
        following = 0 if number in tables.memberships else leads_to(page)
        while following and following not in ahead:
            ahead.add(following)
            following = leads_to(tables.pages[following])
    return Tally(counts, sorted({number // BLOCK for number in ahead}), census.reasons[UrlState.EXCLUDED])


def _is_kept_asset(tables: Tables, number: int, page: Page) -> bool:
    place = tables.memberships.get(number) if page.seen and not page.seen.document else None
    return place is not None and place.representative == number
