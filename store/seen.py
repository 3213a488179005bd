"""Maps every known URL's seen key to its number."""

from rbloom import Bloom

from onefold.store.lmdb.table import Table
from onefold.store.tables import digest_key

BLOOM_FROM = 1_000_000
"""From this many URLs on, a Bloom filter in front of LMDB saves time on a new URL."""


class SeenSet:
    def __init__(
        self, table: Table[bytes, int], bloom_from: int | None = None, false_positives: float = 0.01
    ) -> None:
        self.table = table
        self._size = len(table)
        self._false_positives = false_positives
        # Building the filter reads every key, which pays off only once a run has doubled the set.
        self._capacity = max(BLOOM_FROM, 2 * self._size) if bloom_from is None else bloom_from
        self._bloom: Bloom | None = None
        self._grow_filter()

    def number_or_enter(self, seen_key: str, number: int) -> int:
        """A URL's number; if it has none yet, it is given this one."""
        key = digest_key(seen_key)
        # The filter only ever spares a look-up: a "maybe" is confirmed in LMDB.
        if self._bloom is None or key in self._bloom:
            known = self.table.get(key)
            if known is not None:
                return known
        self.table.put(key, number)
        self._size += 1
        if self._bloom is not None:
            self._bloom.add(key)
        self._grow_filter()
        return number

    def _grow_filter(self) -> None:
        if self._size >= self._capacity:
            self._capacity = 4 * self._size + 1
            self._bloom = Bloom(self._capacity, self._false_positives)
            self._bloom.update(self.table.keys())
