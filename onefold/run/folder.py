"""Opens a data folder for one writing command, and keeps fetching, folding, indexing and commits in step."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from onefold import clock
from onefold.config.found_file import check_found_file, note_file
from onefold.config.loading import Config, build_config, read_config
from onefold.config.remembered import Written, configure
from onefold.crawler.frontier.frontier import Frontier
from onefold.crawler.record.reclaiming import reclaim
from onefold.crawler.warc.privacy import judge_killed_import
from onefold.dedup.clusters.changes import note_gap
from onefold.dedup.clusters.detector import DuplicateDetector
from onefold.dedup.score.signals import settle_signals
from onefold.dedup.score.visits import read_visits
from onefold.indexer.indexer import Indexer
from onefold.run.cadence import Cadence, Chore
from onefold.run.embedding import embed
from onefold.run.inbox import apply_inbox
from onefold.search.reports.history.baseline import take_baseline
from onefold.search.reports.history.summary import fill_summary
from onefold.search.reports.seeds import note_outcome
from onefold.store.progress import Command, Ending, OnProgress, Phase, Progress
from onefold.store.store import Store
from onefold.store.tables import Tables

_REPORT_SECONDS = 0.2
# How long indexing goes on at a time: between fetches, after Ctrl-C, and at the end of a run.
_CRAWLING_SLICE, _INTERRUPTED_SLICE, _FINAL_SLICE = 0.1, 1.5, 15.0
_MOST_UNCOMMITTED_BYTES = 128 * 2**20  # A transaction must fit in memory, and in the free part of LMDB's map.
_MOST_VISITS = 2**32 - 1


class Run:
    def __init__(
        self,
        store: Store,
        tables: Tables,
        config: Config,
        indexer: Indexer,
        command: Command,
        on_progress: OnProgress | None,
    ) -> None:
        self.store, self.tables, self.config = store, tables, config
        self.progress = Progress(command, clock.now())
        self.frontier = Frontier(tables, config.crawl, config.dedup, offline=command == Command.IMPORT)
        self.detector = DuplicateDetector(tables, config.dedup, config.index.canonicals_per_cluster)
        self._indexer = indexer
        self.visits: dict[str, int] | None = None  # by seen key; None leaves the stored ones
        self._on_progress = on_progress
        self._cadence = Cadence()
        self._bytes_committed = 0
        self._cpu_at_start = time.process_time()
        self._started = self._next_tick = time.monotonic()

    def tick(self, *, fold: bool = True, idle_seconds: float = 0.0) -> None:
        """Commits, folds, indexes and reports, as each is due.

        Call it often, at points where the tables agree with each other.
        """
        if self.progress.bytes - self._bytes_committed > _MOST_UNCOMMITTED_BYTES:
            self.commit()
        now = time.monotonic()
        if now < self._next_tick:
            return
        self._next_tick = now + _REPORT_SECONDS
        cadence = self._cadence
        if cadence.is_due(Chore.STORE):
            self.take_inbox()
            if fold and cadence.is_due(Chore.FOLD):
                self._fold()
            if fold and cadence.is_due(Chore.INDEX) and len(self.tables.index_log):
                self.index(_CRAWLING_SLICE, wait=False)
            self.commit()
            cadence.measure_load(idle_seconds)
        self._report()

    def commit(self) -> None:
        with self._timed(Chore.STORE):
            self._publish()
            self.tables.checkpoint()
        self._bytes_committed = self.progress.bytes

    def apply_overrides(self) -> None:
        self.take_inbox()
        self._fold()

    def index(self, seconds: float | None = None, *, wait: bool = True) -> None:
        before = self._indexer.cpu_elsewhere
        with self._timed(Chore.INDEX):
            self.progress.indexed += self._indexer.replay(seconds, wait=wait)
        if (elsewhere := self._indexer.cpu_elsewhere - before) > 0:
            self.progress.cpu["index_writer"] = self.progress.cpu.get("index_writer", 0.0) + elsewhere
            self._cadence.add(Chore.INDEX, elsewhere)

    def purge_index(self) -> None:
        self._indexer.purge()

    def take_inbox(self) -> None:
        apply_inbox(self.store.inbox, self.tables, self.frontier)
        self.frontier.save()

    def _fold(self) -> None:
        with self._timed(Chore.FOLD):
            self.detector.fold()

    # Ending a run.

    def settle(self) -> None:
        """Ends a run: scores become final, and the index catches up.

        After Ctrl-C, the slow parts are left for the next run.
        """
        progress = self.progress
        # A long step commits now and then, and each such commit refreshes the progress too.
        self.tables.before_checkpoint.append(self._publish)
        self.tables.after_checkpoint.append(self._report)
        self._enter(Phase.SETTLING)
        if self.frontier.admission.offline:
            self.frontier.review.run()
        else:
            self.frontier.review.update()
        self.apply_overrides()
        if progress.ended == Ending.INTERRUPTED:
            self._index_briefly()
        else:
            self.settle_scores()
            self._index_all()
            if self.config.index.semantic:
                self._embed()
            self.frontier.review.look_ahead()
        fill_summary(self.tables, progress)
        progress.ended = progress.ended or Ending.FINISHED
        note_outcome(self.tables, progress)
        self._enter(Phase.DONE)

    def settle_scores(self) -> None:
        with self._timed("settle"):
            if self.visits is not None:
                _keep_visits(self.tables, self.visits)
            settle_signals(self.tables, self.store.path)
            self.detector.fold()
            reclaim(self.tables, self.config.crawl.recrawl.keep_versions)

    def _index_all(self) -> None:
        self._enter(Phase.INDEXING)
        while left := len(self.tables.index_log):
            self.index(_FINAL_SLICE)
            if len(self.tables.index_log) == left:
                break  # A slice skips large clusters that it wrote lately, so the rest is done below.
        self.apply_overrides()  # Some may have come during the indexing.
        self.index()

    def _embed(self) -> None:
        def count(done: int, total: int) -> None:
            self.progress.embedded, self.progress.to_embed = done, total

        self._enter(Phase.EMBEDDING)
        if note := embed(self.tables, self.store.path, self.config.index.model, count):
            self.progress.notes.append(note)
        self._index_all()  # This applies the overrides that came during the embedding.

    def _index_briefly(self) -> None:
        self._enter(Phase.INDEXING)
        self.index(_INTERRUPTED_SLICE)
        if left := len(self.tables.index_log):
            self.progress.notes.append(f"Pages that the next run will make searchable: {left:,}.")

    # Progress.

    def _enter(self, phase: Phase) -> None:
        self.progress.phase = phase
        self.commit()

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        started, cpu = time.monotonic(), time.process_time()
        yield
        self.progress.cpu[step] = self.progress.cpu.get(step, 0.0) + time.process_time() - cpu
        if isinstance(step, Chore):
            self._cadence.note(step, time.monotonic() - started)

    def _publish(self) -> None:
        self._update_progress()
        progress = self.progress
        if progress.command != Command.MIGRATION:  # A migration must not replace the user's last run.
            # Readers take a run with an ending for finished, so it is stored only at the very end.
            self.tables.remember(
                "progress", progress if progress.phase == Phase.DONE else replace(progress, ended=None)
            )

    def _report(self) -> None:
        if self._on_progress:
            self._update_progress()
            self._on_progress(self.progress)

    def _update_progress(self) -> None:
        progress, tables = self.progress, self.tables
        progress.seconds = time.monotonic() - self._started
        if progress.phase != Phase.DONE:
            progress.queued = len(tables.queue)
            progress.canonicals = len(tables.clusters)
            progress.folded = len(tables.memberships) - progress.canonicals
        in_steps = sum(progress.cpu.get(step, 0.0) for step in (*Chore, "settle"))
        progress.cpu["spider"] = time.process_time() - self._cpu_at_start - in_steps


def _keep_visits(tables: Tables, by_seen_key: dict[str, int]) -> None:
    """Makes the stored visits those given, and marks the clusters where that changes something."""
    visits = {tables.number_of(key): min(count, _MOST_VISITS) for key, count in by_seen_key.items()}
    visits.pop(0, None)  # URLs that are not known
    stored = dict(tables.visits.items())
    for number in stored.keys() - visits.keys():
        tables.visits.delete(number)
        tables.to_recluster.put(number, b"")
    for number, count in visits.items() - stored.items():
        tables.visits.put(number, count)
        tables.to_recluster.put(number, b"")


@contextmanager
def running(
    store: Store,
    tables: Tables,
    command: Command,
    written: Written | None = None,
    flags: Mapping[str, object] = {},
    on_progress: OnProgress | None = None,
) -> Iterator[Run]:
    """Starts a run in an open transaction. With no config file, the folder's last one stays in force."""
    config, changes = configure(tables, written, flags)
    note_gap(tables)
    judge_killed_import(tables)
    with Indexer(store, tables, config.index, thorough=command == Command.REBUILD) as indexer:
        run = Run(store, tables, config, indexer, command, on_progress)
        run.progress.notes += changes
        yield run
        run.frontier.save()


