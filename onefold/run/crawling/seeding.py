"""Prepares a crawl's seeds, and reports those that gave no page."""

import asyncio
import shlex
from collections.abc import Sequence
from contextlib import suppress

from onefold.crawler.fetch.access import origins_without_secrets
from onefold.crawler.fetch.fetcher import Fetcher
from onefold.dedup.states import destination, page_behind, state_of
from onefold.dedup.urls.keys import origin_of, readings_of, seen_key
from onefold.run.folder import Run
from onefold.search.reports.seeds import added_sites, keys_of
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.reasons import Exclusion, Failure, UrlState
from onefold.store.records import Stage
from onefold.store.tables import Tables

_ANSWER_SECONDS = 5  # The crawl waits for the choice of scheme, so a host that hangs gets little time.
_PROBLEMS_LISTED = 10
_ADVICE: dict[str, str] = {
    Exclusion.ROBOTS: (
        "Its robots.txt forbids that; for a site of your own, set obey_robots = false under [crawl]."
    ),
    Exclusion.PRIVATE: "To allow private addresses, set allow_private = true under [crawl].",
    Exclusion.SIGN_IN: (
        "It leads to a sign-in page. Set a login for its host under [crawl.hosts] in the config file."
    ),
    Exclusion.BLOCKED: "A pattern under `block` matches it.",
    Exclusion.FORGOTTEN: "You had it erased. `onefold overrides` lists that decision, and can undo it.",
}


async def choose_schemes(run: Run, fetcher: Fetcher, typed: list[str]) -> list[str]:
    """Completes the seeds that have no scheme. Each gets https, unless only http answers."""
    room = asyncio.Semaphore(run.config.crawl.concurrency)
    answers: dict[str, asyncio.Task[bool]] = {}

    async def ask(origin: str) -> bool:
        status = 0
        async with room:
            with suppress(TimeoutError):
                request = fetcher.fetch(f"{origin}/robots.txt", role="probe", first_bytes=1)
                status = (await asyncio.wait_for(request, _ANSWER_SECONDS)).status
        return status != 0

    async def is_answering(url: str) -> bool:
        origin = origin_of(url)
        if origin not in answers:
            answers[origin] = asyncio.create_task(ask(origin))
        return await answers[origin]

    async def choose(readings: list[str]) -> str:
        for url in readings:
            if (number := run.tables.number_of(seen_key(url))) and run.tables.pages[number].seen:
                return url
        likelier, other = readings[0], readings[-1]
        if likelier == other or not likelier.startswith("https") or await is_answering(likelier):
            return likelier
        return other if await is_answering(other) else likelier

    return list(await asyncio.gather(*(choose(readings_of(seed)) for seed in typed)))


def drop_seeds(run: Run, typed: Sequence[str]) -> None:
    for each in typed:
        keys = keys_of(each)
        if keys & {seen_key(url) for seed in run.config.crawl.seeds for url in readings_of(seed)}:
            raise UsageError(f"{each} stands under seeds in the config file. Take it out there first.")
        if any(keys & keys_of(site) for site in added_sites(run.tables)):
            raise UsageError(
                f"{each} was added on the Sites page. Remove it there, or see `onefold overrides`."
            )
        seeds = [seed for seed in run.frontier.roots.seeds if seen_key(seed) in keys]
        if not seeds:
            known = ", ".join(run.frontier.roots.seeds[:_PROBLEMS_LISTED]) or "none"
            raise UsageError(f"{each} is not a seed of this folder. Its seeds are {known}.")
        for seed in seeds:
            run.frontier.discovery.drop_seed(seed)
            run.progress.notes.append(f"{seed} is no longer a seed.")


def retry_seeds(run: Run, seeds: list[str]) -> None:
    """Queues the named seeds that gave no page before, since the user has probably mended something."""
    for seed in seeds:
        if end := destination(run.tables, run.tables.number_of(seen_key(seed))):
            number, page = end
            if page.stage != Stage.QUEUED and (page.seen is None or page.seen.failure):
                run.tables.robots.delete(origin_of(page.url))
                run.frontier.admission.requeue(number, page)


def report_on_seeds(run: Run, seeds: list[str]) -> OnefoldError | None:
    """Lists the seeds that gave no page among the run's problems. If none was reached, that is an error."""
    progress, lines, failed = run.progress, [], 0
    for origin in sorted(origins_without_secrets(run.config.crawl) & _final_origins(run.tables, seeds)):
        progress.notes.append(
            f"No secret was sent to {origin}, since that is plain http. "
            f'To allow it, name the entry [crawl.hosts."{origin}"].'
        )
    for seed in seeds:
        state, reason, detail = _fate_of(run.tables, seed)
        if reason in (Failure.OUTAGE, Failure.UNCONFIRMED):
            continue  # An outage is reported once for its whole host.
        progress.went_wrong |= reason == Exclusion.SIGN_IN and not (
            progress.new or progress.changed or progress.unchanged
        )
        if state == UrlState.FAILED:
            failed += 1
            cause = (detail or reason.replace("http-", "it answered ")).rstrip(".")
            drop = f"`onefold crawl --drop-seed {shlex.quote(seed)}` forgets it"
            was_good = page_behind(run.tables, run.tables.number_of(seen_key(seed)))
            next_step = "what was indexed stays searchable" if was_good else drop
            lines.append(
                f"Could not fetch {seed}: {cause}. Check the address, and that the site is up; {next_step}."
            )
        elif state == UrlState.EXCLUDED and reason in _ADVICE:
            lines.append(f"{seed} gave no page ({reason}). {detail or _ADVICE[reason]}")
    progress.problems += lines[:_PROBLEMS_LISTED]
    if unlisted := len(lines[_PROBLEMS_LISTED:]):
        progress.problems.append(f"{unlisted} more seeds gave no page: see `onefold urls --state failed`.")
    reached_a_page = progress.new or progress.changed or progress.unchanged or progress.gone
    if lines and failed == len(seeds) and progress.requests and not reached_a_page:
        progress.went_wrong = True
        return OnefoldError(lines[0])
    return None


def _final_origins(tables: Tables, seeds: list[str]) -> set[str]:
    ends = (destination(tables, tables.number_of(seen_key(seed))) for seed in seeds)
    return {origin_of(end[1].url) for end in ends if end}


def _fate_of(tables: Tables, seed: str) -> tuple[str, str, str | None]:
    """A seed's state, its reason and a sentence on it. A failed request counts even for a known page."""
    number = tables.number_of(seen_key(seed))
    start = tables.pages[number]
    _, page = destination(tables, number) or (number, start)
    detail = page.detail or (page.seen.detail if page.seen else None)
    if page.stage == Stage.DONE and page.failure:
        return UrlState.FAILED, page.failure, detail
    state, reason = state_of(tables, number, start)
    return state, reason or "", detail
