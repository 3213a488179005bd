"""The audit as a whole. It reads every URL, so cache it by `tables.version`."""

from collections.abc import Iterator
from itertools import chain

from onefold.dedup.states import state_of
from onefold.search.reports.audit.canonicals import canonical_findings
from onefold.search.reports.audit.contents import content_findings, script_findings
from onefold.search.reports.audit.findings import KINDS, Finding
from onefold.search.reports.audit.links import link_findings
from onefold.search.reports.audit.lookalikes import served
from onefold.search.reports.audit.outcomes import was_never_asked
from onefold.search.reports.urls import Known, reported_pages
from onefold.store.tables import Tables


def audit(tables: Tables) -> list[Finding]:
    """In the order of `KINDS`, and within a kind those that touch most pages first."""
    firsts = sorted(cluster.members[0] for cluster in tables.clusters.values() if cluster.searchable)
    about_urls = url_findings(tables, is_finished=not len(tables.queue))
    findings = chain(about_urls, content_findings(tables, served(tables, firsts)))
    order = {kind: at for at, kind in enumerate(KINDS)}
    return sorted(findings, key=lambda finding: (order[finding.kind], -finding.reach))


def url_findings(tables: Tables, *, is_finished: bool, explain_choices: bool = True) -> Iterator[Finding]:
    """Those about links, redirects and canonicals: the cheaper part of the audit."""
    known = [
        Known(number, page, *state_of(tables, number, page))
        for number, page in reported_pages(tables)
        if page.skipped != "scope"
    ]
    return chain(
        link_findings(tables, known, is_finished=is_finished),
        canonical_findings(tables, known, explain_choices=explain_choices),
        script_findings(known),
    )


def blind_spot(tables: Tables) -> str | None:
    """A sentence on what the audit could not look at, if there is anything."""
    if len(tables.queue) or len(tables.dirty):
        return (
            "The crawl is not finished, so this covers only what it has fetched. "
            "If it has stopped, run `onefold crawl` to go on."
        )
    pages = (tables.pages[number] for number in tables.unanswered.keys())  # noqa: SIM118
    if untested := sum(page.is_reported and was_never_asked(page) for page in pages):
        return (
            f"URLs that were not tested, because their host did not answer: {untested:,}. "
            "Run `onefold crawl` to ask for them."
        )
    return None
