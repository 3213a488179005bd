"""The local pool: worker processes that are started as needed, and replaced when they die.

They are plain subprocesses, since multiprocessing would run a user's unguarded script again in each.
"""

import asyncio
import fcntl
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from onefold.crawler.content.envelope import out_of_memory, past_limit, unreadable
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Reading, Response
from onefold.crawler.workers.pipe import OUT_OF_MEMORY, frame, take_frames
from onefold.store.errors import OnefoldError

_PIPE_BYTES = 1 << 20
_READ_BYTES = 1 << 20
_BATCH_SECONDS = 0.05
_JOBS_IN_FLIGHT = 128  # enough to keep a worker busy while the parent commits
_BACKLOG = 6  # jobs waiting for each worker before another is started
_SLOW_SECONDS = 1.0
_MOST_DEATHS = 5  # a page that sees this many workers killed is taken to be the cause
_MOST_FAILED_STARTS = 10
_CRASHES = frozenset((-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGTRAP))
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # Otherwise glibc hands each page's memory back, and faulting it in again costs a third of the parse.
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
}

_decode_reading = msgspec.msgpack.Decoder(Reading).decode


@dataclass(slots=True)
class _Job:
    response: Response
    future: asyncio.Future[Reading]
    deaths: int = 0

    def finish(self, reading: Reading) -> None:
        if not self.future.done():
            self.future.set_result(reading)


