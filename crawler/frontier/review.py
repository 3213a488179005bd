"""Goes through the known URLs when the settings have changed, or the user asks for some to be fetched."""

import math
from collections.abc import Iterable

from onefold import clock
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission, limit_passed
from onefold.crawler.frontier.queues import TAKEN
from onefold.crawler.frontier.recrawl import due_time
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.settings import CrawlSettings, Recrawl
from onefold.dedup.rules.trust import needs_evidence
from onefold.store.records import Outlook, Page, Stage, Standing
from onefold.store.views import (
    ReviewTables,
)

_BLOCKS_A_CHECKPOINT = 800
_SCHEDULE = "outlooks_under"
_UP_TO_THE_SITE = ("robots", "private")  # these reasons may lapse with no change to a setting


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
        self._review(self._tables.pages.blocks, refresh=refresh, due=due, verify=verify)

    def catch_up(self, *, due: bool = False, wider: bool = False) -> None:
        """A review under unchanged settings: of what has fallen due, or what a wider scope takes in."""
        outlooks, now = self._outlooks(), clock.now()
        blocks = [
            block
            for block in self._tables.pages.blocks
            if not (outlook := outlooks.get(block))
            or (due and outlook.due <= now)
            or (wider and outlook.waits_for_scope)
        ]
        self._review(blocks, refresh=due, due=due, verify=False)

    def look_ahead(self) -> None:
        """Notes for `catch_up` when each block that has changed will next need a look."""
        tables, outlooks = self._tables, self._outlooks()
        for block in tables.pages.blocks:
            if block not in outlooks:
                pages = [entry for entry in tables.pages.in_block(block) if _is_reviewed(entry[1])]
                due = min((self._next_look(*entry) for entry in pages), default=math.inf)
                waits = any(page.stage == Stage.QUEUED or page.skipped == "scope" for _, page in pages)
                tables.outlooks.put(block, Outlook(due, waits))

    def _outlooks(self) -> dict[int, Outlook]:
        tables = self._tables
        if tables.recall(_SCHEDULE, Recrawl) != self._settings.recrawl:
            tables.outlooks.clear()
            tables.remember(_SCHEDULE, self._settings.recrawl)
        return dict(tables.outlooks.items())

    def _review(self, blocks: Iterable[int], *, refresh: bool, due: bool, verify: bool) -> None:
        tables, now = self._tables, clock.now()
        self._roots.scope_grew = False
        for count, block in enumerate(blocks, 1):
            for number, page in tables.pages.in_block(block):
                if _is_reviewed(page):
                    is_wanted = refresh and (not due or self._due_time(number, page) <= now)
                    self._review_url(number, page, is_wanted=is_wanted, refresh=refresh, verify=verify)
            if count % _BLOCKS_A_CHECKPOINT == 0:
                tables.checkpoint()
        self._forget_withdrawn_rules()

    def _review_url(self, number: int, page: Page, *, is_wanted: bool, refresh: bool, verify: bool) -> None:
        refusal = self._roots.refusal(page, page.url)
        if _was_asked_for(page):
            self._review_fetched(number, page, refusal)
            if is_wanted and (page.stage == Stage.DONE or page.skipped == "robots") and not refusal:
                transitions.forget_attempts(page)
                self._admission.requeue(number, page)
        elif verify and page.stage == Stage.PREDICTED:
            transitions.force(page, forced=page.standing > Standing.TRAPPED and not refusal)
            self._admission.requeue(number, page)
        elif self._is_open_to_review(page, refusal, refresh=refresh):
            if page.standing == Standing.NOFOLLOW and not self._settings.obey_nofollow:
                transitions.lift_nofollow(page, self._tables.pages[page.found_on])
            self._admission.requeue(number, page)

    def _next_look(self, number: int, page: Page) -> float:
        if _was_asked_for(page):
            return self._due_time(number, page)
        return 0.0 if page.skipped in _UP_TO_THE_SITE else math.inf

    def _due_time(self, number: int, page: Page) -> float:
        membership = self._tables.memberships.get(number)
        return due_time(page, self._settings.recrawl, duplicate=bool(membership and membership.reason))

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


def _is_reviewed(page: Page) -> bool:
    return page.lane != TAKEN and not transitions.awaits_a_lead(page)


def _was_asked_for(page: Page) -> bool:
    return page.seen is not None or page.stage == Stage.DONE
