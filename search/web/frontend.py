"""What every request handler has to work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from aiohttp import web
from yarl import URL

from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.web.access import Access
from onefold.search.web.library import Library
from onefold.store.records import OverrideKind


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
    searcher: Searcher
    access: Access
    override: Overrider
    click: Callable[[str], None]
    settings: ServeSettings
    visitors: bool  # it serves the search alone
    notices: dict[str, Notice] = field(default_factory=dict)  # by a random key, so that none can be forged

    @property
    def public_only(self) -> bool:
        """Whether what was fetched with credentials is left out."""
        return self.visitors and not self.settings.show_private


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


def own_address(request: web.Request) -> URL:
    """What was asked for, less the base path, which a proxy may or may not have taken off."""
    prefix, address = request.app[FRONTEND].settings.prefix, request.rel_url.raw_path
    if prefix and address.startswith(f"{prefix}/"):
        address = address.removeprefix(prefix)
    return URL.build(path=address, query_string=request.rel_url.raw_query_string, encoded=True)
