"""Makes responses: pages, JSON and downloads. Text from crawled pages stays text in each."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO

import jinja2
from aiohttp import web

from onefold.search.reports import wording
from onefold.search.reports.audit.kinds import FINDING_KINDS
from onefold.search.reports.export import json_line, with_bom
from onefold.search.results import pieces
from onefold.search.visitors.querylog import LONGEST_QUERY
from onefold.search.web import display
from onefold.search.web.folder import Report
from onefold.search.web.frontend import (
    FRONTEND,
    TROUBLE,
    folder_of,
    is_visitor,
    link_prefix,
    logs_queries,
    may_change,
    may_read,
    own_address,
)
from onefold.search.web.params import Params, link
from onefold.store.progress import Phase

# These are control characters, and the marks that reverse the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Text is escaped, so a quotation mark after these names can only be a template's own.
_OWN_LINK = re.compile(r'(?<=\s)(?:href|src|action)="(?=/)')

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("onefold.search.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    link=link, pieces=pieces, wording=wording, display=display, finding_names=FINDING_KINDS
)
_templates.tests.update(containing=str.__contains__, starting=str.startswith)
_templates.filters.update(
    number=display.number,
    counted=display.counted,
    percent=display.percent,
    size=display.size,
    duration=display.duration,
    roughly=display.roughly,
    brief=display.brief,
    elided=display.elided,
    sentence=wording.sentence,
)


def rendered(template: str, **values: object) -> str:
    return _CONTROLS.sub("", _templates.get_template(template).render(values))


def page(request: web.Request, template: str, *, status: int = 200, **values: object) -> web.Response:
    frontend, visitors = request.app[FRONTEND], is_visitor(request)
    html = rendered(
        "visitor-error.html" if visitors and template == "error.html" else template,
        here=own_address(request).without_query_params(Phase.DONE, "token"),
        visitors=visitors,
        site_name=frontend.settings.site_name,
        way_out=partial(_result_link, request),
        access=frontend.access,
        may_change=may_change(request),
        may_read=may_read(request),
        trouble=request.get(TROUBLE),
        notice=frontend.notices.get(request.query.get(Phase.DONE, "")) if may_change(request) else None,
        **values,
    )
    if may_read(request):
        html = display.html_with_folder(html, frontend.folder.path)
    if prefix := link_prefix(request):
        html = _OWN_LINK.sub(rf"\g<0>{prefix}", html)
    return web.Response(text=html, status=status, content_type="text/html")


def _result_link(request: web.Request, url: str) -> str:
    """The link to a result, which passes through the server where clicks are counted."""
    if not display.is_web_url(url):
        return ""
    if logs_queries(request):
        return link("/go", url=url, q=request.query.get("q", "")[:LONGEST_QUERY])
    return link("/go", url=url) if may_change(request) else url


def json(value: object, *, status: int = 200) -> web.Response:
    return web.Response(text=json_line(value), status=status, content_type="application/json")


def json_list(rows: Sequence[object], total: int) -> web.Response:
    response = json(rows)
    response.headers["X-Total-Count"] = str(total)
    return response


def redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})


def _spooled(lines: Iterable[str]) -> IO[bytes]:
    """Writes lines to a temporary file, so that a slow download holds neither a snapshot nor memory."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    file.writelines(line.encode() for line in lines)
    file.seek(0)
    return file


async def download(
    request: web.Request, name: str, lines: Report[Iterable[str]], media_type: str = "text/csv"
) -> web.Response:
    """Sends a report as a file. With `bom=1`, a CSV file begins with the mark that Excel needs."""
    bom = Params(request.query).switch("bom") and media_type == "text/csv"
    file = await folder_of(request).look_up(lambda tables: _spooled(with_bom(lines(tables), wanted=bom)))
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=file, content_type=media_type, charset="utf-8", headers=disposition)
