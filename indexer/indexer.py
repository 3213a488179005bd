"""Keeps the index in step with the clusters, by replaying the log of those that changed.

The store and the engine cannot commit together. So a batch first blanks its records in the store, then
commits the engine, and only then fills the records and leaves the log. Wherever it is cut short, the next
replay finds the same clusters logged, trusts nothing about them, and replaces their entries.

When many clusters wait, the entries are made and written by a child process.
"""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple, Self

from msgspec.structs import replace

from onefold.dedup.clusters.changes import note_changes
from onefold.indexer.child import ChildEndedError
from onefold.indexer.directory import (
    IndexState,
    Manifest,
    create_index,
    keep_state,
    open_index,
    reading,
    state_of,
    wait_for_holder,
)
from onefold.indexer.engines.interface import DamagedIndexError, Engine
from onefold.indexer.meaning.purging import purge_vectors
from onefold.indexer.records import IndexedCluster, keep_record, record_of
from onefold.indexer.settings import IndexSettings
from onefold.indexer.sources import source_of
from onefold.indexer.writer import ChildWriter, IndexWriter
from onefold.store.store import Store
from onefold.store.tables import Tables

WORTH_A_PROCESS = 500
"""With so many clusters waiting, a child process makes up for the time that it takes to start."""

_BATCH_BYTES = 64_000_000  # of documents, which bounds the text that waits for the engine's threads
_UNAWAITED_BYTES = 2_000_000  # Once they are packed, so many fit in the pipe to the child.
_BATCH_CLUSTERS = 50_000
_VERIFIED, _VERIFIED_FOR = "verified", 7 * 86_400
_COSTLY_SECONDS = 0.02
_REST_FACTOR = 30  # A costly cluster that keeps growing gets at most a thirtieth of a crawl's time.


class _Pending(NamedTuple):
    """A cluster that the writer has been given."""

    cluster: str
    old: IndexedCluster | None
    seconds: float  # that it took to read its source


