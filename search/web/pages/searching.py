"""The search page and its JSON."""

from functools import partial

from aiohttp import web

from onefold.indexer.languages import STEMMERS, UNKNOWN
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, cluster_rows
from onefold.search.results import Results, as_json
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND, is_visitor, library_of, note_search, public_only
from onefold.search.web.params import Params
from onefold.store.errors import UsageError
from onefold.store.tables import Tables

HITS_A_PAGE = 10
MOST_HITS = 1000
LANGUAGE_NAMES = {code: name.title() for code, name in STEMMERS.items()} | {UNKNOWN: "Unknown"}
_ORDERS = ("relevance", "date")

routes = web.RouteTableDef()


@routes.get("/")
async def search_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    query, paging = params.text("q"), params.paging(HITS_A_PAGE)
    if not query:
        pages, largest = await library_of(request).glance(_shop_window)
        return responses.page(request, "home.html", pages=pages, largest=largest)
    options = {
        **{facet: params.text(facet) for facet in ("host", "type", "lang")},
        "sort": "date" if params.choice("sort", _ORDERS) == "date" else "",
        "fold": "" if params.switch("fold", default=True) else "0",
        "literal": "1" if params.switch("literal") else "",
    }
    refusal = None
    try:
        results = await _search(request, paging.size, paging.offset)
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
        options=options,
        language_names=LANGUAGE_NAMES,
        skip_to="hits",
        empty=not results.total and not await library_of(request).glance(lambda tables: len(tables.indexed)),
    )


@routes.get("/api/search")
async def search_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    limit, offset = params.number("limit", HITS_A_PAGE, high=MOST_HITS), params.number("offset", 0)
    answer = as_json(await _search(request, limit, offset))
    for hit in answer["hits"] if is_visitor(request) and public_only(request) else ():
        del hit["score"], hit["cluster"]  # private pages have a part in both
    return responses.json(answer)


async def _search(request: web.Request, limit: int, offset: int) -> Results:
    frontend, params = request.app[FRONTEND], Params(request.query)
    results = await frontend.library.search(
        partial(
            frontend.searcher.search,
            params.text("q"),
            limit=limit,
            offset=offset,
            host=params.text("host"),
            type=params.text("type"),
            lang=params.text("lang"),
            sort="date" if params.choice("sort", _ORDERS) == "date" else "relevance",
            fold=params.switch("fold", default=True),
            literal=params.switch("literal"),
            typing=params.switch("typing"),
            public_only=public_only(request),
        )
    )
    note_search(request, results.total)
    return results


def _shop_window(tables: Tables) -> tuple[int, list[ClusterRow]]:
    return len(tables.indexed), list(cluster_rows(tables, ClusterFilter(), limit=3, duplicates=0))
