"""Serves the pages on which an owner adds, crawls and removes sites, and gets the search box."""

import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple, cast

from aiohttp import web
from aiohttp.typedefs import Handler

from onefold.dedup.urls.keys import origin_of, site_of
from onefold.search.reports.seeds import SiteRow, keys_of, last_trouble, site_rows, sites_with_a_box
from onefold.search.reports.why import why
from onefold.search.web import responses
from onefold.search.web.access import is_listed
from onefold.search.web.frontend import (
    FRONTEND,
    TROUBLE,
    VISITORS_PATH,
    Frontend,
    may_read,
    own_address,
    root_url,
)
from onefold.search.web.management import Activity, Configured, CrawlJob, Removal, Task
from onefold.search.web.pages.overview import is_live
from onefold.search.web.params import Params, RefusalError, form_of, link, own_page
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.overrides import overrides_of
from onefold.store.progress import Progress
from onefold.store.records import OverrideKind
from onefold.store.tables import Tables

SITES_A_PAGE = 25
URLS_A_PAGE = 50
_REMOVALS = ("block", "site", "site-off", "forget")
_SHOWN: tuple[OverrideKind, ...] = ("site-off", "block", "refresh", "forget")
_STOP = "stop"

routes = web.RouteTableDef()


class _SitesView(NamedTuple):
    """All that the pages on sites show."""

    sites: list[SiteRow]
    configured: Configured
    decided: dict[str, list[str]]  # by kind, the first subject of each decision
    activity: Activity
    run: Progress | None  # None while a crawl is starting
    is_running: bool
    idle_seconds: float  # since the last run
    always_refreshes: bool
    pages: int
    queued: int
    has_private: bool
    lack_of_browser: str | None