class _Worker:
    """One process, and the jobs that it was sent and has not answered, oldest first."""

    def __init__(self, options: ReadOptions, on_change: Callable[[], None]) -> None:
        self.jobs: deque[_Job] = deque()
        self.job_bytes = 0
        self.is_ready = False
        self.status: int | None = None
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self.busy_since = self._loop.time()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "onefold.crawler.workers.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **WORKER_ENVIRONMENT, "PYTHONPATH": _import_path()},
            process_group=0,  # Ctrl-C is for the parent, which lets the pages in hand finish
        )
        assert self._process.stdin and self._process.stdout
        self._pipes = self._process.stdin, self._process.stdout
        self._input, self._output = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self._input, self._output):
            os.set_blocking(descriptor, False)
            with suppress(AttributeError, OSError):  # only Linux can enlarge a pipe
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._unsent = bytearray(frame(options))
        self._received = bytearray()
        self._is_blocked = False
        self._listen()
        self.flush()

    @property
    def has_room(self) -> bool:
        return len(self.jobs) < _JOBS_IN_FLIGHT and self.job_bytes < 4 * _PIPE_BYTES

    def send(self, job: _Job) -> None:
        if not self.jobs:
            self.busy_since = self._loop.time()
        self.jobs.append(job)
        self.job_bytes += len(job.response.body)
        self._unsent += frame(job.response)

    def flush(self) -> None:
        try:
            if self._unsent:
                del self._unsent[: os.write(self._input, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # it has died, as its other pipe is about to show
            self._unsent.clear()
        if self._unsent and not self._is_blocked:
            self._loop.add_writer(self._input, self.flush)
        elif self._is_blocked and not self._unsent:
            self._loop.remove_writer(self._input)
        self._is_blocked = bool(self._unsent)

    def stop(self) -> None:
        if self.status is None:
            self._loop.remove_reader(self._output)
            self._loop.remove_writer(self._input)
            self._process.kill()
            self.status = self._process.wait()
            for pipe in self._pipes:
                pipe.close()

    def _receive(self) -> None:
        try:
            data = os.read(self._output, _READ_BYTES)
        except BlockingIOError:
            return
        if not data:
            with suppress(subprocess.TimeoutExpired):  # let it end with its own status
                self._process.wait(1)
            self.stop()
        self._received += data
        for answer in take_frames(self._received):
            if self.is_ready:
                job = self.jobs.popleft()
                self.job_bytes -= len(job.response.body)
                job.finish(_decode_reading(answer))
            self.is_ready = True
            self.busy_since = self._loop.time()
        if len(self.jobs) > _JOBS_IN_FLIGHT // 4 and len(data) < _READ_BYTES and self.status is None:
            # It has work for a while. Taking answers in batches keeps both sides' code in the CPU's caches.
            self._loop.remove_reader(self._output)
            self._loop.call_later(_BATCH_SECONDS, self._listen)
        self._on_change()

    def _listen(self) -> None:
        if self.status is None:
            self._loop.add_reader(self._output, self._receive)


class LocalPool:
    capacity = 512

    def __init__(self, options: ReadOptions, size: int) -> None:
        self._options = options
        self._size = size
        self._workers: list[_Worker] = []
        self._waiting: deque[_Job] = deque()
        self._is_due = False
        self._failed_starts = 0

    async def open(self) -> None:
        """The first worker loads its libraries while the spider makes its first requests."""
        self._start_worker()

    async def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        for job in self._take_all_jobs():
            job.future.cancel()
        self._workers.clear()

    def submit(self, response: Response, future: asyncio.Future[Reading]) -> None:
        self._waiting.append(_Job(response, future))
        if not self._is_due:  # whatever arrives in one turn of the loop is sent in one write
            self._is_due = True
            future.get_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._is_due = False
        try:
            for worker in [worker for worker in self._workers if worker.status is not None]:
                self._bury(worker)
            while self._waiting and (chosen := self._least_busy()):
                chosen.send(self._waiting.popleft())
        except OnefoldError as error:
            for job in self._take_all_jobs(only_waiting=True):
                if not job.future.done():
                    job.future.set_exception(error)
        for worker in self._workers:
            worker.flush()

    def _least_busy(self) -> _Worker | None:
        now = asyncio.get_running_loop().time()
        # A worker that is stuck on a page gets no more, so that the page holds up few others.
        free = [
            worker
            for worker in self._workers
            if worker.has_room
            and not (worker.is_ready and worker.jobs and now - worker.busy_since > _SLOW_SECONDS)
        ]
        best = min(free, key=lambda worker: len(worker.jobs), default=None)
        if len(self._workers) < self._size and (best is None or len(best.jobs) >= _BACKLOG):
            return self._start_worker()
        return best

    def _start_worker(self) -> _Worker:
        try:
            self._workers.append(_Worker(self._options, self._dispatch))
        except OSError as error:
            raise OnefoldError(
                f"A worker process could not start: {error.strerror}. Lower crawl.workers, and try again."
            ) from None
        return self._workers[-1]

    def _bury(self, worker: _Worker) -> None:
        """Answer for the page that a dead worker died of, if any, and queue its other jobs again."""
        self._workers.remove(worker)
        if worker.is_ready and worker.jobs and (verdict := self._verdict(worker.jobs[0], worker.status)):
            worker.jobs.popleft().finish(verdict)
        self._waiting.extendleft(reversed(worker.jobs))
        self._failed_starts = 0 if worker.is_ready else self._failed_starts + 1
        if self._failed_starts >= _MOST_FAILED_STARTS:
            raise OnefoldError(
                f"Worker processes end as they start (status {worker.status}). Allow more memory, or run "
                f"`{sys.executable} -c 'import onefold.crawler.workers.worker'` to see why."
            )

    def _verdict(self, job: _Job, status: int | None) -> Reading | None:
        limits = self._options.limits
        job.deaths += 1
        if status == -signal.SIGPROF:
            what = f"Parsing it takes more than {limits.parse_seconds:g} seconds"
            return past_limit(job.response, what, "parse_seconds")
        if status == OUT_OF_MEMORY or job.deaths >= _MOST_DEATHS:
            return out_of_memory(job.response, limits.parse_memory_bytes)
        if status in _CRASHES and job.deaths > 1:
            detail = "The parser crashed on it, perhaps at the limit of crawl.limits.parse_memory_bytes."
            return unreadable(job.response, "parse", detail)
        return None

    def _take_all_jobs(self, *, only_waiting: bool = False) -> list[_Job]:
        jobs = list(self._waiting)
        self._waiting.clear()
        return jobs if only_waiting else jobs + [job for worker in self._workers for job in worker.jobs]


def _import_path() -> str:
    """The parent's path, less the folders before ours: a user's script may be named like a library."""
    home = os.path.dirname(sys.modules["onefold"].__path__[0])  # noqa: PTH120
    entries = sys.path if sys.flags.safe_path else sys.path[1:]
    paths = [entry for entry in entries if entry]
    return os.pathsep.join(paths if home in paths else [*paths, home])
