"""How often a running command stops to commit, fold and index."""

import time

SHORTEST_REST = 0.5
_LONGEST_UNSAVED = 2.0
_IDLE_SHARE = 0.4  # of its time, from which a run has CPU to spare

# Seconds of rest for each second that a step took: in a run that is short of CPU, and in one that is not.
_REST = {"store": (15, 15), "fold": (6, 1), "index": (25, 1)}
STEPS = tuple(_REST)


class Cadence:
    """A crawl that runs flat out keeps most of its time for fetching; a slower one indexes as pages come."""

    def __init__(self) -> None:
        now = time.monotonic()
        self._due = dict.fromkeys(STEPS, now + SHORTEST_REST)
        self._is_busy = True
        self._measured_at, self._measured_idle = now, 0.0

    def measure_load(self, idle_seconds: float) -> None:
        """`idle_seconds` is the time that the run has spent waiting for the network so far."""
        now = time.monotonic()
        if now - self._measured_at >= _LONGEST_UNSAVED:
            self._is_busy = idle_seconds - self._measured_idle < _IDLE_SHARE * (now - self._measured_at)
            self._measured_at, self._measured_idle = now, idle_seconds

    def is_due(self, step: str) -> bool:
        return time.monotonic() >= self._due[step]

    def note(self, step: str, seconds: float) -> None:
        """Takes in that a step has just ended, and how long it took."""
        when_busy, when_idle = _REST[step]
        rest = max(seconds * (when_busy if self._is_busy else when_idle), SHORTEST_REST)
        self._due[step] = time.monotonic() + (min(rest, _LONGEST_UNSAVED) if step == "store" else rest)
        self._measured_at += seconds  # nothing was crawled meanwhile
