"""Checks every request, turns errors into pages, and adds the safety headers."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler

from onefold.search.reports.urls import UnknownError
from onefold.search.web import responses
from onefold.search.web.access import is_cross_site
from onefold.search.web.admission import LockedError, identify, require_access, unlocked
from onefold.search.web.frontend import ALLOWED_ORIGIN, FRONTEND, link_prefix, may_read, own_address
from onefold.search.web.params import RefusalError, own_page
from onefold.store.errors import OnefoldError, UsageError

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Other sites never learn the query, and our own forms keep their Origin.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "3600",
}

_UNKNOWN_HOST = (
    "This server does not answer to that host name. "
    "Use its address, or add the name to serve.public_hosts in config.toml.\n"
)
_FAILED = "Onefold failed. Its log has the details; `onefold check` tests the folder."
_UNAVAILABLE = "Search is not available right now. Try again later."
_ADVICE = {
    404: "There is nothing at this address. Check it, or start again from the search page.",
    405: "This address does not take that method. Pages are read with GET, and changes are made with POST.",
    413: "The request is too large. Send a shorter one.",
}

_log = logging.getLogger(__name__)


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not request.app[FRONTEND].access.knows_host(request.host):
        return web.Response(status=403, text=_UNKNOWN_HOST)
    try:
        here, is_reading = own_address(request), request.method in ("GET", "HEAD")
        if is_reading and "token" in here.query and not request.app[FRONTEND].visitors:
            # This is the link that `serve` prints. The redirect takes the token out of the address bar.
            return unlocked(request, here.query["token"], here.without_query_params("token"))
        await identify(request)
        if request.method == "OPTIONS" and ALLOWED_ORIGIN in request:
            return web.Response(status=204, headers=_PREFLIGHT)
        if not is_reading and is_cross_site(request.headers) and ALLOWED_ORIGIN not in request:
            raise RefusalError(403, "Another site cannot make changes here. Use the buttons on these pages.")
        require_access(request)
        return await handler(request)
    except LockedError as error:
        return _ask_for_token(request, error)
    except RefusalError as error:
        return refusal(request, error.status, str(error))
    except UsageError as error:
        return refusal(request, 400, str(error))
    except UnknownError as error:
        return refusal(request, 404, str(error))
    except OnefoldError as error:
        if not may_read(request):  # The message may name the owner's files.
            _log.error("%s", error)
            return refusal(request, 503, _UNAVAILABLE)
        return refusal(request, 503, str(error))
    except web.HTTPError as error:
        response = refusal(request, error.status, _ADVICE.get(error.status, error.reason))
        if "Allow" in error.headers:
            response.headers["Allow"] = error.headers["Allow"]
        return response
    except Exception:
        _log.exception("Could not answer %s %r", request.method, request.raw_path)
        return refusal(request, 500, _FAILED if may_read(request) else _UNAVAILABLE)


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    headers = response.headers
    for name, value in SAFETY_HEADERS.items():
        headers.setdefault(name, value)
    headers["Server"] = "Onefold"
    headers.add("Vary", "Origin")
    if origin := request.get(ALLOWED_ORIGIN):
        headers["Access-Control-Allow-Origin"] = origin
        headers["Access-Control-Expose-Headers"] = "X-Total-Count, Retry-After"
        headers["Cross-Origin-Resource-Policy"] = "cross-origin"


async def prefix_redirect(request: web.Request, response: web.StreamResponse) -> None:
    if (location := response.headers.get("Location", "")).startswith("/"):
        response.headers["Location"] = link_prefix(request) + location


def refusal(request: web.Request, status: int, message: str) -> web.Response:
    if _is_for_programs(request):
        return responses.json({"error": message}, status=status)
    return responses.page(
        request, "error.html", status=status, code=status, message=message, back=_came_from(request)
    )


def _came_from(request: web.Request) -> str:
    """The page of ours whose form or link led here, if any."""
    place = request.headers.get("Referer", "").partition("://")[2]
    path = place.removeprefix(request.host + link_prefix(request))
    return str(own_page(path, ""))


def _ask_for_token(request: web.Request, error: LockedError) -> web.Response:
    if _is_for_programs(request):
        response = refusal(request, error.status, str(error))
    else:
        problem = "" if error.status == 401 else str(error)
        response = responses.page(
            request, "unlock.html", status=error.status, back=error.back, problem=problem
        )
    response.headers.update(error.headers)
    return response


def _is_for_programs(request: web.Request) -> bool:
    return own_address(request).path.startswith(("/api/", "/health"))
