"""The document stream: responses wait here, within bounds, until a pool of workers has read them."""

import asyncio
import os
from typing import Protocol, Self

from onefold.crawler.content.envelope import envelope_of, has_content
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Reading, Response
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.workers.local_pool import LocalPool

_PARKED_BYTES = 64 << 20
_SMALL_BYTES = 1 << 14


class Pool(Protocol):
    capacity: int  # how many responses keep it busy

    async def open(self) -> None: ...

    async def close(self) -> None: ...

    def submit(self, response: Response, future: asyncio.Future[Reading]) -> None: ...


class DocumentStream:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._parked = 0
        self._parked_bytes = 0

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close()

    @property
    def full(self) -> bool:
        """Whether the caller should wait for a reading before it submits more."""
        return self._parked >= self._pool.capacity or self._parked_bytes >= _PARKED_BYTES

    def submit(self, response: Response) -> asyncio.Future[Reading]:
        """The reading to come. It fails, with an OnefoldError, only when no worker is to be had."""
        future: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
        size = len(response.body)
        if size < _SMALL_BYTES and not has_content(response):
            future.set_result(envelope_of(response))
            return future
        self._parked += 1
        self._parked_bytes += size
        future.add_done_callback(lambda _: self._release(size))
        self._pool.submit(response, future)
        return future

    def _release(self, size: int) -> None:
        self._parked -= 1
        self._parked_bytes -= size


def open_stream(settings: CrawlSettings, cluster: str | None = None) -> DocumentStream:
    """A stream to local worker processes, or to the Dask scheduler at the address `cluster`."""
    options = ReadOptions.of(settings)
    if cluster is None:
        return DocumentStream(LocalPool(options, settings.workers or _cores()))
    from onefold.crawler.workers.dask_pool import DaskPool

    return DocumentStream(DaskPool(options, cluster))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
