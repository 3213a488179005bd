"""Serves the search page and its JSON, and logs visitors' searches."""

from datetime import date
from functools import partial

from aiohttp import web
from yarl import URL

from onefold.dedup.urls.keys import resolve, site_of
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, cluster_rows
from onefold.search.reports.seeds import site_rows
from onefold.search.reports.sites import home_pages
from onefold.search.results import Results, as_json
from onefold.search.web import responses
from onefold.search.web.access import is_real_visit
from onefold.search.web.frontend import (
    FRONTEND,
    Frontend,
    folder_of,
    is_visitor,
    logs_queries,
    may_read,
    public_only,
)
from onefold.search.web.languages import language_name
from onefold.search.web.params import Params
from onefold.store.errors import UsageError
from onefold.store.tables import Tables

HITS_A_PAGE = 10
MOST_HITS = 1000
_ORDERS = ("relevance", "date")

routes = web.RouteTableDef()


@routes.get("/")
async def search_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    query, paging = params.text("q"), params.paging(HITS_A_PAGE)
    options = {
        **{name: params.text(name) for name in ("host", "type", "lang", "path", "context", "expected")},
        **{name: "1" if params.switch(name) else "" for name in ("literal", "typing", "explain")},
        "sort": "date" if params.choice("sort", _ORDERS) == "date" else "",
        "fold": "" if params.switch("fold", default=True) else "0",
    }
    show = partial(responses.page, request, options=options, way_back=await _way_back(request))
    if not query and is_visitor(request):
        return show("visitor-home.html")
    if not query:
        pages, largest = await folder_of(request).quick_read(_home_page_figures)
        if not pages and not await folder_of(request).look_up(partial(_has_sites, request.app[FRONTEND])):
            return show("start.html")
        return show("home.html", pages=pages, largest=largest)
    refusal = None
    try:
        results = await _search(request, paging.size, paging.offset)
    except UsageError as error:
        results, refusal = Results(query), str(error)
    else:
        _log(request, results)
    return show(
        "results.html",
        status=400 if refusal else 200,
        query=query,
        results=results,
        refusal=refusal,
        paging=paging,
        language_name=language_name,
        skip_to="hits",
        empty=not results.total
        and not await folder_of(request).quick_read(lambda tables: len(tables.indexed)),
    )


@routes.get("/api/search")
async def search_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    limit, offset = params.number("limit", HITS_A_PAGE, high=MOST_HITS), params.number("offset", 0)
    results = await _search(request, limit, offset)
    if not params.switch("typing"):  # The widget reports a search itself, once the typing has stopped.
        _log(request, results)
    answer = as_json(results)
    for hit in answer["hits"] if public_only(request) else ():
        del hit["score"], hit["cluster"]  # Both depend on private pages.
    return responses.json(answer)


@routes.post("/api/searches")
async def note_from_widget(request: web.Request) -> web.Response:
    """Logs what the widget reports: with `hits` a search after typing stopped, and without it a click."""
    params, log = Params(request.query), request.app[FRONTEND].queries
    query = params.required("q")
    if logs_queries(request) and params.text("hits"):
        # The search is run again, since the widget's count cannot be trusted.
        log.searched(await _search(request, 1, 0), date.today())
    elif logs_queries(request):
        log.clicked(query, date.today())
    return web.Response(status=204)


async def _search(request: web.Request, limit: int, offset: int) -> Results:
    frontend, params = request.app[FRONTEND], Params(request.query)
    explain = may_read(request) and (params.switch("explain") or bool(params.text("expected")))
    return await frontend.folder.search(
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
            context=params.text("context") or None,
            path=params.text("path") or None,
            explain=explain,
            expected=(explain and params.text("expected")) or None,
        )
    )


def _log(request: web.Request, results: Results) -> None:
    """Logs a search, unless it only asks for another page, filter or order.

    Such links carry `again` or `page`.
    """
    params, before = Params(request.query), resolve("about:blank", request.headers.get("Referer", ""))
    is_again = params.switch("again") or params.text("page") or params.number("offset", 0)
    is_repeated = before and URL(before, encoded=True).query.get("q", "").strip() == params.text("q")
    if (
        logs_queries(request)
        and is_real_visit(request.method, request.headers)
        and not (is_again or is_repeated)
    ):
        request.app[FRONTEND].queries.searched(results, date.today())


async def _way_back(request: web.Request) -> str | None:
    """The page that a visitor came from, if it is on one of the sites; else the first site's front page."""
    if not is_visitor(request):
        return None
    homes = await folder_of(request).quick_read(partial(home_pages, public_only=public_only(request)))
    context = resolve("about:blank", Params(request.query).text("context"))
    return context if context and site_of(context) in map(site_of, homes) else next(iter(homes), None)


def _has_sites(frontend: Frontend, tables: Tables) -> bool:
    return bool(site_rows(tables, frontend.management.configured(tables).seeds))


def _home_page_figures(tables: Tables) -> tuple[int, list[ClusterRow]]:
    return len(tables.indexed), list(cluster_rows(tables, ClusterFilter(), limit=3, duplicates=0))
