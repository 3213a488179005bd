"""Lists, makes and undoes the owner's overrides."""

import secrets
from functools import partial
from typing import cast, get_args

from aiohttp import web

from onefold.search.reports.overrides import latest_note, overrides
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND, OverrideNotice, folder_of
from onefold.search.web.params import Params, RefusalError, form_of, own_page
from onefold.store.errors import OnefoldError
from onefold.store.overrides import OVERRIDE_FORMS
from onefold.store.records import OverrideKind

DECISIONS_A_PAGE = 50
_NOTICES_KEPT = 200

routes = web.RouteTableDef()


@routes.get("/overrides")
async def overrides_page(request: web.Request) -> web.Response:
    paging = Params(request.query).paging(DECISIONS_A_PAGE)
    decisions = await folder_of(request).look_up(overrides)
    return responses.page(request, "overrides.html", decisions=decisions[::-1], paging=paging)


@routes.post("/overrides")
async def override_from_page(request: web.Request) -> web.Response:
    form, notices = await form_of(request), request.app[FRONTEND].notices
    key = secrets.token_hex(6)
    notices[key] = await _override(request, form)
    if len(notices) > _NOTICES_KEPT:
        del notices[next(iter(notices))]
    return responses.redirect(str(own_page(form.text("back"), "/overrides").update_query(done=key)))


@routes.post("/api/overrides")
async def override_from_program(request: web.Request) -> web.Response:
    return responses.json((await _override(request, await form_of(request)))._asdict())


async def _override(request: web.Request, form: Params) -> OverrideNotice:
    frontend = request.app[FRONTEND]
    form.required("kind")
    kind, undo = cast(OverrideKind, form.choice("kind", get_args(OverrideKind))), form.switch("undo")
    fields = OVERRIDE_FORMS[kind].fields
    required = OVERRIDE_FORMS[kind].named_by if undo else len(fields) - OVERRIDE_FORMS[kind].optional
    subjects = [*map(form.required, fields[:required]), *filter(None, map(form.text, fields[required:]))]
    try:
        applied = await frontend.folder.change(partial(frontend.override, kind, subjects, undo=undo))
    except OnefoldError as error:
        raise RefusalError(400, str(error)) from error
    note = await frontend.folder.look_up(partial(latest_note, kind=kind)) if applied and not undo else None
    return OverrideNotice(kind, subjects, undo, applied, note)
