"""A report as a file to save."""

from collections.abc import Iterable

from aiohttp import web

from onefold.search.reports.export import with_bom
from onefold.search.web import responses
from onefold.search.web.frontend import library_of
from onefold.search.web.library import Report
from onefold.search.web.params import Params


async def download(
    request: web.Request, name: str, lines: Report[Iterable[str]], media_type: str = "text/csv"
) -> web.Response:
    """`bom=1` begins a CSV file with the mark that Excel needs to read it as UTF-8."""
    bom = Params(request.query).switch("bom") and media_type == "text/csv"
    file = await library_of(request).look_up(
        lambda tables: responses.spooled(with_bom(lines(tables), wanted=bom))
    )
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=file, content_type=media_type, charset="utf-8", headers=disposition)
