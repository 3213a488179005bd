"""The time as a crawl's pace and schedule read it, in one place so that a test can move it."""

import time


def now() -> float:
    """Unix time, for whatever is stored."""
    return time.time()


def monotonic() -> float:
    """For waits within one run. It is the event loop's clock too."""
    return time.monotonic()
