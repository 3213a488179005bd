"""The table of known URLs, and what is kept about each block of them."""

from collections.abc import Callable, Iterator

from onefold.store.lmdb.table import NUMBER, Codec, Table, Transaction, V, record
from onefold.store.lmdb.tracking import Earlier, Tracked
from onefold.store.records import Page

BLOCK = 128
"""URLs that are summarised together."""


class Pages(Tracked[Page]):
    def __init__(self, owner: Transaction, on_write: Callable[[int], None]) -> None:
        super().__init__(owner, "pages", record(Page), on_write)
        self.chain_ends: dict[int, int] = {}
        """Where redirects were found to end since the last change, so that a chain is walked only once."""

    def put(self, key: int, value: Page) -> None:
        self.chain_ends.clear()
        super().put(key, value)

    @property
    def blocks(self) -> range:
        return range(len(self) // BLOCK + 1)

    def in_block(self, block: int) -> Iterator[tuple[int, Page]]:
        numbers = range(max(block * BLOCK, 1), min((block + 1) * BLOCK, len(self) + 1))
        return ((number, self[number]) for number in numbers)


class EarlierPages(Earlier[Page], Pages): ...


class Summaries(Table[int, V]):
    """By block. A summary goes when one of its URLs changes, so a pass over all URLs can skip the others."""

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
