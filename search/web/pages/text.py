"""Serves a page's stored text, with a query's words marked."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from aiohttp import web

from onefold.dedup.states import destination, redirect_chain
from onefold.indexer.words import composed
from onefold.search.reports.urls import look_up
from onefold.search.results import Span
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND
from onefold.search.web.params import Paging, Params
from onefold.store.documents import Document
from onefold.store.tables import Tables

CHARACTERS_A_PAGE = 60_000
_REST_OF_WORD = re.compile(r"\S{0,80}")

routes = web.RouteTableDef()


class StoredText(NamedTuple):
    url: str  # the final target of a redirect
    document: Document | None = None
    twin: str | None = None  # whose text it is, if the URL itself was never fetched


class TextBlock(NamedTuple):
    tag: str  # h2, pre, p or td
    text: str
    table: int = 0  # for a cell, the numbers of its table and its row
    row: int = 0


@routes.get("/text")
async def text_page(request: web.Request) -> web.Response:
    frontend, params = request.app[FRONTEND], Params(request.query)
    typed, paging = params.required("url"), params.paging(CHARACTERS_A_PAGE)
    url, document, twin = await frontend.folder.look_up(partial(_stored, typed))
    if document is None:
        return responses.page(request, "text.html", status=404, url=url, document=None)
    find = await frontend.folder.search(partial(frontend.searcher.highlighter, params.text("q")))
    blocks = [block._replace(text=composed(block.text)) for block in _blocks(document)]
    if params.text("q") and not params.text("page"):
        paging = paging._replace(page=_first_match(blocks, find) // paging.size + 1)
    return responses.page(
        request,
        "text.html",
        url=url,
        twin=twin,
        document=document,
        parts=_by_table_and_row(_excerpt(blocks, paging)),
        find=find,
        length=sum(len(block.text) for block in blocks),
        paging=paging,
    )


def _stored(typed: str, tables: Tables) -> StoredText:
    if not (number := look_up(tables, typed)):
        return StoredText(typed)
    end = destination(tables, number)
    if end is None or (document := tables.document_of(end[1])) is None:
        return StoredText(tables.pages[number].url)
    own = redirect_chain(tables, number)[-1]
    return StoredText(tables.pages[own].url, document, end[1].url if end[0] != own else None)


def _blocks(document: Document) -> Iterator[TextBlock]:
    """The main text with its listings verbatim and what a click reveals, then details and comments."""
    headings = set(document.headings)
    listed_until = 0
    rows = {row[0]: (number, row) for number, row in enumerate(document.rows) if row[0] not in document.code}
    table, last_row = 0, [0]
    for at, text in enumerate(["", *document.blocks], -1):
        if at in rows and at >= listed_until:
            number, row = rows[at]
            # Spanning cells are not stored as such, so a row of another length begins a new table.
            table += row[0] != last_row[-1] or len(row) != len(last_row)
            last_row, listed_until = row, row[-1]
            yield from (
                TextBlock("td", " ".join(document.blocks[a:b]), table, number) for a, b in pairwise(row)
            )
        elif at >= listed_until and (listing := document.code.get(at)):
            listed_until = at + sum(1 for line in listing.splitlines() if line.strip())
            yield TextBlock("pre", listing)
        elif at >= listed_until:
            yield TextBlock("h2" if text in headings else "p", text)
        yield from (TextBlock("p", line) for line in document.hidden.get(at, "").splitlines())
    if document.details:
        yield TextBlock("h2", "Beside the text")
        yield from (TextBlock("p", line) for line in document.details)
    if document.comments:
        yield TextBlock("h2", "Comments")
        yield from (TextBlock("p", line) for line in document.comments.splitlines())


def _first_match(blocks: list[TextBlock], find: Callable[[str], tuple[Span, ...]]) -> int:
    """The offset of the first match in the text, or 0 if there is none."""
    passed = 0
    for block in blocks:
        if spans := find(block.text):
            return passed + spans[0][0]
        passed += len(block.text)
    return 0


def _excerpt(blocks: list[TextBlock], paging: Paging) -> Iterator[TextBlock]:
    """The blocks of one page of the text. A block that runs over the page's edge is cut between words."""
    passed = 0
    for block in blocks:
        text = block.text
        start, stop = (_after_word(text, edge - passed) for edge in (paging.window.start, paging.window.stop))
        if text[start:stop].strip() or (block.table and paging.window.start <= passed < paging.window.stop):
            yield block._replace(text=text[start:stop])
        passed += len(text)


def _by_table_and_row(blocks: Iterable[TextBlock]) -> list[list[list[TextBlock]]]:
    """Groups blocks by table and row. The blocks between two tables form a single row."""
    tables = (cells for _, cells in groupby(blocks, attrgetter("table")))
    return [[list(row) for _, row in groupby(cells, attrgetter("row"))] for cells in tables]


def _after_word(text: str, position: int) -> int:
    found = _REST_OF_WORD.match(text, position)
    return found.end() if found and position > 0 else 0
