"""Which findings came and which were mended, by comparing an audit with those that were open before it."""

from collections.abc import Iterator

import msgspec
import xxhash

from onefold.dedup.urls.keys import seen_key, without_route
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.audit.report import Audit, FindingFilter
from onefold.search.reports.history.kinds import ChangeKind
from onefold.store.findings import Event, OpenFinding
from onefold.store.tables import Tables

_SAMPLE = 10  # of a finding's pages. To mend it, all or all but one of them must change.


def finding_events(tables: Tables, report: Audit) -> Iterator[tuple[ChangeKind, Event]]:
    """Brings `tables.open_findings` up to date on its way."""
    for finding in report.findings(FindingFilter(accepted=None), members=_SAMPLE):
        urls = [
            finding.url,
            *filter(None, [finding.target]),
            *finding.chain,
            *finding.sources,
            *finding.pages,
        ]
        event = Event(0, finding.detail, finding=finding.kind, url=finding.url, site=finding.site)
        event.source = next(iter(finding.sources), "")
        before, now = (
            tables.open_findings.get(finding.id),
            OpenFinding(event, urls, _answers_of(tables, urls)),
        )
        if before is None:
            yield ChangeKind.FINDING_NEW, event
        if before != now:
            tables.open_findings.put(finding.id, now)
    for name, before in tables.open_findings.items():
        if report.finding(name, slice(0)) is None and _was_mended(tables, report, before):
            tables.open_findings.delete(name)
            yield ChangeKind.FINDING_FIXED, before.event


def _was_mended(tables: Tables, report: Audit, finding: OpenFinding) -> bool:
    """An outage, a setting or another representative also ends a finding. It then stays open, unseen."""
    if report.is_untested(without_route(finding.event.url)):
        return False
    if finding.event.finding == FindingKind.ORPHAN and report.is_finished:  # some other page mends it
        return True
    return _answers_of(tables, finding.urls) != finding.answers


def _answers_of(tables: Tables, urls: list[str]) -> bytes:
    """Identifies all that the site last said at these URLs of what the audit looks at."""
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode([_answer_of(tables, url) for url in urls]))


def _answer_of(tables: Tables, url: str) -> object:
    number = tables.number_of(seen_key(url)) or tables.number_of(seen_key(without_route(url)))
    if not number or (seen := tables.pages[number].seen) is None:
        check = tables.link_checks.get(url)
        return check and (check.status, check.failure)
    document = tables.document(seen.document) if seen.document else None
    said = document and (document.title, document.description, document.markup)
    return (
        seen.status,
        seen.redirect,
        seen.declared,
        seen.excluded,
        seen.text,
        said,
        tables.link_targets(number),
    )
