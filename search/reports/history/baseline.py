"""Notes how things stand when a crawl or import begins. A first crawl has nothing to note."""

from onefold.dedup.states import holds_text
from onefold.search.reports.audit import audit
from onefold.store.records import Baseline, Page, Progress
from onefold.store.tables import Tables

FETCHING_COMMANDS = ("crawl", "import")
_TAKEN = "baseline"


def baseline_time(tables: Tables) -> float | None:
    """When the run began that the changes are those of; None if no run has noted a baseline."""
    return tables.recall(_TAKEN, float)


def take_baseline(tables: Tables, run: Progress) -> None:
    """A run that takes up one that was cut short keeps its baseline, so that no change goes unreported."""
    if run.command not in FETCHING_COMMANDS:
        return
    last = tables.recall("progress", Progress)
    was_cut_short = last and last.command in FETCHING_COMMANDS and last.ended in (None, "interrupted")
    if was_cut_short and baseline_time(tables):
        return
    for number, _ in tables.baseline.items():
        if number not in tables.memberships:
            tables.baseline.delete(number)
    for number, membership in tables.memberships.items():
        page = tables.pages[number]
        now = Baseline(membership.cluster, page.seen if serves_a_page(page) else None)
        if now != tables.baseline.get(number):
            tables.baseline.put(number, now)
    tables.baseline_findings.clear()
    for at, finding in enumerate(audit(tables)):
        tables.baseline_findings.append(at, (finding.kind, finding.url, finding.detail))
    tables.remember(_TAKEN, run.started)


def serves_a_page(page: Page) -> bool:
    return page.role == "page" and holds_text(page)
