"""Chooses the known URLs that a refresh or a `--due` round asks for, and drops dead ones that nothing links
to.
"""

import math
from collections.abc import Set
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onefold import clock
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.policy.recheck import due_time, has_failed_for_good, is_dead, is_missing, is_turn_of
from onefold.crawler.settings import Recrawl
from onefold.dedup.rules.groups import needs_evidence
from onefold.dedup.rules.rewrites import reduce
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import site_of
from onefold.store.reasons import Exclusion, FoundBy, RuleKind
from onefold.store.records import Page, Priority, Rule, Stage
from onefold.store.views import ReviewTables

_REFRESHES, _TRAPS_SAMPLED = "refreshes", "traps_sampled"
# A refresh rechecks one URL that was a 404 for every so many others, and a few in any case.
_OTHERS_PER_MISSING, _FEW_MISSING = 20, 10
_COPIES_OF_A_NOTICE = 5


class Rechecks:
    def __init__(
        self, tables: ReviewTables, settings: Recrawl, rulebook: Rulebook, admission: Admission
    ) -> None:
        self._tables = tables
        self._settings = settings
        self._rulebook = rulebook
        self._admission = admission
        self._refreshes = tables.recall(_REFRESHES, int) or 0
        self._linked: NDArray[np.bool_] | None = None
        self._missing: list[tuple[float, int]] = []  # when each was last asked for
        self._missing_asked: list[int] = []
        self.failing_orphans: set[int] = set()
        """Indexed pages that failed in the last run too, and that nothing links to."""

    def due_time(self, number: int, page: Page) -> float:
        if page.lapsed or (page.stage == Stage.PREDICTED and not self._is_owed_a_fetch(page)):
            return math.inf
        if page.role == "sitemap" and page.depth <= 1 and number in self._tables.links and not page.failures:
            return 0.0  # A site's own sitemaps and feeds tell what is new, so every round reads them.
        membership = self._tables.memberships.get(number)
        return due_time(page, self._settings, clock.now(), duplicate=bool(membership and membership.reason))

    def consider(self, number: int, page: Page, *, due: bool) -> None:
        """Queues a fetched or predicted URL, if this refresh or round is to ask for it."""
        is_predicted, time = page.stage == Stage.PREDICTED, self.due_time(number, page)
        if time == math.inf or (due and time > clock.now()):
            return
        if is_predicted and not (due or is_turn_of(page, self._refreshes)):
            return
        if self._is_resting_orphan(number, page):
            return
        if self._may_lapse(number, page) and not self._is_linked(number):
            self._lapse(number, page)
        elif is_missing(page) and page.depth and not due:
            self._missing.append((page.checked, number))
        else:
            if rule := self._rule_of(page):
                self._rulebook.touch(rule).audits += 1
                transitions.force(page)
            self.ask(number, page)

    def ask(self, number: int, page: Page) -> None:
        transitions.forget_attempts(page)
        self._admission.requeue(number, page)

    def close_refresh(self, queued: int) -> None:
        """Queues the missing URLs that have waited longest, in proportion to the `queued` others."""
        self._tables.remember(_REFRESHES, self._refreshes + 1)
        self._missing.sort()
        room = max(queued // _OTHERS_PER_MISSING, _FEW_MISSING)
        self._missing_asked = [number for _, number in self._missing[:room]]
        del self._missing[:room]
        for number in self._missing_asked:
            self.ask(number, self._tables.pages[number])

    def takes_trap_samples(self, *, due: bool) -> bool:
        """Whether this run tries a few URLs of each trap.

        A refresh always does, and a round once in `first_hours`.
        """
        now, last = clock.now(), self._tables.recall(_TRAPS_SAMPLED, float) or 0.0
        if due and 0 <= now - last < self._settings.first_hours * 3600:
            return False
        self._tables.remember(_TRAPS_SAMPLED, now)
        return True

    def ask_for_the_rest(self) -> None:
        """Queues all missing URLs if one of them is back, since the others may be too."""
        if self._missing and any(holds_text(self._tables.pages[number]) for number in self._missing_asked):
            while self._missing:
                self.ask(number := self._missing.pop()[1], self._tables.pages[number])

    def retry_unanswered(self, *, due: bool) -> None:
        """Queues what an earlier run got no answer for. A round leaves out the URLs that keep failing."""
        for number, _ in self._tables.unanswered.items():
            page = self._tables.pages[number]
            if self._is_resting_orphan(number, page) or (
                due and page.failures > 1 and page.stage == Stage.DONE
            ):
                continue
            self._tables.unanswered.delete(number)
            if page.stage != Stage.PREDICTED:
                self.ask(number, page)

    def drop_failing_orphans(self, well_sites: Set[str], since: float) -> int:
        """Drops the unlinked pages that have failed for longer than an outage may last. Returns how many."""
        dropped = 0
        for number in self.failing_orphans:
            page = self._tables.pages[number]
            has_failed_now = page.stage == Stage.DONE and page.postponed >= since
            if (
                has_failed_now
                and has_failed_for_good(page, self._settings)
                and site_of(page.url) in well_sites
            ):
                dropped += holds_text(page)
                self._admission.shelve_until_linked(number, page, Exclusion.DROPPED)
        return dropped

    def _is_resting_orphan(self, number: int, page: Page) -> bool:
        """Whether a page is a failing orphan whose next try is not yet due.

        It also notes each failing orphan.
        """
        if not (page.failures and page.depth and holds_text(page)) or page.found_by == FoundBy.RULE:
            return False
        if self._is_linked(number):
            return False
        self.failing_orphans.add(number)
        return page.failures > 1 and page.stage == Stage.DONE and self.due_time(number, page) > clock.now()

    def _rule_of(self, page: Page) -> Rule | None:
        """The guessed or learned rule that predicted a URL."""
        rule = self._rulebook.rules.get(page.rule or "")
        return rule if rule and needs_evidence(rule) else None

    def _is_owed_a_fetch(self, page: Page) -> bool:
        """Whether a predicted URL must be checked some day.

        One that only a copy links to need not, since with a new session id in every link those would never
        end.
        """
        if (rule := self._rule_of(page)) is None:
            return False
        source = self._tables.pages.get(page.found_on)
        is_from_a_copy = source is not None and page.priority < Priority.FRUITFUL and reduce(rule, source.url)
        return rule.kind == RuleKind.PREFIX or not is_from_a_copy

    def _may_lapse(self, number: int, page: Page) -> bool:
        """Whether a URL is dead or a mere copy, so that it matters only while something links to it."""
        if page.depth == 0 or page.role == "probe" or page.found_by == FoundBy.RULE:
            return False
        membership = self._tables.memberships.get(number)
        if page.stage == Stage.DONE and membership and membership.reason in ("checksum", "text"):
            # An expired link often gives a notice, and not an error.
            is_notice = self._tables.by_content.count(observed(page).content) >= _COPIES_OF_A_NOTICE
            return page.forced or (is_notice and page.found_on > 0 and not self._serves_a_rule(number))
        return is_dead(page) or page.stage == Stage.PREDICTED

    def _serves_a_rule(self, number: int) -> bool:
        """Whether a URL is a twin or in a rule's sample.

        Without those, the rule could skip no more copies.
        """
        return number in self._kept_for_rules or bool(self._tables.aliases.get(number, 1))

    @cached_property
    def _kept_for_rules(self) -> set[int]:
        samples = (rule.sample for rule in self._rulebook.rules.values())
        return set(self._tables.twins.values()).union(*samples)

    def _lapse(self, number: int, page: Page) -> None:
        if holds_text(page):  # A text that is never rechecked must not outlive its original.
            self._admission.shelve_until_linked(number, page, Exclusion.DROPPED)
        else:
            transitions.lapse(page)
            self._tables.pages.put(number, page)
            self._tables.unanswered.delete(number)

    def _is_linked(self, number: int) -> bool:
        """Whether another URL leads to this one, by a link, a sitemap entry, a redirect or a canonical."""
        tables = self._tables
        if self._linked is None:
            self._linked = np.zeros(len(tables.pages) + 1, np.bool_)
            for source, links in tables.links.items():
                was_linked = self._linked[source]
                self._linked[np.frombuffer(links.targets, "<u4")] = True
                self._linked[source] = was_linked
        if number >= len(self._linked) or self._linked[number]:
            return True
        return any(each != number and not tables.pages[each].lapsed for each in tables.aliases.get(number))
