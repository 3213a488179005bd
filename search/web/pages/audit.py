"""Serves the audit's findings and the fixes, as pages, JSON and downloads."""

from typing import Any

from aiohttp import web

from onefold import clock
from onefold.search.reports.audit.files import audit_csv
from onefold.search.reports.audit.kinds import FINDING_KINDS, Severity, kinds_named
from onefold.search.reports.audit.report import Audit, FindingFilter
from onefold.search.reports.audit.survey import audit
from onefold.search.reports.fixes import formats
from onefold.search.reports.sites import crawled_sites, require_crawled
from onefold.search.reports.urls import UnknownError
from onefold.search.web import responses
from onefold.search.web.frontend import folder_of
from onefold.search.web.params import Params

ROWS_A_PAGE = 50
_MEMBERS_SHOWN = 6
# A mailed report has so many findings of each kind, and so many pages of each finding.
_MAILED_FINDINGS, _MAILED_MEMBERS = 500, 20

routes = web.RouteTableDef()


async def _audit_of(request: web.Request) -> tuple[Audit, FindingFilter]:
    params, folder = Params(request.query), folder_of(request)
    kinds = kinds_named(params.text("kind") or None)
    wanted = FindingFilter(kinds, params.text("host") or None, params.switch("accepted"))
    await folder.look_up(lambda tables: require_crawled(tables, wanted.host))
    return await folder.cached_report(audit), wanted


@routes.get("/audit")
async def audit_page(request: web.Request) -> web.Response:
    params, folder = Params(request.query), folder_of(request)
    paging, (report, wanted) = params.paging(ROWS_A_PAGE), await _audit_of(request)
    if name := params.text("id"):
        if (finding := await folder.compute(lambda: report.finding(name, paging.window))) is None:
            raise UnknownError(f"The audit has no finding {name!r}. It may have been mended.")
        return responses.page(request, "finding.html", finding=finding, paging=paging)

    def values() -> dict[str, Any]:
        return {
            "findings": list(report.findings(wanted, paging.window, _MEMBERS_SHOWN)),
            "total": report.total(wanted),
            "counts": report.counts(FindingFilter(host=wanted.host, accepted=wanted.accepted)),
            "open_count": report.total(FindingFilter(host=wanted.host)),
            "accepted_count": report.total(FindingFilter(host=wanted.host, accepted=True)),
            "untested": report.untested(wanted.host),
        }

    return responses.page(
        request,
        "audit.html",
        is_finished=report.is_finished,
        severities=list(Severity),
        sites=await folder.look_up(crawled_sites),
        kind=params.text("kind").lower(),
        host=wanted.host,
        accepted=wanted.accepted,
        paging=paging,
        **await folder.compute(values),
    )


@routes.get("/audit.csv")
async def audit_download(request: web.Request) -> web.Response:
    report, wanted = await _audit_of(request)
    return await responses.download(request, "onefold-audit.csv", lambda _: audit_csv(report, wanted))


@routes.get("/audit.html")
async def report_download(request: web.Request) -> web.Response:
    report, wanted = await _audit_of(request)
    return await responses.download(
        request,
        "onefold-audit.html",
        lambda _: [standalone_report(report, wanted, report.untested(wanted.host))],
        "text/html",
    )


def standalone_report(report: Audit, wanted: FindingFilter, remarks: list[str]) -> str:
    """Renders the audit as one HTML file that loads nothing else."""
    counts = report.counts(wanted)
    findings = {
        kind: report.findings(
            wanted._replace(kinds=frozenset([kind])), slice(_MAILED_FINDINGS), _MAILED_MEMBERS
        )
        for kind in counts
    }
    totals = {
        each: sum(n for kind, n in counts.items() if FINDING_KINDS[kind].severity == each)
        for each in Severity
    }
    return responses.rendered(
        "audit-report.html",
        sites=report.sites(wanted.host),
        counts=counts,
        totals=totals,
        findings=findings,
        most=_MAILED_FINDINGS,
        remarks=remarks,
        time=clock.now(),
    )


@routes.get("/api/audit")
async def audit_json(request: web.Request) -> web.Response:
    (limit, offset), (report, wanted) = Params(request.query).span(), await _audit_of(request)
    return await folder_of(request).compute(
        lambda: responses.json_list(
            list(report.findings(wanted, slice(offset, offset + limit))), report.total(wanted)
        )
    )


@routes.get("/fixes")
async def fixes_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    host, paging = params.text("host") or None, params.paging(ROWS_A_PAGE)
    if form := params.choice("format", formats.FORMATS):
        (file, media_type), part = formats.FORMATS[form], params.number("part", 0)
        return await responses.download(
            request, file, lambda tables: formats.lines_of(tables, form, host, part), media_type
        )
    found, sites = await folder_of(request).look_up(
        lambda tables: (formats.fixes(tables, host), crawled_sites(tables))
    )
    return responses.page(request, "fixes.html", fixes=found, sites=sites, host=host, paging=paging)


@routes.get("/api/fixes")
async def fixes_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    host, (limit, offset) = params.text("host") or None, params.span()
    found = await folder_of(request).look_up(lambda tables: formats.fixes(tables, host))
    return responses.json_list(found[offset : offset + limit], len(found))
