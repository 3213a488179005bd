"""Makes the entries of clusters and hands them to the engine, in this process or in a child.

A writer reads no table. It is given all that it needs, and the indexer stores the records that it makes.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from onefold.indexer.child import Child, ChildEndedError
from onefold.indexer.directory import Manifest, hold_index, open_index, writing
from onefold.indexer.engines.interface import Engine
from onefold.indexer.entries import build_entries
from onefold.indexer.languages import code_of
from onefold.indexer.records import IndexedCluster
from onefold.indexer.sources import ClusterSource
from onefold.store.compressed import Compressed
from onefold.store.errors import OnefoldError

Written = list[tuple[IndexedCluster | None, float]]
"""For each cluster in turn its new record, and the seconds that it took."""


class IndexWriter:
    cpu_seconds = 0.0  # It uses none outside this process.

    def __init__(self, path: Path, manifest: Manifest, engine: Engine, lock: IO[bytes] | None = None) -> None:
        self._path = path
        self._language = code_of(manifest.language)
        self._engine = engine
        self._lock = lock  # It lasts as long as the file is open.
        self._written: Written = []

    def replace(
        self, cluster: str, is_indexed: bool, source: ClusterSource | None, documents: dict[bytes, Compressed]
    ) -> None:
        """A cluster that has gone has no source."""
        started = time.monotonic()
        entries, record = build_entries(cluster, source, documents, self._language) if source else ([], None)
        with writing(self._path):
            if is_indexed:
                self._engine.remove(cluster)
            for entry in entries:
                self._engine.add(entry)
        self._written.append((record, time.monotonic() - started))

    def take_written(self) -> Written:
        written, self._written = self._written, []
        return written

    def commit(self) -> int:
        """Returns the engine's generation."""
        with writing(self._path):
            self._engine.commit()
            return self._engine.generation()

    def close(self) -> None:
        """Drops what was not committed."""
        # All that can fail here is a merge of segments, which loses nothing.
        with suppress(OnefoldError), writing(self._path):
            self._engine.close()


def _open_in_child(path: Path, manifest: Manifest) -> IndexWriter:
    return IndexWriter(path, manifest, open_index(path, manifest), hold_index(path))


class ChildWriter(Child):
    """An `IndexWriter` in a child process."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        super().__init__(_open_in_child, path, manifest)

    def replace(self, *arguments: object) -> None:
        self.tell("replace", *arguments)

    def take_written(self) -> Written:
        return cast(Written, self.ask("take_written"))

    def commit(self) -> int:
        return int(self.ask("commit"))

    def close(self) -> None:
        with suppress(ChildEndedError):
            self.tell("close")
            self.send()  # After an interrupted write the child might never answer.
        self.end()
