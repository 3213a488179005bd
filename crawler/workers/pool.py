"""Shares jobs among workers, here or on a cluster. They start as needed, and are replaced when they die."""

import asyncio
import itertools
import sys
from collections import deque

from msgspec.structs import replace

from onefold.crawler.fetch.addresses import is_loopback
from onefold.crawler.fetch.client import Order
from onefold.crawler.messages import Reading, Response
from onefold.crawler.workers.hosts import WorkerHost
from onefold.crawler.workers.jobs import Job, WorkerHandle
from onefold.crawler.workers.pipe import Brief, Dictionary, Fetched, frame
from onefold.dedup.urls.keys import site_of
from onefold.store.compressed import Compressor
from onefold.store.errors import OnefoldError

# With this many responses unread, a worker gives its sites to a freer one, or another worker is started.
_BACKLOG = 6
_MOST_FAILED_STARTS = 10
_MOST_READ_AHEAD = 2048


class Pool:
    def __init__(self, brief: Brief, host: WorkerHost) -> None:
        self.capacity = host.capacity
        self._brief = brief
        self._host = host
        self._workers: list[WorkerHandle] = []
        self._homes: dict[str, WorkerHandle] = {}  # by site: the worker that has connections to it
        self._waiting: deque[Job] = deque()
        # Responses that their worker is reading before anyone has asked for that, by their `id`.
        self._read_ahead: dict[int, tuple[Response, Job]] = {}
        self._numbers = itertools.count(1)
        self._bodies = Compressor()
        self._dictionaries: list[Dictionary] = []
        self._is_due = self._is_closed = False
        self._failed_starts = 0
        self._failure: OnefoldError | None = None

    async def open(self) -> None:
        await self._host.open(self._changed)
        self._start_worker(must_be_near=False)

    async def close(self) -> None:
        self._is_closed = True
        await self._host.close()
        self._fail_all(None)

    def fetch(self, order: Order) -> asyncio.Future[Response]:
        future: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
        self._queue(Job(next(self._numbers), order, future))
        return future

    def read(self, response: Response) -> asyncio.Future[Reading]:
        """A worker reads what it has fetched at once. That serves unless the response has changed since."""
        _, job = self._read_ahead.pop(id(response), (None, None))
        if job and job.reading and job.response and _reads_alike(job.response, response):
            return job.reading
        future: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
        self._queue(Job(next(self._numbers), response=response, reading=future))
        return future

    def share_dictionary(self, site: str, content: bytes, *, is_for_documents: bool) -> None:
        if not is_for_documents:
            self._bodies.use(site, content)
        self._dictionaries.append(Dictionary(0, site, content, is_for_documents))
        for worker in self._workers:
            worker.unsent.append(self._dictionaries[-1])

    def _queue(self, job: Job) -> None:
        self._waiting.append(job)
        self._changed()

    def _changed(self, failure: OnefoldError | None = None) -> None:
        self._failure = self._failure or failure
        if not self._is_due:  # Whatever arrives in one turn of the loop is sent in one write.
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _take_fetched(self, job: Job, answer: Fetched) -> None:
        response = answer.response
        if answer.compressed_body:
            job.compressed_body = answer.compressed_body
            response.body = self._bodies.decompress(answer.compressed_body)
            job.response, job.reading = replace(response), asyncio.get_running_loop().create_future()
            self._read_ahead[id(response)] = response, job
            if len(self._read_ahead) > _MOST_READ_AHEAD:
                del self._read_ahead[next(iter(self._read_ahead))]
        if job.fetched and not job.fetched.done():
            job.fetched.set_result(response)

    def _dispatch(self) -> None:
        self._is_due = False
        try:
            if not self._is_closed:
                self._give_out()
        except Exception as error:  # asyncio would only log it, and the run would wait for ever.
            self._fail_all(error)

    def _give_out(self) -> None:
        for worker in [worker for worker in self._workers if worker.has_ended]:
            self._take_jobs_back(worker)
        if self._failure:
            self._fail_all(self._failure)
        for _ in range(len(self._waiting)):
            job = self._waiting.popleft()
            chosen = self._fetcher_of(job.order) if job.order and not job.response else self._least_busy()
            if chosen:
                chosen.give(job)
            else:
                self._waiting.append(job)
        for worker in self._workers:
            worker.flush()

    def _fetcher_of(self, order: Order) -> WorkerHandle | None:
        """A site stays with the worker that has its connections, until that one falls behind."""
        site = site_of(order.url)
        home = self._homes.get(site)
        if home and home.has_ended:
            home = None
        if home and home.is_stuck and order.gap:
            return home  # An earlier request may be waiting there, so only that worker can keep the delay.
        best = self._least_busy(to_read=False, must_be_near=is_loopback(order.url))
        if home and not home.is_stuck and home.to_read < (best or home).to_read + _BACKLOG:
            return home
        if best:
            self._homes[site] = best
        return best

    def _least_busy(self, *, to_read: bool = True, must_be_near: bool = False) -> WorkerHandle | None:
        # A worker that is stuck on a page gets no more, so that the page holds up few others.
        free = [
            worker for worker in self._workers if not worker.is_stuck and (worker.has_room or not to_read)
        ]
        free = [worker for worker in free if worker.channel.is_near or not must_be_near]
        if all(worker.to_read >= _BACKLOG for worker in free) and (
            new := self._start_worker(must_be_near=must_be_near)
        ):
            free.append(new)
        # A worker that is still starting comes last, since it would keep its jobs waiting.
        return min(free, key=lambda worker: (not worker.is_ready, len(worker.jobs)), default=None)

    def _start_worker(self, *, must_be_near: bool) -> WorkerHandle | None:
        worker = WorkerHandle(self._take_fetched, self._changed)
        if (channel := self._host.start(worker, must_be_near=must_be_near)) is None:
            return None
        worker.channel = channel
        channel.write(frame(self._brief))
        worker.unsent += self._dictionaries
        self._workers.append(worker)
        return worker

    def _take_jobs_back(self, worker: WorkerHandle) -> None:
        self._workers.remove(worker)
        self._waiting.extendleft(reversed(worker.jobs_left(self._brief.settings.limits)))
        self._failed_starts = 0 if worker.is_ready else self._failed_starts + (worker.status is not None)
        if self._failed_starts >= _MOST_FAILED_STARTS:
            self._failure = OnefoldError(
                f"Worker processes end as they start (status {worker.status}). Allow more memory, or run "
                f"`{sys.executable} -c 'import onefold.crawler.workers.worker'` to see why."
            )

    def _fail_all(self, error: Exception | None) -> None:
        for job in itertools.chain(self._waiting, *(worker.jobs.values() for worker in self._workers)):
            job.fail(error)
        self._waiting.clear()


def _reads_alike(fetched: Response, now: Response) -> bool:
    """Whether all that has changed is that headers, such as cookies, were dropped."""
    return fetched.body is now.body and fetched.url == now.url and set(now.headers) <= set(fetched.headers)
