"""Goes through the known URLs when the settings have changed, or the user asks for some to be fetched."""

import math
from collections.abc import Iterable

import msgspec

from onefold import clock
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission, limit_passed
from onefold.crawler.frontier.queues import TAKEN
from onefold.crawler.frontier.rechecks import Rechecks
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.settings import CrawlSettings, Recrawl
from onefold.dedup.rules.groups import needs_evidence
from onefold.dedup.settings import DedupSettings
from onefold.store.reasons import Exclusion, RuleOrigin
from onefold.store.records import Outlook, Page, Priority, Stage
from onefold.store.views import ReviewTables

_BLOCKS_A_CHECKPOINT = 800
_SCHEDULE, _REVIEWED, _ROOTS_REVIEWED = "outlooks_made", "reviewed", "roots_reviewed"
_UP_TO_THE_SITE = (Exclusion.ROBOTS, Exclusion.PRIVATE)  # These reasons may end with no change to a setting.
# The settings under which a known URL would be decided on differently.
_CRAWL_DECIDERS = "follow block max_depth assets sitemaps obey_robots obey_nofollow infinite_space limits"
_DEDUP_DECIDERS = "predict ignore_params duplicate_hosts address_pairs"


class Review:
    def __init__(
        self,
        tables: ReviewTables,
        settings: CrawlSettings,
        roots: Roots,
        rulebook: Rulebook,
        admission: Admission,
        dedup: DedupSettings,
    ) -> None:
        self._tables = tables
        self._settings = settings
        self._roots = roots
        self._rulebook = rulebook
        self._admission = admission
        self._dedup = dedup
        self.rechecks = Rechecks(tables, settings.recrawl, rulebook, admission)

    def update(self, *, refresh: bool = False, due: bool = False, verify: bool = False) -> None:
        """Reviews all URLs if the settings have changed, and otherwise only the blocks that need it."""
        is_wider = len(self._roots.urls) != self._tables.recall(_ROOTS_REVIEWED, int)
        if (
            verify
            or (refresh and not due)
            or self._tables.recall(_REVIEWED, str) != self._deciding_settings()
        ):
            self.run(refresh=refresh, due=due, verify=verify)
        elif due or is_wider:
            self.catch_up(due=due, wider=is_wider)
            self._tables.remember(_ROOTS_REVIEWED, len(self._roots.urls))

    def run(self, *, refresh: bool = False, due: bool = False, verify: bool = False) -> None:
        """Reviews every URL."""
        self._tables.remember(_REVIEWED, "")  # If it is cut short, the next run does it again.
        self._review(self._tables.pages.blocks, refresh=refresh, due=due, verify=verify)
        if refresh and not due:
            self.rechecks.close_refresh(len(self._tables.queue))
        # URLs being fetched were skipped, so the review is not complete.
        if not self._tables.queue.count(TAKEN):
            self._tables.remember(_REVIEWED, self._deciding_settings())
        self._tables.remember(_ROOTS_REVIEWED, len(self._roots.urls))

    def _deciding_settings(self) -> str:
        """All that decisions on URLs depend on, as a string to compare.

        A scope that only grows is left out.
        """
        crawl = [getattr(self._settings, name) for name in _CRAWL_DECIDERS.split()]
        dedup = [getattr(self._dedup, name) for name in _DEDUP_DECIDERS.split()]
        return msgspec.json.encode([crawl, dedup, self._admission.offline, self._roots.revision]).decode()

    def catch_up(self, *, due: bool = False, wider: bool = False) -> None:
        """Reviews the blocks that have a URL which is due, or which a wider scope may take in."""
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
                waits = any(
                    page.stage == Stage.QUEUED or page.skipped == Exclusion.SCOPE for _, page in pages
                )
                tables.outlooks.put(block, Outlook(due, waits))

    def _outlooks(self) -> dict[int, Outlook]:
        """The stored outlooks by block.

        They are dropped if the schedule's settings change, or the clock goes back.
        """
        tables, now = self._tables, clock.now()
        settings, made = tables.recall(_SCHEDULE, tuple[Recrawl, float]) or (None, now)
        if settings != self._settings.recrawl or made > now:
            tables.outlooks.clear()
        tables.remember(_SCHEDULE, (self._settings.recrawl, now))
        return dict(tables.outlooks.items())

    def _review(self, blocks: Iterable[int], *, refresh: bool, due: bool, verify: bool) -> None:
        tables = self._tables
        self._roots.scope_grew = False
        for count, block in enumerate(blocks, 1):
            for number, page in tables.pages.in_block(block):
                if _is_reviewed(page):
                    self._review_url(number, page, due=due, refresh=refresh, verify=verify)
            if count % _BLOCKS_A_CHECKPOINT == 0:
                tables.checkpoint()
        self._forget_withdrawn_rules()

    def _review_url(self, number: int, page: Page, *, due: bool, refresh: bool, verify: bool) -> None:
        refusal = self._roots.refusal(page, page.url)
        if _was_asked_for(page):
            self._review_fetched(number, page, refusal)
            if refresh and (page.stage == Stage.DONE or page.skipped == Exclusion.ROBOTS) and not refusal:
                self.rechecks.consider(number, page, due=due)
        elif verify and page.stage == Stage.PREDICTED:
            transitions.force(page, forced=page.priority > Priority.TRAPPED and not refusal)
            self._admission.requeue(number, page)
        elif self._is_open_to_review(page, refusal, refresh=refresh):
            if page.priority == Priority.NOFOLLOW and not self._settings.obey_nofollow:
                transitions.lift_nofollow(page, self._tables.pages[page.found_on])
            self._admission.requeue(number, page)
        elif refresh and page.stage == Stage.PREDICTED:
            self.rechecks.consider(number, page, due=due)

    def _next_look(self, number: int, page: Page) -> float:
        if _was_asked_for(page) or page.stage == Stage.PREDICTED:
            return self.rechecks.due_time(number, page)
        return 0.0 if page.skipped in _UP_TO_THE_SITE else math.inf

    def _is_open_to_review(self, page: Page, refusal: Exclusion | None, *, refresh: bool) -> bool:
        """Whether today's settings might decide otherwise on an unfetched URL.

        Learned rules and traps stand while they are enabled.
        """
        settings, pages = self._settings, self._tables.pages
        if twin := self._admission.fixed_twin(page):
            is_predicted_so = page.twin and pages[page.twin].url == twin[0]
            return refusal == Exclusion.BLOCKED or not is_predicted_so
        if refusal or page.skipped in (Exclusion.SCOPE, Exclusion.BLOCKED):
            return page.skipped != refusal or page.stage != Stage.SKIPPED
        if page.stage == Stage.PREDICTED:
            rule = self._rulebook.rules.get(page.rule or "")
            stands = self._dedup.predict and rule and needs_evidence(rule)
            return not stands or pages[page.twin].stage == Stage.SKIPPED
        if page.skipped == Exclusion.TRAP:
            return not settings.infinite_space.enabled
        if page.skipped == Exclusion.ROBOTS:
            return refresh or not settings.obey_robots
        return page.stage == Stage.SKIPPED or limit_passed(page, settings) is not None

    def _review_fetched(self, number: int, page: Page, refusal: Exclusion | None) -> None:
        """Applies `block`, `follow` and the user's rules to a URL that was fetched, or lifts them again."""
        admission = self._admission
        if refusal == Exclusion.SCOPE and not self._settings.follow:
            # It was imported, or fetched under a wider scope. Only the user's own patterns remove such a
            # page.
            refusal = None
        twin = admission.fixed_twin(page) if refusal != Exclusion.BLOCKED and page.seen else None
        if twin and twin[1].origin != RuleOrigin.USER:
            twin = None
        was_held = page.stage == Stage.PREDICTED or page.skipped in (
            Exclusion.SCOPE,
            Exclusion.BLOCKED,
            Exclusion.UNSAFE,
        )
        is_freed = (page.skipped == Exclusion.ROBOTS and not self._settings.obey_robots) or (
            page.skipped == Exclusion.TRAP and not self._settings.infinite_space.enabled
        )
        if not (was_held or is_freed or refusal or twin):
            return
        admission.finish(number, page)
        if twin:
            admission.replace(number, page, *twin)
        if refusal and not page.twin:
            admission.skip(number, page, refusal)
        if page.seen is None and page.stage == Stage.DONE:
            admission.requeue(number, page)
        self._tables.pages.put(number, page)

    def _forget_withdrawn_rules(self) -> None:
        """Deletes the fixed rules that the user has taken out of the configuration."""
        current = {rule.id for rule in self._rulebook.fixed.rules}
        for rule in list(self._rulebook.rules.values()):
            if rule.origin in (RuleOrigin.USER, RuleOrigin.TRACKING) and rule.id not in current:
                self._rulebook.discard(rule)


def _is_reviewed(page: Page) -> bool:
    return page.lane != TAKEN and not transitions.awaits_a_lead(page)


def _was_asked_for(page: Page) -> bool:
    return page.seen is not None or page.stage == Stage.DONE
