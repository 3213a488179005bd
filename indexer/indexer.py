"""Keeps the index in step with the clusters, by replaying the log of those that changed.

The store and the engine cannot commit together. So a batch first blanks its receipts in the store, then
commits the engine, and only then fills the receipts and leaves the log. Wherever it is cut short, the next
replay finds the same clusters logged, trusts nothing about them, and replaces their entries.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from msgspec.structs import replace

from onefold.dedup.clusters.changes import note_changes
from onefold.indexer.directory import (
    IndexState,
    Manifest,
    create_index,
    keep_state,
    open_index,
    reading,
    state_of,
    writing,
)
from onefold.indexer.engines.interface import DamagedIndexError, Entry
from onefold.indexer.engines.pair import Indexes
from onefold.indexer.entries import Entries
from onefold.indexer.languages import code_of, require_stemmer
from onefold.indexer.meaning.purging import purge_vectors
from onefold.indexer.preparation import Change, Spread, prepare
from onefold.indexer.receipts import Receipt, keep_receipt, receipt_of
from onefold.indexer.settings import IndexSettings
from onefold.indexer.sources import sources_of
from onefold.store.errors import OnefoldError
from onefold.store.store import Store
from onefold.store.tables import Tables

_BATCH_CHARACTERS = 64_000_000  # bounds the text that waits for the engine's thread
_BATCH_CLUSTERS = 50_000
_VERIFIED, _VERIFIED_FOR = "verified", 7 * 86_400
_COSTLY_SECONDS = 0.02
_REST_FACTOR = 30  # a costly cluster that keeps growing takes at most a thirtieth of a crawl's time


class Indexer:
    """For the holder of the folder's lock. An index that is lost, damaged or set otherwise starts afresh."""

    def __init__(
        self, store: Store, tables: Tables, settings: IndexSettings, *, thorough: bool = True
    ) -> None:
        """Unless `thorough`, a large index is read through for hidden damage only once a week."""
        require_stemmer(settings.language)  # before anything is discarded
        self._fallback = code_of(settings.language)
        self._settings = settings
        self._path = store.index_path
        self._tables = tables
        self._resting: dict[str, float] = {}
        tables.remember("index", settings)
        is_overdue = abs(time.time() - (tables.recall(_VERIFIED, float) or 0)) > _VERIFIED_FOR
        verify = thorough or is_overdue or tables.is_worth_a_pass(0)
        self._state, self._engine = self._resume(settings, verify=verify) or self._start(settings)
        if is_overdue:
            tables.remember(_VERIFIED, time.time())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        # All that can fail here is a merge of segments, which loses nothing.
        with suppress(OnefoldError), writing(self._path):
            self._engine.close()

    def replay(self, seconds: float | None = None, spread: Spread | None = None) -> int:
        """Works through the log for about that long, or to its end. Returns the canonicals touched."""
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        logged = self._tables.index_log.keys()
        if seconds is not None:
            logged = (each for each in logged if self._resting.get(each, 0) <= time.monotonic())
        prepared = prepare(map(self._change_of, logged), self._tables.documents, self._fallback, spread)
        changes = 0
        try:
            while (done := self._replay_batch(prepared, deadline)) is not None:
                changes += done
                if time.monotonic() >= deadline:
                    break
        except BaseException:
            self.close()  # or a later commit would publish half of this batch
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
        self._state, self._engine = self._start(self._settings)
        self.replay()
        purge_vectors(self._tables, self._path.parent)

    def _resume(self, settings: IndexSettings, *, verify: bool) -> tuple[IndexState, Indexes] | None:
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

    def _start(self, settings: IndexSettings) -> tuple[IndexState, Indexes]:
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

    def _replay_batch(self, prepared: Iterator[tuple[Change, Entries | None]], deadline: float) -> int | None:
        """None when nothing was left."""
        pending: dict[str, Receipt | None] = {}
        looked_at = changes = characters = 0
        started = time.monotonic()
        for change, entries in prepared:
            changed, size = self._rewrite(change, entries, pending)
            now = time.monotonic()
            if now - started > _COSTLY_SECONDS:
                self._resting[change.cluster] = now + (now - started) * _REST_FACTOR
            started = now
            looked_at, changes, characters = looked_at + 1, changes + changed, characters + size
            if now >= deadline or looked_at >= _BATCH_CLUSTERS or characters >= _BATCH_CHARACTERS:
                break
        if pending:
            self._commit(pending)
        return changes if looked_at else None

    def _change_of(self, cluster: str) -> Change:
        return Change(cluster, receipt_of(self._tables, cluster), sources_of(self._tables, cluster))

    def _rewrite(
        self, change: Change, entries: Entries | None, pending: dict[str, Receipt | None]
    ) -> tuple[int, int]:
        """Hands a cluster's change to the engine. Returns the canonicals touched and the size of the text."""
        tables, cluster, old = self._tables, change.cluster, change.old
        note_changes(tables, cluster)
        if change.is_void:
            tables.index_log.delete(cluster)
            return 0, 0
        pages: list[Entry] = []
        sections: list[Entry] = []
        pending[cluster] = None
        if entries:
            pages, sections, pending[cluster] = entries
        keep_receipt(tables, cluster, replace(pending[cluster] or old or Receipt(b""), stamp=b""))
        with writing(self._path):
            if old:
                self._engine.remove(cluster)
            self._engine.add(pages, sections)
        size = sum(sum(map(len, values)) for entry in pages for values in entry.fields.values())
        return max((each.canonicals for each in (old, pending[cluster]) if each), default=0), size

    def _commit(self, pending: dict[str, Receipt | None]) -> None:
        tables = self._tables
        self._keep(replace(self._state, generation=None))
        tables.checkpoint()
        with writing(self._path):
            self._engine.commit()
            generation = self._engine.generation()
        for cluster, receipt in pending.items():
            if receipt:
                keep_receipt(tables, cluster, receipt)
            else:
                tables.indexed.delete(cluster)
            tables.index_log.delete(cluster)
        self._keep(replace(self._state, generation=generation))
        tables.checkpoint()
