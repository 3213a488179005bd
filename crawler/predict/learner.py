"""Finds candidate rules, in a URL's spelling and in pairs of fetched copies, and notes where they fail."""

from collections import defaultdict

from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.policy.rules import HOPELESS, Agreement
from onefold.crawler.predict.candidates import Candidates
from onefold.crawler.predict.evidence import Evidence, is_front_page
from onefold.crawler.predict.precedence import Precedence
from onefold.dedup.rules.groups import group_of
from onefold.dedup.rules.rewrites import guesses, proposal, reduce
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.dedup.urls.parameters import has_params
from onefold.store.reasons import RuleKind, RuleOrigin
from onefold.store.records import Page, Rule
from onefold.store.views import RuleTables

_TRIED_AT_ONCE = 500  # A new rule is tried on this many of its host's latest pages.
_COPIES_THAT_PROPOSE = 12
_PROPOSALS_PER_PAGE = 3


class Learner:
    def __init__(
        self,
        tables: RuleTables,
        rulebook: Rulebook,
        candidates: Candidates,
        evidence: Evidence,
        precedence: Precedence,
    ) -> None:
        self._tables = tables
        self._rulebook = rulebook
        self._candidates = candidates
        self._evidence = evidence
        self._precedence = precedence
        self._origins: dict[str, list[str]] = defaultdict(list)  # by site, the best first
        self._considered = set(rulebook.rules)

    def guess(self, url: str) -> None:
        """Takes up the first rule under which a URL that is about to be fetched would be a known one."""
        origin, origins = origin_of(url), self._origins[site_of(url)]
        if origin not in origins:
            origins.append(origin)
            origins.sort(key=lambda known: self._precedence.key(f"{known}/"))
        for rule in guesses(url, better_origins=origins[: origins.index(origin)]):
            # A session id is often in every link, so that the URL without it is never seen.
            is_session = rule.kind == RuleKind.PARAMS and rule.origin == RuleOrigin.GUESSED
            if is_session or self._tables.number_of(seen_key(reduce(rule, url) or "")):
                self._adopt(rule)
                if not self._candidates.is_refuted(rule.id):
                    return

    def learn(self, number: int, page: Page) -> None:
        """Takes in a conclusive fetch."""
        outcomes = [self._try(rule, number, page) for rule in self._candidates.on_host_of(page.url)]
        if holds_text(page):
            self._propose(number, page, is_explained=Agreement.AGREED in outcomes)

    def _propose(self, number: int, page: Page, *, is_explained: bool) -> None:
        """Takes up the rules that would have told that a page is a copy of others."""
        copies = self._tables.by_content.get(observed(page).content, _COPIES_THAT_PROPOSE + 1)
        if len(copies) > _COPIES_THAT_PROPOSE:
            return
        others = [self._tables.pages[copy].url for copy in copies if copy != number]
        # With no plain URL, any variant may be fetched first, so each needs a rule to each other.
        if is_explained and not all(map(has_params, (page.url, *others))):
            return
        for other in sorted(others, key=self._precedence.key)[:_PROPOSALS_PER_PAGE]:
            twin, url = sorted((page.url, other), key=self._precedence.key)
            if rule := proposal(url, twin):
                self._adopt(rule)

    def _adopt(self, rule: Rule) -> None:
        if rule.id not in self._considered:
            self._considered.add(rule.id)
            if self._candidates.add(rule):
                for number in reversed(self._tables.host_pages.last(rule.host, _TRIED_AT_ONCE)):
                    self._try(rule, number, self._tables.pages[number])

    def _try(self, rule: Rule, number: int, page: Page) -> Agreement | None:
        """Compares a fetched URL with its twin.

        Outside the sample only a difference counts, so that luck never makes a rule more trusted.
        """
        if reduce(rule, page.url) is None:
            return None
        if (pair := self._evidence.pair(rule, number, page)) is None:
            if holds_text(page):
                self._candidates.hold(rule, number, page)
            return None
        outcome = self._evidence.outcome(pair)
        if outcome == Agreement.DIFFERED and not is_front_page(rule, page.url):
            group = group_of(rule, page.url)
            if rule.failed_in.count(group) < HOPELESS:
                self._rulebook.touch(rule).failed_in.append(group)
                rule.sample += [] if number in rule.sample else [number]
                self._candidates.unsettled.add(rule.id)
        return outcome
