"""Decides, just before a fetch, whether a rule spares a URL, or whether it had better wait."""

from dataclasses import dataclass, field
from typing import NamedTuple

from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.lanes import Lane
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.queues import Queues
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.predict.audits import Audits
from onefold.crawler.predict.candidates import Candidates, mirrors_links
from onefold.crawler.predict.learner import ANOTHER_HOST, Learner
from onefold.crawler.predict.precedence import Precedence
from onefold.crawler.predict.traps import Traps
from onefold.dedup.rules import mirrors, trust
from onefold.dedup.states import holds_text
from onefold.dedup.urls.keys import origin_of, seen_key
from onefold.dedup.urls.parameters import has_params, params_of, without_params
from onefold.store.records import Page, Rule, Stage
from onefold.store.views import RuleTables

_IDLE_TRIALS = 8  # after so many trials that did a rule no good, no URL waits for another
_PAIRS_TO_AWAIT_A_HOST = 4
_PARAMS_LEFT_OUT = 6


class _Trial(NamedTuple):
    """What a fetch will be evidence for."""

    rule: Rule
    scope: trust.Scope


@dataclass(slots=True)
class _Outlook:
    """What the rules make of a URL."""

    proven: tuple[Rule, int] | None = None  # a rule that is trusted here, and the fetched twin
    trials: list[_Trial] = field(default_factory=list)  # those with a fetched twin, but too little evidence
    queued_twin: int = 0
    coming_trial: _Trial | None = None  # of a mirror, once that twin is fetched
    twinless: list[tuple[Rule, str]] = field(default_factory=list)  # each with the unknown twin's URL