@contextmanager
def open_writer(store: Store, command: Command) -> Iterator[Run]:
    """Starts a run under the folder's remembered settings."""
    with store.write() as tables, running(store, tables, command) as run:
        yield run


@contextmanager
def open_run(
    data: Path,
    config_file: Path | None,
    command: Command,
    *,
    flags: Mapping[str, object] = {},
    on_progress: OnProgress | None = None,
    create: bool = True,
) -> Iterator[Run]:
    """Starts a crawl, import or rebuild under today's config file, and makes the folder if need be."""
    written = read_config(config_file)
    # A fault in the visits file should show before a folder is made.
    named, notes = build_config(written or {}, {"crawl": flags}).dedup.visits, list[str]()
    visits = read_visits(Path(named), notes.append) if named else None
    with Store(data, create=create) as store, store.write() as tables:
        check_found_file(tables, config_file)
        note_file(tables, config_file)
        with running(store, tables, command, written, flags, on_progress) as run:
            run.visits = visits if named else _remembered_visits(run.config, notes.append)
            run.progress.notes += notes
            take_baseline(tables, run.progress)
            yield run


def _remembered_visits(config: Config, say: Callable[[str], None]) -> dict[str, int] | None:
    """Reads the visits file that the folder remembers.

    None means that it is gone, and the stored counts stay.
    """
    if not config.dedup.visits:
        return {}
    if not (path := Path(config.dedup.visits)).exists():
        say(f"The visits file {path} is gone, so the counts that it last gave are kept.")
        return None
    return read_visits(path, say)
