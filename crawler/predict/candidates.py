"""Keeps the guessed and learned rules that are still in play, and finds the twins that they give a URL."""

from collections import defaultdict

from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.policy.rules import HOPELESS
from onefold.dedup.rules.groups import needs_evidence
from onefold.dedup.rules.rewrites import reduce
from onefold.dedup.states import destination, holds_text
from onefold.dedup.urls.keys import origin_of, seen_key
from onefold.store.reasons import RuleKind, RuleOrigin, RuleState
from onefold.store.records import Page, Rule, Stage
from onefold.store.views import RuleTables

_RULES_PER_HOST = 48


class Candidates:
    def __init__(self, tables: RuleTables, rulebook: Rulebook, with_credentials: set[str]) -> None:
        self._tables = tables
        self._rulebook = rulebook
        self._with_credentials = with_credentials  # origins
        self._by_origin: dict[str, list[Rule]] = defaultdict(list)
        self.unsettled: set[str] = set()
        """The rules with a pair that has differed since their last round."""
        for rule in rulebook.rules.values():
            if needs_evidence(rule) and not self._crosses_a_login(rule):
                self._by_origin[rule.host].append(rule)
                if len(rule.failed_in) != rule.differed:
                    self.unsettled.add(rule.id)

    def add(self, rule: Rule) -> bool:
        """Adds a rule. If its host has too many, it replaces one without support, or else returns False."""
        if self._crosses_a_login(rule):
            return False
        own = self._by_origin[rule.host]
        if len(own) >= _RULES_PER_HOST:
            idle = next(filter(_is_idle, own), None)
            if idle is None:
                return False
            own.remove(idle)
            self._rulebook.discard(idle)
        own.append(self._rulebook.touch(rule))
        return True

    def _crosses_a_login(self, rule: Rule) -> bool:
        """Whether a rule pairs a public origin with a private one.

        It would hide public pages, or show private URLs.
        """
        return len({origin in self._with_credentials for origin in _origins_of(rule)}) > 1

    def on_host_of(self, url: str) -> list[Rule]:
        return [rule for rule in self._by_origin.get(origin_of(url), ()) if not rule.off]

    def covering(self, url: str) -> list[Rule]:
        """The rules under which a URL may be a copy."""
        return [rule for rule in self.on_host_of(url) if reduce(rule, url) and not self.is_refuted(rule.id)]

    def is_refuted(self, name: str) -> bool:
        """Whether a rule has only ever failed, so that no URL need wait for it."""
        rule = self._rulebook.rules.get(name)
        return rule is None or rule.off or (rule.differed >= HOPELESS and not rule.support)

    def origins_behind(self, origin: str) -> set[str]:
        """The origin itself, and those that its rules take for its originals."""
        rules = (rule for rule in self.on_host_of(f"{origin}/") if not self.is_refuted(rule.id))
        return {origin}.union(*map(_origins_of, rules))

    def twin(self, rule: Rule, number: int, page: Page) -> tuple[int, Page] | None:
        """A URL's twin: the reduced URL itself, or another that reduces to it. One with text if possible."""
        tables, fallback = self._tables, None
        if (reduced := reduce(rule, page.url)) is None:
            return None
        for other in (tables.number_of(seen_key(reduced)), tables.twins.get(rule.id + reduced)):
            end = destination(tables, other) if other and other != number else None
            if end and end[0] != number and end[1].stage != Stage.SKIPPED:
                if holds_text(end[1]):
                    return end
                fallback = fallback or end
        return fallback

    def hold(self, rule: Rule, number: int, page: Page) -> None:
        """Makes a URL the twin of all that a rule reduces to the same, since the reduced URL gave no page."""
        self._tables.twins.put(f"{rule.id}{reduce(rule, page.url)}", number)

    def mirrored_links(self, rule: Rule, twin: int) -> list[tuple[int, str]]:
        """A twin's links, each with where it would lead from the twin's copy under a prefix rule."""
        found = []
        for target in self._tables.link_targets(twin):
            page = self._tables.pages[target]
            is_page = page.role == "page" and (page.stage == Stage.QUEUED or holds_text(page))
            is_original = page.url.startswith(rule.target) and not reduce(rule, page.url)
            if is_page and is_original and target not in rule.absolute_links:
                found.append((target, rule.source + page.url.removeprefix(rule.target)))
        return found


def mirrors_links(rule: Rule) -> bool:
    """Whether a rule's copies link to one another, as a mirror's pages do, and not back to their twins."""
    return rule.kind == RuleKind.PREFIX and len(rule.absolute_links) < 100


def _is_idle(rule: Rule) -> bool:
    return (
        rule.origin == RuleOrigin.LEARNED
        and rule.state != RuleState.ACTIVE
        and rule.support <= 1
        and not rule.off
    )


def _origins_of(rule: Rule) -> set[str]:
    return {rule.host, origin_of(rule.target or rule.host)}
