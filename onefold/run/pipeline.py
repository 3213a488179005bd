"""Runs a crawl or a rebuild, from its arguments to the finished index."""

import asyncio
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from onefold import system
from onefold.config.loading import build_config, read_config
from onefold.crawler.fetch.access import read_authorities
from onefold.crawler.fetch.fetcher import check_secrets
from onefold.crawler.fetch.sources import server_of
from onefold.crawler.fetch.stand_ins import StandInFetcher
from onefold.crawler.fetch.threads import DetachedThreads
from onefold.crawler.predict.traps import Traps
from onefold.crawler.render.installation import find_chromium
from onefold.crawler.spider.intake import Intake
from onefold.crawler.spider.link_check import LinkChecker
from onefold.crawler.spider.private_scope import PrivateScope
from onefold.crawler.spider.spider import Spider
from onefold.crawler.workers.stream import open_stream
from onefold.dedup.clusters.detector import DuplicateDetector
from onefold.dedup.urls.keys import parse_url
from onefold.run.crawling.named_pages import queue_only, report_on_named
from onefold.run.crawling.rendering import start_rendering
from onefold.run.crawling.rereading import read_again, read_again_if_needed
from onefold.run.crawling.seeding import choose_schemes, drop_seeds, report_on_seeds, retry_seeds
from onefold.run.crawling.stand_ins import (
    announce_stand_ins,
    reads_only_folders,
    refuse_folder,
    was_crawled,
    with_stand_in,
)
from onefold.run.crawling.versions import uncrawled_versions
from onefold.run.crawling.wiring import intake_of, recorder_of
from onefold.run.folder import Run, open_run
from onefold.search.reports.history.baseline import learn_findings
from onefold.search.reports.seeds import added_sites
from onefold.store.errors import UsageError
from onefold.store.progress import Command, Ending, OnProgress, Progress

_NO_SEEDS = "There is nothing to crawl yet. Give a URL: onefold crawl https://example.com/"


class _FetchOptions(NamedTuple):
    """Which known URLs the user asked to have fetched."""

    refresh: bool = False
    due: bool = False
    verify: bool = False
    accept_changes: bool = False
    check_links: bool = False
    only: Sequence[str] = ()