class Predictor:
    def __init__(
        self,
        tables: RuleTables,
        queues: Queues,
        rulebook: Rulebook,
        admission: Admission,
        discovery: Discovery,
        traps: Traps,
        precedence: Precedence,
        *,
        enabled: bool,
        with_credentials: set[str],
    ) -> None:
        self._tables = tables
        self._queues = queues
        self._admission = admission
        self._discovery = discovery
        self._traps = traps
        self._enabled = enabled
        self._candidates = Candidates(tables, rulebook, with_credentials)
        self._audits = Audits(tables, rulebook, admission, self._candidates)
        self._learner = Learner(
            tables, rulebook, admission, discovery, self._candidates, self._audits, precedence
        )
        self._on_trial: dict[int, list[_Trial]] = {}  # by URL on its way
        self._awaited_origins: set[str] = set()

    def intercept(self, number: int, page: Page, lane: Lane) -> bool:
        """Predicts a URL or holds it back, if a rule bears on it. False means that it is to be fetched."""
        if not self._enabled or page.role != "page":
            return False
        self._learner.guess(page.url)
        if page.depth == 0:
            return False
        is_exempt = bool(page.forced or page.alternate or page.seen or self._admission.verifying)
        is_exempt = is_exempt or number in self._on_trial
        outlook = self._outlook(number, page)
        if outlook.proven and not is_exempt:
            return self._predict(number, page, lane, *outlook.proven)
        if outlook.queued_twin:
            # It keeps its turn, so that a mirror's sample does not depend on which answers come first.
            if (trial := outlook.coming_trial) and not is_exempt and self._has_room_for(trial):
                self._on_trial[number] = [trial]
            self._admission.wait_for(number, page, outlook.queued_twin)
            return True
        if is_exempt:
            return False
        if self._hold_back(number, page, lane, outlook):
            return True
        for rule, reduced in outlook.twinless:
            self._candidates.hold(rule, reduced, number)
        if outlook.trials:
            self._on_trial[number] = outlook.trials
        return False

    def learn(self, number: int, page: Page) -> None:
        """Takes in what a fetch showed, or that it showed nothing."""
        for trial in self._on_trial.pop(number, ()):
            self._learner.idle_trials[trial.rule.id] += 1
        if self._enabled and page.role == "page" and page.seen and not page.failure:
            self._learner.learn(number, page)

    def audit(self, *, all_rules: bool) -> None:
        """Queues a sample of every rule's URLs for a refresh, or else the few that close a run."""
        if self._enabled and all_rules:
            self._audits.queue_samples()
        elif self._enabled:
            self._audits.queue_last()

    def release_held(self) -> None:
        """Lets go of the URLs that waited for a host that has now run dry."""
        idle = {origin for origin in self._awaited_origins if not self._queues.is_busy(origin)}
        if idle:
            self._awaited_origins -= idle
            self._admission.release(ANOTHER_HOST)

    def _outlook(self, number: int, page: Page) -> _Outlook:
        outlook = _Outlook()
        for rule, reduced in self._candidates.matching(page.url):
            trust.note_place(rule, page.url)
            found = self._candidates.twin(rule, reduced, number)
            if found is None:
                if reduced != page.url and not trust.is_barred_at(rule, page.url):
                    outlook.twinless.append((rule, reduced))
                continue
            twin, twin_page = found
            if twin_page.stage == Stage.QUEUED:
                if not (outlook.queued_twin or trust.is_barred_at(rule, page.url)):
                    outlook.queued_twin = twin
                    if _is_being_sampled(rule):
                        outlook.coming_trial = _Trial(rule, self._candidates.scope(rule, number, page, twin))
            elif holds_text(twin_page):
                scope = self._candidates.scope(rule, number, page, twin)
                if trust.is_barred(rule, scope):
                    continue
                if trust.pairs_missing(rule, scope):
                    outlook.trials.append(_Trial(rule, scope))
                else:
                    outlook.proven = outlook.proven or (rule, twin)
        return outlook

    def _predict(self, number: int, page: Page, lane: Lane, rule: Rule, twin: int) -> bool:
        """False if the URL is to be audited instead."""
        if not self._traps.trap_of(lane) and self._audits.takes(rule, number, twin):
            return False
        self._admission.withdraw(number, page)
        self._admission.predict(number, page, twin, rule)
        self._tables.pages.put(number, page)
        if mirrors_links(rule):
            # Nobody reads this copy's links, so the mirror's further URLs are inferred from the twin's.
            lead = Lead(number, "rule", page.depth + 1, page.standing)
            for _, url in self._candidates.mirrored_links(rule, twin):
                if not self._tables.number_of(seen_key(url)):
                    self._discovery.offer(url, lead)
        return True

    def _hold_back(self, number: int, page: Page, lane: Lane, outlook: _Outlook) -> bool:
        """Makes a likely duplicate wait for what may spare it, or go last. False if it is its turn."""
        plainer = self._plainer(page.url)
        awaited = next(filter(None, map(self._trial_to_await, outlook.trials)), 0)
        if not awaited and plainer and plainer[1].stage == Stage.QUEUED:
            awaited = plainer[0]
        if awaited:
            self._admission.wait_for(number, page, awaited)
            return True
        # The first URL of a shape goes at once, so that its rule is known early.
        is_first = not (lane.record.tried or lane.in_flight)
        is_suspect = outlook.trials or outlook.twinless or (plainer and not is_first)
        if is_suspect and lane.record.shape and not lane.record.later:
            if any(_is_being_sampled(trial.rule) for trial in outlook.trials):
                self._on_trial[number] = outlook.trials  # it keeps its turn, like one whose twin is queued
            self._queues.remove(number, page)
            self._queues.add(number, page, later=True)
            self._tables.pages.put(number, page)
            return True
        if origin := self._origin_to_await(outlook.twinless):
            self._awaited_origins.add(origin)
            self._admission.wait_for(number, page, ANOTHER_HOST)
            return True
        return False

    def _trial_to_await(self, trial: _Trial) -> int:
        """A URL on its way whose outcome may spare this one, if enough are on their way; else 0."""
        if self._learner.idle_trials[trial.rule.id] >= _IDLE_TRIALS or self._has_room_for(trial):
            return 0
        return self._trials_like(trial)[-1]

    def _has_room_for(self, trial: _Trial) -> bool:
        return len(self._trials_like(trial)) < trust.pairs_missing(*trial)

    def _trials_like(self, trial: _Trial) -> list[int]:
        rule, scope = trial
        lacks_support = rule.support < trust.pairs_needed(rule) and mirrors.edition_of(rule) != "language"
        return [
            number
            for number, others in self._on_trial.items()
            for other in others
            if other.rule is rule and (lacks_support or other.scope.whole == scope.whole)
        ]

    def _origin_to_await(self, twinless: list[tuple[Rule, str]]) -> str | None:
        """Another host that seems to be the original, and may yet come upon the twin."""
        for rule, reduced in twinless:
            origin = origin_of(reduced)
            is_likely = origin != rule.host and rule.support >= _PAIRS_TO_AWAIT_A_HOST
            if is_likely and self._queues.is_busy(origin):
                return origin
        return None

    def _plainer(self, url: str) -> tuple[int, Page] | None:
        """A page, fetched or queued, whose URL is this one less one parameter."""
        if not has_params(url):
            return None
        for name, _ in params_of(url)[:_PARAMS_LEFT_OUT]:
            if number := self._tables.number_of(seen_key(without_params(url, name.__eq__))):
                page = self._tables.pages[number]
                if page.stage == Stage.QUEUED or holds_text(page):
                    return number, page
        return None


def _is_being_sampled(rule: Rule) -> bool:
    """Whether it is a mirror whose first pages are yet to be compared."""
    is_mirror = rule.kind == "prefix" and not mirrors.edition_of(rule)
    return is_mirror and rule.support < trust.pairs_needed(rule)
