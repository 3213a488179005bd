"""Serves what other sites and programs use: the widget, suggestions, clean text, health and result links."""

import asyncio
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import partial

from aiohttp import web
from yarl import URL

from onefold.dedup.urls.keys import find_url, place_of
from onefold.search.reports.sites import has_pages
from onefold.search.web import responses
from onefold.search.web.access import is_cross_site, is_real_visit
from onefold.search.web.display import is_web_url
from onefold.search.web.frontend import (
    FRONTEND,
    STATIC,
    folder_of,
    logs_queries,
    may_change,
    public_only,
    root_url,
)
from onefold.search.web.params import Params, RefusalError
from onefold.store.errors import OnefoldError
from onefold.store.progress import Progress
from onefold.store.tables import Tables

SUGGESTIONS, MOST_SUGGESTIONS = 5, 20
_CLICK_SECONDS = 0.3  # how long the owner waits for a click to be counted

routes = web.RouteTableDef()


@routes.get("/widget.js")
async def widget(_: web.Request) -> web.FileResponse:
    headers = {
        "Content-Type": "text/javascript; charset=utf-8",
        "Cache-Control": "public, max-age=3600",
        "Cross-Origin-Resource-Policy": "cross-origin",
    }
    return web.FileResponse(STATIC / "widget.js", headers=headers)


@routes.get("/api/suggest")
async def suggest(request: web.Request) -> web.Response:
    frontend, params = request.app[FRONTEND], Params(request.query)
    typed, limit = params.text("q"), params.number("limit", SUGGESTIONS, 1, MOST_SUGGESTIONS)
    # A space at the end says that the last word is whole.
    finished = " " if typed and request.query["q"][-1].isspace() else ""
    found = await frontend.folder.search(
        partial(
            frontend.searcher.suggest,
            typed + finished,
            limit=limit,
            public_only=public_only(request),
            context=params.text("context") or None,
            path=params.text("path") or None,
        )
    )
    if not params.choice("format", ("opensearch",)):
        return responses.json({"query": typed, "titles": found.titles, "completions": found.completions})
    texts = dict.fromkeys([*found.completions, *(match.title for match in found.titles)])
    response = responses.json([typed + finished, list(texts)])
    response.content_type = "application/x-suggestions+json"
    return response


@routes.get("/api/page")
async def page_json(request: web.Request) -> web.Response:
    frontend, url = request.app[FRONTEND], Params(request.query).required("url")
    text = await frontend.folder.look_up(lambda tables: frontend.find_text(tables, url))
    if text is None:
        raise RefusalError(404, "No text is stored for that URL. /api/why says what happened to it.")
    return responses.json(text)


@routes.get("/health")
async def health(request: web.Request) -> web.Response:
    """Answers 503 unless the store and the index can be read. An empty folder is healthy."""
    frontend = request.app[FRONTEND]
    await frontend.folder.health_search(partial(frontend.searcher.search, "health", limit=0))
    run = await folder_of(request).quick_read(lambda tables: tables.recall("progress", Progress))
    is_filled = await folder_of(request).quick_read(partial(has_pages, public_only=public_only(request)))
    updated = datetime.fromtimestamp(int(run.started + run.seconds), UTC) if run else None
    if is_filled:
        return responses.json({"status": "ok", "updated": updated})
    return responses.json({"status": "empty", "updated": updated, "problem": "There is no page to show."})


@routes.get("/go")
async def follow_result(request: web.Request) -> web.Response:
    """Counts a click and redirects. It leads only to crawled pages, so it is no open redirect."""
    frontend, params = request.app[FRONTEND], Params(request.query)
    typed = params.required("url")
    url = await frontend.folder.quick_read(partial(_held_url, typed, public_only=public_only(request)))
    if url is None:
        raise RefusalError(404, "That is not one of the crawled pages. Search again to find it.")

    def count() -> None:
        with suppress(OnefoldError):  # A folder that cannot be written to must still lead to its results.
            frontend.click(url)

    if is_real_visit(request.method, request.headers) and not is_cross_site(request.headers):
        if may_change(request):
            await asyncio.wait([frontend.folder.change(count)], timeout=_CLICK_SECONDS)
        # A visitor's click counts for the query, and never for the page's ranking.
        elif logs_queries(request):
            frontend.queries.clicked(params.text("q"), date.today())
    return responses.redirect(url + str(URL(f"#{place_of(typed)}")))


@routes.get("/opensearch.xml")
async def opensearch(request: web.Request) -> web.Response:
    name = request.app[FRONTEND].settings.site_name or "Onefold"
    description = responses.rendered("opensearch.xml", root=root_url(request), name=name)
    return web.Response(text=description, content_type="application/opensearchdescription+xml")


@routes.get("/robots.txt")
async def robots(_: web.Request) -> web.Response:
    return web.Response(text="User-agent: *\nDisallow: /\n")


def _held_url(typed: str, tables: Tables, *, public_only: bool) -> str | None:
    number = find_url(tables, typed)
    if number not in tables.memberships:
        return None
    page = tables.pages[number]
    return page.url if is_web_url(page.url) and not (public_only and page.private) else None
