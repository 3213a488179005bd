"""Starts a run from a thread that may already have an event loop, as a notebook's has."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from onefold.store.progress import OnProgress, Progress

T = TypeVar("T")


def outside_event_loop(run: Callable[[OnProgress | None], T], on_progress: OnProgress | None = None) -> T:
    """A run needs an event loop of its own, so it gets another thread if this one has a loop."""
    if not _in_event_loop():
        return run(on_progress)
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
            interrupted.set()  # Only this thread hears Ctrl-C, and the other must not crawl on.


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
