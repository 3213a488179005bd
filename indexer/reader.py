"""Gives searches the latest commit of a folder's index, and makes the index again if it is lost."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from onefold.indexer.directory import (
    IndexState,
    Manifest,
    is_engine_failure,
    open_index,
    reading,
    require_manifest,
)
from onefold.indexer.engines.interface import Engine, Snapshot
from onefold.indexer.settings import IndexSettings
from onefold.store.store import Store


class IndexReader:
    """Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._open: tuple[Manifest, Engine] | None = None

    @contextmanager
    def snapshot(self, state: IndexState) -> Iterator[Snapshot]:
        """Raises DamagedIndexError, also when damage comes to light during a search."""
        path = self._store.index_path
        with self._lock, reading(path):
            if self._open is None or self._open[0] != state.manifest:
                self._open = state.manifest, open_index(path, state.manifest)
            else:
                require_manifest(path, state.manifest)
            engine = self._open[1]
            snapshot = engine.snapshot()
        try:
            yield snapshot
        except BaseException as error:
            if is_engine_failure(error):
                with reading(path):
                    engine.verify()  # If the files are sound the fault is ours, and no damage.
            raise

    def repair(self) -> None:
        """Raises FolderBusyError while another writer holds the folder. Call it outside any transaction."""
        from onefold.indexer.indexer import Indexer  # A search of a sound index starts sooner without it.

        with self._lock, self._store.write() as tables:
            self._open = None
            with Indexer(
                self._store, tables, tables.recall("index", IndexSettings) or IndexSettings()
            ) as indexer:
                indexer.replay()
