"""Decides whether a known URL is queued, replaced by its twin, left for later or left out."""

from collections.abc import Callable

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.queues import PARKED, TAKEN, Queues
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.states import destination, holds_text
from onefold.dedup.urls.actions import is_action
from onefold.dedup.urls.keys import origin_of
from onefold.store.reasons import Exclusion, Failure, FoundBy, RuleKind, RuleOrigin, RuleState
from onefold.store.records import Page, Priority, Rule, Stage
from onefold.store.views import (
    AdmissionTables,
)


class Admission:
    def __init__(
        self,
        tables: AdmissionTables,
        settings: CrawlSettings,
        roots: Roots,
        rulebook: Rulebook,
        queues: Queues,
        enter_twin: Callable[[str, Lead], int],
        *,
        offline: bool,
    ) -> None:
        self._tables = tables
        self._settings = settings
        self._roots = roots
        self._rulebook = rulebook
        self._queues = queues
        self._enter_twin = enter_twin
        self.offline = offline
        """It is set for an import, which must not fetch what the archive only links to."""
        self.verifying = False

    # Deciding.

    def requeue(self, number: int, page: Page) -> None:
        """Decides afresh on a URL, whatever was decided before."""
        self.withdraw(number, page)
        self.place(number, page)
        self._tables.pages.put(number, page)

    def requeue_all_of(self, rule: Rule) -> None:
        for number in self._tables.rule_urls.get(rule.id):
            self.requeue(number, self._tables.pages[number])

    def place(self, number: int, page: Page) -> None:
        """Gives a reopened URL its stage. The caller stores the page."""
        refusal = (
            Exclusion.FORGOTTEN if self._respells_forgotten(page) else self._roots.refusal(page, page.url)
        )
        if refusal not in (Exclusion.BLOCKED, Exclusion.FORGOTTEN) and (found := self.fixed_twin(page)):
            twin_url, rule = found
            twin_refusal = self._roots.refusal(page, twin_url) if page.depth else None
            if twin_refusal == Exclusion.BLOCKED or (twin_refusal and rule.kind == RuleKind.HOST):
                refusal = twin_refusal
            elif not twin_refusal and self.replace(number, page, twin_url, rule):
                return
        if refusal:
            self.skip(number, page, refusal)
        elif self.offline:
            self.skip(number, page, Exclusion.SCOPE, "An imported archive links to it but does not hold it.")
        elif _is_unsafe(page):
            self.skip(number, page, Exclusion.UNSAFE)
        elif page.seen or page.forced:
            self._queues.add(number, page)
        else:
            self._admit(number, page)

    def _respells_forgotten(self, page: Page) -> bool:
        """Whether a URL is an erased one with a tracking parameter, which even --verify must not fetch."""
        forgotten = self._roots.forgotten
        found = self._rulebook.fixed.twin_of(page.url) if forgotten and page.seen is None else None
        return found is not None and found[0] in forgotten

    def _admit(self, number: int, page: Page) -> None:
        """Queues a URL that is in scope and was never fetched, unless something else speaks against it."""
        settings = self._settings
        is_trapped = page.priority == Priority.TRAPPED
        if page.priority == Priority.NOFOLLOW and settings.obey_nofollow:
            self.skip(number, page, Exclusion.NOFOLLOW)
        elif is_trapped and (trap := self.infinite_space(self._tables.pages[page.found_on])):
            self.skip(number, page, Exclusion.TRAP, trap=trap)
        elif _is_unwanted_type(page, settings):
            self.skip(number, page, Exclusion.TYPE)
        elif limit := limit_passed(page, settings):
            failure = Failure.TOO_MANY_REDIRECTS if page.hops > settings.limits.redirect_hops else None
            self.skip(number, page, Exclusion.LIMIT, limit, failure=failure)
        else:
            self._queues.add(number, page)

    def fixed_twin(self, page: Page) -> tuple[str, Rule] | None:
        """The twin that a fixed rule puts in a URL's place, with that rule.

        A forced fetch ignores such rules, except those for duplicate hosts.
        """
        found = self._rulebook.fixed.twin_of(page.url)
        if found is None or found[1].kind == RuleKind.HOST:
            return found
        is_asked_itself = page.forced or self.verifying or page.role in ("sitemap", "probe")
        return None if is_asked_itself else found

    def replace(self, number: int, page: Page, twin_url: str, rule: Rule) -> bool:
        """Queues a twin in a URL's place. A fetched page yields only to a user's rule and a fetched twin."""
        if page.seen and rule.origin != RuleOrigin.USER:
            return False
        found_on = page.found_on if page.priority == Priority.TRAPPED else number
        twin = self._enter_twin(
            twin_url, Lead(found_on, FoundBy.RULE, page.depth, page.priority, page.role, page.hops)
        )
        end = destination(self._tables, twin)
        if end and end[0] == number and rule.kind != RuleKind.HOST:
            return False  # The clean URL redirects to this one.
        rule = self._rulebook.touch(rule)
        self._rulebook.note_example(rule, page.url, twin_url)
        if page.seen and not (end and holds_text(end[1])):
            transitions.finish(page)
            self._tables.waiting.add(twin, number)
        else:
            self.predict(number, page, twin, rule)
        return True

    def infinite_space(self, page: Page) -> Rule | None:
        """The trap of the URLs that share this page's content, unless it is switched off."""
        content = self._settings.infinite_space.enabled and page.seen and page.seen.content
        if not (content and (first := self._tables.by_content.get(content, 1))):
            return None
        url = self._tables.pages[first[0]].url
        description = f"Infinite space: more and more URLs repeat {url}, so their links are not followed"
        trap = self._rulebook.trap(RuleKind.INFINITE_SPACE, origin_of(url), url, description)
        trap.state = RuleState.ACTIVE
        return None if trap.off else trap

    # Changing a URL's stage. The caller stores the page.

    def withdraw(self, number: int, page: Page) -> None:
        """Takes a URL out of its lane, or from under its rule, for the caller to give it a stage."""
        if page.lane:
            self._queues.remove(number, page)
        if page.rule:
            self._tables.rule_urls.remove(page.rule, number)
        if page.twin or (page.seen and page.stage == Stage.SKIPPED):
            self._tables.dirty.put(number, b"")
        transitions.reopen(page)

    def finish(self, number: int, page: Page, failure: str | None = None, detail: str | None = None) -> None:
        self.withdraw(number, page)
        transitions.finish(page, failure, detail)

    def skip(
        self,
        number: int,
        page: Page,
        reason: Exclusion,
        detail: str | None = None,
        trap: Rule | None = None,
        failure: str | None = None,
    ) -> None:
        transitions.skip(page, reason, detail, trap, failure)
        if page.seen:
            self._tables.dirty.put(number, b"")
            self._reopen_predictions_of(number)
        if trap:
            self._tables.rule_urls.add(trap.id, number)
            self._rulebook.note_example(trap, page.url)
        self.release(number)

    def _reopen_predictions_of(self, twin: int) -> None:
        """Queues the URLs that were predicted to equal a page which is now left out.

        Fixed rules still hold.
        """
        for number in self._tables.aliases.get(twin):
            page = self._tables.pages[number]
            if page.twin == twin and not self.fixed_twin(page):
                self.requeue(number, page)

    def predict(self, number: int, page: Page, twin: int, rule: Rule) -> None:
        transitions.predict(page, twin, rule)
        if page.seen is None:
            self._tables.rule_urls.add(rule.id, number)
        self._tables.dirty.put(number, b"")
        self.release(number)

    def release(self, twin: int) -> None:
        """Decides anew on the fetched pages that a user's rule would put under this URL."""
        waiting = self._tables.waiting.get(twin)
        if waiting:
            self._tables.waiting.delete(twin)
        for number in waiting:
            page = self._tables.pages[number]
            if page.stage == Stage.DONE and self.fixed_twin(page):
                self.requeue(number, page)

    # Leaving URLs for later.

    def put_off(self, number: int, page: Page, failure: str | None, detail: str | None) -> None:
        """Leaves a URL for the next run, and keeps what is known of it.

        No `failure` means that robots.txt failed.
        """
        self.withdraw(number, page)
        if page.seen is None and failure in (None, Failure.PRIVATE):
            self.skip(number, page, Exclusion.PRIVATE if failure else Exclusion.ROBOTS, detail)
        else:
            transitions.finish(page, failure or Failure.ROBOTS_UNREACHABLE, detail)
            self.release(number)
        self._tables.pages.put(number, page)
        self._tables.unanswered.put(number, b"")

    def shelve_until_linked(self, number: int, page: Page, reason: Exclusion) -> None:
        """Skips a URL until something leads to it anew."""
        self.withdraw(number, page)
        self.skip(number, page, reason)
        self._tables.pages.put(number, page)
        self._tables.unanswered.delete(number)

    def resume(self) -> None:
        """Puts back in line what an earlier run had taken or parked."""
        for shelf in (TAKEN, PARKED):
            for number in self._queues.shelved(shelf):
                self.requeue(number, self._tables.pages[number])


