"""Limits the rate of visitors' requests, and expires old queries from the log."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import date

from aiohttp import web
from aiohttp.typedefs import Handler

from onefold.search.settings import ServeSettings
from onefold.search.visitors.rates import RateLimit
from onefold.search.web.frontend import FRONTEND, UNCOUNTED, client_of, is_visitor, own_address
from onefold.search.web.guard import refusal
from onefold.search.web.params import Params
from onefold.store.errors import OnefoldError

MOST_HITS = 50

_LIMITED = frozenset(("/", "/api/search", "/api/suggest", "/opensearch.xml"))
_LOGGED = frozenset(("/go", "/api/searches"))
_RATES = web.AppKey("rates", RateLimit)
_EXPIRY_SECONDS = 600


def receive_visitors(app: web.Application) -> None:
    app[_RATES] = RateLimit(app[FRONTEND].settings.requests_per_minute)
    app.middlewares.append(_limit)
    app.cleanup_ctx.append(_expire_queries)


@web.middleware
async def _limit(request: web.Request, handler: Handler) -> web.StreamResponse:
    path, rates = own_address(request).path, request.app[_RATES]
    if is_visitor(request) and path in _LOGGED:
        # These have a limit of their own, past which a click still leads to its page.
        if rates.wait([f"log {name}" for name in client_of(request)], time.monotonic()):
            request[UNCOUNTED] = True
    elif is_visitor(request) and path in _LIMITED:
        if wait := math.ceil(rates.wait(client_of(request), time.monotonic())):
            response = refusal(request, 429, f"That was too many searches at once. Try again in {wait} s.")
            response.headers["Retry-After"] = str(wait)
            return response
        Params(request.query).number("limit", 0, high=MOST_HITS)
    return await handler(request)


async def _expire_queries(app: web.Application) -> AsyncIterator[None]:
    frontend = app[FRONTEND]
    days = frontend.settings.keep_queries_days
    if frontend.visitors:
        frontend.queries.keep_for(days, date.today())
    elif days != ServeSettings().keep_queries_days or not frontend.queries.is_begun:
        # The owner's server may lack the visitors' config file, so its default must not replace their
        # setting.
        with suppress(OnefoldError):  # A read-only folder can still be inspected.
            frontend.queries.keep_for(days, date.today())

    async def repeat() -> None:
        while True:
            await asyncio.sleep(_EXPIRY_SECONDS)
            frontend.queries.expire(date.today())

    task = asyncio.create_task(repeat())
    yield
    task.cancel()
