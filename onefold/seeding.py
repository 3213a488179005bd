"""A crawl's seeds: which scheme a bare one gets, and what to say when one cannot be reached."""

import asyncio

from onefold.crawler.fetcher import Fetcher
from onefold.dedup.states import destination, state_of
from onefold.dedup.urls import origin_of, readings_of, seen_key
from onefold.folder import Run
from onefold.store.errors import OnefoldError
from onefold.store.records import Stage

_PROBLEMS_LISTED = 10


async def choose_schemes(run: Run, fetcher: Fetcher, typed: list[str]) -> list[str]:
    """A bare name gets https, unless only http answers."""
    room = asyncio.Semaphore(run.config.crawl.concurrency)
    answers: dict[str, asyncio.Task[bool]] = {}

    async def ask(origin: str) -> bool:
        async with room:
            return (await fetcher.fetch(f"{origin}/robots.txt", role="probe")).status != 0

    async def answering(url: str) -> bool:
        if origin_of(url) not in answers:
            answers[origin_of(url)] = asyncio.create_task(ask(origin_of(url)))
        return await answers[origin_of(url)]

    async def choose(readings: list[str]) -> str:
        for url in readings:
            if (number := run.tables.number_of(seen_key(url))) and run.tables.pages[number].seen:
                return url
        if len(readings) > 1 and readings[0].startswith("https") and not await answering(readings[0]):
            return readings[1] if await answering(readings[1]) else readings[0]
        return readings[0]

    return list(await asyncio.gather(*(choose(readings_of(seed)) for seed in typed)))


def retry_seeds(run: Run, seeds: list[str]) -> None:
    """Whoever names a seed again that gave no page has probably mended something."""
    for seed in seeds:
        end = destination(run.tables, run.tables.number_of(seen_key(seed)))
        if end and end[1].stage != Stage.QUEUED and (end[1].seen is None or end[1].seen.failure):
            run.tables.robots.delete(origin_of(end[1].url))
            run.frontier.requeue(*end)


def report_on_seeds(run: Run, seeds: list[str]) -> OnefoldError | None:
    """Lists the seeds that gave no page among the run's problems. If none was reached, that is an error."""
    tables, lines, failed = run.tables, [], 0
    for seed in seeds:
        number = tables.number_of(seen_key(seed))
        end = destination(tables, number)
        page = end[1] if end else tables.pages[number]
        state, reason = state_of(tables, number, tables.pages[number])
        if page.stage == Stage.DONE and page.failure:
            state, reason = "failed", page.failure
        detail = page.detail or (page.seen.detail if page.seen else None)
        if state == "failed":
            failed += 1
            lines.append(
                f"Could not fetch {seed}: {(detail or reason or '').rstrip('.')}. Check the address, and that the site is up."
            )
        elif state == "excluded" and reason in ("robots", "private", "blocked"):
            lines.append(f"{seed} was not fetched ({reason}). {detail or _ADVICE[reason]}")
    run.progress.problems += lines[:_PROBLEMS_LISTED]
    if len(lines) > _PROBLEMS_LISTED:
        run.progress.problems.append(
            f"{len(lines) - _PROBLEMS_LISTED} more seeds gave no page: see `onefold urls --state failed`."
        )
    progress = run.progress
    if (
        failed == len(seeds)
        and progress.requests
        and not (progress.new or progress.changed or progress.unchanged or progress.gone)
    ):
        return OnefoldError(lines[0])
    return None


_ADVICE = {
    "robots": "Its robots.txt forbids that; for a site of your own, set obey_robots = false under [crawl].",
    "private": "To allow private addresses, set allow_private = true under [crawl].",
    "blocked": "A pattern under `block` matches it.",
}
