"""Applies the overrides and clicks that were left for the folder's writer."""

from dataclasses import dataclass

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.forgotten import Forgotten
from onefold.crawler.frontier.frontier import Frontier
from onefold.crawler.frontier.queues import TAKEN
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.states import destination
from onefold.dedup.urls.keys import seen_key
from onefold.run.sites import ON_SCOPE, apply_to_scope
from onefold.store.inbox import Inbox
from onefold.store.overrides import ON_CLUSTERS, OVERRIDE_FORMS
from onefold.store.reasons import Exclusion, RuleOrigin, RuleState
from onefold.store.records import Click, Override, Page, Rule, Stage
from onefold.store.store import last_applied
from onefold.store.tables import Tables

_RECENT = "recent_overrides"
_RECENT_KEPT = 100


def override_key(override: Override) -> str:
    names = map(seen_key, override.subjects[: OVERRIDE_FORMS[override.kind].named_by])
    return "\n".join((override.kind, *(sorted(names) if override.kind == "merge" else names)))


def recent_overrides(tables: Tables) -> list[Override]:
    """The last that were applied, undoings too, the latest last."""
    return tables.recall(_RECENT, list[Override]) or []


def apply_inbox(inbox: Inbox, tables: Tables, frontier: Frontier) -> None:
    effects = _Effects(tables, frontier)
    for serial, message in inbox.after(last_applied(tables)):
        if isinstance(message, Click):
            _count_click(tables, message)
        elif message.undo or _is_known(tables, message):
            _take(tables, effects, replace(message, serial=serial))
        tables.remember("inbox", serial)


def _is_known(tables: Tables, override: Override) -> bool:
    """Whether the store knows an override's URLs. One that was restored from a backup may not."""
    urls = override.subjects if override.kind in ON_CLUSTERS else ()
    return all(tables.number_of(seen_key(url)) for url in urls)


def _take(tables: Tables, effects: "_Effects", override: Override) -> None:
    """Stores and applies an override, which replaces an earlier one with its key.

    An undo only removes that.
    """
    key = override_key(override)
    before = tables.overrides.get(key)
    if before and (override.undo or before.subjects != override.subjects):
        tables.overrides.delete(key)
        effects.apply(replace(before, undo=True))
    if not override.undo:
        tables.overrides.put(key, override)
        effects.apply(override)
    tables.remember(_RECENT, [*recent_overrides(tables), override][-_RECENT_KEPT:])


def _count_click(tables: Tables, click: Click) -> None:
    number = tables.number_of(seen_key(click.url))
    if end := number and destination(tables, number):
        tables.clicks.put(end[0], (tables.clicks.get(end[0]) or 0) + 1)
        tables.to_recluster.put(end[0], b"")


@dataclass
class _Effects:
    """Applies overrides to the frontier.

    `tables.lifted` keeps the predictions that one has set aside, for its undo.
    """

    tables: Tables
    frontier: Frontier

    def apply(self, override: Override) -> None:
        if override.kind == "rule-off":
            self._switch_rule(override)
        elif override.kind == "forget":
            self._renew_forgotten()
        elif override.kind in ON_SCOPE:
            apply_to_scope(self.tables, self.frontier, override)
        elif override.kind in ON_CLUSTERS:
            self._apply_to_urls(override)

    def _renew_forgotten(self) -> None:
        """Queues what an undo has given back. The erasing itself is done by `forgetting.py`."""
        forgotten = self.frontier.roots.forgotten = Forgotten.of(self.tables)
        for number, page in self.tables.pages.items():
            if page.skipped == Exclusion.FORGOTTEN and page.url not in forgotten:
                self.frontier.admission.requeue(number, page)

    def _switch_rule(self, override: Override) -> None:
        if not (rule := self.frontier.rulebook.rules.get(override.subjects[0])):
            return
        self.frontier.rulebook.touch(rule).off = not override.undo
        self.frontier.rulebook.load_fixed_rules()
        if override.undo:
            self._restore([number for number, (name, _) in self.tables.lifted.items() if name == rule.id])
        else:
            for number in self.tables.rule_urls.get(rule.id):
                self._lift(number, page := self.tables.pages[number])
                transitions.force(
                    page, forced=rule.origin != RuleOrigin.TRAP
                )  # No other rule takes this one's place.
                self.tables.pages.put(number, page)
            self.frontier.admission.requeue_all_of(rule)
        if rule.origin in (RuleOrigin.USER, RuleOrigin.TRACKING):
            self.frontier.review.run()

    def _apply_to_urls(self, override: Override) -> None:
        overrides = Overrides(self.tables)
        subjects = overrides.subjects(override)
        for number in filter(None, subjects):
            self.tables.dirty.put(number, b"")
            page = self.tables.pages[number]
            if page.stage == Stage.PREDICTED and not override.undo:
                self._stop_predicting(number, page)
            elif override.undo and override.kind != "merge" and not _is_named(overrides, number):
                transitions.force(page, forced=False)
                self.tables.pages.put(number, page)
                self._restore([number])

    def _stop_predicting(self, number: int, page: Page) -> None:
        """Ends a URL's prediction.

        Only a fetched URL can be pinned or split, so one that never was is queued.
        """
        self._lift(number, page)
        transitions.force(page)
        if page.seen:
            self.frontier.admission.finish(number, page)
            self.tables.pages.put(number, page)
        else:
            self.frontier.admission.requeue(number, page)

    def _lift(self, number: int, page: Page) -> None:
        if page.rule:
            self.tables.lifted.put(number, (page.rule, page.twin))

    def _restore(self, numbers: list[int]) -> None:
        """Puts URLs back under their rules, unless another override still objects."""
        tables, overrides = self.tables, Overrides(self.tables)
        for number in numbers:
            name, twin = tables.lifted.get(number) or ("", 0)
            rule = self.frontier.rulebook.rules.get(name)
            if rule is None or rule.off or _is_named(overrides, number):
                continue
            tables.lifted.delete(number)
            if _may_return(page := tables.pages[number], rule):
                self.frontier.admission.withdraw(number, page)
                transitions.force(page, forced=False)
                if twin:
                    self.frontier.admission.predict(number, page, twin, rule)
                else:
                    self.frontier.admission.skip(number, page, Exclusion.TRAP, trap=rule)
                tables.pages.put(number, page)


def _is_named(overrides: Overrides, number: int) -> bool:
    return number in overrides.pins or number in overrides.splits


def _may_return(page: Page, rule: Rule) -> bool:
    """Whether a URL may go back under its rule. What a crawl has found out meanwhile is kept."""
    if (
        rule.state == RuleState.ENDED
        or page.lane == TAKEN
        or page.skipped in (Exclusion.ROBOTS, Exclusion.BLOCKED)
    ):
        return False
    return transitions.is_unfetched(page) or (rule.origin == RuleOrigin.USER and page.seen is not None)
