"""The table of known URLs, and what is kept about each block of them."""

from collections.abc import Callable, Iterator

from onefold.store.lmdb.table import BYTES, NUMBER, Codec, Table, Transaction, V, record
from onefold.store.lmdb.tracking import Earlier, Tracked
from onefold.store.records import Page

BLOCK = 128
"""URLs that are summarised together."""


class Pages(Tracked[Page]):
    def __init__(self, owner: Transaction, on_write: Callable[[int], None]) -> None:
        super().__init__(owner, "pages", record(Page), on_write)
        self.chain_ends: dict[int, int] = {}
        """Where redirects were found to end since the last change, so that a chain is walked only once."""
        self.private = Table(owner, "private", NUMBER, BYTES)
        """The URLs whose `Page.private` is true. Writing a page keeps it so."""
        self._dirty = Table(owner, "dirty", NUMBER, BYTES)

    def put(self, key: int, value: Page) -> None:
        self.chain_ends.clear()
        super().put(key, value)
        if value.private != (key in self.private):
            if not self.private.delete(key):
                self.private.put(key, b"")
            if value.seen or value.twin:
                self._dirty.put(key, b"")

    def append(self, key: int, value: Page) -> None:
        super().append(key, value)
        if value.private:
            self.private.put(key, b"")

    @property
    def blocks(self) -> range:
        return range(len(self) // BLOCK + 1)

    def in_block(self, block: int) -> Iterator[tuple[int, Page]]:
        numbers = range(max(block * BLOCK, 1), min((block + 1) * BLOCK, len(self) + 1))
        return ((number, self[number]) for number in numbers)


class EarlierPages(Earlier[Page], Pages):
    """The URLs as they were when the latest crawl began."""


class Summaries(Table[int, V]):
    """One for each block, dropped when a URL in it changes. A pass over all URLs reads only such blocks."""

    def __init__(self, owner: Transaction, name: str, value: Codec[V]) -> None:
        super().__init__(owner, name, NUMBER, value)
        self._expired: set[int] = set()

    def put(self, key: int, value: V) -> None:
        self._expired.discard(key)
        super().put(key, value)

    def expire(self, url: int) -> None:
        if (block := url // BLOCK) not in self._expired:
            self._expired.add(block)
            self.delete(block)
