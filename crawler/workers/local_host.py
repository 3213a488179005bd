"""Worker processes on this machine."""

import asyncio
import subprocess
from collections.abc import Callable
from typing import cast

from onefold import system
from onefold.crawler.workers.hosts import Channel, Listener
from onefold.store.errors import OnefoldError

_PIPE_BYTES = 1 << 20


class LocalHost:
    capacity = 512

    def __init__(self, size: int) -> None:
        self._size = size
        self._started: list[Process] = []

    async def open(self, on_change: Callable[[OnefoldError | None], None]) -> None:
        self._on_change = on_change

    async def close(self) -> None:
        await asyncio.gather(*(process.stop() for process in self._started))

    def start(self, listener: Listener, *, must_be_near: bool) -> Channel | None:
        self._started = [process for process in self._started if process.status is None]
        if len(self._started) >= self._size:
            return None
        self._started.append(Process(listener, self._on_change))
        return self._started[-1]


class Process(asyncio.SubprocessProtocol):
    is_near = True

    def __init__(self, listener: Listener, on_failure: Callable[[OnefoldError], None]) -> None:
        self.status: int | None = None
        self._listener = listener
        self._unsent = bytearray()
        self._transport: asyncio.SubprocessTransport | None = None
        self._ended = asyncio.Event()
        self._starting = asyncio.create_task(self._start(on_failure))

    async def _start(self, on_failure: Callable[[OnefoldError], None]) -> None:
        try:
            self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *system.module_command("onefold.crawler.workers.worker"),
                stderr=subprocess.DEVNULL,
                env=system.child_environment(),
                **system.ignoring_ctrl_c(),
            )
        except OSError as error:
            advice = "Lower crawl.workers, and try again."
            on_failure(OnefoldError(f"A worker process could not start: {error.strerror}. {advice}"))
            return
        for pipe in filter(None, map(self._transport.get_pipe_transport, (0, 1))):
            if not pipe.is_closing():
                system.widen_pipe(pipe.get_extra_info("pipe").fileno(), _PIPE_BYTES)
        self.write(bytes(self._unsent))

    def write(self, data: bytes) -> None:
        if self._transport is None:
            self._unsent += data
        elif (pipe := self._transport.get_pipe_transport(0)) and not pipe.is_closing():
            cast(asyncio.WriteTransport, pipe).write(data)

    def rest(self, seconds: float) -> None:
        if self._transport and (
            pipe := cast(asyncio.ReadTransport | None, self._transport.get_pipe_transport(1))
        ):
            pipe.pause_reading()
            asyncio.get_running_loop().call_later(seconds, pipe.resume_reading)

    async def stop(self) -> None:
        await self._starting
        if self._transport:
            self._transport.close()
            await self._ended.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._status_of = cast(asyncio.SubprocessTransport, transport).get_returncode
        self._close = transport.close

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._listener.received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        """It has exited, and all that it said has arrived."""
        self.status = self._status_of() or 0
        self._close()
        self._ended.set()
        self._listener.ended(self.status)
