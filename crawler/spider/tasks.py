"""The spider's work that waits for the network.

A task never writes to the store. What it brings waits in `steps` for the main loop, so the tables agree with
each other at every turn of that loop.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()
        self.steps: deque[Callable[[], None]] = deque()
        self.wake = asyncio.Event()
        """It is set when the main loop may have something to do."""

    def __bool__(self) -> bool:
        return bool(self._running or self.steps)

    def start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._end)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _end(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and task.exception():
            self.steps.append(task.result)  # This raises the error where the crawl can end cleanly.
        self.wake.set()
