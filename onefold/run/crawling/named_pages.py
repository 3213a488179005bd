"""Implements `crawl --only`, which rechecks the named pages and fetches what is new behind them."""

from collections.abc import Sequence

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.leads import Lead
from onefold.dedup.states import destination, redirect_chain, state_of
from onefold.dedup.urls.keys import readings_of, seen_key
from onefold.run.folder import Run
from onefold.store.errors import UsageError
from onefold.store.reasons import Exclusion, FoundBy
from onefold.store.records import Priority, Stage

_NAMED = Lead(0, FoundBy.LINK, 1, Priority.REQUIRED)


def queue_only(run: Run, typed: Sequence[str]) -> list[int]:
    """Queues the named URLs and returns their numbers. Whatever else is queued waits for another run."""
    tables, frontier = run.tables, run.frontier
    urls = [_address_of(run, each) for each in typed]
    frontier.queues.park_all()
    numbers = [tables.number_of(seen_key(url)) or frontier.discovery.offer(url, _NAMED) for url in urls]
    for start in numbers:
        # A URL with a tracking parameter stands for its twin, and a redirect for its target.
        page = tables.pages[start]
        is_replaced = page.twin and frontier.admission.fixed_twin(page)
        for number in dict.fromkeys(redirect_chain(tables, page.twin if is_replaced else start)):
            page = tables.pages[number]
            if page.seen is None:
                transitions.force(page)
            frontier.review.rechecks.ask(number, page)
    return numbers


def _address_of(run: Run, typed: str) -> str:
    readings = readings_of(typed)
    url = next((url for url in readings if run.tables.number_of(seen_key(url))), readings[0])
    if refusal := run.frontier.roots.scope.refusal(url):
        cause = (
            "matches a pattern under `block`"
            if refusal == Exclusion.BLOCKED
            else "lies outside this folder's sites"
        )
        raise UsageError(f"{url} {cause}, so --only cannot recheck it.")
    return url


def report_on_named(run: Run, numbers: list[int]) -> None:
    """Fails the run if a named page could not be rechecked, so that a deploy hook notices."""
    tables = run.tables
    for number in numbers:
        _, end = destination(tables, number) or (number, tables.pages[number])
        if end.failure or end.stage != Stage.DONE:
            state, reason = state_of(tables, number, tables.pages[number])
            cause = end.failure or end.skipped or reason or state
            run.progress.problems.append(f"{tables.pages[number].url} could not be rechecked ({cause}).")
            run.progress.went_wrong = True
