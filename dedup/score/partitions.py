"""Rows that are too many for memory, sorted into parts on disk that each fit."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.uint32]


class Partitions:
    """Rows of numbers. Those whose first numbers are equal lie in one part, in the order that they came."""

    def __init__(self, file: IO[bytes], count: int) -> None:
        """Several may share a file."""
        self.count = count
        self._file = file
        self._pieces: list[list[tuple[int, int]]] = [[] for _ in range(count)]  # offsets and sizes
        self._width = 1

    def add(self, *columns: Numbers) -> None:
        parts = (columns[0] % self.count).astype(np.min_scalar_type(self.count))  # which sorts by radix
        rows = np.column_stack(columns).astype(np.uint32)[parts.argsort(kind="stable")]
        self._width = len(columns)
        offset = self._file.seek(0, 2)
        self._file.write(rows.tobytes())
        for part, size in enumerate((np.bincount(parts) * rows.itemsize * self._width).tolist()):
            if size:
                self._pieces[part].append((offset, size))
                offset += size

    def __iter__(self) -> Iterator[tuple[int, Numbers]]:
        """Each part that has rows: the remainder of their first number by `count`, and their columns."""
        for part, pieces in enumerate(self._pieces):
            if pieces:
                rows = np.frombuffer(b"".join(self._read(*piece) for piece in pieces), np.uint32)
                yield part, rows.reshape(-1, self._width).T

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)
