"""Serves what visitors searched for, with the best bets and synonyms that the owner has added."""

from datetime import date
from functools import partial

from aiohttp import web

from onefold.search.visitors.querylog import QueryReport
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND, Frontend
from onefold.search.web.params import Params

QUERIES_A_LIST = 25

routes = web.RouteTableDef()


@routes.get("/queries")
async def queries_page(request: web.Request) -> web.Response:
    frontend, params = request.app[FRONTEND], Params(request.query)
    limit, days = params.number("limit", QUERIES_A_LIST, low=1), params.number("days", 0)
    configured = (await frontend.folder.look_up(frontend.management.configured)).search
    in_force = await frontend.folder.look_up(configured.with_decisions)
    report = await _report(request, limit + 1)  # One more row tells whether a list goes on.
    with_synonyms = {word for group in in_force.synonyms for word in group}
    mended = [
        row.query for row in report.no_hits if row.query in with_synonyms or in_force.bet_for(row.query)
    ]
    return responses.page(
        request,
        "queries.html",
        report=report,
        found_now={query: await _found_now(frontend, query) for query in mended},
        limit=limit,
        days=days,
        configured=configured,
        in_force=in_force,
    )


@routes.get("/api/queries")
async def queries_json(request: web.Request) -> web.Response:
    return responses.json(await _report(request, Params(request.query).number("limit", QUERIES_A_LIST)))


async def _found_now(frontend: Frontend, query: str) -> int:
    """The hits that a query has today. The log holds only those from before the owner's fix."""
    results = await frontend.folder.search(
        partial(frontend.searcher.search, query, limit=1, public_only=True)
    )
    return 0 if results.corrected or results.relaxed else results.total


async def _report(request: web.Request, limit: int) -> QueryReport:
    frontend, days = request.app[FRONTEND], Params(request.query).number("days", 0) or None
    return await frontend.folder.compute(
        lambda: frontend.queries.report(date.today(), limit=limit, days=days)
    )
