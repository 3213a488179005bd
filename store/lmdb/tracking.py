"""Lets a table be read as it was at a marked moment, by keeping the old values of what changed."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from onefold.store.lmdb.table import BYTES, NUMBER, Codec, Table, Transaction, V

_LAST_KEY = 0  # No entry has this key, so its slot holds the highest key at the time of the mark.


class Tracked(Table[int, V]):
    """A table keyed by serial numbers. The first change to an entry after the mark saves its old value."""

    def __init__(
        self, owner: Transaction, name: str, value: Codec[V], on_write: Callable[[int], None] = lambda _: None
    ) -> None:
        super().__init__(owner, name, NUMBER, value)
        self._stored = Table(owner, name, NUMBER, BYTES)
        # An empty value means that there was no entry.
        self._set_aside = Table(owner, f"{name}_before", NUMBER, BYTES)
        self._on_write = on_write

    @cached_property
    def _last_marked(self) -> int:
        return int.from_bytes(self._set_aside.get(_LAST_KEY) or b"")

    def mark(self, last_key: int) -> None:
        """Forgets the saved values and starts anew.

        Keys above `last_key` count as new, so nothing is saved for them.
        """
        self._set_aside.clear()
        self._set_aside.put(_LAST_KEY, NUMBER.encode(last_key))
        self._last_marked = last_key

    def changed_keys(self) -> Iterator[int]:
        """The keys that were written since the mark, in order. A value may have been changed back."""
        return chain(self._set_aside.keys(_LAST_KEY + 1), self._stored.keys(self._last_marked + 1))

    def replaced_values(self) -> Iterator[V]:
        return (self._read_value(raw) for _, raw in self._set_aside.items(_LAST_KEY + 1) if raw)

    def put(self, key: int, value: V) -> None:
        raw = self._value(value)
        self._note(key, raw)
        self._stored.put(key, raw)

    def append(self, key: int, value: V) -> None:
        self._on_write(key)
        super().append(key, value)

    def delete(self, key: int) -> bool:
        self._note(key, b"")
        return super().delete(key)

    def _note(self, key: int, raw: bytes) -> None:
        self._on_write(key)
        is_first = key <= self._last_marked and key not in self._set_aside
        if is_first and (old := self._stored.get(key) or b"") != raw:
            self._set_aside.put(key, old)


class Earlier(Tracked[V]):
    """Reads a tracked table as it was at its mark, by key or by `items`. Other methods read today's table."""

    def get(self, key: int) -> V | None:
        if not _LAST_KEY < key <= self._last_marked:
            return None
        if (raw := self._set_aside.get(key)) is None:
            return super().get(key)
        return self._read_value(raw) if raw else None

    def __getitem__(self, key: int) -> V:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: int) -> bool:
        return self.get(key) is not None

    def items(self, start: int | None = None, prefix: bytes = b"") -> Iterator[tuple[int, V]]:
        entries = ((key, self.get(key)) for key in range(start or 0, self._last_marked + 1))
        return ((key, value) for key, value in entries if value is not None)
