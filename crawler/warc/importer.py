"""Feeds archive records to the content manager and the recorder, as the spider feeds its responses."""

import asyncio
import re
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast, get_args

from msgspec.structs import replace

from onefold.crawler.frontier.forgotten import Forgotten
from onefold.crawler.frontier.privacy import note_public_leads
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.adoption import Adoption
from onefold.crawler.record.captures import Captures
from onefold.crawler.record.observations import failure_of
from onefold.crawler.warc.files import DamageLog, UnreadableError, exchanges_in, read_all
from onefold.crawler.warc.originals import Originals, identity_of
from onefold.crawler.warc.parsing.exchanges import Exchange, ExchangeKind
from onefold.crawler.warc.parsing.http import with_coding_of
from onefold.crawler.warc.parsing.strays import StrayRequests, read_stray_requests
from onefold.crawler.warc.privacy import correct_credentials
from onefold.crawler.workers.stream import DocumentStream
from onefold.dedup.urls.keys import seen_key
from onefold.store.progress import Progress
from onefold.store.reasons import Failure
from onefold.store.records import Capture, Role, header
from onefold.store.tables import Tables

_MOST_PENDING = 256
_MOST_BYTES_PENDING = 8 * 2**20
_MOST_BYTES_UNCOMMITTED = 8 * 2**20
_WHOLE_RANGE = re.compile(r"bytes 0-\d+/(\d{1,19})")


class _PendingRecord(NamedTuple):
    reading: asyncio.Future[Reading] | None  # None when there is nothing to read
    finish: Callable[[Reading], None]
    size: int


