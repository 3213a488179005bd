"""The crawls that a server may ask for. Running them is the work of whoever starts the server."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from msgspec import Struct


class Task(StrEnum):
    RESUME = "resume"  # what is queued, and the sites that were added
    REFRESH = "refresh"  # every known page again
    ONE = "one"  # one URL again
    DUE = "due"  # the pages whose time has come
    RENDER = "render"  # with a browser, from now on


class Job(Struct, frozen=True):
    """All that a form can say about a crawl. So none can name a file, a command or a secret."""

    task: Task
    url: str = ""


class Activity(NamedTuple):
    job: Job | None = None  # the one that is running, or about to
    since: float = 0.0  # when its process started; 0 while another command holds the folder
    is_stopping: bool = False
    failure: str | None = None  # why the last one ended before it could tell the folder


class Crawls(Protocol):
    always_refreshes: bool  # by `serve --refresh`

    def start(self, job: Job) -> None:
        """Returns at once. The job runs after those before it."""

    def stop(self) -> None:
        """Ends the running job in good order, and drops those that wait."""

    def activity(self) -> Activity: ...
