"""How often a running command stops to commit, fold and index."""

import time

SHORTEST_REST = 0.5
_LONGEST_UNSAVED = 2.0
_BUSY_CORES = 0.6

# Seconds of rest for each second that a step took: in a run that is short of CPU, and in one that is not.
_REST = {"store": (15, 15), "fold": (6, 1), "index": (25, 1)}
STEPS = tuple(_REST)


class Cadence:
    """A crawl that runs flat out keeps most of its time for fetching; a slower one indexes as pages come."""

    def __init__(self) -> None:
        now = time.monotonic()
        self._due = dict.fromkeys(STEPS, now + SHORTEST_REST)
        self._is_busy = True
        self._measured_at, self._measured_cpu = now, 0.0

    def measure_load(self, crawling_cpu: float) -> None:
        """`crawling_cpu` is the CPU time spent so far on all but these steps, in every process."""
        now = time.monotonic()
        if now - self._measured_at >= _LONGEST_UNSAVED:
            self._is_busy = crawling_cpu - self._measured_cpu > _BUSY_CORES * (now - self._measured_at)
            self._measured_at, self._measured_cpu = now, crawling_cpu

    def is_due(self, step: str) -> bool:
        return time.monotonic() >= self._due[step]

    def note(self, step: str, seconds: float) -> None:
        """Takes in that a step has just ended, and how long it took."""
        when_busy, when_idle = _REST[step]
        rest = max(seconds * (when_busy if self._is_busy else when_idle), SHORTEST_REST)
        self._due[step] = time.monotonic() + (min(rest, _LONGEST_UNSAVED) if step == "store" else rest)
        self._measured_at += seconds  # nothing was crawled meanwhile
