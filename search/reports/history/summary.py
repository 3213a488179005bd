"""A run's closing figures, taken from the reports that list what they count."""

from onefold.search.reports.history.baseline import FETCHING_COMMANDS
from onefold.search.reports.history.changes import PAGE_KINDS, count_changes, merges_and_splits, page_changes
from onefold.search.reports.stats import Census
from onefold.search.reports.urls import UrlFilter, matching_pages
from onefold.store.records import Progress
from onefold.store.tables import Tables


def tally(tables: Tables, run: Progress) -> None:
    census = Census(tables)
    run.canonicals, run.folded = census.states["canonical"], census.states["duplicate"]
    run.failed, run.stale = census.states["failed"], census.marks["stale"]
    run.predicted, run.skipped = census.predicted, census.reasons["excluded"]
    run.queued = census.states["queued"] + census.rechecks
    if run.command == "crawl":
        answered = (
            page for _, page in matching_pages(tables, UrlFilter(only="fetched")) if page.last_capture
        )
        run.fetched = sum(tables.captures[page.last_capture].time >= run.started for page in answered)
    if run.command in FETCHING_COMMANDS:
        changed = count_changes(page_changes(tables))
        run.new, run.changed, run.gone = (changed.get(kind, 0) for kind in PAGE_KINDS)
        moved = count_changes(merges_and_splits(tables))
        run.merged, run.split = moved.get("cluster-merged", 0), moved.get("cluster-broken", 0)
