"""A run's closing figures, taken from the reports that list what they count."""

from onefold.search.reports.history.baseline import FETCHING_COMMANDS
from onefold.search.reports.history.changes import PAGE_KINDS, count_changes, page_changes
from onefold.search.reports.stats import Census
from onefold.store.records import Progress
from onefold.store.tables import Tables


def tally(tables: Tables, run: Progress) -> None:
    census = Census(tables)
    run.canonicals, run.folded = census.states["canonical"], census.states["duplicate"]
    run.failed, run.stale = census.states["failed"], census.marks["stale"]
    run.predicted, run.skipped = census.predicted, census.reasons["excluded"]
    run.queued = census.states["queued"] + census.rechecks
    if run.command in FETCHING_COMMANDS:
        changed = count_changes(page_changes(tables))
        run.new, run.changed, run.gone = (changed.get(kind, 0) for kind in PAGE_KINDS)
