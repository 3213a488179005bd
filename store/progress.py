"""Defines a run's figures. The folder keeps those of its latest run."""

from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct


class Command(StrEnum):
    """What a run was started for."""

    CRAWL = "crawl"
    IMPORT = "import"
    REBUILD = "rebuild"
    OVERRIDE = "override"
    FORGET = "forget"
    MIGRATION = "migration"


class Phase(StrEnum):
    """The phases of a run, in their order."""

    FETCHING = "fetching"
    SETTLING = "settling"
    INDEXING = "indexing"
    EMBEDDING = "embedding"
    DONE = "done"


class Ending(StrEnum):
    """Why a run stopped."""

    FINISHED = "finished"
    MAX_PAGES = "max-pages"
    INTERRUPTED = "interrupted"


class Progress(Struct):
    """A run in figures: live while it lasts, and its summary afterwards."""

    command: Command = Command.CRAWL
    started: float = 0.0
    seconds: float = 0.0
    phase: Phase = Phase.FETCHING
    ended: Ending | None = None
    requests: int = 0  # robots.txt, sitemaps and retries included
    fetched: int = 0
    bytes: int = 0
    queued: int = 0
    folded: int = 0
    failed: int = 0
    canonicals: int = 0
    predicted: int = 0  # This and `skipped` count the whole folder, and not only this run.
    skipped: dict[str, int] = {}  # excluded URLs by reason
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    gone: int = 0
    merged: int = 0
    split: int = 0
    indexed: int = 0  # index entries written or removed
    embedded: int = 0  # The pages that are embedded so far, out of `to_embed`.
    to_embed: int = 0
    problems: list[str] = []  # one line each, such as an unreachable seed
    cpu: dict[str, float] = {}  # seconds by stage
    notes: list[str] = []  # remarks that are no failure
    went_wrong: bool = False  # a problem, such as an outage, makes the command exit 1
    stale: int = 0  # URLs whose last request failed, so that an earlier answer stands
    assets: int = 0  # The assets that `canonicals` includes.
    seconds_left: float | None = None  # for the URLs now queued, while fetching; None if unknown
    private: int = 0  # pages that an import marked private
    links_checked: int = 0  # images and links that were tested and not stored


OnProgress = Callable[[Progress], None]