class Importer:
    """Workers read many records at once; they are recorded in the order of the files."""

    def __init__(
        self,
        tables: Tables,
        captures: Captures,
        adoption: Adoption,
        stream: DocumentStream,
        progress: Progress,
        tick: Callable[[], None],
        *,
        public: bool,
    ) -> None:
        """With `public`, the owner has said that nothing in the archives is private."""
        self._public = public
        self._tables = tables
        self._captures = captures
        self._adoption = adoption
        self._stream = stream
        self._progress = progress
        self._tick = tick
        self._originals = Originals(tables)
        self._pending: deque[_PendingRecord] = deque()
        self._bytes_pending = 0
        self._bytes_uncommitted = 0
        self._known = 0
        self._strays: StrayRequests | None = None
        self._forgotten, self._refused = Forgotten.of(tables), 0

    async def run(self, paths: Sequence[Path], limit: int) -> None:
        for _ in self._originals.register_crawled():
            self._tick()
        for path in paths:
            await self._read(path, limit, paths)
        await self._drain()
        for name, number, original in self._originals.resolvable():
            response = self._response_for_revisit(self._tables.captures[number], original)
            await self._queue(response, partial(self._resolve, name, number, response))
        await self._drain()
        if self._known:
            self._progress.notes.append(f"Records that the folder already had: {self._known}.")
        if self._refused:
            self._progress.notes.append(
                f"Records that were left out, since their URLs are forgotten: {self._refused}."
            )
        if waiting := self._originals.waiting:
            self._progress.notes.append(
                f"Revisits that wait for their originals: {waiting}. Import the earlier archives too."
            )

    async def _read(self, path: Path, limit: int, all_paths: Sequence[Path]) -> None:
        damage = DamageLog(path)
        exchanges = 0
        try:
            for exchange in exchanges_in(path, limit, damage):
                if exchange.may_have_stray_request:
                    strays = await self._strays_in(all_paths)
                    if strays.rule_out(exchange):
                        continue
                    exchange.response.with_credentials |= strays.make_private(exchange)
                exchanges += 1
                await self._admit(exchange)
            if not exchanges and not damage.lines():
                self._progress.notes.append(f"{path} holds no response to an HTTP GET, so it added nothing.")
        except UnreadableError as error:
            self._progress.problems.append(str(error))
        finally:
            self._progress.problems += damage.lines()

    async def _strays_in(self, paths: Sequence[Path]) -> StrayRequests:
        """Finds the requests that are not next to their answers.

        That reads every file once more, so it is done only when an answer comes without its request.
        """
        if self._strays is None:
            self._strays = StrayRequests()
            for path in paths:
                with suppress(UnreadableError):  # The error is reported when the file itself is imported.
                    for request in read_all(path, read_stray_requests, DamageLog(path)):
                        if request:
                            self._strays.add(request)
                        await self._advance()
        return self._strays

    async def _admit(self, exchange: Exchange) -> None:
        identity, response = identity_of(exchange), exchange.response
        response.with_credentials &= not self._public
        if response.url in self._forgotten:
            self._refused += 1
            await self._advance()
        elif self._originals.has(identity):
            self._known += 1
            if self._public or response.with_credentials:
                correct_credentials(self._tables, self._tables.archived[identity], sent=not self._public)
            self._make_public_if_asked(response.url)
            await self._advance()
        else:
            readable = exchange.response if exchange.kind == ExchangeKind.RESPONSE else None
            await self._queue(readable, partial(self._record, identity, exchange))

    def _record(self, identity: bytes, exchange: Exchange, reading: Reading) -> None:
        if self._originals.has(identity):  # An equal record was still pending when this one was admitted.
            self._known += 1
            return
        response = exchange.response
        if exchange.kind == ExchangeKind.REVISIT:
            response = replace(response, failure=Failure.NO_ORIGINAL)
            if (digest := exchange.digest) and digest.algorithm == "sha1":
                reading = Reading(digest=digest.value)
        number = self._captures.keep(response, reading, imported=True, role=exchange.role)
        self._originals.note(identity, number)
        if exchange.kind == ExchangeKind.REVISIT:
            self._originals.wait(number, exchange)
        elif exchange.kind == ExchangeKind.RESPONSE:
            self._originals.offer(number, exchange.digest)
            self._adopt(number, exchange.role, response, reading)
        elif (page := self._tables.pages.get(self._tables.number_of(seen_key(response.url)))) and page.seen:
            # A 304 is added to the URL's captures, and replaces no answer.
            self._adoption.adopt(number, response, reading)

    def _response_for_revisit(self, revisit: Capture, original: Capture) -> Response:
        """The response that a revisit stands for."""
        head = revisit if revisit.status else original
        body = self._tables.body(original.body) if original.body else b""
        headers = with_coding_of(original.headers, head.headers)
        return Response(
            revisit.url,
            revisit.time,
            head.status,
            head.status_line,
            headers,
            body,
            failure=original.failure,
            truncated=original.truncated,
            role=cast(Role, head.role) if head.role in get_args(Role) else "page",
            with_credentials=revisit.with_credentials and not self._public,
        )

    def _resolve(self, name: bytes, number: int, response: Response, reading: Reading) -> None:
        revisit = self._captures[number]
        self._captures.keep(
            response, reading, imported=True, role=revisit.role, previous=revisit.previous, number=number
        )
        self._originals.resolved(name, number)
        self._adopt(number, revisit.role, response, reading)

    def _adopt(self, number: int, role: str, response: Response, reading: Reading) -> None:
        progress = self._progress
        progress.bytes += len(response.body)
        progress.cpu["content"] = progress.cpu.get("content", 0.0) + reading.cpu
        if role == "robots":
            return
        if _is_whole_range(response):
            response = replace(response, status=200)
        self._adoption.adopt(number, response, reading, is_seed=role == "seed")
        self._make_public_if_asked(response.url)
        if response.role in ("page", "asset"):
            progress.fetched += 1
            progress.failed += response.status in (404, 410) or bool(failure_of(response, reading))

    def _make_public_if_asked(self, url: str) -> None:
        if self._public:
            note_public_leads(self._tables, [self._tables.number_of(seen_key(url))])

    async def _queue(self, response: Response | None, finish: Callable[[Reading], None]) -> None:
        record = (
            _PendingRecord(self._stream.submit(response), finish, len(response.body))
            if response
            else _PendingRecord(None, finish, 0)
        )
        self._pending.append(record)
        self._bytes_pending += record.size
        await self._advance()

    async def _advance(self) -> None:
        """Records what is ready, and waits for as much more as keeps memory bounded."""
        await asyncio.sleep(0)
        while self._pending and (
            self._is_full() or (first := self._pending[0].reading) is None or first.done()
        ):
            await self._finish_first()
        self._tick()

    def _is_full(self) -> bool:
        return (
            self._stream.full
            or len(self._pending) > _MOST_PENDING
            or self._bytes_pending > _MOST_BYTES_PENDING
        )

    async def _drain(self) -> None:
        while self._pending:
            await self._finish_first()
            self._tick()

    async def _finish_first(self) -> None:
        record = self._pending.popleft()
        if record.reading and not record.reading.done():
            # Unlike a plain await, this does not cancel the pool's future on Ctrl-C.
            await asyncio.wait([record.reading])
        self._bytes_pending -= record.size
        record.finish(record.reading.result() if record.reading else Reading())
        # A transaction is held in memory, and a disk delivers far more between two ticks than a network does.
        self._bytes_uncommitted += record.size
        if self._bytes_uncommitted > _MOST_BYTES_UNCOMMITTED:
            self._bytes_uncommitted = 0
            self._tables.checkpoint()


def _is_whole_range(response: Response) -> bool:
    """Whether a 206 response holds the whole file. Browsers ask for media and PDFs by range."""
    if response.status != 206:
        return False
    whole = _WHOLE_RANGE.fullmatch(header(response.headers, "content-range") or "")
    return bool(whole and int(whole[1]) == len(response.body))