def _is_unsafe(page: Page) -> bool:
    """Whether asking for a URL may change the site.

    A seed or a sitemap's entry is trusted, however it looks.
    """
    is_vouched_for = page.found_by == FoundBy.SEED or page.in_sitemap or page.role == "asset"
    return not is_vouched_for and (page.unsafe or is_action(page.url))


def _is_unwanted_type(page: Page, settings: CrawlSettings) -> bool:
    if page.role == "asset":
        return not settings.assets
    return page.role == "sitemap" and not settings.sitemaps


def limit_passed(page: Page, settings: CrawlSettings) -> str | None:
    """A sentence on the limit that a URL lies beyond, if there is one."""
    limits, max_depth = settings.limits, settings.max_depth
    if len(page.url) > limits.url_length:
        return f"The URL is longer than crawl.limits.url_length ({limits.url_length})."
    if page.role == "sitemap" and page.hops > limits.sitemap_depth:
        return f"Sitemap indexes nest deeper than crawl.limits.sitemap_depth ({limits.sitemap_depth})."
    if page.hops > limits.redirect_hops:
        return f"It lies more than crawl.limits.redirect_hops ({limits.redirect_hops}) redirects away."
    # A sitemap is of no use if the pages that it lists would lie too deep.
    deepest = page.depth + 1 if page.role == "sitemap" else page.depth
    if max_depth is not None and deepest > max_depth:
        return f"It lies deeper than --max-depth ({max_depth})."
    return None
