"""Tells new and mended findings, by comparing an audit with the findings that were open before it."""

from collections.abc import Iterator

import msgspec
import xxhash

from onefold.dedup.urls.keys import seen_key, without_route
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.audit.report import Audit, FindingFilter
from onefold.search.reports.history.kinds import ChangeKind
from onefold.store.findings import Event, OpenFinding
from onefold.store.tables import Tables

_SAMPLE = 10  # So many of a finding's pages are watched. A fix changes all of them, or all but one.


def finding_events(tables: Tables, report: Audit) -> Iterator[tuple[ChangeKind, Event]]:
    """Yields the new and the mended findings, and updates `tables.open_findings` as it goes."""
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
    """Whether a finding vanished because the site changed.

    An outage, a setting or a new representative can hide one too, and it then stays open.
    """
    if report.is_untested(without_route(finding.event.url)):
        return False
    # A link on any other page mends an orphan.
    if finding.event.finding == FindingKind.ORPHAN and report.is_finished:
        return True
    return _answers_of(tables, finding.urls) != finding.answers


def _answers_of(tables: Tables, urls: list[str]) -> bytes:
    """Hashes all that the audit looks at in the last answers of these URLs."""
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
