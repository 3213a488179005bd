"""The file that finds the sections nearest to a query. The store's vectors can make it again."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from onefold.indexer.meaning.loading import FILE, NoMeaningError
from onefold.indexer.meaning.model import Vectors
from onefold.indexer.sections import MAX_SECTIONS
from onefold.store.drafts import replacing
from onefold.store.tables import Tables

# isort: split
# USearch must be imported after ONNX Runtime, as runtime.py explains.
from usearch.index import Index

_EXACT_UP_TO = 20_000  # With more sections the graph is searched.


def packed(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def stored(tables: Tables, hashes: Sequence[bytes]) -> Vectors:
    data = b"".join(tables.vectors[each] for each in hashes)
    return np.frombuffer(data, dtype="<f2").reshape(len(hashes), -1).astype(np.float32)


def _restore(path: Path, *, view: bool) -> Index | None:
    try:
        return Index.restore(path, view=view)
    except (RuntimeError, ValueError):  # It is damaged.
        return None


class VectorWriter:
    def __init__(self, folder: Path, *, afresh: bool) -> None:
        self._path = folder / FILE
        self._index = None if afresh else _restore(self._path, view=False)
        self.is_new = self._index is None

    def remove(self, page: int, sections: int) -> None:
        if self._index is not None and sections:
            self._index.remove(_keys(page, sections))

    def add(self, page: int, vectors: Vectors) -> None:
        if self._index is None:
            self._index = Index(ndim=vectors.shape[1], metric="cos", dtype="f16")
        self.remove(page, len(vectors))  # A killed run may have saved them.
        self._index.add(_keys(page, len(vectors)), vectors, threads=1)

    def save(self) -> None:
        if self._index is not None:
            with replacing(self._path) as draft:
                self._index.save(draft.name)


def _keys(page: int, sections: int) -> np.ndarray:
    return np.arange(page * MAX_SECTIONS, page * MAX_SECTIONS + sections, dtype=np.uint64)


class VectorReader:
    """Sees each new file. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._lock = threading.Lock()
        self._open: tuple[int, Index | None] = 0, None

    def nearest(self, query: Vectors, count: int) -> list[int]:
        """The keys of sections, the nearest first. Divided by MAX_SECTIONS, a key gives its page."""
        with self._lock:  # USearch has scratch space for its own threads alone.
            saved = self._path.stat().st_mtime_ns if self._path.exists() else 0
            if saved != self._open[0]:
                self._open = saved, _restore(self._path, view=True)
            index = self._open[1]
            if index is None or index.ndim != len(query):
                raise NoMeaningError(f"{self._path} is missing or damaged. `onefold crawl` makes it again.")
            found = index.search(query, count, exact=len(index) <= _EXACT_UP_TO, threads=1)
        return [int(key) for key in found.keys]

    @staticmethod
    def cosines(tables: Tables, hashes: Sequence[bytes], query: Vectors) -> list[float]:
        return [float(each) for each in np.einsum("ij,j->i", stored(tables, hashes), query)]
