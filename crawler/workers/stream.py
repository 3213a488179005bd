"""The document stream: a pool of workers fetches pages, and responses wait within bounds to be read."""

import asyncio
from functools import partial
from typing import Self

from msgspec.structs import replace

from onefold import system
from onefold.crawler.content.envelope import envelope_of, has_content
from onefold.crawler.messages import Reading, Response
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.workers.local_host import LocalHost
from onefold.crawler.workers.pipe import Brief
from onefold.crawler.workers.pool import Pool
from onefold.store.tables import Tables

_MOST_WAITING_BYTES = 64 << 20
_SMALL_BYTES = 1 << 14


class DocumentStream:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.fetch = pool.fetch
        self._waiting = 0
        self._waiting_bytes = 0

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close()

    def use_dictionaries_of(self, tables: Tables) -> None:
        """Have the workers compress with each dictionary that these tables make."""
        tables.bodies.on_dictionary.append(partial(self._pool.share_dictionary, is_for_documents=False))
        tables.documents.on_dictionary.append(partial(self._pool.share_dictionary, is_for_documents=True))

    @property
    def full(self) -> bool:
        """Whether the caller should wait for a reading before it submits more."""
        return self._waiting >= self._pool.capacity or self._waiting_bytes >= _MOST_WAITING_BYTES

    def submit(self, response: Response) -> asyncio.Future[Reading]:
        """The reading to come. It fails, with an OnefoldError, only when no worker is to be had."""
        size = len(response.body)
        if size < _SMALL_BYTES and not has_content(response):
            future: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
            future.set_result(envelope_of(response))
            return future
        future = self._pool.read(response)
        self._waiting += 1
        self._waiting_bytes += size
        future.add_done_callback(lambda _: self._release(size))
        return future

    def _release(self, size: int) -> None:
        self._waiting -= 1
        self._waiting_bytes -= size


def open_stream(settings: CrawlSettings, cluster: str | None = None, authorities: str = "") -> DocumentStream:
    """A stream to local worker processes, or to the Dask scheduler at the address `cluster`."""
    brief = Brief(replace(settings, hosts={}, seeds=()), authorities)
    if cluster is None:
        return DocumentStream(Pool(brief, LocalHost(settings.workers or system.cores())))
    from onefold.crawler.workers.dask_host import DaskHost

    return DocumentStream(Pool(brief, DaskHost(cluster)))
