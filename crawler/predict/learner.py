"""Finds URL rules, and weighs each fetched page as evidence for or against them."""

from collections import Counter, defaultdict
from itertools import pairwise

from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.predict.audits import Audits
from onefold.crawler.predict.candidates import Candidates, mirrors_links
from onefold.crawler.predict.precedence import Precedence
from onefold.dedup.rules import mirrors, trust
from onefold.dedup.rules.rewrites import INDEX_FILE, guesses, proposal, reduce
from onefold.dedup.states import destination, holds_text
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.store.records import Page, Rule, Stage, Standing
from onefold.store.views import RuleTables

ANOTHER_HOST = 0
"""What a URL waits for, in place of a URL's number, while its twin's host may yet find the twin."""

_TESTED_AT_ONCE = 500  # a new rule is tried on this many of its host's latest pages
_COPIES_THAT_PROPOSE = 12
_PROPOSALS_PER_PAGE = 3
_RULES_PER_WITNESS = 8
_FREE_EXCEPTIONS = 8
_SUMMONED = 12  # witnesses of one copy that no trap may stop; more may be a trap themselves
_NEAR = 2  # in the order of discovery


class Learner:
    def __init__(
        self,
        tables: RuleTables,
        rulebook: Rulebook,
        admission: Admission,
        discovery: Discovery,
        candidates: Candidates,
        audits: Audits,
        precedence: Precedence,
    ) -> None:
        self._tables = tables
        self._rulebook = rulebook
        self._admission = admission
        self._discovery = discovery
        self._candidates = candidates
        self._audits = audits
        self._precedence = precedence
        self._origins: dict[str, list[str]] = defaultdict(list)  # by site, the best first
        self.idle_trials: Counter[str] = Counter()
        """By rule: the URLs fetched to test it since one last told something about it."""

    # Finding rules.

    def guess(self, url: str) -> None:
        """Takes up the common rules that fit a URL which is about to be fetched."""
        origin, origins = origin_of(url), self._origins[site_of(url)]
        if origin not in origins:
            origins.append(origin)
            origins.sort(key=lambda known: self._precedence.key(f"{known}/"))
        for rule in guesses(url, better_origins=origins[: origins.index(origin)]):
            if rule.id not in self._rulebook.rules and (reduced := reduce(rule, url)):
                # A session id is often in every link, so that the URL without it is never seen.
                is_testable = rule.kind == "params" or self._tables.number_of(seen_key(reduced))
                if is_testable:
                    self._adopt(rule)

    def _propose(self, number: int, page: Page, gist: bytes) -> None:
        """Takes up the rules that would have told that a page is a copy of others."""
        copies = self._tables.gists.get(gist, _COPIES_THAT_PROPOSE + 1)
        if len(copies) > _COPIES_THAT_PROPOSE:
            return
        others = [self._tables.pages[copy].url for copy in copies if copy != number]
        for other in sorted(others, key=self._precedence.key)[:_PROPOSALS_PER_PAGE]:
            twin, url = sorted((page.url, other), key=self._precedence.key)
            rule = proposal(url, twin)
            if rule and rule.id not in self._rulebook.rules:
                self._adopt(rule)

    def _adopt(self, rule: Rule) -> None:
        if self._candidates.add(rule):
            for number in reversed(self._tables.host_pages.last(rule.host, _TESTED_AT_ONCE)):
                page = self._tables.pages[number]
                if reduced := reduce(rule, page.url):
                    self._test_as_copy(rule, reduced, number, page)

    # Weighing evidence.

    def learn(self, number: int, page: Page) -> None:
        """Takes in a conclusive fetch."""
        self._hear_witness(number, page)
        agreements = [self._test(rule, number, page) for rule in self._candidates.concerning(page.url)]
        if not holds_text(page):
            self._free_copies_of(number)
        elif page.seen and page.seen.gist and not any(agreements):
            self._propose(number, page, page.seen.gist)

    def _free_copies_of(self, number: int) -> None:
        """A twin that is no page any more vouches for nothing."""
        for pointer in self._tables.pointers.get(number):
            page = self._tables.pages[pointer]
            if page.stage == Stage.PREDICTED and not self._admission.stand_in(page):
                self._admission.requeue(pointer, page)

    def _test(self, rule: Rule, number: int, page: Page) -> bool:
        """Compares a URL with its twin under a rule, or with its copy. True if they agree."""
        if reduced := reduce(rule, page.url):
            return self._test_as_copy(rule, reduced, number, page)
        copy = self._candidates.holder(rule, page.url)
        return bool(copy) and self._compare(rule, copy, self._tables.pages[copy], number, page)

    def _test_as_copy(self, rule: Rule, reduced: str, number: int, page: Page) -> bool:
        twin = self._candidates.twin(rule, reduced, number)
        if holds_text(page) and not (twin and _is_settled(twin[1]) and holds_text(twin[1])):
            self._candidates.hold(rule, reduced, number)
        return twin is not None and self._compare(rule, number, page, *twin)

    def _compare(self, rule: Rule, number: int, page: Page, twin: int, twin_page: Page) -> bool:
        if trust.is_over(rule) or not (
            _is_settled(page) and _is_settled(twin_page) and holds_text(twin_page)
        ):
            return False
        end = destination(self._tables, number)
        if end is None or end[0] == twin or end[1].stage == Stage.QUEUED:
            return False  # a redirect to the twin needs no rule, and one to elsewhere is yet to be followed
        gist = _gist_of(twin_page)
        if _gist_of(end[1]) != gist:
            self._refute(rule, number, twin, by_link=bool(self._own_links(rule, number, twin)))
            return False
        scope = self._candidates.scope(rule, number, page, twin)
        missing = trust.pairs_missing(rule, scope)
        trust.note_agreement(self._rulebook.touch(rule), scope, gist, (page.url, twin_page.url))
        if trust.pairs_missing(rule, scope) < missing:
            self.idle_trials[rule.id] = 0
        self._compare_links(rule, number, page, twin)
        return True

    def _compare_links(self, rule: Rule, number: int, page: Page, twin: int) -> None:
        """A link that only the copy has is a witness against the rule, should it lead somewhere new."""
        own = self._own_links(rule, number, twin)
        for target, linked in own:
            self._call_witness(rule, target, linked, number, twin)
            if linked.standing == Standing.BARREN and not linked.seen and len(own) <= _SUMMONED:
                lead = Lead(number, "link", linked.depth, Standing.FRUITFUL, linked.role)
                self._discovery.offer(linked.url, lead)
        if mirrors_links(rule):
            urls = {page.url, *(self._tables.pages[link].url for link in self._tables.link_targets(number))}
            mirrored = self._candidates.mirrored_links(rule, twin)
            rule.absolute_links += [target for target, url in mirrored if url not in urls]

    def _own_links(self, rule: Rule, number: int, twin: int) -> list[tuple[int, Page]]:
        """The URLs that were found on a copy, and to whose like its twin has no link."""
        tables = self._tables
        ours = ((target, tables.pages[target]) for target in tables.link_targets(number))
        found = [(target, linked) for target, linked in ours if linked.found_on == number]
        if not found:
            return []
        twin_urls = [tables.pages[target].url for target in (twin, *tables.link_targets(twin))]
        theirs = {reduce(rule, url) or url for url in twin_urls}
        return [
            (target, page) for target, page in found if (reduce(rule, page.url) or page.url) not in theirs
        ]

    def _call_witness(self, rule: Rule, number: int, page: Page, copy: int, twin: int) -> None:
        if page.seen:
            if page.fruitful and self._tables.gists.count(page.seen.gist or b"-") == 1:
                self._refute(rule, copy, twin, by_link=True)
            return
        cases = [*(self._tables.witnesses.get(number) or []), (rule.id, copy, twin)]
        self._tables.witnesses.put(number, cases[-_RULES_PER_WITNESS:])

    def _hear_witness(self, number: int, page: Page) -> None:
        if cases := self._tables.witnesses.get(number):
            self._tables.witnesses.delete(number)
            for name, copy, twin in cases:
                if page.fruitful and (rule := self._rulebook.rules.get(name)):
                    self._refute(rule, copy, twin, by_link=True)

    def _refute(self, rule: Rule, number: int, twin: int, *, by_link: bool) -> None:
        page, twin_page = self._tables.pages[number], self._tables.pages[twin]
        scope, pair = self._candidates.scope(rule, number, page, twin), (page.url, twin_page.url)
        is_mirror = rule.kind in mirrors.KINDS
        if trust.is_over(rule) or (scope.path if is_mirror else scope.whole) in rule.barred:
            return
        if is_mirror:
            weight = _weight(rule, number, page, by_link=by_link)
            trust.note_exception(self._rulebook.touch(rule), scope, pair, number, weight=weight)
            self._audits.queue_beside(rule, number)
            self.idle_trials[rule.id] = 0  # it may yet hold in its other directories
        else:
            trust.note_counter_example(self._rulebook.touch(rule), scope, pair)
        if trust.is_over(rule):
            self._candidates.remove(rule)
            self._admission.release(ANOTHER_HOST)
        if trust.is_over(rule) or not is_mirror:  # a mirror's wait until its exceptions are counted
            self._audits.queue_untrusted(rule)


def _weight(rule: Rule, number: int, page: Page, *, by_link: bool) -> int:
    """1 if an exception suggests others. A front page doesn't, nor a mirror's one way to its own pages."""
    if INDEX_FILE.sub("", page.url) == rule.source:
        return 0
    if not by_link or mirrors.edition_of(rule) or len(rule.exceptions) >= _FREE_EXCEPTIONS:
        return 1
    # They come in any order, so one may close the gap for which another was counted.
    return _gaps([*rule.exceptions, number]) - _gaps(rule.exceptions)


def _gaps(numbers: list[int]) -> int:
    return sum(after - before > _NEAR for before, after in pairwise(sorted(numbers)))


def _is_settled(page: Page) -> bool:
    """Whether its latest request is over, and had a conclusive answer."""
    return page.stage == Stage.DONE and page.seen is not None and not page.failure


def _gist_of(page: Page) -> bytes:
    return page.seen.gist if page.seen else b""
