"""The jobs that the coordinator has given one worker, and what becomes of them if it dies."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from onefold import system
from onefold.crawler.content.envelope import out_of_memory, past_limit, unreadable
from onefold.crawler.fetch.client import Order
from onefold.crawler.messages import Reading, Response
from onefold.crawler.settings import Limits
from onefold.crawler.workers.hosts import Channel
from onefold.crawler.workers.pipe import Answer, Began, Done, Fetch, Fetched, Read, Task, frame, take_frames
from onefold.store.reasons import Failure

_BATCH_SECONDS = 0.04
_MOST_TO_READ = 128  # This keeps a worker busy while the coordinator commits.
_MOST_BYTES = 16 << 20
_SLOW_SECONDS = 1.0
_MOST_DEATHS = 5  # A page that was being read when this many workers died is taken to be the cause.

_decode = msgspec.msgpack.Decoder(Answer).decode


@dataclass(slots=True, eq=False)
class Job:
    """An order to fetch, or a response to read. The first may become the second."""

    number: int
    order: Order | None = None
    fetched: asyncio.Future[Response] | None = None
    response: Response | None = None
    reading: asyncio.Future[Reading] | None = None
    compressed_body: bytes = b""
    deaths: int = 0

    @property
    def task(self) -> Task:
        if self.response:
            return Read(self.number, self.response)
        assert self.order
        return Fetch(self.number, self.order)

    def finish(self, reading: Reading) -> None:
        if self.reading and not self.reading.done():
            reading.compressed_body = self.compressed_body
            self.reading.set_result(reading)

    def fail(self, error: Exception | None) -> None:
        """Give whoever waits for the job the error, or cancel the wait if there is none."""
        future = self.reading or self.fetched
        if future and not future.done():
            future.set_exception(error) if error else future.cancel()


class WorkerHandle:
    """One worker as the coordinator sees it."""

    channel: Channel

    def __init__(self, on_fetched: Callable[[Job, Fetched], None], on_change: Callable[[], None]) -> None:
        self.jobs: dict[int, Job] = {}
        self.is_ready = self.has_ended = False
        self.status: int | None = None
        self.unsent: list[Task] = []
        self._on_fetched = on_fetched
        self._on_change = on_change
        self._received = bytearray()
        self.to_read = self._bytes_to_read = 0
        self._current: Job | None = None
        self._began = 0.0

    @property
    def has_room(self) -> bool:
        return self.to_read < _MOST_TO_READ and self._bytes_to_read < _MOST_BYTES

    @property
    def is_stuck(self) -> bool:
        return self._current is not None and time.monotonic() - self._began > _SLOW_SECONDS

    def give(self, job: Job) -> None:
        self.jobs[job.number] = job
        self.unsent.append(job.task)
        self._count(job, 1)

    def flush(self) -> None:
        if self.unsent:
            self.channel.write(frame(self.unsent))
            self.unsent.clear()

    def received(self, data: bytes) -> None:
        self._received += data
        for message in take_frames(self._received):
            self._take(_decode(message))
        if self.to_read > _MOST_TO_READ // 4 and not self._received:
            # The worker has enough to do for a while, and its answers cost less when taken in batches.
            self.channel.rest(_BATCH_SECONDS)
        self._on_change()

    def ended(self, status: int | None) -> None:
        self.has_ended, self.status = True, status
        self._on_change()

    def _take(self, answer: Answer) -> None:
        self.is_ready = True
        if isinstance(answer, Began):
            self._current, self._began = self.jobs[answer.job], time.monotonic()
        elif isinstance(answer, Done):
            job, self._current = self.jobs.pop(answer.job), None
            self._count(job, -1)
            job.finish(answer.reading)
        elif isinstance(answer, Fetched):
            job = self.jobs[answer.job] if answer.compressed_body else self.jobs.pop(answer.job)
            self._on_fetched(job, answer)
            self._count(job, 1)

    def _count(self, job: Job, step: int) -> None:
        if job.response:
            self.to_read += step
            self._bytes_to_read += step * len(job.response.body)

    def jobs_left(self, limits: Limits) -> list[Job]:
        """The jobs to give out again now that the worker has ended. One that killed it is failed here."""
        culprit = self._current
        if culprit and self.status is not None and (reading := _blamed(culprit, self.status, limits)):
            self.jobs.pop(culprit.number).finish(reading)
        for job in list(self.jobs.values()) if self.is_ready else ():
            if job.order and job.fetched and not job.response and not job.fetched.done():
                job.deaths += not culprit
                # A form may have been sent already, and must not be sent twice.
                if job.order.body is not None or job.deaths >= _MOST_DEATHS:
                    lost = Response(job.order.url, time.time(), role=job.order.role)
                    lost.failure = Failure.CONNECTION
                    lost.detail = "the worker that was asking for it ended"
                    job.fetched.set_result(lost)
                    del self.jobs[job.number]
        return list(self.jobs.values())


def _blamed(job: Job, status: int, limits: Limits) -> Reading | None:
    """What to record of the page that a worker died reading. None if the page deserves another try."""
    assert job.response
    job.deaths += 1
    cause = system.cause_of_death(status)
    if cause == "time":
        what = f"Parsing it takes more than {limits.parse_seconds:g} seconds"
        return past_limit(job.response, what, "parse_seconds")
    if cause == "memory" or job.deaths >= _MOST_DEATHS:
        return out_of_memory(job.response, limits.parse_memory_bytes)
    if cause == "crash" and job.deaths > 1:
        detail = "The parser crashed on it, perhaps at the limit of crawl.limits.parse_memory_bytes."
        return unreadable(job.response, Failure.PARSE, detail)
    return None
