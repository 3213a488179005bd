"""Stores large values by key, cut into pieces that waste no space in LMDB's pages."""

import struct
from collections.abc import Iterator
from typing import Generic

from onefold.store.lmdb.table import BYTES, Codec, Table, Transaction, V

# LMDB rounds a value over half a page up to whole pages, which would waste a third of the space.
# So a value is cut into a part that fills its pages exactly and pieces that fit four to a page.
_PAGE, _PAGE_HEADER, _PIECE = 4096, 16, 1000
_PIECE_KEY = struct.Struct(">IB")


class Blobs:
    def __init__(self, owner: Transaction, name: str) -> None:
        self._serials = Table(owner, name, BYTES, BYTES)
        self._pieces = Table(owner, f"{name}_pieces", BYTES, BYTES)

    def __contains__(self, key: bytes) -> bool:
        return key in self._serials

    def __len__(self) -> int:
        return len(self._serials)

    def put(self, key: bytes, packed: bytes) -> None:
        if key in self._serials:
            return
        last = self._pieces.last_key()
        serial = _PIECE_KEY.unpack(last)[0] + 1 if last else 1
        whole = max((len(packed) + _PAGE_HEADER) // _PAGE * _PAGE - _PAGE_HEADER, 0)
        pieces = [packed[:whole]] if whole else []
        pieces += [packed[at : at + _PIECE] for at in range(whole, len(packed), _PIECE)]
        for number, piece in enumerate(pieces or [b""]):
            self._pieces.append(_PIECE_KEY.pack(serial, number), piece)
        self._serials.put(key, serial.to_bytes(4))

    def __getitem__(self, key: bytes) -> bytes:
        serial = self._serials[key]
        pieces: list[bytes] = []
        while (piece := self._pieces.get(serial + bytes([len(pieces)]))) is not None:
            pieces.append(piece)
        return b"".join(pieces)

    def delete(self, key: bytes) -> None:
        for piece in list(self._pieces.keys(prefix=self._serials[key])):
            self._pieces.delete(piece)
        self._serials.delete(key)

    def keys(self, prefix: bytes = b"") -> Iterator[bytes]:
        return self._serials.keys(prefix=prefix)


class RecordBlobs(Generic[V]):
    """Large records under random keys.

    A plain table would scatter the writes, so that each commit copied nearly all its pages. `Blobs` appends
    them.
    """

    def __init__(self, owner: Transaction, name: str, codec: Codec[V]) -> None:
        self._blobs = Blobs(owner, name)
        self._encode, self._decode = codec
        self.keys, self.delete = self._blobs.keys, self._blobs.delete

    def __contains__(self, key: bytes) -> bool:
        return key in self._blobs

    def __len__(self) -> int:
        return len(self._blobs)

    def __getitem__(self, key: bytes) -> V:
        return self._decode(self._blobs[key])

    def get(self, key: bytes) -> V | None:
        return self[key] if key in self._blobs else None

    def put(self, key: bytes, value: V) -> None:
        encoded = self._encode(value)
        if key in self._blobs and self._blobs[key] != encoded:
            self._blobs.delete(key)
        self._blobs.put(key, encoded)
