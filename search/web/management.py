"""Declares what the owner's pages need from the crawler. Whoever starts the server provides it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from msgspec import Struct

from onefold.search.settings import SearchSettings
from onefold.store.records import OverrideKind
from onefold.store.tables import Tables


class Task(StrEnum):
    RESUME = "resume"  # what is queued, and the sites that were added
    REFRESH = "refresh"  # every known page again
    ONE = "one"  # one URL again
    DUE = "due"  # the pages whose time has come
    RENDER = "render"  # with a browser, from now on
    FORGET = "forget"  # This is no crawl, but it too needs the writer's lock for a while.


class CrawlJob(Struct, frozen=True):
    """All that a form can say about a crawl.

    It has no field that could name a file, a command or a secret.
    """

    task: Task
    url: str = ""  # for FORGET, a pattern may take its place


class Activity(NamedTuple):
    job: CrawlJob | None = None  # the one that is running, or about to
    since: float = 0.0  # when its process started, or 0
    is_stopping: bool = False
    failure: str | None = None  # Why the last job failed, if it could not store that in the folder.
    failed_at: float = 0.0


class Crawls(Protocol):
    always_refreshes: bool  # by `serve --refresh`

    def start(self, job: CrawlJob) -> None:
        """Returns at once. The job runs after those before it, but a crawl makes way for FORGET."""

    def stop(self) -> None:
        """Ends the running crawl in good order, and drops those that wait. Erasing goes on."""

    def activity(self) -> Activity: ...


class Configured(NamedTuple):
    """The config file's settings that the pages can decide too. The file wins over the pages."""

    seeds: tuple[str, ...]
    block: tuple[str, ...]
    follow: tuple[str, ...]
    search: SearchSettings


class Removal(NamedTuple):
    urls: list[str]
    copies: Sequence[str] = ()  # URLs that stay, and hold the same text as one that goes


class Management(Protocol):
    @property
    def crawls(self) -> Crawls: ...

    def configured(self, tables: Tables) -> Configured: ...

    def lack_of_browser(self, tables: Tables) -> str | None:
        """What must be installed before pages can be rendered, if anything."""

    def page_to_refresh(self, typed: str, tables: Tables) -> str:
        """The address that was meant. Raises UsageError if no crawl would fetch it."""

    def removal(self, kind: OverrideKind, subject: str) -> Removal:
        """What blocking or forgetting this pattern, or removing this site, would take away."""
