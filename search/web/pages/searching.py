"""The search page, its JSON, and the way out to a result."""

from functools import partial

from aiohttp import web

from onefold.search.reports.clusters import ClusterFilter, ClusterRow, cluster_rows
from onefold.search.results import Results, as_json
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND, library_of
from onefold.search.web.params import Params
from onefold.store.errors import UsageError
from onefold.store.tables import Tables

HITS_A_PAGE = 10
MOST_HITS = 1000

routes = web.RouteTableDef()


@routes.get("/")
async def search_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    query, paging = params.text("q"), params.paging(HITS_A_PAGE)
    if not query:
        pages, largest = await library_of(request).glance(_shop_window)
        return responses.page(request, "home.html", pages=pages, largest=largest)
    refusal = None
    try:
        results = await _search(request, paging.size, paging.offset, count_hosts=True)
    except UsageError as error:
        results, refusal = Results(query), str(error)
    return responses.page(
        request,
        "results.html",
        status=400 if refusal else 200,
        query=query,
        results=results,
        refusal=refusal,
        paging=paging,
        host=params.text("host"),
        fold=params.switch("fold", default=True),
        empty=not results.total and not await library_of(request).glance(lambda tables: len(tables.indexed)),
    )


@routes.get("/api/search")
async def search_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    limit, offset = params.number("limit", HITS_A_PAGE, high=MOST_HITS), params.number("offset", 0)
    return responses.json(as_json(await _search(request, limit, offset, count_hosts=False)))


async def _search(request: web.Request, limit: int, offset: int, *, count_hosts: bool) -> Results:
    frontend, params = request.app[FRONTEND], Params(request.query)
    query, host, fold = params.text("q"), params.text("host") or None, params.switch("fold", default=True)
    return await frontend.library.search(
        partial(
            frontend.searcher.search,
            query,
            limit=limit,
            offset=offset,
            host=host,
            fold=fold,
            count_hosts=count_hosts,
        )
    )


def _shop_window(tables: Tables) -> tuple[int, list[ClusterRow]]:
    return len(tables.indexed), list(cluster_rows(tables, ClusterFilter(), limit=3, duplicates=0))
