"""Serves the lists of clusters and families, one cluster with its picture and scores, and one family."""

from typing import Any

from aiohttp import web

from onefold.dedup.states import family_of
from onefold.search.reports.clusters import (
    REASONS,
    ClusterDetail,
    ClusterFilter,
    cluster_detail,
    cluster_list,
)
from onefold.search.reports.evidence import hops_from, score_of, scorer_of
from onefold.search.reports.export import clusters_csv, families_csv
from onefold.search.reports.families import FamilyRow, family_list, family_row, is_family
from onefold.search.reports.overrides import OverrideRow, overrides
from onefold.search.reports.urls import look_up
from onefold.search.web import responses
from onefold.search.web.frontend import folder_of
from onefold.search.web.pages.picture import MemberLink, draw_narrow, draw_wide, outline
from onefold.search.web.params import Paging, Params, RefusalError, link
from onefold.store.progress import Phase
from onefold.store.tables import Tables

CLUSTERS_A_PAGE = 25
MEMBERS_A_PAGE = 25
VARIANTS_A_PAGE = 50
VARIANTS_IN_A_LIST = 6
CONTENDERS = 3

routes = web.RouteTableDef()


@routes.get("/clusters")
async def clusters_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    wanted, paging = _filter(params), params.paging(CLUSTERS_A_PAGE)
    if params.switch("variants"):
        families, total = await folder_of(request).look_up(
            lambda tables: family_list(
                tables, wanted.host, wanted.min_size, paging.window, VARIANTS_IN_A_LIST
            )
        )
        return responses.page(
            request, "families.html", families=families, total=total, wanted=wanted, paging=paging
        )
    listing, known = await folder_of(request).look_up(
        lambda tables: (
            cluster_list(tables, wanted, limit=paging.size, offset=paging.offset, duplicates=2),
            len(tables.pages),
        )
    )
    return responses.page(
        request, "clusters.html", listing=listing, wanted=wanted, paging=paging, known=known
    )


@routes.get("/clusters.csv")
async def clusters_download(request: web.Request) -> web.Response:
    params = Params(request.query)
    wanted = _filter(params)
    if params.switch("variants"):
        return await responses.download(
            request, "onefold-variants.csv", lambda tables: families_csv(tables, wanted)
        )
    return await responses.download(
        request, "onefold-clusters.csv", lambda tables: clusters_csv(tables, wanted)
    )


@routes.get("/api/clusters")
async def clusters_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    wanted, (limit, offset) = _filter(params), params.span()
    if params.switch("variants"):
        window = slice(offset, offset + limit)
        families, total = await folder_of(request).look_up(
            lambda tables: family_list(tables, wanted.host, wanted.min_size, window, None)
        )
        return responses.json_list(families, total)
    listing = await folder_of(request).look_up(
        lambda tables: cluster_list(tables, wanted, limit=limit, offset=offset, duplicates=None)
    )
    return responses.json_list(listing.clusters, listing.total)


@routes.get("/cluster")
async def cluster_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    paging = params.paging(MEMBERS_A_PAGE)
    view = await folder_of(request).look_up(lambda tables: _view(tables, params, paging))
    if view is None:
        return responses.redirect(link("/why", url=params.text("url"), done=params.text(Phase.DONE)))
    return responses.page(request, "cluster.html", paging=paging, **view)


@routes.get("/api/cluster")
async def cluster_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    detail = await folder_of(request).look_up(lambda tables: _detail(tables, params, *params.span()))
    if detail is None:
        raise RefusalError(404, "That URL is in no cluster. /api/why says what happened to it.")
    return responses.json(detail)


def _filter(params: Params) -> ClusterFilter:
    size = max(params.number("min_size", 2), 2)
    return ClusterFilter(params.text("host") or None, params.choice("reason", REASONS), size)


def _detail(tables: Tables, params: Params, limit: int, offset: int) -> ClusterDetail | None:
    """The cluster with this `id`, or that of the member `url`, whose link survives a merge.

    None if the URL has none.
    """
    if cluster := params.text("id"):
        if detail := cluster_detail(tables, cluster, limit=limit, offset=offset):
            return detail
        raise RefusalError(
            404, "There is no such cluster. It may have merged or split since: look up one of its URLs."
        )
    membership = tables.memberships.get(look_up(tables, params.required("url")))
    return cluster_detail(tables, membership.cluster, limit=limit, offset=offset) if membership else None


def _view(tables: Tables, params: Params, paging: Paging) -> dict[str, Any] | None:
    detail = _detail(tables, params, CONTENDERS, 0)
    if detail is None:
        return None
    ties = _member_links(tables, detail.cluster)
    urls = {tie.url for tie in ties.values()}
    reason, via, focus = params.choice("reason", REASONS), params.text("via"), params.text("focus")
    listed = [number for number, tie in ties.items() if reason in (None, tie.reason) and via in ("", tie.via)]
    scorer = scorer_of(tables)
    pages = {number: tables.pages[number] for number in listed[paging.window]}
    tree = outline(ties.values(), focus if focus in urls else detail.representative.url)
    return {
        "cluster": detail,
        "wide": draw_wide(tree),
        "narrow": draw_narrow(tree),
        "reason": reason,
        "via": via,
        "listed": len(listed),
        "members": [
            (ties[number], page, score_of(scorer, number, page), hops_from(tables, number, page))
            for number, page in pages.items()
        ],
        "decisions": overrides(tables, urls),
    }


def _member_links(tables: Tables, cluster: str) -> dict[int, MemberLink]:
    """Each member's link to the member that holds it in the cluster, by its number, the best first."""
    urls = {number: tables.pages[number].url for number in tables.clusters[cluster].members}
    memberships = ((number, tables.memberships[number]) for number in urls)
    return {
        number: MemberLink(
            urls[number], urls.get(each.via, ""), each.reason or each.evidence or "", each.similarity
        )
        for number, each in memberships
    }


@routes.get("/family")
async def family_page(request: web.Request) -> web.Response:
    params = Params(request.query)
    paging = params.paging(VARIANTS_A_PAGE)

    def view(tables: Tables) -> tuple[FamilyRow, str, list[OverrideRow]] | None:
        if not (name := _family_named(tables, params)):
            return None
        family, first = family_row(tables, name, paging.window), family_row(tables, name, slice(1))
        return family, first.variants[0].url, overrides(tables, [each.url for each in family.variants])

    if not (found := await folder_of(request).look_up(view)):
        return responses.redirect(link("/why", url=params.text("url"), done=params.text(Phase.DONE)))
    family, first, decisions = found
    return responses.page(
        request, "family.html", family=family, first=first, decisions=decisions, paging=paging
    )


@routes.get("/api/family")
async def family_json(request: web.Request) -> web.Response:
    params = Params(request.query)
    limit, offset = params.span()

    def row(tables: Tables) -> FamilyRow:
        if not (name := _family_named(tables, params)):
            raise RefusalError(404, "That URL is in no family. /api/why says what happened to it.")
        return family_row(tables, name, slice(offset, offset + limit))

    return responses.json(await folder_of(request).look_up(row))


def _family_named(tables: Tables, params: Params) -> str | None:
    """The family with this `id`, or that of the member `url`. None if the URL has none."""
    if name := params.text("id"):
        if is_family(tables, name):
            return name
        raise RefusalError(
            404, "There is no such family. It may have changed since: look up one of its URLs."
        )
    found = family_of(tables, look_up(tables, params.required("url")))
    return found[0] if found else None
