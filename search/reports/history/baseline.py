"""Notes how things stand when a crawl or import begins. A first crawl has nothing to note."""

from onefold.dedup.states import holds_text
from onefold.search.reports.audit.contents import content_findings
from onefold.search.reports.audit.lookalikes import Served
from onefold.search.reports.audit.survey import url_findings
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
        seen = page.seen if serves_a_page(page) else None
        now = Baseline(membership.cluster, seen, represents=membership.representative == number)
        if now != tables.baseline.get(number):
            tables.baseline.put(number, now)
    tables.baseline_findings.clear()
    for at, finding in enumerate(url_findings(tables)):
        tables.baseline_findings.append(at, (finding.kind, finding.url, finding.detail))
    tables.remember(_TAKEN, run.started)


def earlier_findings(tables: Tables) -> dict[tuple[str, str], str]:
    """By kind and URL. Those about texts are worked out only now, so that no crawl pays for them."""
    representatives = (
        Served(number, tables.pages[number].url, before.seen)
        for number, before in tables.baseline.items()
        if before.represents and before.seen
    )
    noted = {(kind, url): detail for kind, url, detail in tables.baseline_findings.values()}
    return noted | {(each.kind, each.url): each.detail for each in content_findings(tables, representatives)}


def serves_a_page(page: Page) -> bool:
    return page.role == "page" and holds_text(page)
