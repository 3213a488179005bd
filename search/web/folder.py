"""Lets request handlers read the folder without blocking: it runs their work in threads, and caches slow
reports.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar, cast

from onefold.store.store import Store
from onefold.store.tables import Tables

T = TypeVar("T")
Report = Callable[[Tables], T]

# This is above the number of cores, so that a quick search need not wait for slow ones.
_SEARCHES_AT_ONCE = 16
_REUSE_FACTOR = 5
"""During a crawl, a cached report is reused for this many times as long as it took to make."""


class _CachedReport(NamedTuple):
    version: int
    good_until: float
    value: Any


class ServedFolder:
    """Each kind of work has threads of its own, so that none waits behind a slower kind."""

    def __init__(self, store: Store, is_live: Report[bool]) -> None:
        self._store = store
        self.path = store.path
        self._is_live = is_live
        self._searches = ThreadPoolExecutor(_SEARCHES_AT_ONCE, "search")
        self._quick_reads = ThreadPoolExecutor(2, "quick-read")
        self._health_searches = ThreadPoolExecutor(1, "health")
        self._lookups = ThreadPoolExecutor(4, "lookup")
        self._slow_reports = ThreadPoolExecutor(
            1, "slow-report"
        )  # There is only one thread, so that many requests share one computation.
        self._changes = ThreadPoolExecutor(1, "change")
        self._cached: dict[Report[Any], _CachedReport] = {}

    def close(self) -> None:
        for pool in (
            self._searches,
            self._quick_reads,
            self._health_searches,
            self._lookups,
            self._slow_reports,
        ):
            pool.shutdown(cancel_futures=True)
        self._changes.shutdown()

    async def search(self, work: Callable[[], T]) -> T:
        """Runs a search, which takes its own snapshot."""
        return await asyncio.wrap_future(self._searches.submit(work))

    async def health_search(self, work: Callable[[], T]) -> T:
        """Runs the search that tests the server's health, however many others are waiting."""
        return await asyncio.wrap_future(self._health_searches.submit(work))

    async def quick_read(self, report: Report[T]) -> T:
        """Reads a few records."""
        return await asyncio.wrap_future(self._quick_reads.submit(self._read, report))

    async def look_up(self, report: Report[T]) -> T:
        """Runs a report on one URL, cluster or list."""
        return await asyncio.wrap_future(self._lookups.submit(self._read, report))

    async def compute(self, work: Callable[[], T]) -> T:
        """Runs work that needs no snapshot."""
        return await asyncio.wrap_future(self._lookups.submit(work))

    async def cached_report(self, report: Report[T]) -> T:
        """Runs a report on the whole folder, and keeps it until the folder changes."""
        return await asyncio.wrap_future(self._slow_reports.submit(self._read_cached, report))

    def change(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.wrap_future(self._changes.submit(work))

    def _read(self, report: Report[T]) -> T:
        with self._store.read() as tables:
            return report(tables)

    def _read_cached(self, report: Report[T]) -> T:
        with self._store.read() as tables:
            cached, began = self._cached.get(report), time.monotonic()
            if cached and (
                cached.version == tables.version or (began < cached.good_until and self._is_live(tables))
            ):
                return cast(T, cached.value)
            value = report(tables)
            ended = time.monotonic()
            self._cached[report] = _CachedReport(
                tables.version, ended + _REUSE_FACTOR * (ended - began), value
            )
            return value
