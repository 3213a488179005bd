"""The Python API: crawl into a data folder, search it and inspect its clusters."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from onefold.run.migration import is_outdated, migrate
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, cluster_rows
from onefold.search.reports.pair import Pair, why_pair
from onefold.search.reports.urls import UrlRow, url_rows
from onefold.search.reports.why import Why, why
from onefold.search.results import Hit, Results
from onefold.search.searcher import Searcher
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.records import Progress, Reason, State
from onefold.store.store import Store
from onefold.store.tables import Tables

__all__ = [
    "ClusterRow",
    "Hit",
    "Onefold",
    "OnefoldError",
    "Pair",
    "Progress",
    "Results",
    "UrlRow",
    "UsageError",
    "Why",
]

T = TypeVar("T")
_Listener = Callable[[Progress], None]


class Onefold:
    """A data folder. It is open only during a call, so there is nothing to close.

    `data` and `config` are the command line's --data and --config. Every method raises OnefoldError
    when it fails, and its subclass UsageError when an argument or a setting is wrong.
    """

    def __init__(
        self, data: str | os.PathLike[str] = "onefold-data", config: str | os.PathLike[str] | None = None
    ) -> None:
        self._data = Path(data).expanduser()
        self._config = None if config is None else Path(config).expanduser()

    def __repr__(self) -> str:
        return f"Onefold({str(self._data)!r})"

    def crawl(
        self,
        seeds: str | Iterable[str] = (),
        *,
        max_pages: int | None = None,
        max_depth: int | None = None,
        delay: float | None = None,
        concurrency: int | None = None,
        refresh: bool = False,
        verify: bool = False,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Progress:
        """Crawls, folds and indexes, and returns the summary. With no seed, resumes."""
        from onefold.run import pipeline  # a script that only searches never loads the crawler

        given = {"max_pages": max_pages, "max_depth": max_depth, "delay": delay, "concurrency": concurrency}

        def run(listener: _Listener | None) -> Progress:
            return pipeline.crawl(
                self._folder(),
                self._config,
                seeds=[seeds] if isinstance(seeds, str) else list(seeds),
                flags={name: value for name, value in given.items() if value is not None},
                refresh=refresh,
                verify=verify,
                on_progress=listener,
            )

        return _run_on_another_thread(run, on_progress) if _in_event_loop() else run(on_progress)

    def search(self, query: str, *, limit: int = 10, offset: int = 0, host: str | None = None) -> Results:
        """One hit for each cluster, the best first."""
        _check_counts(limit=limit, offset=offset)
        with Store(self._folder()) as store:
            return Searcher(store).search(query, limit=limit, offset=offset, host=host)

    def clusters(
        self,
        *,
        host: str | None = None,
        reason: Reason | None = None,
        min_size: int = 2,
        limit: int | None = None,
    ) -> list[ClusterRow]:
        """Clusters of two or more URLs, the largest first."""
        _check_counts(limit=limit or 0)
        with self._tables() as tables:
            return list(cluster_rows(tables, ClusterFilter(host, reason, min_size), limit=limit))

    def urls(self, state: State | None = None) -> list[UrlRow]:
        """Every known URL, in the order they were found."""
        with self._tables() as tables:
            return list(url_rows(tables, state))

    def why(self, url: str) -> Why:
        """What happened to a URL. Its state is "unknown" if the crawl never met it."""
        with self._tables() as tables:
            return why(tables, url)

    def compare(self, url: str, other: str) -> Pair:
        """Why two URLs are together or apart."""
        with self._tables() as tables:
            return why_pair(tables, url, other)

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        with Store(self._folder()) as store, store.read() as tables:
            yield tables

    def _folder(self) -> Path:
        """The data folder, migrated first if an older Onefold wrote it."""
        if is_outdated(self._data):
            run = partial(migrate, self._data, logging.getLogger("onefold").warning)
            _run_on_another_thread(run, None) if _in_event_loop() else run()
        return self._data


def _check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if count < 0:
            raise UsageError(f"{name} must be 0 or more, not {count}.")


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _run_on_another_thread(run: Callable[[_Listener], T], on_progress: _Listener | None) -> T:
    """A notebook's thread already runs an event loop, and the spider needs one of its own."""
    interrupted = threading.Event()

    def listen(progress: Progress) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        if on_progress:
            on_progress(progress)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run, listen).result()
        finally:
            interrupted.set()  # only this thread hears Ctrl-C, and the other must not crawl on
