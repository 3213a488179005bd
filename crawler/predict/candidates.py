"""The guessed and learned rules that are still in play, and the twins that they give a URL."""

from collections import defaultdict

from onefold.crawler.frontier.rulebook import Rulebook
from onefold.dedup.rules import trust
from onefold.dedup.rules.rewrites import reduce
from onefold.dedup.rules.trust import needs_evidence
from onefold.dedup.states import destination, holds_text
from onefold.dedup.urls.keys import origin_of, seen_key
from onefold.store.records import Page, Rule, Stage
from onefold.store.views import RuleTables

_RULES_PER_HOST = 48


class Candidates:
    def __init__(self, tables: RuleTables, rulebook: Rulebook, with_credentials: set[str]) -> None:
        self._tables = tables
        self._rulebook = rulebook
        self._with_credentials = with_credentials  # origins
        self._by_origin: dict[str, list[Rule]] = defaultdict(list)  # those that lead from it or to it
        for rule in rulebook.rules.values():
            if needs_evidence(rule) and not trust.is_over(rule) and not self._crosses_a_login(rule):
                self._list(rule)

    def add(self, rule: Rule) -> bool:
        """On a full host, it replaces a rule that has found no support. False if there is none."""
        if self._crosses_a_login(rule):
            return False
        own = [known for known in self._by_origin[rule.host] if known.host == rule.host]
        if len(own) >= _RULES_PER_HOST:
            idle = next(filter(_is_idle, own), None)
            if idle is None:
                return False
            self.remove(idle)
            self._rulebook.discard(idle)
        self._list(self._rulebook.touch(rule))
        return True

    def remove(self, rule: Rule) -> None:
        for origin in _origins_of(rule):
            self._by_origin[origin] = [listed for listed in self._by_origin[origin] if listed is not rule]

    def _crosses_a_login(self, rule: Rule) -> bool:
        """Visitors would lose the public pages that it spared, or be shown the private URLs."""
        return len({origin in self._with_credentials for origin in _origins_of(rule)}) > 1

    def _list(self, rule: Rule) -> None:
        for origin in _origins_of(rule):
            self._by_origin[origin].append(rule)

    def concerning(self, url: str) -> list[Rule]:
        """The rules under which a URL may be a copy or a twin."""
        return [rule for rule in self._by_origin.get(origin_of(url), ()) if not rule.off]

    def matching(self, url: str) -> list[tuple[Rule, str]]:
        """The rules under which a URL may be a copy, each with what it reduces the URL to."""
        return [(rule, reduced) for rule in self.concerning(url) if (reduced := reduce(rule, url))]

    def twin(self, rule: Rule, reduced: str, number: int) -> tuple[int, Page] | None:
        """A URL's twin: the reduced URL itself, or another that reduces to it. One with text if possible."""
        tables, fallback = self._tables, None
        for other in (tables.number_of(seen_key(reduced)), self.holder(rule, reduced)):
            end = destination(tables, other) if other and other != number else None
            if end and end[0] != number and end[1].stage != Stage.SKIPPED:
                if holds_text(end[1]):
                    return end
                fallback = fallback or end
        return fallback

    def holder(self, rule: Rule, reduced: str) -> int:
        """The URL that is fetched for all that a rule reduces to this, or 0."""
        return self._tables.twins.get(rule.id + reduced) or 0

    def hold(self, rule: Rule, reduced: str, number: int) -> None:
        self._tables.twins.put(rule.id + reduced, number)

    def scope(self, rule: Rule, number: int, page: Page, twin: int) -> trust.Scope:
        return trust.scope_of(rule, page.url, twin_links_to_it=number in self._tables.link_targets(twin))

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
    return rule.kind == "prefix" and len(rule.absolute_links) < 100


def _is_idle(rule: Rule) -> bool:
    has_failed = rule.state == "ended" and bool(rule.differing)
    return rule.origin == "learned" and (rule.support <= 1 or has_failed) and not rule.off


def _origins_of(rule: Rule) -> set[str]:
    return {rule.host, origin_of(rule.target or rule.host)}
