"""The table of known URLs."""

from onefold.store.lmdb.table import NUMBER, Table, Transaction, record
from onefold.store.records import Page


class Pages(Table[int, Page]):
    def __init__(self, owner: Transaction) -> None:
        super().__init__(owner, "pages", NUMBER, record(Page))
        self.chain_ends: dict[int, int] = {}
        """Where redirects were found to end since the last change, so that a chain is walked only once."""

    def put(self, key: int, value: Page) -> None:
        self.chain_ends.clear()
        super().put(key, value)
