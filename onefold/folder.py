"""A data folder while one command writes to it: the stages, wired together and kept in step."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from onefold.config import Config, build_config, read_config
from onefold.crawler.frontier import Frontier
from onefold.crawler.recorder import Recorder
from onefold.crawler.recrawl import reclaim
from onefold.crawler.review import review
from onefold.dedup.detector import DuplicateDetector
from onefold.dedup.settings import DedupSettings
from onefold.dedup.signals import settle_signals
from onefold.dedup.states import state_of
from onefold.dedup.visits import read_visits
from onefold.inbox import apply_inbox
from onefold.indexer.indexer import Indexer
from onefold.indexer.settings import IndexSettings
from onefold.store.records import Progress, Stage
from onefold.store.store import Store
from onefold.store.tables import Tables

OnProgress = Callable[[Progress], None]

_REPORT_SECONDS = 0.2
_COMMIT_SECONDS = 0.5
# A step that took a second is not taken again for this many, so that fetching keeps most of the time.
_REST = {"store": 15, "fold": 6, "index": 25}
_INDEX_SLICE = 0.1


class Run:
    def __init__(
        self,
        store: Store,
        tables: Tables,
        config: Config,
        indexer: Indexer,
        command: str,
        on_progress: OnProgress | None,
    ) -> None:
        self.store, self.tables, self.config = store, tables, config
        self.progress = Progress(command, time.time())
        self.frontier = Frontier(tables, config.crawl, config.dedup)
        self.frontier.offline = command == "import"
        self.recorder = Recorder(self.frontier, self.progress)
        self.detector = DuplicateDetector(tables, config.dedup, config.index.canonicals_per_cluster)
        self._indexer = indexer
        self._on_progress = on_progress
        self._captures_at_start = len(tables.captures)
        self._cpu_at_start = time.process_time()
        self._started = time.monotonic()
        self._next = dict.fromkeys(_REST, self._started + _COMMIT_SECONDS) | {"report": 0.0}

    def tick(self, *, fold: bool = True) -> None:
        """Call it often, wherever the tables agree with each other."""
        now = time.monotonic()
        if now < self._next["report"]:
            return
        self._next["report"] = now + _REPORT_SECONDS
        if now >= self._next["store"]:
            apply_inbox(self.store, self.frontier, predict=self.config.dedup.predict)
            self.frontier.save()
            if fold and now >= self._next["fold"]:
                with self._step("fold"):
                    self.detector.fold()
            if fold and now >= self._next["index"] and len(self.tables.index_log):
                with self._step("index"):
                    self.progress.indexed += self._indexer.replay(_INDEX_SLICE)
            self._commit()
        self._report()

    def settle(self) -> None:
        """Ends a run: scores become final, and the index catches up."""
        tables = self.tables
        self._enter("settling")
        if self.frontier.offline:
            review(self.frontier, predict=self.config.dedup.predict)
            tables.remember("reviewed", "")
        self.apply_overrides()
        with self._step("settle"):
            self._load_visits()
            settle_signals(tables)
            self.detector.fold()
            if self._captures_at_start and (
                self.progress.changed
                or self.progress.gone
                or self.progress.unchanged
                or self.progress.command == "rebuild"
            ):
                reclaim(tables, self.config.crawl.recrawl.keep_versions)
        self._enter("indexing")
        self.index()
        self.progress.merged, self.progress.split = self.detector.merges_and_splits()
        self._tally()
        self.progress.ended = self.progress.ended or "finished"
        self._enter("done")

    def apply_overrides(self) -> None:
        apply_inbox(self.store, self.frontier, predict=self.config.dedup.predict)
        self.frontier.save()
        with self._step("fold"):
            self.detector.fold()

    def index(self) -> None:
        with self._step("index"):
            self.progress.indexed += self._indexer.replay()

    def _enter(self, phase: str) -> None:
        self.progress.phase = phase
        self._commit()
        self._report()

    def _commit(self) -> None:
        with self._step("store"):
            self._update_progress()
            self.frontier.save()
            self.tables.remember("progress", self.progress)
            self.tables.checkpoint()

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        started, cpu = time.monotonic(), time.process_time()
        yield
        now = time.monotonic()
        self._next[name] = now + max(_COMMIT_SECONDS, (now - started) * _REST.get(name, 0))
        self._next["store"] = min(self._next["store"], now + 4 * _COMMIT_SECONDS)
        self.progress.cpu[name] = self.progress.cpu.get(name, 0.0) + time.process_time() - cpu

    def _update_progress(self) -> None:
        progress, tables = self.progress, self.tables
        progress.seconds = time.monotonic() - self._started
        progress.queued = len(tables.queue)
        if progress.phase != "done":
            progress.canonicals = len(tables.clusters)
            progress.folded = len(tables.memberships) - progress.canonicals
        in_steps = sum(seconds for name, seconds in progress.cpu.items() if name in (*_REST, "settle"))
        progress.cpu["spider"] = time.process_time() - self._cpu_at_start - in_steps

    def _report(self) -> None:
        if self._on_progress:
            self._update_progress()
            self._on_progress(self.progress)

    def _tally(self) -> None:
        tables, progress = self.tables, self.progress
        skipped: Counter[str] = Counter()
        progress.predicted = 0
        for number, page in tables.pages.items():
            if page.role not in ("page", "asset") or (page.stage == Stage.QUEUED and page.seen is None):
                continue
            progress.predicted += page.stage == Stage.PREDICTED and page.seen is None
            if number not in tables.memberships:
                state, reason = state_of(tables, number, page)
                if state == "excluded" and reason:
                    skipped[reason] += 1
        progress.skipped = dict(skipped.most_common())
        extra = sum(tables.clusters[summary.cluster].canonicals - 1 for summary in tables.folded.values())
        progress.canonicals = len(tables.clusters) + extra
        progress.folded = len(tables.memberships) - progress.canonicals

    def _load_visits(self) -> None:
        tables, path = self.tables, self.config.dedup.visits
        visits = {
            tables.number_of(key): min(count, 2**32 - 1)
            for key, count in (read_visits(Path(path)) if path else {}).items()
        }
        visits.pop(0, None)
        stored = dict(tables.visits.items())
        for number in visits.keys() | stored.keys():
            if visits.get(number) != stored.get(number):
                tables.visits.put(number, visits[number]) if number in visits else tables.visits.delete(
                    number
                )
                tables.loose.put(number, b"")


def _configure(
    tables: Tables, command: str, written: dict[str, Any] | None, flags: Mapping[str, object]
) -> Config:
    """Today's file wins over remembered index settings, and a flag, given now or before, wins over the file.

    With no file at all, the folder's last one stays in force, except for a rebuild.
    """
    earlier = tables.recall("config", dict[str, Any]) or {}
    if written is None:
        written = {} if command == "rebuild" else earlier
    remembered = tables.recall("flags", dict[str, Any]) or {}
    now, before = written.get("crawl", {}), earlier.get("crawl", {})
    # A setting that the user has just edited is newer than any remembered flag.
    remembered = {
        name: value for name, value in remembered.items() if name not in now or now[name] == before.get(name)
    }
    index = msgspec.to_builtins(tables.recall("index", IndexSettings) or {})
    config = build_config({"index": index}, written, {"crawl": remembered}, {"crawl": flags})
    tables.remember("config", written)
    tables.remember(
        "flags", {name: value for name, value in (remembered | dict(flags)).items() if name != "max_pages"}
    )
    return config


@contextmanager
def open_writer(
    store: Store,
    command: str,
    written: dict[str, Any] | None = None,
    flags: Mapping[str, object] = {},
    on_progress: OnProgress | None = None,
) -> Iterator[Run]:
    with store.write() as tables:
        dedup_before, index_before = (
            tables.recall("dedup", DedupSettings),
            tables.recall("index", IndexSettings),
        )
        config = _configure(tables, command, written, flags)
        tables.remember("dedup", config.dedup)
        _mark_what_settings_change(tables, config, dedup_before, index_before)
        with Indexer(store, tables, config.index) as indexer:
            run = Run(store, tables, config, indexer, command, on_progress)
            yield run
            run.frontier.save()


def _mark_what_settings_change(
    tables: Tables, config: Config, dedup: DedupSettings | None, index: IndexSettings | None
) -> None:
    """One folder never holds clusters made under two settings."""
    if dedup and dedup.similarity != config.dedup.similarity:
        DuplicateDetector.forget(tables)
    reranked = dedup and (dedup.weights, dedup.prefer) != (config.dedup.weights, config.dedup.prefer)
    if reranked or (index and index.canonicals_per_cluster != config.index.canonicals_per_cluster):
        for summary in tables.folded.values():
            tables.loose.put(tables.clusters[summary.cluster].members[0], b"")


@contextmanager
def open_run(
    data: Path,
    config_file: Path | None,
    command: str,
    *,
    flags: Mapping[str, object] = {},
    on_progress: OnProgress | None = None,
    create: bool = True,
) -> Iterator[Run]:
    written = read_config(config_file)
    if visits := build_config(written or {}, {"crawl": flags}).dedup.visits:
        read_visits(Path(visits))  # a fault in it should show now, not after the crawl
    with Store(data, create=create) as store, open_writer(store, command, written, flags, on_progress) as run:
        yield run
