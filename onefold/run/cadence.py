"""Decides how often a running command pauses to commit, fold and index."""

import time
from enum import StrEnum


class Chore(StrEnum):
    """The work for which a run pauses its fetching. The values name it in `Progress.cpu`."""

    STORE = "store"
    FOLD = "fold"
    INDEX = "index"


_SHORTEST_REST = 0.5
_LONGEST_UNSAVED = 2.0
_MEASURED_OVER = 1.0
_IDLE_SHARE = 0.4  # A run that waits for this share of its time has CPU to spare.

# A chore rests so many seconds for each that it took: in a run that is short of CPU, and in one that is not.
# Folding takes up to a fifth of a flat-out crawl. With a longer rest, each backlog could outgrow the last.
_REST = {Chore.STORE: (15, 3), Chore.FOLD: (2, 1), Chore.INDEX: (25, 1)}


class Cadence:
    """A crawl that runs flat out keeps most of its time for fetching; a slower one indexes as pages come."""

    def __init__(self) -> None:
        now = time.monotonic()
        self._last = dict.fromkeys(Chore, (now, 0.0))  # when each chore ended, and how long it took
        self._is_busy = True
        self._measured_at, self._measured_idle = now, 0.0

    def measure_load(self, idle_seconds: float) -> None:
        """`idle_seconds` is the time that the run has spent waiting for the network so far."""
        now = time.monotonic()
        if now - self._measured_at >= _MEASURED_OVER:
            self._is_busy = idle_seconds - self._measured_idle < _IDLE_SHARE * (now - self._measured_at)
            self._measured_at, self._measured_idle = now, idle_seconds

    def is_due(self, chore: Chore) -> bool:
        ended, took = self._last[chore]
        when_busy, when_idle = _REST[chore]
        rest = max(took * (when_busy if self._is_busy else when_idle), _SHORTEST_REST)
        if chore == Chore.STORE:
            rest = min(rest, _LONGEST_UNSAVED)
        return time.monotonic() >= ended + rest

    def note(self, chore: Chore, seconds: float) -> None:
        """Takes in that a chore has just ended, and how long it took."""
        self._last[chore] = time.monotonic(), seconds
        self._measured_at += seconds  # The chore's own time is left out of the measure of load.

    def add(self, chore: Chore, seconds: float) -> None:
        """Counts the work of another process towards the chore that has just ended."""
        ended, took = self._last[chore]
        self._last[chore] = ended, took + seconds