def crawl(
    data: Path,
    config_file: Path | None,
    *,
    seeds: Sequence[str] = (),
    flags: Mapping[str, object] = {},
    refresh: bool = False,
    due: bool = False,
    verify: bool = False,
    accept_changes: bool = False,
    address: str | None = None,
    check_links: bool = False,
    only: Sequence[str] = (),
    dropped_seeds: Sequence[str] = (),
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Progress:
    # Whatever is wrong with the arguments, a secret or the CA file shows before a folder is made.
    if address is not None:
        seeds, flags = with_stand_in(seeds, address, flags)
    for seed in seeds:
        refuse_folder(seed)
        parse_url(seed)
    if only and (seeds or refresh or due or verify):
        raise UsageError(
            "--only names all that is to be fetched. Leave out seeds, --refresh, --due and --verify."
        )
    settings = build_config(read_config(config_file) or {}, {"crawl": flags}).crawl
    check_secrets(settings)
    read_authorities(settings.ca_file)
    if settings.render:
        find_chromium(settings.rendering)
    has_seeds = bool(seeds or settings.seeds) and not only
    if not (has_seeds or data.exists()):
        raise UsageError(_NO_SEEDS)

    with open_run(
        data, config_file, Command.CRAWL, flags=flags, on_progress=on_progress, create=has_seeds
    ) as run:
        run.take_inbox()  # A site may have been added a moment ago.
        typed = list(seeds or (*run.config.crawl.seeds, *added_sites(run.tables)))
        drop_seeds(run, dropped_seeds)
        if not (typed or run.frontier.roots.seeds or dropped_seeds):
            raise UsageError(_NO_SEEDS)
        announce_stand_ins(run, typed)
        # A user who names a build again has rebuilt it, so it is refreshed.
        refresh = refresh or due or accept_changes or (address is not None and was_crawled(run, seeds[0]))
        wanted = _FetchOptions(
            refresh and not only, due, verify, accept_changes or reads_only_folders(run), check_links, only
        )
        if wanted.refresh and not due:  # Beside a request for every page, an audit costs little.
            learn_findings(run.tables)
        started_from = asyncio.run(_crawl(run, [] if only else typed, cluster, wanted))
        failure = report_on_seeds(run, started_from)
        run.settle()
    if failure:
        raise failure
    return run.progress


async def _crawl(run: Run, typed: list[str], cluster: str | None, wanted: _FetchOptions) -> list[str]:
    """Fetches until nothing is left, and returns the seeds that this run set out from."""
    frontier, settings = run.frontier, run.config.crawl
    asyncio.get_running_loop().set_default_executor(DetachedThreads())
    private = PrivateScope(run.tables, settings, frontier.roots, frontier.queues)
    async with open_stream(settings, cluster, read_authorities(settings.ca_file)) as stream:
        fetcher = StandInFetcher(settings, private.allows, stream.fetch)
        stream.use_dictionaries_of(run.tables)
        servers = (
            server_of(url, settings.stand_ins) for url in (*frontier.roots.seeds, *map(parse_url, typed))
        )
        await private.classify(list(filter(None, servers)))
        seeds = await choose_schemes(run, fetcher, typed)
        frontier.admission.verifying = wanted.verify
        frontier.discovery.add_seeds(seeds)
        recorder = recorder_of(run)
        await read_again_if_needed(run, recorder, stream)
        intake = intake_of(run, recorder, accept_changes=wanted.accept_changes)
        named = _fill_frontier(run, intake.traps, seeds, wanted)
        since = run.progress.started if wanted.refresh else 0.0
        spider = Spider(
            intake,
            run.tables.robots,
            fetcher,
            stream,
            robots_since=since,
            rendering_since=start_rendering(run),
        )
        with _on_interrupt(spider.stop):
            run.commit()
            await _fetch_all(run, spider, intake)
        if run.progress.ended != Ending.INTERRUPTED and (wanted.check_links or settings.stand_ins):
            await _check_links(run, fetcher, wanted)
        run.progress.notes += [*spider.notes(), *uncrawled_versions(run)]
        run.progress.problems += intake.dispatcher.sitemaps.problems()
        report_on_named(run, named)
    return [] if named else seeds or frontier.roots.seeds


async def _check_links(run: Run, fetcher: StandInFetcher, wanted: _FetchOptions) -> None:
    """Links into a build folder cost no request, so they are tested even without --check-links."""
    checker = LinkChecker(run.tables, run.config.crawl, run.frontier.roots, fetcher, run.progress)
    with _on_interrupt(checker.stop):
        await checker.run(
            run.tick, only_folders=not wanted.check_links, again=wanted.refresh and not wanted.due
        )
    if checker.stopped:
        run.progress.ended = Ending.INTERRUPTED


async def _fetch_all(run: Run, spider: Spider, intake: Intake) -> None:
    """Held answers are judged when nothing else is left, and those that count may lead to more."""
    while True:
        ended = await spider.run(lambda: run.tick(idle_seconds=spider.idle_seconds))
        if ended != Ending.INTERRUPTED and intake.watch:
            if intake.watch.ask_again() and ended == Ending.FINISHED:
                continue
            if ended == Ending.MAX_PAGES and (controls := intake.watch.awaited()):
                intake.dispatcher.exempt_from_limit(controls)
                ended = Ending.INTERRUPTED if await spider.run(run.tick) == Ending.INTERRUPTED else ended
        intake.conclude(run.tick)
        if ended != Ending.FINISHED or not intake.dispatcher.find_more():
            run.progress.ended = ended
            return


def _fill_frontier(run: Run, traps: Traps, seeds: list[str], wanted: _FetchOptions) -> list[int]:
    """Returns the URLs that `only` names."""
    review = run.frontier.review
    run.frontier.admission.resume()
    retry_seeds(run, seeds)
    review.update(refresh=wanted.refresh, due=wanted.due, verify=wanted.verify)
    if wanted.only:
        return queue_only(run, wanted.only)
    review.rechecks.retry_unanswered(due=wanted.due)
    if wanted.refresh and review.rechecks.takes_trap_samples(due=wanted.due):
        traps.queue_samples()
    return []


def rebuild(
    data: Path, config_file: Path | None, *, cluster: str | None = None, on_progress: OnProgress | None = None
) -> Progress:
    with open_run(data, config_file, Command.REBUILD, on_progress=on_progress, create=False) as run:
        derive_again(run, cluster)
    return run.progress


def derive_again(run: Run, cluster: str | None = None) -> None:
    """Makes the texts, links, clusters and index anew from the stored responses."""

    async def read() -> None:
        async with open_stream(run.config.crawl, cluster) as stream:
            await read_again(run, recorder_of(run), stream)

    asyncio.run(read())
    run.frontier.review.run()
    DuplicateDetector.forget(run.tables)
    run.settle()


def _on_interrupt(stop: Callable[[], None]) -> AbstractContextManager[None]:
    """Ctrl-C and SIGTERM end the fetching in good order. At other times they undo what is not committed."""
    numbers = [signal.SIGINT]
    # Any other handler belongs to the calling program.
    if signal.getsignal(signal.SIGTERM) is signal.default_int_handler:
        numbers.append(signal.SIGTERM)
    return system.on_signals(numbers, partial(asyncio.get_running_loop().call_soon_threadsafe, stop))
