"""The search page, its JSON, and the way out to a result."""

import asyncio
from contextlib import suppress
from functools import partial

from aiohttp import web

from onefold.dedup.urls.keys import find_url
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, cluster_rows
from onefold.search.results import Results, as_json
from onefold.search.web import responses
from onefold.search.web.access import is_cross_site, is_prefetch
from onefold.search.web.display import is_web_url
from onefold.search.web.frontend import FRONTEND, library_of, may_change
from onefold.search.web.guard import RefusalError
from onefold.search.web.params import Params
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.tables import Tables

HITS_A_PAGE = 10
MOST_HITS = 1000
_CLICK_SECONDS = 0.3  # how long a visitor waits for a click to be counted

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


@routes.get("/go")
async def follow_result(request: web.Request) -> web.Response:
    """Counts a click. It leads only to pages that the crawl holds, never to an address of the caller's."""
    frontend = request.app[FRONTEND]
    url = await frontend.library.glance(partial(_held_url, Params(request.query).required("url")))
    if url is None:
        raise RefusalError(404, "That is not one of the crawled pages. Search again to find it.")
    by_hand = request.method == "GET" and not is_prefetch(request.headers)
    if by_hand and not is_cross_site(request.headers) and may_change(request):

        def count() -> None:
            with suppress(OnefoldError):  # a folder that cannot be written to still gives results
                frontend.click(url)

        await asyncio.wait([frontend.library.change(count)], timeout=_CLICK_SECONDS)
    return responses.redirect(url)


@routes.get("/opensearch.xml")
async def opensearch(request: web.Request) -> web.Response:
    scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else "http"
    description = responses.rendered("opensearch.xml", origin=f"{scheme}://{request.host}")
    return web.Response(text=description, content_type="application/opensearchdescription+xml")


@routes.get("/robots.txt")
async def robots(_: web.Request) -> web.Response:
    return web.Response(text="User-agent: *\nDisallow: /\n")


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


def _held_url(typed: str, tables: Tables) -> str | None:
    number = find_url(tables, typed)
    if number not in tables.memberships:
        return None
    url = tables.pages[number].url
    return url if is_web_url(url) else None
