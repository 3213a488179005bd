"""What visitors look for: the widget's word on it, and the owner's report."""

from datetime import date

from aiohttp import web

from onefold.search.visitors.querylog import QueryReport
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND, logs_queries
from onefold.search.web.params import Params

QUERIES_A_LIST = 25

routes = web.RouteTableDef()


@routes.post("/api/searches")
async def note_from_widget(request: web.Request) -> web.Response:
    """A search that typing came to rest on, with its `hits`; or without them, a click on one."""
    frontend, params = request.app[FRONTEND], Params(request.query)
    query = params.required("q")
    if logs_queries(request) and params.text("hits"):
        frontend.queries.searched(query, params.number("hits", 0), date.today())
    elif logs_queries(request):
        frontend.queries.clicked(query, date.today())
    return web.Response(status=204)


@routes.get("/queries")
async def queries_page(request: web.Request) -> web.Response:
    days = Params(request.query).number("days", 0)
    return responses.page(request, "queries.html", report=await _report(request), days=days)


@routes.get("/api/queries")
async def queries_json(request: web.Request) -> web.Response:
    return responses.json(await _report(request))


async def _report(request: web.Request) -> QueryReport:
    frontend, params = request.app[FRONTEND], Params(request.query)
    limit, days = params.number("limit", QUERIES_A_LIST), params.number("days", 0) or None
    return await frontend.library.compute(
        lambda: frontend.queries.report(date.today(), limit=limit, days=days)
    )
