"""Wraps LMDB's tables so that they take and return typed keys and values."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

K = TypeVar("K")
V = TypeVar("V")

_SCAN_CHUNK = 256


class Codec(NamedTuple, Generic[V]):
    encode: Callable[[V], bytes]
    decode: Callable[[bytes], V]


NUMBER: Codec[int] = Codec(struct.Struct(">I").pack, int.from_bytes)
BYTES: Codec[bytes] = Codec(bytes, bytes)
NAME: Codec[str] = Codec(str.encode, bytes.decode)


_record_codecs: dict[object, Codec[Any]] = {}


def record(kind: type[V]) -> Codec[V]:
    if kind not in _record_codecs:
        _record_codecs[kind] = Codec(msgspec.msgpack.encode, msgspec.msgpack.Decoder(kind).decode)
    return _record_codecs[kind]


class Transaction:
    """The current LMDB transaction of a set of tables; a checkpoint replaces it."""

    def __init__(self, txn: Any, handles: dict[str, Any]) -> None:
        self.txn = txn
        self.handles = handles


class _Empty:
    """Stands in for both transaction and cursor where an older file lacks a table."""

    def get(self, *_: object) -> None:
        return None

    set_key = set_range = set_range_dup = last = get

    def stat(self, _: object) -> dict[str, int]:
        return defaultdict(int)

    def cursor(self, _: object) -> "_Empty":
        return self

    def iternext_nodup(self) -> list[bytes]:
        return []


class _TypedTable(Generic[K, V]):
    def __init__(self, owner: Transaction, name: str, key: Codec[K], value: Codec[V]) -> None:
        self._owner = owner if name in owner.handles else Transaction(_Empty(), {})
        self._db = owner.handles.get(name)
        self._key, self._read_key = key
        self._value, self._read_value = value

    def __contains__(self, key: K) -> bool:
        return self._owner.txn.get(self._key(key), None, self._db) is not None

    def __len__(self) -> int:
        return int(self._owner.txn.stat(self._db)["entries"])

    @property
    def size(self) -> int:
        """The bytes that the table takes on disk."""
        stat = self._owner.txn.stat(self._db)
        return int(stat["psize"] * (stat["leaf_pages"] + stat["overflow_pages"]))

    def delete(self, key: K) -> bool:
        return bool(self._owner.txn.delete(self._key(key), db=self._db))

    def clear(self) -> None:
        self._owner.txn.drop(self._db, delete=False)


class Table(_TypedTable[K, V]):
    """A sorted map."""

    def get(self, key: K) -> V | None:
        raw = self._owner.txn.get(self._key(key), None, self._db)
        return None if raw is None else self._read_value(raw)

    def __getitem__(self, key: K) -> V:
        raw = self._owner.txn.get(self._key(key), None, self._db)
        if raw is None:
            raise KeyError(key)
        return self._read_value(raw)

    def put(self, key: K, value: V) -> None:
        self._owner.txn.put(self._key(key), self._value(value), db=self._db)

    def append(self, key: K, value: V) -> None:
        """Like `put`, for a key above all others. LMDB then fills its pages instead of splitting them."""
        if not self._owner.txn.put(self._key(key), self._value(value), append=True, db=self._db):
            raise KeyError(key)

    def last_key(self) -> K | None:
        cursor = self._owner.txn.cursor(self._db)
        return self._read_key(cursor.key()) if cursor.last() else None

    def first(self, start: K) -> tuple[K, V] | None:
        """The first entry at or after `start`."""
        cursor = self._owner.txn.cursor(self._db)
        if not cursor.set_range(self._key(start)):
            return None
        return self._read_key(cursor.key()), self._read_value(cursor.value())

    def items(self, start: K | None = None, prefix: bytes = b"") -> Iterator[tuple[K, V]]:
        """Entries in key order, read a chunk at a time, so the caller may write and checkpoint meanwhile."""
        position = prefix if start is None else self._key(start)
        size = 4
        while True:
            cursor = self._owner.txn.cursor(self._db)
            if not cursor.set_range(position):
                return
            chunk = list(islice(cursor, size))
            for key, value in chunk:
                if not key.startswith(prefix):
                    return
                yield self._read_key(key), self._read_value(value)
            if len(chunk) < size:
                return
            position, size = chunk[-1][0] + b"\0", min(size * 4, _SCAN_CHUNK)

    def keys(self, start: K | None = None, prefix: bytes = b"") -> Iterator[K]:
        return (key for key, _ in self.items(start, prefix))

    def values(self) -> Iterator[V]:
        return (value for _, value in self.items())


class SetTable(_TypedTable[K, V]):
    """A map from a key to a sorted set of short values."""

    def add(self, key: K, value: V) -> None:
        self._owner.txn.put(self._key(key), self._value(value), db=self._db)

    def add_to_each(self, keys: Iterable[K], value: V) -> None:
        raw = self._value(value)
        self._owner.txn.cursor(self._db).putmulti([(self._key(key), raw) for key in keys])

    def remove(self, key: K, value: V) -> None:
        self._owner.txn.delete(self._key(key), self._value(value), db=self._db)

    def get(self, key: K, limit: int | None = None, start: V | None = None) -> list[V]:
        cursor = self._owner.txn.cursor(self._db)
        raw = self._key(key)
        if not (cursor.set_key(raw) if start is None else cursor.set_range_dup(raw, self._value(start))):
            return []
        return list(map(self._read_value, islice(cursor.iternext_dup(), limit)))

    def between(self, key: K, start: V, stop: V) -> list[V]:
        cursor = self._owner.txn.cursor(self._db)
        if not cursor.set_range_dup(self._key(key), self._value(start)):
            return []
        return list(map(self._read_value, takewhile(self._value(stop).__gt__, cursor.iternext_dup())))

    def last(self, key: K, limit: int) -> list[V]:
        """The highest values, highest first."""
        cursor = self._owner.txn.cursor(self._db)
        if not (cursor.set_key(self._key(key)) and cursor.last_dup()):
            return []
        return list(map(self._read_value, islice(cursor.iterprev_dup(), limit)))

    def count(self, key: K) -> int:
        cursor = self._owner.txn.cursor(self._db)
        return int(cursor.count()) if cursor.set_key(self._key(key)) else 0

    def keys(self) -> list[K]:
        return [self._read_key(key) for key in self._owner.txn.cursor(self._db).iternext_nodup()]
