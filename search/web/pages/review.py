"""Serves the close calls, each with its largest differences and a button to overrule it."""

from aiohttp import web

from onefold.search.reports.close_calls import CallSide, CloseCall, candidates, close_call
from onefold.search.web import responses
from onefold.search.web.frontend import folder_of
from onefold.search.web.params import Params

CALLS_A_PAGE = 10

routes = web.RouteTableDef()


@routes.get("/review")
async def review_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    side, paging = params.choice("side", tuple(CallSide)), params.paging(CALLS_A_PAGE)
    calls, counts = await _close_calls(request, side, paging.window)
    return responses.page(request, "review.html", calls=calls, counts=counts, side=side, paging=paging)


@routes.get("/api/review")
async def review_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    side, (limit, offset) = params.choice("side", tuple(CallSide)), params.span()
    calls, counts = await _close_calls(request, side, slice(offset, offset + limit))
    return responses.json_list(calls, counts[side] if side else sum(counts.values()))


async def _close_calls(
    request: web.Request, side: str | None, window: slice
) -> tuple[list[CloseCall], dict[str, int]]:
    folder = folder_of(request)
    found = await folder.cached_report(candidates)
    shown = [each for each in found if side in (None, each.side)][window]
    calls = await folder.look_up(lambda tables: [close_call(tables, each) for each in shown])
    return calls, {name: sum(each.side == name for each in found) for name in CallSide}
