"""A clock that a test moves, in place of `onefold.clock`."""

import math
import threading
import time


class Clock:
    """It runs with the real one until it is stopped. Either way, a crawl that only waits skips ahead."""

    def __init__(self):
        self._epoch = time.time() - time.monotonic()
        self._skipped = 0.0
        self._stopped_at = None
        self._sleepers = {}  # the event that wakes each, and when

    def now(self):
        self._epoch += 1e-6  # so that a stopped clock still tells which of two captures came first
        return self._epoch + self.monotonic()

    def monotonic(self):
        return (time.monotonic() if self._stopped_at is None else self._stopped_at) + self._skipped

    def stop(self):
        """From now on work takes no time, so that what a crawl does is the same on any machine."""
        if self._stopped_at is None:
            self._stopped_at = time.monotonic()

    def move_date(self, seconds):
        """Forwards or back, as when days pass between two crawls. No wait is shortened."""
        self._epoch += seconds

    def sleep(self, seconds):
        """For a site's handler: its answer takes this long."""
        woken = threading.Event()
        self._sleepers[woken] = self.monotonic() + seconds
        woken.wait(120)

    def count_sleepers(self):
        """Wakes those whose time has come, and counts the others."""
        for woken, until in list(self._sleepers.items()):
            if until <= self.monotonic():
                del self._sleepers[woken]
                woken.set()
        return len(self._sleepers)

    def skip(self, seconds):
        """Ahead by so many seconds, or to when the first sleeper wakes."""
        first = min(list(self._sleepers.values()), default=math.inf)
        if (step := min(seconds, first - self.monotonic())) < math.inf:
            self._skipped += max(step, 0.0) + 1e-6
