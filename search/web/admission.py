"""Finds out who a request is from, and lets it reach only the routes that are theirs.

A route that is not named here is the owner's, so a new one is closed by default.
"""

import math
import time
from collections.abc import Mapping
from functools import partial

from aiohttp import web
from yarl import URL

from onefold.search.reports.history.baseline import history_state
from onefold.search.reports.seeds import sites_with_a_box
from onefold.search.web import responses
from onefold.search.web.access import CallerRole, bearer_token, is_listed
from onefold.search.web.frontend import (
    ALLOWED_ORIGIN,
    FRONTEND,
    ROLE,
    client_of,
    has_owners_cookie,
    is_under_visitors_path,
    own_address,
    session_cookie,
)
from onefold.search.web.params import RefusalError, own_page
from onefold.store.tables import Tables

_FOR_OTHER_ORIGINS = frozenset(("/api/search", "/api/suggest", "/api/searches"))
_FOR_ANYONE = frozenset(("/widget.js", "/health", "/robots.txt"))
_FOR_VISITORS = frozenset(("/", "/go", "/opensearch.xml", *_FOR_OTHER_ORIGINS, *_FOR_ANYONE))
_FOR_STRANGERS = frozenset(("/unlock", "/lock", *_FOR_ANYONE))
_NOT_FOR_READERS = frozenset(("/queries", "/api/queries"))  # Only the owner may see what visitors typed.

_OF_THE_HISTORY = frozenset(("/changes", "/changes.csv", "/api/changes"))
_HOW_TO_UNLOCK = "Give it at /unlock, or as `Authorization: Bearer TOKEN`."


class LockedError(RefusalError):
    """The request needs the token. `back` is where a browser goes once it has given it."""

    def __init__(self, status: int, message: str, back: URL, headers: Mapping[str, str] = {}) -> None:
        super().__init__(status, message)
        self.back, self.headers = own_page(str(back)), headers


def is_for_visitors(path: str) -> bool:
    return path in _FOR_VISITORS or path.startswith("/static/")


async def identify(request: web.Request) -> None:
    """Notes the request's role and the origin that may read the answer."""
    frontend, here = request.app[FRONTEND], own_address(request)
    settings, origin = frontend.settings, request.headers.get("Origin", "")
    is_visitors_address = frontend.visitors or is_under_visitors_path(request)
    is_for_a_box = bool(origin) and here.path in _FOR_OTHER_ORIGINS
    is_asked = is_for_a_box or is_under_visitors_path(request)
    sites = await frontend.folder.quick_read(sites_with_a_box) if is_asked else {}
    # One file may configure both servers, and "*" must not open the owner's to every site.
    is_open = frontend.visitors and "*" in settings.allow_origins
    has_box = is_visitors_address and origin.partition("://")[2].removeprefix("www.") in sites
    if is_for_a_box and (is_open or has_box or is_listed(origin, settings.allow_origins)):
        request[ALLOWED_ORIGIN] = origin
    has_invited = sites or any(each != "*" for each in settings.allow_origins)
    if frontend.visitors or ALLOWED_ORIGIN in request or (is_visitors_address and has_invited):
        request[ROLE] = CallerRole.VISITOR
        return

    role = await _role_of(request)
    request[ROLE] = CallerRole.VISITOR if is_visitors_address and role is not CallerRole.STRANGER else role


def require_access(request: web.Request) -> None:
    role, here = request[ROLE], own_address(request)
    if role in (CallerRole.OWNER, CallerRole.VISITOR):
        return
    if here.path in _FOR_STRANGERS or here.path.startswith("/static/"):
        return
    if request.method not in ("GET", "HEAD"):
        raise LockedError(403, f"A change needs this server's token. {_HOW_TO_UNLOCK}", URL("/"))
    if role is CallerRole.STRANGER or here.path in _NOT_FOR_READERS:
        message = f"Reading this needs the server's token. {_HOW_TO_UNLOCK}"
        raise LockedError(401, message, here, {"WWW-Authenticate": "Bearer"})


def unlocked(request: web.Request, token: str, back: URL) -> web.Response:
    """Gives a browser that knows the token a cookie in its place, and sends it on."""
    _require_token(request, token, back)
    response = responses.redirect(str(own_page(str(back))))
    secure = request.headers.get("Origin", "").startswith("https:")
    secure |= request.headers.get("X-Forwarded-Proto") == "https"
    session = request.app[FRONTEND].access.session
    # With Strict, the link would not work from a mail or a chat. Lax is safe, since the guard refuses changes
    # from other sites.
    response.set_cookie(session_cookie(request), session, httponly=True, samesite="Lax", secure=secure)
    return response


async def _role_of(request: web.Request) -> CallerRole:
    frontend = request.app[FRONTEND]
    if has_owners_cookie(request):
        return CallerRole.OWNER
    if (token := bearer_token(request.headers)) is not None:
        _require_token(request, token, own_address(request))
        return CallerRole.OWNER
    may_tell_secrets = partial(_may_tell_of_private_pages, own_address(request).path)
    if frontend.access.exposed or await frontend.folder.quick_read(may_tell_secrets):
        return CallerRole.STRANGER
    return CallerRole.READER


def _may_tell_of_private_pages(path: str, tables: Tables) -> bool:
    """The history keeps what a page said while it was private, even once no page is private any more."""
    return tables.holds_private or (path in _OF_THE_HISTORY and bool(history_state(tables).last_private))


def _require_token(request: web.Request, token: str, back: URL) -> None:
    """Checks a token. After too many wrong ones even the right one is refused, or guessing could go on."""
    frontend, client, now = request.app[FRONTEND], client_of(request), time.monotonic()
    if wait := math.ceil(frontend.guesses.wait(client, now)):
        message = f"Too many wrong tokens were given. Try again in {wait} s."
        raise LockedError(429, message, back, {"Retry-After": str(wait)})
    if not frontend.access.is_token(token):
        frontend.guesses.note_wrong(client, now)
        raise LockedError(403, "That is not this server's token.", back)
