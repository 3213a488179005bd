"""What an owner should act on: the findings, their fixes and what the last run changed."""

from aiohttp import web

from onefold.search.reports.audit.findings import KINDS, count_by_kind, of_kind
from onefold.search.reports.audit.survey import audit, blind_spot
from onefold.search.reports.export import audit_csv
from onefold.search.reports.fixes import formats
from onefold.search.reports.fixes.plan import fixes
from onefold.search.reports.history import changes as history
from onefold.search.reports.history.baseline import baseline_time
from onefold.search.web import responses
from onefold.search.web.frontend import library_of
from onefold.search.web.pages.downloads import download
from onefold.search.web.params import Params

ROWS_A_PAGE = 50

routes = web.RouteTableDef()


@routes.get("/audit")
async def audit_page(request: web.Request) -> web.Response:
    params, library = Params(request.query), library_of(request)
    kind, paging = params.choice("kind", KINDS), params.paging(ROWS_A_PAGE)
    unseen = await library.survey(blind_spot)
    findings = await library.survey(audit)
    return responses.page(
        request,
        "audit.html",
        findings=of_kind(findings, kind),
        counts=count_by_kind(findings),
        blind_spot=unseen,
        kind=kind,
        paging=paging,
    )


@routes.get("/audit.csv")
async def audit_download(request: web.Request) -> web.Response:
    kind = Params(request.query).choice("kind", KINDS)
    findings = of_kind(await library_of(request).survey(audit), kind)
    return await download(request, "onefold-audit.csv", lambda _: audit_csv(findings))


@routes.get("/api/audit")
async def audit_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    kind, (limit, offset) = params.choice("kind", KINDS), params.span()
    findings = of_kind(await library_of(request).survey(audit), kind)
    return responses.json_list(findings[offset : offset + limit], len(findings))


@routes.get("/fixes")
async def fixes_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    host, paging = params.text("host") or None, params.paging(ROWS_A_PAGE)
    if form := params.choice("format", formats.FORMATS):
        (file, media_type), part = formats.FORMATS[form], params.number("part", 0)
        return await download(
            request, file, lambda tables: formats.lines_of(tables, form, host, part), media_type
        )
    found = await library_of(request).look_up(lambda tables: fixes(tables, host))
    return responses.page(request, "fixes.html", fixes=found, host=host, paging=paging)


@routes.get("/api/fixes")
async def fixes_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    host, (limit, offset) = params.text("host") or None, params.span()
    found = await library_of(request).look_up(lambda tables: fixes(tables, host))
    return responses.json_list(found[offset : offset + limit], len(found))


@routes.get("/changes")
async def changes_page(request: web.Request) -> web.Response:
    params, library = Params(request.query), library_of(request)
    kind, paging = params.choice("kind", history.CHANGE_KINDS), params.paging(ROWS_A_PAGE)
    if url := params.text("url"):
        change = await library.look_up(lambda tables: history.page_change(tables, url, paging.page))
        return responses.page(request, "change.html", change=change, paging=paging)
    found, since = await library.survey(history.changes), await library.look_up(baseline_time)
    return responses.page(
        request,
        "changes.html",
        changes=[change for change in found if kind in (None, change.kind)],
        counts=history.count_changes(found),
        history=history,
        since=since,
        kind=kind,
        paging=paging,
    )


@routes.get("/api/changes")
async def changes_json(request: web.Request) -> web.Response:
    params, library = Params(request.query), library_of(request)
    kind, (limit, offset) = params.choice("kind", history.CHANGE_KINDS), params.span()
    if url := params.text("url"):
        page = params.paging(1).page
        return responses.json(await library.look_up(lambda tables: history.page_change(tables, url, page)))
    found = [change for change in await library.survey(history.changes) if kind in (None, change.kind)]
    return responses.json_list(found[offset : offset + limit], len(found))
