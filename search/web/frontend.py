"""What every request handler has to work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from aiohttp import web
from yarl import URL

from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.visitors.querylog import QueryLog
from onefold.search.web.access import Access, is_listed
from onefold.search.web.library import Library
from onefold.store.records import OverrideKind
from onefold.store.tables import Tables

STATIC = Path(__file__).resolve().parent / "static"

FindText = Callable[[Tables, str], object | None]
"""A URL's clean text. Making it takes the content manager, which searching does not import."""


class Overrider(Protocol):
    def __call__(self, kind: OverrideKind, subjects: Sequence[str], *, undo: bool = False) -> bool:
        """Blocks. True if the override was applied, False if it was left for the running crawl."""


class Notice(NamedTuple):
    """A change just made, which the next page confirms and offers to undo."""

    kind: OverrideKind
    subjects: list[str]
    undo: bool
    applied: bool


@dataclass
class Frontend:
    library: Library
    access: Access
    settings: ServeSettings
    visitors: bool  # it serves the search alone
    queries: QueryLog
    searcher: Searcher
    override: Overrider
    click: Callable[[str], None]
    find_text: FindText
    notices: dict[str, Notice] = field(default_factory=dict)  # by a random key, so that none can be forged

    @property
    def public_only(self) -> bool:
        """Whether what was fetched with credentials is left out."""
        return self.visitors and not self.settings.show_private

    @property
    def logs_queries(self) -> bool:
        return self.visitors and self.settings.keep_queries_days > 0


FRONTEND = web.AppKey("frontend", Frontend)
HITS = web.RequestKey("hits", int)


def note_search(request: web.Request, hits: int) -> None:
    """Says that the request was a search, for the log of what visitors look for."""
    request[HITS] = hits


def library_of(request: web.Request) -> Library:
    return request.app[FRONTEND].library


def session_cookie(request: web.Request) -> str:
    """Browsers share cookies between ports, so each server on a machine names its own."""
    return f"onefold-{request.url.port}"


def may_change(request: web.Request) -> bool:
    frontend, cookie = request.app[FRONTEND], request.cookies.get(session_cookie(request), "")
    return not frontend.visitors and frontend.access.may_change(request.headers, cookie)


def allowed_origin(request: web.Request) -> str | None:
    """The other site that asks, if its pages may call this part of the API."""
    frontend, origin = request.app[FRONTEND], request.headers.get("Origin")
    if not origin or not own_address(request).path.startswith("/api/"):
        return None
    # One file may configure both servers, and "*" must not open the owner's to every site that they visit.
    is_open = frontend.visitors and "*" in frontend.settings.allow_origins
    return origin if is_open or is_listed(origin, frontend.settings.allow_origins) else None


def own_address(request: web.Request) -> URL:
    """What was asked for, less the base path, which a proxy may or may not have taken off."""
    prefix, address = request.app[FRONTEND].settings.prefix, request.rel_url.raw_path
    if prefix and address.startswith(f"{prefix}/"):
        address = address.removeprefix(prefix)
    return URL.build(path=address, query_string=request.rel_url.raw_query_string, encoded=True)
