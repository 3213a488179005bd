"""A worker on the coordinator's own event loop. It runs the real code, under no limit of time or memory."""

import asyncio
import math
from contextlib import nullcontext
from functools import cached_property
from types import SimpleNamespace

import msgspec
import pytest

from onefold.crawler.fetch.transport import Transport
from onefold.crawler.workers.pipe import Brief, Task, take_frames
from onefold.crawler.workers.worker import Worker
from tests.confined.sitecustomize import confine

_NO_LIMITS = SimpleNamespace(applied=nullcontext)
_POLL_SECONDS = 0.005


class InProcessHost:
    """A `WorkerHost` with room for one worker, which is its own `Channel`."""

    capacity = 512
    is_near = True

    def __init__(self, clock):
        self.under_way = 0  # requests and look-ups, which take real time
        self._clock = clock
        self._patch = pytest.MonkeyPatch()
        self._listener = self._worker = None

    async def open(self, on_change):
        self._on_change = on_change
        confine(self._patch.setattr)
        if self._clock:
            self._skip_idle_waits(asyncio.get_running_loop())

    async def close(self):
        try:
            if self._worker:
                await self._worker.close()
        finally:
            self._patch.undo()

    def start(self, listener, *, must_be_near):
        if self._listener:
            return None
        self._listener = listener
        return self

    def write(self, data):
        for message in take_frames(bytearray(data)):
            if self._worker:
                self._worker.take(msgspec.msgpack.decode(message, type=list[Task]))
            else:
                brief = msgspec.msgpack.decode(message, type=Brief)
                self.under_way += brief.settings.render  # a browser may be at work at any time
                self._worker = _Worker(brief, self, self._listener, self._on_change)

    def rest(self, seconds):
        pass

    def _skip_idle_waits(self, loop):
        select, run_in_executor, clock = loop._selector.select, loop.run_in_executor, self._clock

        def select_or_skip(timeout):
            is_idle = self.under_way <= clock.count_sleepers()
            if timeout is not None and timeout <= 0:
                return select(0)
            if not is_idle or (timeout is None and not self.under_way):
                return select(min(timeout or math.inf, _POLL_SECONDS))
            if not (events := select(0)):
                clock.skip(timeout or math.inf)
            return events

        def run_counted(*arguments):
            self.under_way += 1
            future = run_in_executor(*arguments)
            future.add_done_callback(lambda _: setattr(self, "under_way", self.under_way - 1))
            return future

        self._patch.setattr(loop, "time", clock.monotonic)
        self._patch.setattr(loop, "run_in_executor", run_counted)
        self._patch.setattr(loop._selector, "select", select_or_skip)


class _Worker(Worker):
    def __init__(self, brief, host, listener, on_failure):
        loop = asyncio.get_running_loop()
        answers = SimpleNamespace(write=lambda data: loop.call_soon(listener.received, data), flush=bool)
        super().__init__(brief, answers, _NO_LIMITS)
        self._host, self._on_failure = host, on_failure
        self._serving = asyncio.create_task(self.serve())
        self._serving.add_done_callback(self._end_fetch)

    @cached_property
    def _transport(self):
        return _CountedTransport(self._brief, self._host)

    def _end_fetch(self, fetching):
        self._fetching.discard(fetching)
        if not fetching.cancelled() and fetching.exception():
            self._on_failure(fetching.exception())

    async def close(self):
        for task in (tasks := [self._serving, *self._fetching]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._transport.close()


class _CountedTransport(Transport):
    def __init__(self, brief, host):
        super().__init__(brief.settings, brief.authorities)
        self._host = host

    async def send(self, order):
        self._host.under_way += 1
        try:
            return await super().send(order)
        finally:
            self._host.under_way -= 1

    async def _take_turn(self, site, gap):
        self._host.under_way -= 1
        try:
            await super()._take_turn(site, gap)
        finally:
            self._host.under_way += 1
