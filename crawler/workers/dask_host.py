"""Worker processes on a Dask cluster: an actor on each of its threads relays bytes to a process of its own.

The extra process is what holds a page to its time and memory limits on another machine too.
"""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from onefold.crawler.fetch.addresses import is_loopback
from onefold.crawler.workers.hosts import Channel, Listener
from onefold.crawler.workers.local_host import LocalHost, Process
from onefold.store.errors import OnefoldError, UsageError

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 30.0  # how long to wait when the scheduler has no worker
_WATCH_SECONDS = 0.5
_MOST_LOSSES = 5
# An exchange costs several ms of CPU however little it carries, so it gathers answers for a while.
_GATHER_SECONDS = 0.04
_TURN_SECONDS = 0.005  # The pause between exchanges lets the coordinator make the orders for the next.
_LEASE_SECONDS = 600.0  # A relay that hears nothing for so long takes its coordinator to be gone.
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


class DaskHost:
    capacity = 2048

    def __init__(self, address: str) -> None:
        self._address = address
        self._threads: dict[str, int] = {}  # by the address of a Dask worker
        self._remotes: list[_Remote] = []
        self._losses: Counter[str] = Counter()
        self._nearby = LocalHost(1)  # It fetches from loopback if no Dask worker is on this machine.

    async def open(self, on_change: Callable[[OnefoldError | None], None]) -> None:
        self._on_change = on_change
        self._client = await _connect(self._address)
        self._threads = await self._client.nthreads()
        self._watching = asyncio.create_task(self._watch())
        await self._nearby.open(on_change)

    async def close(self) -> None:
        self._watching.cancel()
        await asyncio.gather(self._nearby.close(), *(remote.stop() for remote in self._remotes))
        with suppress(OSError, TimeoutError):
            await asyncio.wait_for(self._client.close(), CONNECT_SECONDS)

    def start(self, listener: Listener, *, must_be_near: bool) -> Channel | None:
        fit = [address for address in self._threads if _is_near(address) or not must_be_near]
        if self._threads and not fit:
            return self._nearby.start(listener, must_be_near=True)
        self._remotes = [remote for remote in self._remotes if not remote.task.done()]
        used = Counter(remote.address for remote in self._remotes)
        address = min(
            (each for each in fit if used[each] < self._threads[each]), key=used.__getitem__, default=None
        )
        if address is None:
            return None
        self._remotes.append(_Remote(self._client, address, listener, self._lose))
        return self._remotes[-1]

    def _lose(self, address: str, error: Exception) -> None:
        self._losses[address] += self._threads.pop(address, None) is not None
        if self._losses[address] >= _MOST_LOSSES:  # A dead worker is lost only once, so this one is faulty.
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            self._fail(
                f"The cluster could not read pages ({cause}). Install the same version of Onefold on the "
                "scheduler and on every worker."
            )

    async def _watch(self) -> None:
        """Follows the workers that join and leave. Dask would wait for ever on a scheduler that has none."""
        loop = asyncio.get_running_loop()
        last_seen = loop.time()
        while loop.time() - last_seen < WORKER_SECONDS:
            await asyncio.sleep(_WATCH_SECONDS)
            if self._client.status != "running":
                self._fail(
                    f"The Dask scheduler at {self._address} went away. Start it, and run this command again."
                )
                return
            with suppress(OSError):
                self._threads = await self._client.nthreads()
            for remote in self._remotes:
                if remote.address not in self._threads:
                    remote.task.cancel()
            last_seen = loop.time() if self._threads else last_seen
            self._on_change(None)
        self._fail(
            f"The Dask scheduler at {self._address} has no worker. Start one with "
            f"`dask worker {self._address}`, and run this command again."
        )

    def _fail(self, message: str) -> None:
        self._on_change(OnefoldError(message))


class _Remote:
    """The coordinator's end of a relay."""

    def __init__(
        self, client: Any, address: str, listener: Listener, on_loss: Callable[[str, Exception], None]
    ) -> None:
        self.address, self.is_near = address, _is_near(address)
        self._unsent = bytearray()
        self._rest = 0.0
        self._relay: Any = None
        self.task = asyncio.create_task(self._run(client, listener, on_loss))

    def write(self, data: bytes) -> None:
        self._unsent += data

    def rest(self, seconds: float) -> None:
        self._rest = seconds

    async def stop(self) -> None:
        self.task.cancel()
        await asyncio.gather(self.task, return_exceptions=True)
        if self._relay is not None:
            with suppress(Exception):  # A relay that cannot be reached stops when its lease ends.
                await asyncio.wait_for(self._relay.stop(), CONNECT_SECONDS)

    async def _run(self, client: Any, listener: Listener, on_loss: Callable[[str, Exception], None]) -> None:
        status = None
        try:
            with client.as_current():  # Dask's actors look for the current client.
                self._relay = await client.submit(Relay, actor=True, workers=[self.address], pure=False)
                while status is None:
                    await asyncio.sleep(max(self._rest, _TURN_SECONDS))
                    sent, self._unsent, self._rest = bytes(self._unsent), bytearray(), 0.0
                    received, status = await self._relay.exchange(sent)
                    listener.received(received)
        except Exception as error:
            self._relay = None
            on_loss(self.address, error)
        finally:
            listener.ended(status)


class Relay:
    """The actor. Its methods run on the Dask worker's event loop."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._said = bytearray()
        self._status: int | None = None

    async def exchange(self, sent: bytes) -> tuple[bytes, int | None]:
        """Returns what the process has said meanwhile, and its status once it has ended."""
        if self._process is None:
            self._process = Process(self, lambda _: self.ended(127))
        else:
            self._lease.cancel()
        self._lease: asyncio.Task[None] = asyncio.create_task(self.stop(after=_LEASE_SECONDS))
        self._process.write(sent)
        await asyncio.sleep(_GATHER_SECONDS)
        said, self._said = bytes(self._said), bytearray()
        return said, self._status

    async def stop(self, after: float = 0.0) -> None:
        await asyncio.sleep(after)
        if self._process:
            await self._process.stop()

    def received(self, data: bytes) -> None:
        self._said += data

    def ended(self, status: int | None) -> None:
        self._status = status


def _is_near(address: str) -> bool:
    return is_loopback(f"http://{address.partition('://')[2]}/")


async def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            '--cluster needs Dask. Install it with `pip install ".[cluster]"` in Onefold\'s folder.'
        ) from None
    if not _ADDRESS.fullmatch(address):  # Given no address, Dask would start a cluster of its own.
        raise UsageError(f"{address!r} is not a scheduler's address. Write it like tcp://10.0.0.5:8786.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # We report each failure in one line.
    client_class: Any = distributed.Client
    try:
        return await client_class(address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS)
    except (OSError, TimeoutError):
        raise OnefoldError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, or drop --cluster."
        ) from None
    except (ValueError, TypeError, RuntimeError) as error:  # such as tls:// with no certificate configured
        raise UsageError(f"Dask cannot use the address {address}: {' '.join(str(error).split())}") from None
