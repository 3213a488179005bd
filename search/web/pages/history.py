"""Serves what the crawls changed, as pages, JSON and CSV."""

from aiohttp import web

from onefold.search.reports.history import changes as history
from onefold.search.reports.history.kinds import CHANGE_KINDS, PAGE_KINDS, change_kind
from onefold.search.reports.sites import crawled_sites
from onefold.search.reports.times import microseconds
from onefold.search.web import responses
from onefold.search.web.frontend import folder_of
from onefold.search.web.params import Params

CHANGES_A_PAGE = 50

routes = web.RouteTableDef()


def _changes_wanted(params: Params) -> history.ChangeFilter:
    since = microseconds(params.text("since")) if params.text("since") else None
    return history.ChangeFilter(
        change_kind(params.choice("kind", CHANGE_KINDS)), params.text("host") or None, since
    )


@routes.get("/changes")
async def changes_page(request: web.Request) -> web.Response:
    params, folder = Params(request.query), folder_of(request)
    wanted, paging = _changes_wanted(params), params.paging(CHANGES_A_PAGE)
    if url := params.text("url"):
        change = await folder.look_up(lambda tables: history.page_change(tables, url, paging.page))
        return responses.page(request, "change.html", change=change, paging=paging)
    found, counts, start, sites = await folder.look_up(
        lambda tables: (
            list(history.changes(tables, wanted, paging.window)),
            history.count_changes(tables, wanted._replace(kind=None)),
            history.start_of(tables, wanted),
            crawled_sites(tables),
        )
    )
    return responses.page(
        request,
        "changes.html",
        changes=found,
        counts=counts,
        total=counts.get(wanted.kind, 0) if wanted.kind else sum(counts.values()),
        names=CHANGE_KINDS,
        page_kinds=PAGE_KINDS,
        no_history=history.NO_HISTORY,
        start=None if start is None else start / 1e6,
        since=params.text("since"),
        sites=sites,
        kind=wanted.kind,
        host=wanted.host,
        paging=paging,
    )


@routes.get("/changes.csv")
async def changes_download(request: web.Request) -> web.Response:
    wanted = _changes_wanted(Params(request.query))
    return await responses.download(
        request, "onefold-changes.csv", lambda tables: history.changes_csv(tables, wanted)
    )


@routes.get("/api/changes")
async def changes_json(request: web.Request) -> web.Response:
    params, folder = Params(request.query), folder_of(request)
    wanted, (limit, offset) = _changes_wanted(params), params.span()
    if url := params.text("url"):
        page = params.paging(1).page
        return responses.json(await folder.look_up(lambda tables: history.page_change(tables, url, page)))
    found, counts = await folder.look_up(
        lambda tables: (
            list(history.changes(tables, wanted, slice(offset, offset + limit))),
            history.count_changes(tables, wanted),
        )
    )
    return responses.json_list(found, sum(counts.values()))
