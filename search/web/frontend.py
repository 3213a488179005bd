"""Holds what every request handler shares, and answers common questions about a request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from aiohttp import web
from yarl import URL

from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.visitors.querylog import QueryLog
from onefold.search.visitors.rates import GuessLimit, client_names
from onefold.search.web.access import AccessPolicy, CallerRole
from onefold.search.web.folder import ServedFolder
from onefold.search.web.management import Management
from onefold.store.records import OverrideKind
from onefold.store.tables import Tables

STATIC = Path(__file__).resolve().parent / "static"
VISITORS_PATH = "/visitors"
"""The owner's server offers the visitors' search under this path, so that one server is enough."""

FindText = Callable[[Tables, str], object | None]
"""Gives a URL's clean text. It is passed in, since `search` may not import the content manager."""


class Overrider(Protocol):
    def __call__(self, kind: OverrideKind, subjects: Sequence[str], *, undo: bool = False) -> bool:
        """Blocks until done. Returns False if the override was left for the running crawl."""


class OverrideNotice(NamedTuple):
    """A change just made, which the next page confirms and offers to undo."""

    kind: OverrideKind
    subjects: list[str]
    undo: bool
    applied: bool
    note: str | None = None  # what came of it, or why it is not in force


@dataclass
class Frontend:
    folder: ServedFolder
    access: AccessPolicy
    settings: ServeSettings
    visitors: bool  # it serves the search alone
    queries: QueryLog
    searcher: Searcher
    override: Overrider
    click: Callable[[str], None]
    find_text: FindText
    management: Management
    # The keys are random, so that a link cannot forge a notice.
    notices: dict[str, OverrideNotice] = field(default_factory=dict)
    guesses: GuessLimit = field(default_factory=GuessLimit)


FRONTEND = web.AppKey("frontend", Frontend)
ROLE = web.RequestKey("role", CallerRole)
ALLOWED_ORIGIN = web.RequestKey("allowed_origin", str)  # another site, which may read the answer
TROUBLE = web.RequestKey("trouble", list)  # what went wrong in the last run, in sentences
UNCOUNTED = web.RequestKey("uncounted", bool)  # It is past the rate limit, so it stays out of the query log.


def folder_of(request: web.Request) -> ServedFolder:
    return request.app[FRONTEND].folder


def session_cookie(request: web.Request) -> str:
    """The name of the owner's cookie. It holds the port, since browsers share cookies between ports."""
    return f"onefold-{request.url.port}"


def may_change(request: web.Request) -> bool:
    return request.get(ROLE) is CallerRole.OWNER


def may_read(request: web.Request) -> bool:
    """Whether the owner's pages are open to the caller."""
    return request.get(ROLE) in (CallerRole.OWNER, CallerRole.READER)


def has_owners_cookie(request: web.Request) -> bool:
    return request.app[FRONTEND].access.is_session(request.cookies.get(session_cookie(request), ""))


def is_visitor(request: web.Request) -> bool:
    return request.get(ROLE) is CallerRole.VISITOR


def public_only(request: web.Request) -> bool:
    """Whether private pages are left out. `show_private` is for a server that serves visitors alone."""
    frontend = request.app[FRONTEND]
    return not may_read(request) and not (frontend.visitors and frontend.settings.show_private)


def logs_queries(request: web.Request) -> bool:
    """Whether a request goes into the query log.

    The owner's own searches, as in the box's preview, do not.
    """
    frontend = request.app[FRONTEND]
    is_counted = not has_owners_cookie(request) and UNCOUNTED not in request
    return is_visitor(request) and frontend.settings.keep_queries_days > 0 and is_counted


def client_of(request: web.Request) -> list[str]:
    return client_names(request.remote or "", request.headers.getall, request.app[FRONTEND].settings.proxies)


def is_under_visitors_path(request: web.Request) -> bool:
    return not request.app[FRONTEND].visitors and _path(request).startswith(f"{VISITORS_PATH}/")


def link_prefix(request: web.Request) -> str:
    """What goes before each link in the answer."""
    return request.app[FRONTEND].settings.prefix + (VISITORS_PATH if is_under_visitors_path(request) else "")


def root_url(request: web.Request) -> str:
    """The address at which the caller reaches this server, with no slash at its end."""
    scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else "http"
    return f"{scheme}://{request.host}{link_prefix(request)}"


def own_address(request: web.Request) -> URL:
    """The requested path and query, without what `link_prefix` gives."""
    path = _path(request).removeprefix(VISITORS_PATH if is_under_visitors_path(request) else "")
    return URL.build(path=path, query_string=request.rel_url.raw_query_string, encoded=True)


def _path(request: web.Request) -> str:
    """The requested path without the base path, which a proxy may or may not have taken off."""
    prefix, path = request.app[FRONTEND].settings.prefix, request.rel_url.raw_path
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path
