"""Runs crawls beside a server: those that its owner asks for, and the regular refreshes.

Each has a process of its own, so that no search waits for it and its failure cannot end the server. The
process crawls for as long as its standard input is open, so it ends with the server, however that dies.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from onefold import system
from onefold.config.found_file import check_found_file
from onefold.config.loading import build_config, read_config
from onefold.config.remembered import last_file
from onefold.search.web.management import Activity, CrawlJob, Task
from onefold.store.errors import OnefoldError
from onefold.store.overrides import overrides_of
from onefold.store.progress import Phase
from onefold.store.store import FolderBusyError, ReadOnlyError, Store

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 900.0
_POLL_SECONDS = 1.0
_DIED = "The crawl's process ended unexpectedly. What it had saved is kept, so start it again."


class _CrawlOrder(Struct):
    job: CrawlJob
    data: str
    config: str | None


class _JobResult(Struct):
    was_busy: bool = False
    failure: str | None = None


class BackgroundCrawls:
    """Runs one job at a time, for as long as its `with` block lasts."""

    def __init__(self, store: Store, config_file: Path | None, *, always_refreshes: bool = False) -> None:
        self.always_refreshes = always_refreshes
        self._store = store
        written = read_config(config_file) or {}
        self._config = str(config_file) if config_file else None
        with store.read() as tables:
            if always_refreshes:
                check_found_file(tables, config_file)  # Better one error now than one at every refresh.
            shortest_interval = build_config(last_file(tables) | written).crawl.recrawl.min_hours * 3600
        self._pause = min(max(shortest_interval / 4, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        self._changed = threading.Condition()  # It guards all the fields below.
        self._waiting: deque[CrawlJob] = deque()
        self._running: CrawlJob | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._since = self._failed_at = 0.0
        self._failure: str | None = None
        self._next_round = 0.0
        self._is_stopping = self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="crawls")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self.stop()
            self._changed.notify()
        self._thread.join()

    def start(self, job: CrawlJob) -> None:
        with self._changed:
            if job.task is Task.FORGET:
                self._waiting.appendleft(job)
                if self._running and self._interrupt():
                    self._waiting.append(self._running if self._running.url else CrawlJob(Task.RESUME))
            elif job not in self._waiting:
                self._waiting.append(job)
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._waiting = deque(job for job in self._waiting if job.task is Task.FORGET)
            self._interrupt()

    def _interrupt(self) -> bool:
        """Tells the running crawl to stop. Returns False if there is none, or it is already stopping."""
        is_crawling = self._running and self._running.task is not Task.FORGET and not self._is_stopping
        if not (is_crawling and self._process and self._process.stdin):
            return False
        self._is_stopping = True
        self._process.stdin.close()
        return True

    def activity(self) -> Activity:
        with self._changed:
            job = self._running or next(iter(self._waiting), None)
            return Activity(job, self._since, self._is_stopping, self._failure, self._failed_at)

    def _work(self) -> None:
        while process := self._next_process():
            with process:
                said = process.stdout.read() if process.stdout else b""
                process.wait()
            outcome = msgspec.json.decode(said, type=_JobResult) if said else _JobResult(failure=_DIED)
            with self._changed:
                job, self._running = self._running, None
                if job and outcome.was_busy and job.task is not Task.DUE and not self._is_stopping:
                    self._waiting.appendleft(job)
                self._failure, self._failed_at = None if self._is_stopping else outcome.failure, time.time()
                self._process, self._since, self._is_stopping = None, 0.0, False
                self._next_round = time.monotonic() + self._pause
                if outcome.was_busy:
                    self._changed.wait_for(lambda: self._is_closed, 5 * _POLL_SECONDS)

    def _next_process(self) -> "subprocess.Popen[bytes] | None":
        with self._changed:
            while not self._is_closed:
                if not self._waiting and time.monotonic() >= self._next_round and self._refreshes():
                    self._waiting.append(CrawlJob(Task.DUE))
                if self._waiting:
                    self._running = self._waiting.popleft()
                    self._process, self._since = self._spawn(self._running), time.time()
                    return self._process
                self._changed.wait(_POLL_SECONDS)
            return None

    def _refreshes(self) -> bool:
        with suppress(OnefoldError), self._store.read() as tables:  # /health reports an unreadable folder.
            return self.always_refreshes or bool(overrides_of(tables, "refresh"))
        return False

    def _spawn(self, job: CrawlJob) -> "subprocess.Popen[bytes]":
        # The process finds its settings as `onefold crawl` would here, and shares our standard error.
        order = json.dumps(msgspec.to_builtins(_CrawlOrder(job, str(self._store.path), self._config)))
        return subprocess.Popen(
            [*system.module_command(__name__), order],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **system.ignoring_ctrl_c(),
        )


def _carry_out(order: _CrawlOrder) -> _JobResult:
    from onefold.run import forgetting, pipeline

    task, phases = order.job.task, set[Phase]()
    try:
        if task is Task.FORGET:
            with Store(Path(order.data)) as store:
                forgetting.forget(store, [order.job.url])
            return _JobResult()
        run = pipeline.crawl(
            Path(order.data),
            Path(order.config) if order.config else None,
            flags={"render": True} if task is Task.RENDER else {},
            refresh=task in (Task.REFRESH, Task.DUE),
            due=task is Task.DUE,
            only=[order.job.url] if task is Task.ONE else (),
            on_progress=lambda progress: phases.add(progress.phase),
        )
    except (OnefoldError, OSError) as error:
        if isinstance(error, FolderBusyError) and not isinstance(error, ReadOnlyError):
            return _JobResult(was_busy=True)
        _say(f"onefold: {error}")
        # A run that reached its end has stored its own problems.
        return _JobResult(failure=None if Phase.DONE in phases else str(error))
    for remark in (*run.problems, *run.notes):
        _say(remark)
    return _JobResult()


def _say(remark: str) -> None:
    """Prints a remark without control characters, since it may quote a site."""
    print("".join(each if each.isprintable() else " " for each in remark), file=sys.stderr)


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever written, so this returns when the pipe closes.
    os.kill(os.getpid(), signal.SIGTERM)


def _main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, OSError):  # The crawl was stopped, or the server is gone.
        threading.Thread(target=_end_with_the_server, daemon=True).start()
        outcome = _carry_out(msgspec.convert(json.loads(sys.argv[1]), _CrawlOrder))
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(sys.stdout.fileno(), msgspec.json.encode(outcome))


if __name__ == "__main__":
    _main()
