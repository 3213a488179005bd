"""One family of variants, as a table of what differs. The Clusters page lists them all."""

from aiohttp import web

from onefold.dedup.states import family_of
from onefold.search.reports.families import FamilyRow, family_row, is_family
from onefold.search.reports.overrides import OverrideRow, overrides
from onefold.search.reports.urls import look_up
from onefold.search.web import responses
from onefold.search.web.frontend import library_of
from onefold.search.web.params import Params, RefusalError, link
from onefold.store.tables import Tables

VARIANTS_A_PAGE = 50

routes = web.RouteTableDef()


@routes.get("/family")
async def family_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    paging = params.paging(VARIANTS_A_PAGE)

    def view(tables: Tables) -> tuple[FamilyRow, str, list[OverrideRow]] | None:
        if not (name := _named(tables, params)):
            return None
        family, first = family_row(tables, name, paging.window), family_row(tables, name, slice(1))
        return family, first.variants[0].url, overrides(tables, [each.url for each in family.variants])

    if not (found := await library_of(request).look_up(view)):
        return responses.redirect(link("/why", url=params.text("url"), done=params.text("done")))
    family, first, decisions = found
    return responses.page(
        request, "family.html", family=family, first=first, decisions=decisions, paging=paging
    )


@routes.get("/api/family")
async def family_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    limit, offset = params.span()

    def row(tables: Tables) -> FamilyRow:
        if not (name := _named(tables, params)):
            raise RefusalError(404, "That URL is in no family. /api/why says what happened to it.")
        return family_row(tables, name, slice(offset, offset + limit))

    return responses.json(await library_of(request).look_up(row))


def _named(tables: Tables, params: Params) -> str | None:
    """A family named by `id`, or by the `url` of a member, which outlasts changes. None if that has none."""
    if name := params.text("id"):
        if is_family(tables, name):
            return name
        raise RefusalError(
            404, "There is no such family. It may have changed since: look up one of its URLs."
        )
    found = family_of(tables, look_up(tables, params.required("url")))
    return found[0] if found else None
