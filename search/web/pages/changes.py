"""The owner's decisions, and the token that allows them on a public server."""

import re
import secrets
from functools import partial
from typing import cast, get_args

from aiohttp import web
from yarl import URL

from onefold.search.reports.overrides import overrides
from onefold.search.web import responses
from onefold.search.web.frontend import FRONTEND, Notice, library_of, may_change, session_cookie
from onefold.search.web.guard import RefusalError
from onefold.search.web.params import Params
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.overrides import KINDS
from onefold.store.records import OverrideKind

DECISIONS_A_PAGE = 50
_NOTICES_KEPT = 200
_FORM = "application/x-www-form-urlencoded"
_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")

routes = web.RouteTableDef()


@routes.get("/overrides")
async def overrides_page(request: web.Request) -> web.Response:
    paging = Params(request.query).paging(DECISIONS_A_PAGE)
    decisions = await library_of(request).look_up(overrides)
    return responses.page(request, "overrides.html", decisions=decisions[::-1], paging=paging)


@routes.post("/overrides")
async def override_from_page(request: web.Request) -> web.Response:
    form, notices = await _form(request), request.app[FRONTEND].notices
    key = secrets.token_hex(6)
    notices[key] = await _override(request, form)
    if len(notices) > _NOTICES_KEPT:
        del notices[next(iter(notices))]
    return responses.redirect(str(_way_back(form).update_query(done=key)))


@routes.post("/api/overrides")
async def override_from_program(request: web.Request) -> web.Response:
    return responses.json((await _override(request, await _form(request)))._asdict())


@routes.get("/unlock")
async def unlock_page(request: web.Request) -> web.Response:
    return responses.page(request, "unlock.html", back=_way_back(Params(request.query)), wrong=False)


@routes.post("/unlock")
async def unlock(request: web.Request) -> web.Response:
    access, form = request.app[FRONTEND].access, await _form(request)
    if not access.is_token(form.text("token")):
        return responses.page(request, "unlock.html", status=403, back=_way_back(form), wrong=True)
    response = responses.redirect(str(_way_back(form)))
    secure = request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(
        session_cookie(request), access.session, httponly=True, samesite="Strict", secure=secure
    )
    return response


@routes.post("/lock")
async def lock(request: web.Request) -> web.Response:
    response = responses.redirect("/")
    response.del_cookie(session_cookie(request))
    return response


async def _form(request: web.Request) -> Params:
    try:
        if request.content_type == _FORM:
            return Params(await request.post())
    except (ValueError, LookupError) as error:
        raise UsageError("The form cannot be read. Send it in UTF-8.") from error
    raise RefusalError(415, f"Send the fields as a form ({_FORM}).")


async def _override(request: web.Request, form: Params) -> Notice:
    frontend = request.app[FRONTEND]
    if not may_change(request):
        remedy = (
            "Give its token at /unlock, or as `Authorization: Bearer TOKEN`."
            if frontend.access.token
            else f"To allow changes, start it with a secret in the variable {frontend.access.token_env}."
        )
        raise RefusalError(403, f"This server is read-only. {remedy}")
    form.required("kind")
    kind, undo = cast(OverrideKind, form.choice("kind", get_args(OverrideKind))), form.switch("undo")
    fields = KINDS[kind].fields
    required = KINDS[kind].named_by if undo else len(fields) - KINDS[kind].optional
    subjects = [*map(form.required, fields[:required]), *filter(None, map(form.text, fields[required:]))]
    try:
        applied = await frontend.library.change(partial(frontend.override, kind, subjects, undo=undo))
    except OnefoldError as error:
        raise RefusalError(400, str(error)) from error
    return Notice(kind, subjects, undo, applied)


def _way_back(params: Params) -> URL:
    """The page that the form was on, if it is one of ours."""
    back = params.text("back")
    return URL(back if _OWN_PAGE.fullmatch(back) else "/overrides", encoded=True)
