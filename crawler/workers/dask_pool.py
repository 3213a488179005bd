"""The Dask pool: batches of responses go to Dask's workers, which each run a local pool of one.

The extra process is what holds a page to its time and memory limits on another machine too.
"""

import asyncio
import logging
import re
import threading
from contextlib import suppress
from typing import Any

import msgspec

from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Reading, Response
from onefold.crawler.workers.local_pool import LocalPool
from onefold.store.errors import OnefoldError, UsageError

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 30.0  # how long to wait when the scheduler has no worker
_BATCH_RESPONSES = 64
_BATCH_BYTES = 2 << 20
_GATHER_SECONDS = 0.02
_MOST_ATTEMPTS = 5

_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")

_Batch = list[tuple[Response, asyncio.Future[Reading]]]


class DaskPool:
    capacity = 2048

    def __init__(self, options: ReadOptions, address: str) -> None:
        self._options = options
        self._address = address
        self._client: Any = None
        self._batch: _Batch = []
        self._batch_bytes = 0
        self._timer: asyncio.TimerHandle | None = None
        self._unanswered: set[asyncio.Future[Reading]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: OnefoldError | None = None

    async def open(self) -> None:
        self._client = await _connect(self._address)
        self._start(self._watch())

    async def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        for task in self._tasks:
            task.cancel()
        for future in self._unanswered:
            future.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with suppress(OSError, TimeoutError):
            await asyncio.wait_for(self._client.close(), CONNECT_SECONDS)

    def submit(self, response: Response, future: asyncio.Future[Reading]) -> None:
        if self._failure is not None:
            future.set_exception(self._failure)
            return
        self._unanswered.add(future)
        future.add_done_callback(self._unanswered.discard)
        self._batch.append((response, future))
        self._batch_bytes += len(response.body)
        if len(self._batch) >= _BATCH_RESPONSES or self._batch_bytes >= _BATCH_BYTES:
            self._send_batch()
        elif self._timer is None:
            self._timer = future.get_loop().call_later(_GATHER_SECONDS, self._send_batch)

    def _send_batch(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        batch, self._batch, self._batch_bytes, self._timer = self._batch, [], 0, None
        self._start(self._read(batch))

    def _start(self, work: Any) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _read(self, batch: _Batch) -> None:
        request = msgspec.msgpack.encode((self._options, [response for response, _ in batch]))
        # The scheduler moves a dead worker's tasks by itself, but gives up on one that has seen a few die.
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            try:
                answer = await self._client.submit(read_batch, request, pure=False)
                readings = msgspec.msgpack.decode(answer, type=list[Reading])
            except Exception as error:
                if attempt == _MOST_ATTEMPTS:
                    self._fail(self._explain(error))
                continue
            for (_, future), reading in zip(batch, readings, strict=True):
                if not future.done():
                    future.set_result(reading)
            return

    async def _watch(self) -> None:
        """Dask would wait for ever on a scheduler that has no worker."""
        loop = asyncio.get_running_loop()
        last_seen = loop.time()
        while loop.time() - last_seen < WORKER_SECONDS:
            await asyncio.sleep(WORKER_SECONDS / 30)
            if self._client.status != "running":
                self._fail(self._explain(None))
                return
            with suppress(OSError):
                if not self._unanswered or await self._client.nthreads():
                    last_seen = loop.time()
        self._fail(
            f"The Dask scheduler at {self._address} has no worker. Start one with "
            f"`dask worker {self._address}`, and run this command again."
        )

    def _explain(self, error: Exception | None) -> str:
        if error is None or self._client.status != "running":
            return f"The Dask scheduler at {self._address} went away. Start it, and run this command again."
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        return (
            f"The cluster could not read pages ({cause}). Install the same version of Onefold on the "
            "scheduler and on every worker."
        )

    def _fail(self, message: str) -> None:
        self._failure = self._failure or OnefoldError(message)
        for future in list(self._unanswered):
            if not future.done():
                future.set_exception(self._failure)


async def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            '--cluster needs Dask. Install it with `pip install ".[cluster]"` in Onefold\'s folder.'
        ) from None
    if not _ADDRESS.fullmatch(address):  # without one, Dask would start a cluster of its own
        raise UsageError(f"{address!r} is not a scheduler's address. Write it like tcp://10.0.0.5:8786.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each failure gets one line from us
    client_class: Any = distributed.Client
    try:
        return await client_class(address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS)
    except (OSError, TimeoutError):
        raise OnefoldError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, or drop --cluster."
        ) from None
    except (ValueError, TypeError, RuntimeError) as error:  # such as tls:// with no certificate configured
        raise UsageError(f"Dask cannot use the address {address}: {' '.join(str(error).split())}") from None


class _ThreadPool(threading.local):
    """The process that reads for one thread of a Dask worker. It lasts while the options stay the same."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.options: ReadOptions | None = None
        self.pool: LocalPool | None = None

    async def read(self, options: ReadOptions, responses: list[Response]) -> list[Reading]:
        if self.pool is None or options != self.options:
            if self.pool is not None:
                await self.pool.close()
            self.options, self.pool = options, LocalPool(options, 1)
        futures: list[asyncio.Future[Reading]] = [asyncio.Future() for _ in responses]
        for response, future in zip(responses, futures, strict=True):
            self.pool.submit(response, future)
        return await asyncio.gather(*futures)


_of_thread = _ThreadPool()


def read_batch(request: bytes) -> bytes:
    """The task that a Dask worker runs."""
    options, responses = msgspec.msgpack.decode(request, type=tuple[ReadOptions, list[Response]])
    _of_thread.loop = _of_thread.loop or asyncio.new_event_loop()
    return msgspec.msgpack.encode(_of_thread.loop.run_until_complete(_of_thread.read(options, responses)))
