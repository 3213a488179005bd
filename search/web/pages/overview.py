"""The folder as a whole: its figures, its rules and traps, and the findings of the audit."""

import time

from aiohttp import web

from onefold.search.reports.audit import KINDS, Finding, audit, count_by_kind
from onefold.search.reports.export import audit_csv
from onefold.search.reports.rules import rule_rows
from onefold.search.reports.stats import stats
from onefold.search.web import responses
from onefold.search.web.frontend import library_of
from onefold.search.web.params import Params
from onefold.store.records import Progress
from onefold.store.tables import Tables

RULES_A_PAGE = 25
FINDINGS_A_PAGE = 50
REFRESH_SECONDS = 2
_SILENT_SECONDS = 60  # a run that says nothing for this long was most likely killed

routes = web.RouteTableDef()


def is_live(tables: Tables) -> bool:
    """Whether a crawl, import or rebuild is at work."""
    run = tables.recall("progress", Progress)
    return run is not None and run.ended is None and _silence(run) < _SILENT_SECONDS


@routes.get("/stats")
async def overview_page(request: web.Request) -> web.Response:
    library, paused = library_of(request), Params(request.query).switch("paused")
    # Read first: if the run ends meanwhile, the page refreshes once more and then shows its last figures.
    run, live = await library.look_up(lambda tables: (tables.recall("progress", Progress), is_live(tables)))
    response = responses.page(
        request,
        "overview.html",
        figures=await library.survey(stats),
        findings=count_by_kind(await library.survey(audit)),
        run=run,
        live=live,
        silence=_silence(run) if run else 0,
        paused=paused,
    )
    if live and not paused:
        response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response


@routes.get("/api/stats")
async def stats_json(request: web.Request) -> web.Response:
    return responses.json(await library_of(request).survey(stats))


@routes.get("/rules")
async def rules_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    show, paging = params.choice("show", ("rules", "traps", "idle")), params.paging(RULES_A_PAGE)
    rows = await library_of(request).look_up(rule_rows)
    groups = {
        "rules": [row for row in rows if row.state in ("active", "off") and row.origin != "trap"],
        "traps": [row for row in rows if row.state in ("active", "off") and row.origin == "trap"],
        "idle": [row for row in rows if row.state not in ("active", "off")],
    }
    listed = groups[show] if show else rows
    return responses.page(request, "rules.html", rules=listed, groups=groups, show=show, paging=paging)


@routes.get("/api/rules")
async def rules_json(request: web.Request) -> web.Response:
    limit, offset = Params(request.query).span()
    rows = await library_of(request).look_up(rule_rows)
    return responses.json_list(rows[offset : offset + limit], len(rows))


@routes.get("/audit")
async def audit_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    kind, paging = params.choice("kind", KINDS), params.paging(FINDINGS_A_PAGE)
    findings = await library_of(request).survey(audit)
    listed, counts = _of_kind(findings, kind), count_by_kind(findings)
    return responses.page(request, "audit.html", findings=listed, counts=counts, kind=kind, paging=paging)


@routes.get("/audit.csv")
async def audit_download(request: web.Request) -> web.Response:
    library, kind = library_of(request), Params(request.query).choice("kind", KINDS)
    findings = _of_kind(await library.survey(audit), kind)
    return responses.csv("audit", await library.look_up(lambda _: responses.spooled(audit_csv(findings))))


@routes.get("/api/audit")
async def audit_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    kind, (limit, offset) = params.choice("kind", KINDS), params.span()
    findings = _of_kind(await library_of(request).survey(audit), kind)
    return responses.json_list(findings[offset : offset + limit], len(findings))


def _of_kind(findings: list[Finding], kind: str | None) -> list[Finding]:
    return [finding for finding in findings if finding.kind == kind] if kind else findings


def _silence(run: Progress) -> float:
    return max(time.time() - run.started - run.seconds, 0)