@web.middleware
async def note_trouble(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Looks up whether the last run went wrong, which every page of the owner's shows."""
    frontend = request.app[FRONTEND]
    if may_read(request) and not own_address(request).path.startswith(("/api/", "/static/", "/health")):
        activity = frontend.management.crawls.activity()
        request[TROUBLE] = await frontend.folder.quick_read(partial(_trouble, activity))
    return await handler(request)


@routes.get("/sites")
async def sites_page(request: web.Request) -> web.Response:
    frontend, params, state = request.app[FRONTEND], Params(request.query), await _state(request)
    refreshed = "" if state.is_running else params.text("refreshed")
    return responses.page(
        request,
        "sites.html" if state.sites else "start.html",
        state=state,
        paging=params.paging(SITES_A_PAGE),
        refreshed=refreshed and await frontend.folder.look_up(lambda tables: why(tables, refreshed)),
    )


@routes.post("/sites")
async def add_site(request: web.Request) -> web.Response:
    frontend, form, state = request.app[FRONTEND], await form_of(request), await _state(request)
    typed = form.required("url")
    try:
        keys = keys_of(typed)
    except UsageError as error:
        return responses.page(
            request, "start.html", status=400, problem=str(error), typed=typed, has_sites=bool(state.sites)
        )

    def decide() -> None:
        if removed := [url for url in state.decided["site-off"] if keys & keys_of(url)]:
            frontend.override("site-off", removed[:1], undo=True)
        elif not any(keys & keys_of(site.address) for site in state.sites):
            frontend.override("site", [typed])
        if form.switch("box"):
            frontend.override("box", [typed])

    await frontend.folder.change(decide)
    frontend.management.crawls.start(CrawlJob(Task.RESUME))
    return responses.redirect("/sites" if state.pages else "/box")


@routes.get("/box")
async def box_page(request: web.Request) -> web.Response:
    frontend, state = request.app[FRONTEND], await _state(request)
    if not (state.sites or state.pages or state.is_running):
        return responses.redirect("/")
    with_box = await frontend.folder.look_up(sites_with_a_box)
    origins = dict.fromkeys(origin_of(site.home) for site in state.sites[:SITES_A_PAGE])
    return responses.page(
        request,
        "box.html",
        state=state,
        script=f"{root_url(request)}{VISITORS_PATH}/widget.js",
        in_file=[origin for origin in origins if is_listed(origin, frontend.settings.allow_origins)],
        invited={origin: with_box.get(site_of(origin)) for origin in origins},
    )


@routes.post("/crawl")
async def start_or_stop(request: web.Request) -> web.Response:
    frontend, form = request.app[FRONTEND], await form_of(request)
    crawls = frontend.management.crawls
    form.required("task")
    if (task := form.choice("task", (*Task, _STOP))) == _STOP:
        crawls.stop()
    elif task == Task.FORGET:
        await _removal(frontend, "forget", form.required("url"))  # This raises if the pattern names nothing.
        crawls.start(CrawlJob(Task.FORGET, form.text("url")))
    elif task == Task.ONE:
        url = await frontend.folder.look_up(
            partial(frontend.management.page_to_refresh, form.required("url"))
        )
        crawls.start(CrawlJob(Task.ONE, url))
        return responses.redirect(link("/sites", refreshed=url))
    else:
        crawls.start(CrawlJob(Task(str(task))))
    return responses.redirect(str(own_page(form.text("back"), "/sites")))


@routes.get("/removal")
async def removal_page(request: web.Request) -> web.Response:
    """Shows what a decision would take out of the search, before it is made."""
    frontend, params = request.app[FRONTEND], Params(request.query)
    params.required("kind")
    kind, subject = cast(OverrideKind, params.choice("kind", _REMOVALS)), params.required("of")
    if kind == "block":
        subject = await _as_meant(frontend, subject)
    urls, copies = await _removal(frontend, kind, subject)
    configured = await frontend.folder.look_up(frontend.management.configured)
    return responses.page(
        request,
        "removal.html",
        kind=kind,
        subject=subject,
        urls=urls,
        copies=copies,
        configured=configured,
        paging=params.paging(URLS_A_PAGE),
    )


async def _as_meant(frontend: Frontend, pattern: str) -> str:
    """Adds the slash to a path that was typed without one, if there are pages under that path."""
    with suppress(RefusalError):
        if not pattern.startswith("/") and (await _removal(frontend, "block", f"/{pattern}")).urls:
            return f"/{pattern}"
    return pattern


async def _removal(frontend: Frontend, kind: OverrideKind, subject: str) -> Removal:
    try:
        return await frontend.folder.compute(partial(frontend.management.removal, kind, subject))
    except OnefoldError as error:
        raise RefusalError(400, str(error)) from error


async def _state(request: web.Request) -> _SitesView:
    frontend = request.app[FRONTEND]
    # The activity is read first: if the crawl ends meanwhile, the page asks once more and shows its end.
    return await frontend.folder.look_up(
        partial(_read_state, frontend, frontend.management.crawls.activity())
    )


def _read_state(frontend: Frontend, activity: Activity, tables: Tables) -> _SitesView:
    configured, run = frontend.management.configured(tables), tables.recall("progress", Progress)
    decided: dict[str, list[str]] = {kind: [] for kind in _SHOWN}
    for each in overrides_of(tables, *_SHOWN):
        decided[each.kind].append(next(iter(each.subjects), ""))
    is_starting = activity.job and not is_live(tables) and not (run and 0 < activity.since <= run.started)
    return _SitesView(
        site_rows(tables, configured.seeds),
        configured,
        decided,
        activity,
        None if is_starting else run,
        bool(activity.job) or is_live(tables),
        max(time.time() - run.started - run.seconds, 0) if run else 0,
        frontend.management.crawls.always_refreshes,
        len(tables.indexed),
        len(tables.queue),
        tables.holds_private,
        frontend.management.lack_of_browser(tables),
    )


def _trouble(activity: Activity, tables: Tables) -> list[str]:
    run = tables.recall("progress", Progress)
    if activity.failure and not (run and run.started > activity.failed_at):
        return [activity.failure]
    if run and run.ended is None and not (activity.job or is_live(tables)):
        return [f"The {run.command} broke off before its end. What it had saved is kept, so it can go on."]
    return last_trouble(tables)
