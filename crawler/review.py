"""Goes through the known URLs when the settings have changed, or the user asks for some to be fetched."""

import time

from onefold.crawler.admission import limit_passed
from onefold.crawler.candidates import needs_evidence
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
            is_wanted = refresh and (not due or _is_due(frontier, number, page, now))
            if is_wanted and _may_be_fetched_again(frontier, page):
                page.attempts = 0
                frontier.requeue(number, page)
        elif verify and page.stage == Stage.PREDICTED:
            page.forced = page.standing > Standing.TRAPPED and not frontier.refusal(page, page.url)
            frontier.requeue(number, page)
        elif _is_open_to_review(frontier, page, predict=predict, refresh=refresh):
            if page.standing == Standing.NOFOLLOW and not frontier.settings.obey_nofollow:
                page.standing = Standing.FRUITFUL if tables.pages[page.found_on].fruitful else Standing.BARREN
            frontier.requeue(number, page)
        if number % _BETWEEN_CHECKPOINTS == 0:
            frontier.save()
            tables.checkpoint()
    _forget_withdrawn_rules(frontier)


def _is_due(frontier: Frontier, number: int, page: Page, now: float) -> bool:
    membership = frontier.tables.memberships.get(number)
    return is_due(page, now, frontier.settings.recrawl, duplicate=bool(membership and membership.reason))


def _may_be_fetched_again(frontier: Frontier, page: Page) -> bool:
    return (page.stage == Stage.DONE or page.skipped == "robots") and not frontier.refusal(page, page.url)


def _is_open_to_review(frontier: Frontier, page: Page, *, predict: bool, refresh: bool) -> bool:
    """Whether today's settings might decide otherwise. What was learned stands while its switch is on."""
    settings, refusal = frontier.settings, frontier.refusal(page, page.url)
    if stand_in := frontier.stand_in(page):
        is_predicted_so = page.twin and frontier.tables.pages[page.twin].url == stand_in[0]
        return refusal == "blocked" or not is_predicted_so
    if refusal or page.skipped in ("scope", "blocked"):
        return page.skipped != refusal or page.stage != Stage.SKIPPED
    if page.stage == Stage.PREDICTED:
        rule = frontier.rulebook.rules.get(page.rule or "")
        stands = predict and rule and needs_evidence(rule)
        return not stands or frontier.tables.pages[page.twin].stage == Stage.SKIPPED
    if page.skipped == "trap":
        return not settings.infinite_space.enabled
    if page.skipped == "robots":
        return refresh or not settings.obey_robots
    return page.stage == Stage.SKIPPED or limit_passed(page, settings) is not None


def _review_fetched(frontier: Frontier, number: int, page: Page) -> None:
    """Applies `block`, `follow` and the user's rules to a URL that was fetched, or lifts them again."""
    refusal = frontier.refusal(page, page.url)
    if refusal == "scope" and not frontier.settings.follow:
        refusal = None  # imported, or fetched under a wider scope: only the user's patterns remove a page
    stand_in = frontier.stand_in(page) if refusal != "blocked" and page.seen else None
    if stand_in and stand_in[1].origin != "user":
        stand_in = None
    was_held = page.stage == Stage.PREDICTED or page.skipped in ("scope", "blocked")
    is_freed_of_robots = page.skipped == "robots" and not frontier.settings.obey_robots
    if not (was_held or is_freed_of_robots or refusal or stand_in):
        return
    frontier.withdraw(number, page)
    page.stage = Stage.DONE
    if stand_in:
        frontier.replace(number, page, *stand_in)
    if refusal and not page.twin:
        frontier.skip(number, page, refusal)
    if page.seen is None and page.stage == Stage.DONE:
        frontier.requeue(number, page)
    frontier.tables.pages.put(number, page)


def _forget_withdrawn_rules(frontier: Frontier) -> None:
    """Those that the user has taken out of the configuration."""
    current = {rule.id for rule in frontier.trusted.rules}
    for rule in list(frontier.rulebook.rules.values()):
        if rule.origin in ("user", "tracking") and rule.id not in current:
            frontier.rulebook.discard(rule)
