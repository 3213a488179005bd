"""What every request handler has to work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from aiohttp import web

from onefold.search.searcher import Searcher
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
    notices: dict[str, Notice] = field(default_factory=dict)  # by a random key, so that none can be forged


FRONTEND = web.AppKey("frontend", Frontend)


def library_of(request: web.Request) -> Library:
    return request.app[FRONTEND].library


def session_cookie(request: web.Request) -> str:
    """Browsers share cookies between ports, so each server on a machine names its own."""
    return f"onefold-{request.url.port}"


def may_change(request: web.Request) -> bool:
    cookie = request.cookies.get(session_cookie(request), "")
    return request.app[FRONTEND].access.may_change(request.headers, cookie)
