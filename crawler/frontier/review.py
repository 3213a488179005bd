"""Goes through the known URLs when the settings have changed, or the user asks for some to be fetched."""

import time

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission, limit_passed
from onefold.crawler.frontier.queues import TAKEN
from onefold.crawler.frontier.recrawl import is_due
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.rules.trust import needs_evidence
from onefold.store.records import Page, Stage, Standing
from onefold.store.views import (
    ReviewTables,
)

_BETWEEN_CHECKPOINTS = 100_000


class Review:
    def __init__(
        self,
        tables: ReviewTables,
        settings: CrawlSettings,
        roots: Roots,
        rulebook: Rulebook,
        admission: Admission,
        *,
        predict: bool,
    ) -> None:
        self._tables = tables
        self._settings = settings
        self._roots = roots
        self._rulebook = rulebook
        self._admission = admission
        self._predict = predict

    def run(self, *, refresh: bool = False, due: bool = False, verify: bool = False) -> None:
        tables, now = self._tables, time.time()
        self._roots.scope_grew = False
        for number in range(1, len(tables.pages) + 1):
            page = tables.pages[number]
            if page.lane == TAKEN or transitions.awaits_a_lead(page):
                continue
            refusal = self._roots.refusal(page, page.url)
            if page.seen or page.stage == Stage.DONE:
                self._review_fetched(number, page, refusal)
                is_wanted = refresh and (not due or self._is_due(number, page, now))
                if is_wanted and (page.stage == Stage.DONE or page.skipped == "robots") and not refusal:
                    transitions.forget_attempts(page)
                    self._admission.requeue(number, page)
            elif verify and page.stage == Stage.PREDICTED:
                transitions.force(page, forced=page.standing > Standing.TRAPPED and not refusal)
                self._admission.requeue(number, page)
            elif self._is_open_to_review(page, refusal, refresh=refresh):
                if page.standing == Standing.NOFOLLOW and not self._settings.obey_nofollow:
                    transitions.lift_nofollow(page, tables.pages[page.found_on])
                self._admission.requeue(number, page)
            if number % _BETWEEN_CHECKPOINTS == 0:
                tables.checkpoint()
        self._forget_withdrawn_rules()

    def _is_due(self, number: int, page: Page, now: float) -> bool:
        membership = self._tables.memberships.get(number)
        return is_due(page, now, self._settings.recrawl, duplicate=bool(membership and membership.reason))

    def _is_open_to_review(self, page: Page, refusal: str | None, *, refresh: bool) -> bool:
        """Whether today's settings might decide otherwise. What was learned stands while its switch is on."""
        settings, pages = self._settings, self._tables.pages
        if stand_in := self._admission.stand_in(page):
            is_predicted_so = page.twin and pages[page.twin].url == stand_in[0]
            return refusal == "blocked" or not is_predicted_so
        if refusal or page.skipped in ("scope", "blocked"):
            return page.skipped != refusal or page.stage != Stage.SKIPPED
        if page.stage == Stage.PREDICTED:
            rule = self._rulebook.rules.get(page.rule or "")
            stands = self._predict and rule and needs_evidence(rule)
            return not stands or pages[page.twin].stage == Stage.SKIPPED
        if page.skipped == "trap":
            return not settings.infinite_space.enabled
        if page.skipped == "robots":
            return refresh or not settings.obey_robots
        return page.stage == Stage.SKIPPED or limit_passed(page, settings) is not None

    def _review_fetched(self, number: int, page: Page, refusal: str | None) -> None:
        """Applies `block`, `follow` and the user's rules to a URL that was fetched, or lifts them again."""
        admission = self._admission
        if refusal == "scope" and not self._settings.follow:
            refusal = None  # imported, or fetched under a wider scope: only the user's patterns remove a page
        stand_in = admission.stand_in(page) if refusal != "blocked" and page.seen else None
        if stand_in and stand_in[1].origin != "user":
            stand_in = None
        was_held = page.stage == Stage.PREDICTED or page.skipped in ("scope", "blocked", "unsafe")
        is_freed_of_robots = page.skipped == "robots" and not self._settings.obey_robots
        if not (was_held or is_freed_of_robots or refusal or stand_in):
            return
        admission.finish(number, page)
        if stand_in:
            admission.replace(number, page, *stand_in)
        if refusal and not page.twin:
            admission.skip(number, page, refusal)
        if page.seen is None and page.stage == Stage.DONE:
            admission.requeue(number, page)
        self._tables.pages.put(number, page)

    def _forget_withdrawn_rules(self) -> None:
        """Those that the user has taken out of the configuration."""
        current = {rule.id for rule in self._rulebook.fixed.rules}
        for rule in list(self._rulebook.rules.values()):
            if rule.origin in ("user", "tracking") and rule.id not in current:
                self._rulebook.discard(rule)
