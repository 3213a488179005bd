"""Gives the crawl its time, in one place so that a test can move it."""

import time


def now() -> float:
    """Unix time, for whatever is stored."""
    return time.time()


def monotonic() -> float:
    """The time for waits within one run. The event loop uses the same clock."""
    return time.monotonic()
