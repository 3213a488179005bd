"""Parks each URL that a rule may spare, and decides on them when their host has nothing else to fetch."""

from collections import Counter, defaultdict

from onefold import clock
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.queues import PARKED, Queues
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.policy.rules import EXAMPLES, Agreement, Plan, TwinPair, plan_for
from onefold.crawler.predict.candidates import Candidates, mirrors_links
from onefold.crawler.predict.evidence import Evidence, is_front_page
from onefold.crawler.predict.learner import Learner
from onefold.crawler.predict.precedence import Precedence
from onefold.dedup.rules.groups import group_of
from onefold.dedup.rules.rewrites import describe
from onefold.dedup.states import holds_text
from onefold.dedup.urls.keys import origin_of, seen_key
from onefold.store.reasons import FoundBy, RuleKind, RuleState
from onefold.store.records import Page, Rule, Stage
from onefold.store.views import RuleTables


class Predictor:
    def __init__(
        self,
        tables: RuleTables,
        queues: Queues,
        rulebook: Rulebook,
        admission: Admission,
        discovery: Discovery,
        precedence: Precedence,
        *,
        enabled: bool,
        with_credentials: set[str],
    ) -> None:
        self._tables = tables
        self._queues = queues
        self._rulebook = rulebook
        self._admission = admission
        self._discovery = discovery
        self._precedence = precedence
        self._enabled = enabled
        self._candidates = Candidates(tables, rulebook, with_credentials)
        self._evidence = Evidence(tables, self._candidates)
        self._learner = Learner(tables, rulebook, self._candidates, self._evidence, precedence)
        self._parked: dict[str, list[int]] = defaultdict(list)  # by origin
        self._released: set[int] = set()

    def parks(self, number: int, page: Page) -> bool:
        """Parks a URL whose turn has come, if a rule gives it a known twin."""
        is_exempt = page.forced or page.alternate or page.seen or page.attempts or page.depth == 0
        if not self._enabled or page.role != "page" or is_exempt or self._admission.verifying:
            return False
        if number in self._released:
            self._released.remove(number)
            return False
        self._learner.guess(page.url)
        rules = self._candidates.covering(page.url)
        twins = (self._candidates.twin(rule, number, page) for rule in rules)
        if any(twin and (twin[1].stage == Stage.QUEUED or holds_text(twin[1])) for twin in twins):
            self._queues.park(number, page)
            self._parked[origin_of(page.url)].append(number)
            return True
        for rule in rules:
            self._candidates.hold(rule, number, page)
        return False

    def learn(self, number: int, page: Page) -> None:
        """Takes in what a fetch showed."""
        if not (self._enabled and page.role == "page" and page.seen and not page.failure):
            return
        self._learner.learn(number, page)
        if not holds_text(page):  # A twin that is no page any more vouches for nothing.
            for alias in self._tables.aliases.get(number):
                copy = self._tables.pages[alias]
                if copy.stage == Stage.PREDICTED and not self._admission.fixed_twin(copy):
                    self._admission.requeue(alias, copy)

    def decide(self) -> None:
        """Decides on the parked URLs of each host that is idle, if the hosts of its twins are idle too."""
        candidates, rules = self._candidates, self._rulebook.rules
        origins = {*self._parked, *(rules[name].host for name in candidates.unsettled if name in rules)}
        for origin in sorted(origins, key=lambda origin: self._precedence.key(f"{origin}/")):
            if not any(map(self._queues.is_busy, candidates.origins_behind(origin))):
                self._hold_round(origin)

    def _hold_round(self, origin: str) -> None:
        pages = self._tables.pages
        waiting = self._parked.pop(origin, ())
        parked = {number: page for number in waiting if (page := pages[number]).lane == PARKED}
        wanted: set[int] = set()
        undecided: set[int] = set()
        for rule in self._in_order(self._candidates.on_host_of(f"{origin}/")):
            pairs = [pair for entry in parked.items() if (pair := self._evidence.pair(rule, *entry))]
            if not (pairs or rule.id in self._candidates.unsettled):
                continue
            numbers = [pair.number for pair in pairs]
            if rule.kind == RuleKind.PREFIX and wanted and not undecided.isdisjoint(numbers):
                undecided.update(numbers)  # A mirror's sample is large, and the one under way may spare it.
                continue
            plan = self._plan(rule, pairs)
            for pair in pairs:
                if pair.number in plan.sample:
                    wanted.add(pair.number)
                elif pair.number in plan.skip and pair.number not in wanted:
                    self._predict(rule, pair, parked.pop(pair.number))
                elif pair.number not in plan.fetch:
                    undecided.add(pair.number)
        # A URL that no rule wants or waits for is fetched, unless its twin is parked too.
        free = parked.keys() - undecided
        wanted |= {number for number in free if not self._has_twin_among(number, parked)}
        if not (wanted or self._queues.is_busy(origin)):
            wanted = set(parked)
        for number, page in parked.items():
            if number in wanted:
                self._released.add(number)
                self._admission.requeue(number, page)
            else:
                self._parked[origin].append(number)

    def _in_order(self, rules: list[Rule]) -> list[Rule]:
        """Sorts rules for a round. Mirrors come last, and among them the one with the best original first."""
        mirrors = [rule for rule in rules if rule.kind == RuleKind.PREFIX]
        mirrors.sort(key=lambda rule: (self._precedence.key(rule.target), rule.source))
        return [*(rule for rule in rules if rule.kind != RuleKind.PREFIX), *mirrors]

    def _has_twin_among(self, number: int, parked: dict[int, Page]) -> bool:
        page = parked[number]
        twins = (self._candidates.twin(rule, number, page) for rule in self._candidates.covering(page.url))
        return any(twin and twin[0] in parked for twin in twins)

    def _plan(self, rule: Rule, unfetched: list[TwinPair]) -> Plan:
        """Plans a rule's URLs, and brings its stored record up to date."""
        sample = self._evidence.sample_of(self._rulebook.touch(rule), {pair.number for pair in unfetched})
        sample = [pair for pair in sample if not is_front_page(rule, pair.url)]
        agreed = [pair for pair in sample if pair.outcome == Agreement.AGREED]
        differed = [pair for pair in sample if pair.outcome == Agreement.DIFFERED]
        plan = plan_for(rule, [*sample, *unfetched])
        if len(differed) > rule.differed:  # What it has skipped is parked again, and judged anew.
            self._admission.requeue_all_of(rule)
        self._candidates.unsettled.discard(rule.id)
        rule.sample = sorted({*rule.sample, *plan.sample})
        rule.support, rule.differed = len(agreed), len(differed)
        rule.agreed = dict(Counter(group_of(rule, pair.url) for pair in agreed))
        rule.failed_in = [group_of(rule, pair.url) for pair in differed]
        rule.examples, rule.counter_examples = self._examples(agreed), self._examples(differed)
        is_active = plan.holds_somewhere or self._tables.rule_urls.count(rule.id)
        rule.state = RuleState.ACTIVE if is_active else RuleState.ENDED if differed else RuleState.TESTING
        rule.description = describe(rule, [pair.url for pair in differed] if is_active else [])
        return plan

    def _examples(self, pairs: list[TwinPair]) -> list[tuple[str, str]]:
        return [(pair.url, self._tables.pages[pair.twin].url) for pair in pairs[:EXAMPLES]]

    def _predict(self, rule: Rule, pair: TwinPair, page: Page) -> None:
        self._admission.withdraw(pair.number, page)
        self._admission.predict(pair.number, page, pair.twin, rule)
        transitions.postpone(page, page.postponed or clock.now())
        self._tables.pages.put(pair.number, page)
        if mirrors_links(rule):
            # Nobody reads this copy's links, so the mirror's further URLs are inferred from the twin's.
            lead = Lead(pair.number, FoundBy.RULE, page.depth + 1, page.priority)
            for _, url in self._candidates.mirrored_links(rule, pair.twin):
                if not self._tables.number_of(seen_key(url)):
                    self._discovery.offer(url, lead)
