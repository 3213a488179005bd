"""A worker process: it fetches many pages at once and reads them one by one, each under limits."""

import asyncio
import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

import msgspec
from msgspec.structs import replace

from onefold.crawler.content.envelope import has_content
from onefold.crawler.content.manager import read
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.fetch.threads import DetachedThreads
from onefold.crawler.messages import Response
from onefold.crawler.workers.pipe import (
    HEADER_BYTES,
    Answer,
    Began,
    Brief,
    Done,
    Fetch,
    Fetched,
    Read,
    Ready,
    Task,
    frame,
)
from onefold.dedup.urls.keys import site_of
from onefold.store.compressed import Compressor
from onefold.system import OUT_OF_MEMORY, JobLimits

if TYPE_CHECKING:
    from onefold.crawler.fetch.transport import Transport

_READING_SECONDS = 0.03  # Reading gives way to the fetches this often.


class Worker:
    def __init__(self, brief: Brief, answers: BinaryIO, limits: JobLimits) -> None:
        self._brief = brief
        self._answers = answers
        self._options = ReadOptions.of(brief.settings)
        self._limits = limits
        self._bodies, self._documents = Compressor(), Compressor()
        self._unread: asyncio.Queue[tuple[int, Response]] = asyncio.Queue()
        self._fetching: set[asyncio.Task[None]] = set()

    @cached_property
    def _transport(self) -> "Transport":
        """It is loaded late, so that an import or a rebuild never loads aiohttp."""
        from onefold.crawler.fetch.transport import Transport

        return Transport(self._brief.settings, self._brief.authorities)

    async def serve(self) -> None:
        self._say(Ready(0))
        while True:
            job, response = await self._unread.get()
            until = time.perf_counter() + _READING_SECONDS
            self._read(job, response)
            while not self._unread.empty() and time.perf_counter() < until:
                self._read(*self._unread.get_nowait())
            await asyncio.sleep(0)

    def _read(self, job: int, response: Response) -> None:
        self._say(Began(job))
        with self._limits.applied():
            reading = read(response, self._options)
        if document := reading.packed_document:
            reading.compressed_document = self._documents.compress(document, site_of(response.url))
        self._say(Done(job, reading), at_once=self._unread.empty())

    def take(self, tasks: list[Task]) -> None:
        for task in tasks:
            if isinstance(task, Read):
                self._unread.put_nowait((task.job, task.response))
            elif isinstance(task, Fetch):
                self._fetching.add(fetching := asyncio.create_task(self._fetch(task)))
                fetching.add_done_callback(self._end_fetch)
            else:
                (self._documents if task.is_for_documents else self._bodies).use(task.site, task.content)

    async def _fetch(self, task: Fetch) -> None:
        response = await self._transport.send(task.order)
        if task.order.to_be_read and response.body and has_content(response):
            compressed = self._bodies.compress(response.body, site_of(response.url))
            self._say(Fetched(task.job, replace(response, body=b""), compressed), at_once=False)
            self._unread.put_nowait((task.job, response))
        else:
            self._say(Fetched(task.job, response, b""))

    def _end_fetch(self, fetching: asyncio.Task[None]) -> None:
        self._fetching.discard(fetching)
        if fetching.exception():  # Ending sends its jobs to another worker. They would wait for ever here.
            os._exit(OUT_OF_MEMORY)

    def _say(self, answer: Answer, *, at_once: bool = True) -> None:
        self._answers.write(frame(answer))
        if at_once:
            self._answers.flush()


def tune_garbage_collection() -> None:
    """A page makes thousands of short-lived objects and hardly a cycle, so collect seldom."""
    gc.freeze()
    gc.set_threshold(50_000)


def _messages_in(pipe: BinaryIO) -> Iterator[bytes]:
    while (size := int.from_bytes(pipe.read(HEADER_BYTES))) and len(message := pipe.read(size)) == size:
        yield message


def _listen(messages: Iterator[bytes], worker: Worker, loop: asyncio.AbstractEventLoop) -> None:
    """End the process when the pipe closes, which it does however the parent ends."""
    decode, status = msgspec.msgpack.Decoder(list[Task]).decode, OUT_OF_MEMORY
    try:
        for message in messages:
            loop.call_soon_threadsafe(worker.take, decode(message))
        status = 0
    finally:
        os._exit(status)


async def _serve(worker: Worker, messages: Iterator[bytes]) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(DetachedThreads())
    threading.Thread(target=_listen, args=(messages, worker, loop), daemon=True).start()
    await worker.serve()


def main() -> None:
    # A library that prints must not write into the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=1 << 18)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    messages = _messages_in(os.fdopen(sys.stdin.fileno(), "rb", buffering=1 << 18))
    brief = msgspec.msgpack.decode(next(messages), type=Brief)
    tune_garbage_collection()
    limits = JobLimits(brief.settings.limits.parse_seconds, brief.settings.limits.parse_memory_bytes)
    asyncio.run(_serve(Worker(brief, answers, limits), messages))


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
