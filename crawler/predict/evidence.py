"""Compares the URLs of a rule's sample with their twins, from what is stored now."""

from collections import Counter

from onefold.crawler.policy.rules import Agreement, TwinPair
from onefold.crawler.predict.candidates import Candidates, mirrors_links
from onefold.dedup.rules.rewrites import INDEX_FILE, reduce
from onefold.dedup.states import destination, holds_text, observed
from onefold.dedup.urls.keys import seen_key
from onefold.store.reasons import RuleKind
from onefold.store.records import Page, Rule, Stage
from onefold.store.views import RuleTables


class Evidence:
    def __init__(self, tables: RuleTables, candidates: Candidates) -> None:
        self._tables = tables
        self._candidates = candidates
        self._own_links: dict[tuple[str, int, int], list[int]] = {}  # by rule, copy and twin

    def pair(self, rule: Rule, number: int, page: Page) -> TwinPair | None:
        """A URL with its twin under a rule, if that twin holds text."""
        twin = self._candidates.twin(rule, number, page)
        if twin is None or twin[1].stage == Stage.QUEUED or not holds_text(twin[1]):
            return None
        is_linked = number in self._tables.link_targets(twin[0])
        return TwinPair(number, page.url, twin[0], observed(twin[1]).content, is_linked)

    def outcome(self, pair: TwinPair) -> Agreement:
        pages, end = self._tables.pages, destination(self._tables, pair.number)
        if end is None or end[0] == pair.twin:
            return Agreement.UNTOLD  # A redirect is a fact for the owner, which a rule would only hide.
        if not all(map(_is_settled, (pages[pair.number], end[1], pages[pair.twin]))):
            return Agreement.UNTOLD
        return Agreement.AGREED if observed(end[1]).content == pair.key else Agreement.DIFFERED

    def sample_of(self, rule: Rule, unfetched: set[int]) -> list[TwinPair]:
        """A rule's sample with its outcomes.

        A copy that alone links to a new page counts as different, since skipped copies may hide more such
        pages.
        """
        tables = self._tables
        numbers = {*rule.sample, *(tables.number_of(seen_key(url)) for url, _ in rule.counter_examples)}
        found = (self.pair(rule, number, tables.pages[number]) for number in sorted(numbers - unfetched))
        pairs = [pair._replace(outcome=self.outcome(pair)) for pair in found if pair]
        own = {pair.number: self._links_of(rule, pair) for pair in pairs if pair.outcome == Agreement.AGREED}
        linkers = Counter(target for targets in own.values() for target in targets)
        hiding = {
            number
            for number, targets in own.items()
            if any(linkers[target] == 1 and self._is_new_page(rule, target) for target in targets)
        }
        return [
            pair._replace(outcome=Agreement.DIFFERED) if pair.number in hiding else pair for pair in pairs
        ]

    def _is_new_page(self, rule: Rule, number: int) -> bool:
        tables, page = self._tables, self._tables.pages[number]
        if not (page.found_on and holds_text(page) and tables.by_content.count(observed(page).content) == 1):
            return False
        source = tables.pages[page.found_on].url
        return page.fruitful and reduce(rule, source) is not None and not is_front_page(rule, source)

    def _links_of(self, rule: Rule, pair: TwinPair) -> list[int]:
        """The URLs that a copy links to and its twin does not, once both are reduced by the rule."""
        if (key := (rule.id, pair.number, pair.twin)) not in self._own_links:
            tables = self._tables
            ours = {target: tables.pages[target].url for target in tables.link_targets(pair.number)}
            twin_urls = (tables.pages[target].url for target in (pair.twin, *tables.link_targets(pair.twin)))
            theirs = {reduce(rule, url) or url for url in twin_urls}
            self._own_links[key] = [n for n, url in ours.items() if (reduce(rule, url) or url) not in theirs]
            if mirrors_links(rule):
                urls, mirrored = {pair.url, *ours.values()}, self._candidates.mirrored_links(rule, pair.twin)
                rule.absolute_links += [target for target, url in mirrored if url not in urls]
        return self._own_links[key]


def is_front_page(rule: Rule, url: str) -> bool:
    """Whether a URL is a mirror's front page, which often differs even where all other pages agree."""
    return rule.kind == RuleKind.PREFIX and INDEX_FILE.sub("", url) == rule.source


def _is_settled(page: Page) -> bool:
    """Whether its latest request is over, and had a conclusive answer."""
    return page.stage == Stage.DONE and page.seen is not None and not page.failure
