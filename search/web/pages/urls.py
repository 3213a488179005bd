"""Serves what happened to a URL, two URLs side by side, and the list of all URLs."""

from itertools import islice

from aiohttp import web
from msgspec.structs import replace

from onefold.search.reports.export import urls_csv
from onefold.search.reports.pair import why_pair
from onefold.search.reports.seeds import full_address
from onefold.search.reports.stats import UrlCensus, census_of
from onefold.search.reports.urls import EVERY_URL, MARKS, STATES, UrlFilter, UrlRow, url_rows
from onefold.search.reports.why import why
from onefold.search.web import responses
from onefold.search.web.display import with_folder
from onefold.search.web.frontend import folder_of
from onefold.search.web.params import Params
from onefold.store.errors import UsageError

URLS_A_PAGE = 50

routes = web.RouteTableDef()


@routes.get("/why")
async def why_page(request: web.Request) -> web.Response:
    params, folder = Params(request.query), folder_of(request)
    url, other = params.text("url"), params.text("other")
    paging = params.paging(1)
    try:
        if url and other:
            pair = await folder.look_up(lambda tables: why_pair(tables, url, other, paging.page))
            return responses.page(request, "pair.html", pair=pair, paging=paging)
        if typed := url or other:
            story = await folder.look_up(lambda tables: why(tables, full_address(tables, typed)))
            return responses.page(request, "why.html", story=story)
    except UsageError as error:
        return responses.page(request, "ask.html", status=400, url=url, other=other, refusal=str(error))
    return responses.page(request, "ask.html", url="", other="", refusal=None)


@routes.get("/api/why")
async def why_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    url, folder = params.required("url"), folder_of(request)
    if other := params.text("other"):
        page = params.paging(1).page
        return responses.json(await folder.look_up(lambda tables: why_pair(tables, url, other, page)))
    story = await folder.look_up(lambda tables: why(tables, url))
    return responses.json(replace(story, advice=story.advice and with_folder(story.advice, folder.path)))


@routes.get("/urls")
async def urls_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    wanted, paging = _filter(params), params.paging(URLS_A_PAGE)
    rows, census = await _listing(request, wanted, paging.size, paging.offset)
    total = census.total(wanted.state, wanted.reason)
    return responses.page(
        request, "urls.html", rows=rows, total=total, census=census, wanted=wanted, marks=MARKS, paging=paging
    )


@routes.get("/urls.csv")
async def urls_download(request: web.Request) -> web.Response:
    wanted = _filter(Params(request.query))
    return await responses.download(request, "onefold-urls.csv", lambda tables: urls_csv(tables, wanted))


@routes.get("/api/urls")
async def urls_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    wanted = _filter(params)
    rows, census = await _listing(request, wanted, *params.span())
    return responses.json_list(rows, census.total(wanted.state, wanted.reason))


def _filter(params: Params) -> UrlFilter:
    return UrlFilter(
        state=params.choice("state", STATES),
        reason=params.text("reason").lower() or None,
        host=params.text("host") or None,
        exact=params.switch("exact"),
        text=params.text("text") or None,
        rule=params.text("rule") or None,
        only=params.choice("only", MARKS),
    )


async def _listing(
    request: web.Request, wanted: UrlFilter, limit: int, offset: int
) -> tuple[list[UrlRow], UrlCensus]:
    """Some rows, and the counts of every state and reason under the other filters."""
    folder, scope = folder_of(request), replace(wanted, state=None, reason=None)
    rows = await folder.look_up(lambda tables: list(islice(url_rows(tables, wanted, offset), limit)))
    if scope == EVERY_URL:
        return rows, await folder.cached_report(census_of)
    return rows, await folder.look_up(lambda tables: census_of(tables, scope))
