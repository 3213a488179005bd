"""Goes through the known URLs when the settings have changed, or when the user asks for some to be fetched."""

import time

from onefold.crawler.frontier import Frontier
from onefold.crawler.lanes import TAKEN
from onefold.crawler.recrawl import is_due
from onefold.store.records import Page, Stage, Standing

_BETWEEN_CHECKPOINTS = 100_000


def review(
    frontier: Frontier, *, predict: bool, refresh: bool = False, due: bool = False, verify: bool = False
) -> None:
    tables, now = frontier.tables, time.time()
    frontier.scope_grew = False
    for number in range(1, frontier.known + 1):
        page = tables.pages[number]
        if page.lane == TAKEN:
            continue
        if page.seen or page.stage == Stage.DONE:
            _review_fetched(frontier, number, page)
            membership = tables.memberships.get(number) if due else None
            duplicate = bool(membership and membership.reason)
            wanted = refresh and (
                not due or is_due(page, now, frontier.settings.recrawl, duplicate=duplicate)
            )
            fetchable = page.stage == Stage.DONE or page.skipped == "robots"
            if wanted and fetchable and not frontier.refusal(page, page.url):
                page.attempts = 0
                frontier.requeue(number, page)
        elif verify and page.stage == Stage.PREDICTED:
            page.forced = not frontier.refusal(page, page.url) and page.standing > Standing.TRAPPED
            frontier.requeue(number, page)
        elif _is_open_to_review(frontier, page, predict=predict, refresh=refresh):
            if page.standing == Standing.NOFOLLOW and not frontier.settings.obey_nofollow:
                page.standing = Standing.FRUITFUL if tables.pages[page.found_on].fruitful else Standing.BARREN
            frontier.requeue(number, page)
        if number % _BETWEEN_CHECKPOINTS == 0:
            frontier.save()
            tables.checkpoint()
    current = {rule.id for rule in frontier.trusted.rules}
    for rule in list(frontier.rulebook.rules.values()):
        if rule.origin in ("user", "tracking") and rule.id not in current:
            frontier.rulebook.discard(rule)


def _is_open_to_review(frontier: Frontier, page: Page, *, predict: bool, refresh: bool) -> bool:
    """Whether today's settings might decide otherwise. What was learned stands while its switch is on."""
    refusal, stand_in = frontier.refusal(page, page.url), frontier.stand_in(page)
    if stand_in:
        return (
            page.stage != Stage.PREDICTED
            or refusal == "blocked"
            or frontier.tables.pages[page.twin].url != stand_in[0]
        )
    if refusal or page.skipped in ("scope", "blocked"):
        return page.skipped != refusal or page.stage != Stage.SKIPPED
    if page.stage == Stage.PREDICTED:
        rule = frontier.rulebook.rules.get(page.rule or "")
        twin = frontier.tables.pages[page.twin]
        return (
            not predict or rule is None or rule.origin in ("user", "tracking") or twin.stage == Stage.SKIPPED
        )
    if page.skipped == "trap":
        return not frontier.settings.infinite_space.enabled
    if page.skipped == "robots":
        return refresh or not frontier.settings.obey_robots
    return page.stage == Stage.SKIPPED or frontier.limit_passed(page) is not None


def _review_fetched(frontier: Frontier, number: int, page: Page) -> None:
    """Applies `block`, `follow` and the user's rules to a URL that was fetched, or lifts them again."""
    refusal = frontier.refusal(page, page.url)
    if refusal == "scope" and not frontier.settings.follow:
        refusal = None  # imported, or fetched under a wider scope: only the user's patterns remove a page
    stand_in = frontier.stand_in(page) if refusal != "blocked" and page.seen else None
    if stand_in and stand_in[1].origin != "user":
        stand_in = None
    held = page.stage == Stage.PREDICTED or page.skipped in ("scope", "blocked")
    if not (held or refusal or stand_in or (page.skipped == "robots" and not frontier.settings.obey_robots)):
        return
    frontier.withdraw(number, page)
    page.stage = Stage.DONE
    if not (stand_in and frontier.replace(number, page, *stand_in) and page.twin) and refusal:
        frontier.skip(number, page, refusal)
    if page.seen is None and page.stage == Stage.DONE:
        frontier.requeue(number, page)
    frontier.tables.pages.put(number, page)
