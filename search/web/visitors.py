"""What visitors' requests pass through after the guard: the rate limit and the log of queries."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from datetime import date

from aiohttp import web
from aiohttp.typedefs import Handler

from onefold.search.visitors.rates import RateLimit
from onefold.search.web.access import is_by_hand
from onefold.search.web.frontend import FRONTEND, HITS, client_address, is_visitor, logs_queries, own_address
from onefold.search.web.guard import refusal
from onefold.search.web.params import Params

MOST_HITS = 50

_LIMITED = frozenset(("/", "/api/search", "/api/suggest", "/opensearch.xml"))
_RATES = web.AppKey("rates", RateLimit)
_EXPIRY_SECONDS = 600


def receive_visitors(app: web.Application) -> None:
    app[_RATES] = RateLimit(app[FRONTEND].settings.requests_per_minute)
    app.middlewares.extend((_limit, _log_search))
    app.cleanup_ctx.append(_expire_queries)


@web.middleware
async def _limit(request: web.Request, handler: Handler) -> web.StreamResponse:
    if is_visitor(request) and own_address(request).path in _LIMITED:
        if wait := math.ceil(request.app[_RATES].wait(client_address(request), time.monotonic())):
            response = refusal(request, 429, f"That was too many searches at once. Try again in {wait} s.")
            response.headers["Retry-After"] = str(wait)
            return response
        Params(request.query).number("limit", 0, high=MOST_HITS)
    return await handler(request)


@web.middleware
async def _log_search(request: web.Request, handler: Handler) -> web.StreamResponse:
    response, params, frontend = await handler(request), Params(request.query), request.app[FRONTEND]
    # A further page is the same search, and the widget says for itself when its typing has come to rest.
    is_new = params.text("page") in ("", "1") and params.text("offset") in ("", "0")
    is_search = HITS in request and response.status == 200 and is_by_hand(request.method, request.headers)
    if logs_queries(request) and is_search and is_new and not params.switch("typing"):
        frontend.queries.searched(params.text("q"), request[HITS], date.today())
    return response


async def _expire_queries(app: web.Application) -> AsyncIterator[None]:
    frontend = app[FRONTEND]
    frontend.queries.keep_for(frontend.settings.keep_queries_days, date.today())

    async def repeat() -> None:
        while True:
            await asyncio.sleep(_EXPIRY_SECONDS)
            frontend.queries.expire(date.today())

    task = asyncio.create_task(repeat())
    yield
    task.cancel()
