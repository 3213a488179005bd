"""How things stood when the latest crawl or import began."""

from onefold.dedup.states import holds_text
from onefold.search.reports.audit.contents import content_findings
from onefold.search.reports.audit.lookalikes import served
from onefold.search.reports.audit.survey import url_findings
from onefold.store.progress import Progress
from onefold.store.records import Page
from onefold.store.tables import Tables

FETCHING_COMMANDS = ("crawl", "import")
_TAKEN, _WAS_FINISHED = "baseline", "baseline_finished"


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
    tables.mark_baseline()
    tables.remember(_WAS_FINISHED, not len(tables.queue))
    tables.remember(_TAKEN, run.started)


def earlier_findings(tables: Tables) -> dict[tuple[str, str], str]:
    """By kind and URL. They are worked out only now, so that no crawl pays for them."""
    earlier = tables.at_baseline()
    firsts = (
        number
        for number, place in earlier.memberships.items()
        if place.representative == number and earlier.pages[number].role == "page"
    )
    findings = (
        *url_findings(earlier, is_finished=bool(tables.recall(_WAS_FINISHED, bool)), explain_choices=False),
        *content_findings(earlier, served(earlier, firsts)),
    )
    return {(each.kind, each.url): each.detail for each in findings}


def serves_a_page(page: Page) -> bool:
    return page.role == "page" and holds_text(page)
