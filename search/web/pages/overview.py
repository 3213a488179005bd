"""Serves the folder's figures, its repeated payloads, and its rules and traps."""

import time

from aiohttp import web

from onefold.search.reports.audit.survey import audit
from onefold.search.reports.history.changes import changes_of_last_run
from onefold.search.reports.history.kinds import CHANGE_KINDS
from onefold.search.reports.repeats import CLASSES, payload_rows
from onefold.search.reports.rules import RuleGroup, rule_groups, rule_rows
from onefold.search.reports.stats import stats
from onefold.search.web import responses
from onefold.search.web.frontend import folder_of
from onefold.search.web.params import Params
from onefold.store.progress import Progress
from onefold.store.tables import Tables

RULES_A_PAGE = 25
PAYLOADS_A_PAGE = 100
REFRESH_SECONDS = 2
_SILENT_SECONDS = 60  # a run that says nothing for this long was most likely killed

routes = web.RouteTableDef()


def is_live(tables: Tables) -> bool:
    """Whether a crawl, import or rebuild is at work."""
    run = tables.recall("progress", Progress)
    return run is not None and run.ended is None and _silence(run) < _SILENT_SECONDS


@routes.get("/stats")
async def overview_page(request: web.Request) -> web.Response:
    folder, paused = folder_of(request), Params(request.query).switch("paused")
    # The run is read first. If it ends meanwhile, the page refreshes once more and shows its last figures.
    run, live = await folder.look_up(lambda tables: (tables.recall("progress", Progress), is_live(tables)))
    report = await folder.cached_report(audit)
    untested, findings = await folder.compute(lambda: (report.untested(), report.counts()))
    response = responses.page(
        request,
        "overview.html",
        figures=await folder.cached_report(stats),
        untested=untested,
        changed={} if live else await folder.cached_report(changes_of_last_run),
        change_names=CHANGE_KINDS,
        findings=findings,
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
    return responses.json(await folder_of(request).cached_report(stats))


@routes.get("/payloads")
async def payloads_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    counted_as, paging = params.choice("class", CLASSES) or "payloads", params.paging(PAYLOADS_A_PAGE)
    rows, total = await folder_of(request).look_up(
        lambda tables: payload_rows(tables, counted_as, params.text("type"), paging.window)
    )
    return responses.page(request, "payloads.html", rows=rows, total=total, paging=paging)


@routes.get("/rules")
async def rules_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    show, paging = params.choice("show", tuple(RuleGroup)), params.paging(RULES_A_PAGE)
    rows = await folder_of(request).look_up(rule_rows)
    groups = rule_groups(rows)
    listed = groups[show] if show else rows
    return responses.page(request, "rules.html", rules=listed, groups=groups, show=show, paging=paging)


@routes.get("/api/rules")
async def rules_json(request: web.Request) -> web.Response:
    limit, offset = Params(request.query).span()
    rows = await folder_of(request).look_up(rule_rows)
    return responses.json_list(rows[offset : offset + limit], len(rows))


def _silence(run: Progress) -> float:
    return max(time.time() - run.started - run.seconds, 0)