class Indexer:
    """For the holder of the folder's lock. An index that is lost, damaged or set otherwise starts afresh."""

    def __init__(
        self, store: Store, tables: Tables, settings: IndexSettings, *, thorough: bool = True
    ) -> None:
        """Unless `thorough`, a large index is read through for hidden damage only once a week."""
        settings.require_stemmer()  # This comes before anything is discarded.
        self._settings = settings
        self._path = store.index_path
        self._tables = tables
        self._resting: dict[str, float] = {}
        self._batch: list[_Pending] = []
        self._may_start_process = True
        tables.remember("index", settings)
        wait_for_holder(self._path)
        is_overdue = abs(time.time() - (tables.recall(_VERIFIED, float) or 0)) > _VERIFIED_FOR
        verify = thorough or is_overdue or tables.is_worth_a_pass(0)
        self._state, engine = self._resume(settings, verify=verify) or self._start(settings)
        self._writer: IndexWriter | ChildWriter = IndexWriter(self._path, self._state.manifest, engine)
        if is_overdue:
            tables.remember(_VERIFIED, time.time())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._batch = []
        self._writer.close()

    @property
    def cpu_elsewhere(self) -> float:
        """The seconds that the child process has used."""
        return self._writer.cpu_seconds

    def replay(self, seconds: float | None = None, *, wait: bool = True) -> int:
        """Works through the log for about that long, or to its end. Returns the canonicals touched.

        Without `wait`, a child process is given a small batch, which the next call commits.
        """
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        changes = 0
        try:
            # These stay in the log, since they may have changed again meanwhile.
            changes += self._finish_batch(leave_log=False)
            self._start_process_if_worth_it()
            child = self._writer if not wait and isinstance(self._writer, ChildWriter) else None
            logged = self._tables.index_log.keys()
            if seconds is not None:
                logged = (each for each in logged if self._resting.get(each, 0) <= time.monotonic())
            while self._begin_batch(logged, deadline, _UNAWAITED_BYTES if child else _BATCH_BYTES):
                if child:
                    child.send()
                    break
                changes += self._finish_batch(leave_log=True)
                if time.monotonic() >= deadline:
                    break
        except ChildEndedError:
            self.close()
            self._may_start_process = False
            manifest = self._state.manifest
            self._writer = IndexWriter(self._path, manifest, open_index(self._path, manifest))
            return changes + self.replay(seconds)
        except BaseException:
            self.close()  # Otherwise a later commit would publish half of this batch.
            raise
        if not self._state.filled and not len(self._tables.index_log):
            self._keep(replace(self._state, filled=True))
            self._tables.checkpoint()
        return changes

    def purge(self) -> None:
        """Leaves no term and no vector of a page that has gone in any file or table of the index.

        An engine only marks an entry as deleted, so this makes the whole index again.
        """
        self.close()
        self._state, engine = self._start(self._settings)
        self._writer = IndexWriter(self._path, self._state.manifest, engine)
        self.replay()
        purge_vectors(self._tables, self._path.parent)

    def _resume(self, settings: IndexSettings, *, verify: bool) -> tuple[IndexState, Engine] | None:
        state = state_of(self._tables)
        if not state or not state.manifest.suits(settings):
            return None
        try:
            engine = open_index(self._path, state.manifest)
            with reading(self._path):
                if verify:
                    engine.verify()
                engine.snapshot()
                generation = engine.generation()
        except DamagedIndexError:
            return None
        return (state, engine) if state.generation in (None, generation) else None

    def _start(self, settings: IndexSettings) -> tuple[IndexState, Engine]:
        tables = self._tables
        tables.indexed.clear()
        for cluster in tables.clusters.keys():  # noqa: SIM118
            tables.index_log.put(cluster, b"")
        self._keep(IndexState(Manifest.new(settings), filled=not len(tables.index_log)))
        tables.checkpoint()
        return self._state, create_index(self._path, self._state.manifest)

    def _keep(self, state: IndexState) -> None:
        self._state = state
        keep_state(self._tables, state)

    def _start_process_if_worth_it(self) -> None:
        is_worth_it = self._may_start_process and len(self._tables.index_log) >= WORTH_A_PROCESS
        if is_worth_it and isinstance(self._writer, IndexWriter):
            self._writer.close()
            self._writer = ChildWriter(self._path, self._state.manifest)

    def _begin_batch(self, logged: Iterator[str], deadline: float, most_bytes: int) -> bool:
        """False when nothing was left."""
        looked_at = size = 0
        for cluster in logged:
            looked_at, size = looked_at + 1, size + self._hand_over(cluster)
            if time.monotonic() >= deadline or looked_at >= _BATCH_CLUSTERS or size >= most_bytes:
                break
        return bool(looked_at)

    def _hand_over(self, cluster: str) -> int:
        """Gives the writer a cluster whose entries would change. Returns the size of its documents."""
        tables, started = self._tables, time.monotonic()
        old, source = record_of(tables, cluster), source_of(tables, cluster)
        note_changes(tables, cluster)
        if (old and old.source_hash) == (source and source.hash):
            tables.index_log.delete(cluster)
            self._note_cost(cluster, time.monotonic() - started)
            return 0
        keys = {each.document for each in source.entries if each.document} if source else ()
        documents = {key: tables.documents.compressed(key) for key in keys}
        self._batch.append(_Pending(cluster, old, time.monotonic() - started))
        self._writer.replace(cluster, old is not None, source, documents)
        return sum(each.size for each in documents.values())

    def _note_cost(self, cluster: str, seconds: float) -> None:
        if seconds > _COSTLY_SECONDS:
            self._resting[cluster] = time.monotonic() + seconds * _REST_FACTOR

    def _finish_batch(self, *, leave_log: bool) -> int:
        """Commits what the writer was given. Returns the canonicals touched."""
        if not self._batch:
            return 0
        tables, changes = self._tables, 0
        batch, self._batch = list(zip(self._batch, self._writer.take_written(), strict=True)), []
        for (cluster, old, to_read), (new, to_write) in batch:
            if record := new or old:
                keep_record(tables, cluster, replace(record, source_hash=b""))
            self._note_cost(cluster, to_read + to_write)
            changes += max((each.canonicals for each in (old, new) if each), default=0)
        self._keep(replace(self._state, generation=None))
        tables.checkpoint()
        generation = self._writer.commit()
        for (cluster, _, _), (new, _) in batch:
            if new:
                keep_record(tables, cluster, new)
            else:
                tables.indexed.delete(cluster)
            if leave_log:
                tables.index_log.delete(cluster)
        self._keep(replace(self._state, generation=generation))
        tables.checkpoint()
        return changes
