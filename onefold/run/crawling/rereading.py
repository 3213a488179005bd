"""Passes each URL's stored body through the content manager once more, with no network."""

import asyncio
from collections import deque
from collections.abc import Iterator

import msgspec
from zstandard import ZstdError

from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.recorder import Recorder
from onefold.crawler.record.revalidation import stored_response
from onefold.crawler.workers.stream import DocumentStream
from onefold.run.folder import Run
from onefold.store.marker import FORMAT
from onefold.store.progress import Command

_READ_WITH = "read_with"
_READ_UP_TO = "read_up_to"
_MOST_PENDING = 256
_FETCH_LIMITS = ("request_seconds", "url_length", "redirect_hops", "sitemap_depth")


async def read_again_if_needed(run: Run, recorder: Recorder, stream: DocumentStream) -> None:
    """Reads the stored bodies again if they were read under other settings than today's."""
    settings = _reading_settings(run)
    if run.tables.recall(_READ_WITH, str) not in (None, settings):
        await read_again(run, recorder, stream)
    run.tables.remember(_READ_WITH, settings)


async def read_again(run: Run, recorder: Recorder, stream: DocumentStream) -> None:
    tables, settings = run.tables, _reading_settings(run)
    pending: deque[tuple[int, Response, asyncio.Future[Reading]]] = deque()

    async def take_one() -> None:
        number, response, future = pending.popleft()
        reading = await future
        page = tables.pages[number]
        if page.seen and not reading.failure:
            recorder.record(number, page, page.seen.capture, response, reading, again=True)
        tables.remember(_READ_UP_TO, (settings, number))
        run.progress.fetched += run.progress.command != Command.CRAWL
        run.tick(fold=False)

    tables.remember(_READ_WITH, "")  # If this is cut short, the next crawl goes on with it.
    begun_with, done = tables.recall(_READ_UP_TO, tuple[str, int]) or ("", 0)
    for number, response in _stored_responses(run, done + 1 if begun_with == settings else 1):
        pending.append((number, response, stream.submit(response)))
        while pending and (stream.full or pending[0][-1].done() or len(pending) > _MOST_PENDING):
            await take_one()
    while pending:
        await take_one()
    tables.remember(_READ_WITH, settings)
    tables.remember(_READ_UP_TO, ("", 0))


def _stored_responses(run: Run, first: int) -> Iterator[tuple[int, Response]]:
    tables = run.tables
    for number, page in tables.pages.items(first):
        try:
            response = stored_response(tables, page)
        except (KeyError, ZstdError):
            run.progress.notes.append(f"The stored body of {page.url} is damaged. Its earlier text is kept.")
            continue
        if response:
            yield number, response


def _reading_settings(run: Run) -> str:
    """The settings under which a stored body would be read differently."""
    crawl = run.config.crawl
    options = msgspec.to_builtins(ReadOptions.of(crawl))
    options["limits"] = {
        name: limit for name, limit in options["limits"].items() if name not in _FETCH_LIMITS
    }
    return msgspec.json.encode([FORMAT, options, crawl.obey_noindex]).decode()
