"""What every request passes through: the Host and cross-site checks, error pages and safety headers."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler

from onefold.search.web import responses
from onefold.search.web.access import is_cross_site
from onefold.search.web.frontend import FRONTEND, own_address
from onefold.store.errors import OnefoldError, UsageError

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # sites never learn the query, and our own forms keep their Origin
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
    "Server": "Onefold",
}

_UNKNOWN_HOST = (
    "This server does not answer to that host name. "
    "Use its address, or add the name to serve.public_hosts in config.toml.\n"
)
_ADVICE = {
    404: "There is nothing at this address. Check it, or start again from the search page.",
    405: "This address does not take that method. Pages are read with GET, and changes are made with POST.",
    413: "The request is too large. Send a shorter one.",
}

_log = logging.getLogger(__name__)


class RefusalError(OnefoldError):
    """A request that is answered with this status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not request.app[FRONTEND].access.knows_host(request.host):
        return web.Response(status=403, text=_UNKNOWN_HOST)
    try:
        if request.method not in ("GET", "HEAD") and is_cross_site(request.headers):
            raise RefusalError(403, "Another site cannot make changes here. Use the buttons on these pages.")
        return await handler(request)
    except RefusalError as error:
        return _refusal(request, error.status, str(error))
    except UsageError as error:
        return _refusal(request, 400, str(error))
    except OnefoldError as error:
        return _refusal(request, 503, str(error))
    except web.HTTPError as error:
        response = _refusal(request, error.status, _ADVICE.get(error.status, error.reason))
        if "Allow" in error.headers:
            response.headers["Allow"] = error.headers["Allow"]
        return response
    except Exception:
        _log.exception("Could not answer %s %r", request.method, request.raw_path)
        return _refusal(
            request, 500, "Onefold failed. Its log has the details; `onefold check` tests the folder."
        )


async def add_safety_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(SAFETY_HEADERS)


async def prefix_redirect(request: web.Request, response: web.StreamResponse) -> None:
    if (location := response.headers.get("Location", "")).startswith("/"):
        response.headers["Location"] = request.app[FRONTEND].settings.prefix + location


def _refusal(request: web.Request, status: int, message: str) -> web.Response:
    if own_address(request).path.startswith("/api/"):
        return responses.json({"error": message}, status=status)
    return responses.page(request, "error.html", status=status, code=status, message=message)
