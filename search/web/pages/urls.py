"""What happened to a URL, two URLs side by side, a page's stored text, and the list of all URLs."""

import re
from itertools import islice

from aiohttp import web
from msgspec.structs import astuple

from onefold.dedup.states import redirect_chain
from onefold.dedup.urls.keys import find_url
from onefold.search.reports.export import csv_lines
from onefold.search.reports.pair import text_behind, why_pair
from onefold.search.reports.stats import Stats, stats
from onefold.search.reports.urls import STATES, UrlRow, url_rows
from onefold.search.reports.why import why
from onefold.search.web import responses
from onefold.search.web.frontend import library_of
from onefold.search.web.params import Paging, Params
from onefold.store.documents import Document
from onefold.store.errors import UsageError
from onefold.store.tables import Tables

URLS_A_PAGE = 50
CHARACTERS_A_PAGE = 60_000
_REST_OF_WORD = re.compile(r"\S{0,80}")

routes = web.RouteTableDef()


@routes.get("/why")
async def why_page(request: web.Request) -> web.Response:
    params, library = Params(request.query), library_of(request)
    url, other = params.text("url"), params.text("other")
    try:
        if url and other:
            pair = await library.look_up(lambda tables: why_pair(tables, url, other))
            return responses.page(request, "pair.html", pair=pair)
        if typed := url or other:
            story = await library.look_up(lambda tables: why(tables, typed))
            return responses.page(request, "why.html", story=story)
    except UsageError as error:
        return responses.page(request, "ask.html", status=400, url=url, other=other, refusal=str(error))
    return responses.page(request, "ask.html", url="", other="", refusal=None)


@routes.get("/api/why")
async def why_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    url, other = params.required("url"), params.text("other")
    answer = await library_of(request).look_up(
        lambda tables: why_pair(tables, url, other) if other else why(tables, url)
    )
    return responses.json(answer)


@routes.get("/text")
async def text_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    typed, paging = params.required("url"), params.paging(CHARACTERS_A_PAGE)
    url, document = await library_of(request).look_up(lambda tables: _stored(tables, typed))
    if document is None:
        return responses.page(request, "text.html", status=404, url=url, document=None)
    text = document.text
    return responses.page(
        request,
        "text.html",
        url=url,
        document=document,
        blocks=_excerpt(text, paging).split("\n"),
        headings=set(document.headings),
        length=len(text),
        paging=paging,
    )


@routes.get("/urls")
async def urls_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    paging = params.paging(URLS_A_PAGE)
    state, reason = _filter(params)
    figures = await library_of(request).survey(stats)
    return responses.page(
        request,
        "urls.html",
        rows=await _rows(request, paging.size, paging.offset),
        total=_total(figures, state, reason),
        figures=figures,
        state=state,
        reason=reason,
        paging=paging,
    )


@routes.get("/urls.csv")
async def urls_download(request: web.Request) -> web.Response:
    state, reason = _filter(Params(request.query))
    file = await library_of(request).look_up(
        lambda tables: responses.spooled(
            csv_lines(UrlRow.__struct_fields__, map(astuple, url_rows(tables, state, reason)))
        )
    )
    return responses.csv("urls", file)


@routes.get("/api/urls")
async def urls_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    rows = await _rows(request, *params.span())
    return responses.json_list(rows, _total(await library_of(request).survey(stats), *_filter(params)))


def _filter(params: Params) -> tuple[str | None, str | None]:
    return params.choice("state", STATES), params.text("reason") or None


async def _rows(request: web.Request, limit: int, offset: int) -> list[UrlRow]:
    state, reason = _filter(Params(request.query))
    return await library_of(request).look_up(
        lambda tables: list(islice(url_rows(tables, state, reason, offset), limit))
    )


def _total(figures: Stats, state: str | None, reason: str | None) -> int:
    states = [state] if state else STATES
    if reason:
        return sum(figures.reasons.get(each, {}).get(reason, 0) for each in states)
    return sum(figures.states[each] for each in states)


def _stored(tables: Tables, typed: str) -> tuple[str, Document | None]:
    """The URL that holds the text, which is the final target of a redirect."""
    if not (number := find_url(tables, typed)):
        return typed, None
    document = text_behind(tables, number)
    return tables.pages[redirect_chain(tables, number)[-1] if document else number].url, document


def _excerpt(text: str, paging: Paging) -> str:
    def between_words(position: int) -> int:
        found = _REST_OF_WORD.match(text, position)
        return found.end() if found and position else position

    return text[between_words(paging.window.start) : between_words(paging.window.stop)].strip()
