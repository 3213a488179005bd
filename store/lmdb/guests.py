"""Protects the snapshots of guests: readers who have no right to write to LMDB's table of readers.

A guest locks the byte of the data file that has its snapshot's number, which needs only the right to read.
Transaction N may reuse the pages of snapshot N - 3, so the writer first waits for guests that are that far
behind.
"""

import time
from collections import Counter
from typing import BinaryIO

from onefold.system import lock_bytes, unlock_bytes

SAFE_COMMITS = 2
PATIENCE_SECONDS = 10.0
_PAUSE_SECONDS = 0.005


class Guests:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._readers: Counter[int] = Counter()  # How many of this process's readers use each snapshot.
        self._oldest_spared = 1

    def enter(self, snapshot: int) -> None:
        lock_bytes(self._file, range(snapshot, snapshot + 1), exclusive=False)
        self._readers[snapshot] += 1

    def leave(self, snapshot: int) -> None:
        self._readers -= Counter([snapshot])
        if snapshot not in self._readers:
            unlock_bytes(self._file, range(snapshot, snapshot + 1))

    def wait_before(self, transaction: int) -> None:
        """Waits for the guests that this transaction could harm.

        It gives up after a while, so that no reader can stop a crawl.
        """
        at_risk = range(self._oldest_spared, transaction - SAFE_COMMITS)
        if not at_risk:
            return
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not lock_bytes(self._file, at_risk, exclusive=True, wait=False):
            if time.monotonic() > deadline:
                self._oldest_spared = at_risk.stop
                return
            time.sleep(_PAUSE_SECONDS)
        unlock_bytes(self._file, at_risk)
