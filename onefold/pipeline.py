"""Crawls and rebuilds, from start to settled."""

import asyncio
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from onefold.config import build_config, read_config
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.content.stream import DocumentStream, open_stream
from onefold.crawler.dispatcher import Dispatcher
from onefold.crawler.fetcher import Fetcher
from onefold.crawler.messages import Reading, Response
from onefold.crawler.private_scope import PrivateScope
from onefold.crawler.review import review
from onefold.crawler.spider import Spider
from onefold.dedup.detector import DuplicateDetector
from onefold.dedup.urls import parse_url
from onefold.folder import OnProgress, Run, open_run
from onefold.seeding import choose_schemes, report_on_seeds, retry_seeds
from onefold.store.errors import UsageError
from onefold.store.records import Progress

_NO_SEEDS = "There is nothing to crawl yet. Give a URL: onefold crawl https://example.com/"


def crawl(
    data: Path,
    config_file: Path | None,
    *,
    seeds: Sequence[str] = (),
    flags: Mapping[str, object] = {},
    refresh: bool = False,
    due: bool = False,
    verify: bool = False,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Progress:
    # Whatever is wrong with the arguments shows before a folder is made.
    for seed in seeds:
        parse_url(seed)
    settings = build_config(read_config(config_file) or {}, {"crawl": flags}).crawl
    Fetcher(settings, lambda url: False)
    if not (seeds or settings.seeds or data.exists()):
        raise UsageError(_NO_SEEDS)
    create = bool(seeds or settings.seeds)
    with open_run(data, config_file, "crawl", flags=flags, on_progress=on_progress, create=create) as run:
        typed = list(seeds or run.config.crawl.seeds)
        if not (typed or run.frontier.seeds):
            raise UsageError(_NO_SEEDS)
        started = asyncio.run(_crawl(run, typed, cluster, refresh=refresh or due, due=due, verify=verify))
        failure = report_on_seeds(run, started)
        run.settle()
    if failure:
        raise failure
    return run.progress


async def _crawl(
    run: Run, typed: list[str], cluster: str | None, *, refresh: bool, due: bool, verify: bool
) -> list[str]:
    """Returns the seeds that this run set out from."""
    frontier, config = run.frontier, run.config
    private = PrivateScope(config.crawl, frontier)
    await private.classify([*frontier.seeds, *map(parse_url, typed)])
    async with Fetcher(config.crawl, private.allows) as fetcher, open_stream(config.crawl, cluster) as stream:
        seeds = await choose_schemes(run, fetcher, typed)
        frontier.verifying = verify
        was_empty = not frontier.known
        frontier.add_seeds(seeds)
        if run.tables.recall("read_with", str) not in (None, _reading_settings(run)):
            await _read_again(run, stream)
        run.tables.remember("read_with", _reading_settings(run))
        dispatcher = Dispatcher(frontier, run.recorder, run.progress, predict=config.dedup.predict)
        dispatcher.resume()
        retry_seeds(run, seeds)
        frontier.scope_grew &= not was_empty
        if (
            refresh
            or verify
            or frontier.scope_grew
            or run.tables.recall("reviewed", str) != _url_settings(run)
        ):
            review(frontier, predict=config.dedup.predict, refresh=refresh, due=due, verify=verify)
            run.tables.remember("reviewed", _url_settings(run))
        if refresh and config.dedup.predict and (not due or len(run.tables.queue)):
            dispatcher.predictor.audit(all_rules=True)
        frontier.save()
        run.tables.checkpoint()
        since = run.progress.started if refresh else 0.0
        spider = Spider(frontier, dispatcher, run.recorder, fetcher, stream, run.progress, robots_since=since)
        with _on_interrupt(spider.stop):
            run.progress.ended = await spider.run(run.tick)
    return seeds or frontier.seeds


def rebuild(
    data: Path, config_file: Path | None, *, cluster: str | None = None, on_progress: OnProgress | None = None
) -> Progress:
    async def read(run: Run) -> None:
        async with open_stream(run.config.crawl, cluster) as stream:
            await _read_again(run, stream)

    with open_run(data, config_file, "rebuild", on_progress=on_progress, create=False) as run:
        asyncio.run(read(run))
        review(run.frontier, predict=run.config.dedup.predict)
        run.tables.remember("reviewed", _url_settings(run))
        run.tables.remember("read_with", _reading_settings(run))
        DuplicateDetector.forget(run.tables)
        run.settle()
    return run.progress


async def _read_again(run: Run, stream: DocumentStream) -> None:
    """Passes each URL's stored body through the content manager once more."""
    tables = run.tables
    pending: deque[tuple[int, Response, asyncio.Future[Reading]]] = deque()

    async def take_one() -> None:
        number, response, future = pending.popleft()
        reading, page = await future, tables.pages[number]
        if page.seen and not reading.failure:
            run.recorder.observe(number, page, page.seen.capture, response, reading, again=True)
        run.progress.fetched += run.progress.command == "rebuild"
        run.tick(fold=False)

    for number, page in tables.pages.items():
        if (
            page.seen
            and 200 <= page.seen.status < 300
            and (capture := tables.captures[page.seen.capture]).body
        ):
            body = tables.body(capture.body)
            response = Response(
                capture.url,
                capture.time,
                capture.status,
                capture.status_line,
                capture.headers,
                body,
                role=page.role,
            )
            pending.append((number, response, stream.submit(response)))
            while pending and (stream.full or pending[0][2].done() or len(pending) > 256):
                await take_one()
    while pending:
        await take_one()


def _reading_settings(run: Run) -> str:
    """The settings under which a stored body would be read differently."""
    return msgspec.json.encode([ReadOptions.of(run.config.crawl), run.config.crawl.obey_noindex]).decode()


def _url_settings(run: Run) -> str:
    """The settings under which a known URL would be decided on differently."""
    crawl, dedup = run.config.crawl, run.config.dedup
    return msgspec.json.encode([
        crawl.follow, crawl.block, crawl.max_depth, crawl.assets, crawl.sitemaps, crawl.obey_robots, crawl.obey_nofollow,
        crawl.infinite_space, crawl.limits, dedup.predict, dedup.ignore_params, dedup.duplicate_hosts, dedup.address_pairs,
    ]).decode()  # fmt: skip


@contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the fetching in good order. After that they act as usual, which loses nothing either."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    loop = asyncio.get_running_loop()
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
