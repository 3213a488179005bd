"""Chooses which of the URLs that a rule would skip are fetched all the same, to see that it still holds."""

from collections import Counter
from collections.abc import Iterator

import xxhash

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.predict.candidates import Candidates
from onefold.dedup.rules import mirrors, trust
from onefold.dedup.rules.trust import needs_evidence
from onefold.store.records import Rule
from onefold.store.views import (
    RuleTables,
)

_CROWD = 6  # so many copies of one page may well be the pages of a list
_CROWDS_AUDITED = 8
_TWINS_COUNTED = 100_000


class Audits:
    def __init__(
        self, tables: RuleTables, rulebook: Rulebook, admission: Admission, candidates: Candidates
    ) -> None:
        self._candidates = candidates
        self._tables = tables
        self._rulebook = rulebook
        self._admission = admission
        self._copies: Counter[tuple[str, int]] = Counter()  # by rule and twin
        self._crowds: Counter[str] = Counter()  # by rule
        self._used: set[str] = set()  # the rules that this run has skipped a URL by
        self._closed: set[str] = set()  # those whose last URL it has audited

    def takes(self, rule: Rule, number: int, twin: int) -> bool:
        """Counts off a URL that a rule would skip, and says whether it is audited."""
        interval = trust.audit_interval(rule)
        round_, place = divmod(self._rulebook.touch(rule).since_audit, interval)
        rule.since_audit += 1
        # Its place in each round is one that no regular pattern of a site keeps step with.
        is_suspect = self._makes_a_crowd(rule, twin) or any(n in rule.exceptions for n in _beside(number))
        if is_suspect or place == _scatter(round_) % interval:
            rule.audits += 1
            return True
        self._used.add(rule.id)
        return False

    def _makes_a_crowd(self, rule: Rule, twin: int) -> bool:
        if rule.kind != "params" or self._crowds[rule.id] >= _CROWDS_AUDITED:
            return False
        if len(self._copies) > _TWINS_COUNTED:
            self._copies.clear()
        self._copies[rule.id, twin] += 1
        if self._copies[rule.id, twin] != _CROWD:
            return False
        self._crowds[rule.id] += 1
        return True

    def queue_samples(self) -> None:
        """At a refresh: another sample of what each rule has skipped."""
        for rule in self._rules():
            skipped = self._tables.rule_urls.get(rule.id)
            skipped.sort(key=lambda number: _scatter(number, rule.audits))
            self._queue(rule, skipped[: len(skipped) // trust.audit_interval(rule) + 1])

    def queue_last(self) -> None:
        """At the end of a run: what exceptions have put in doubt, and the last URL that each rule skipped.

        Sites add their news at the end.
        """
        for rule in self._rules():
            if rule.differing:
                self.queue_untrusted(rule)
            is_due = rule.id in self._used and rule.id not in self._closed
            if is_due or not rule.audits:
                self._closed.add(rule.id)
                self._queue(rule, self._last_skipped(rule))

    def _last_skipped(self, rule: Rule) -> list[int]:
        """In each directory, for a language: each is believed on its own."""
        if mirrors.edition_of(rule) != "language":
            return self._tables.rule_urls.last(rule.id, 1)
        return list({scope.directory: number for number, scope in self._scopes(rule)}.values())

    def queue_beside(self, rule: Rule, exception: int) -> None:
        """Pages that differ come in runs."""
        pages = self._tables.pages
        self._queue(rule, [n for n in _beside(exception) if (page := pages.get(n)) and page.rule == rule.id])

    def queue_untrusted(self, rule: Rule) -> None:
        """What a rule skipped where it is no longer believed."""
        for number, scope in self._scopes(rule):
            if not trust.is_trusted(rule, scope):
                self._admission.requeue(number, self._tables.pages[number])

    def _scopes(self, rule: Rule) -> Iterator[tuple[int, trust.Scope]]:
        for number in self._tables.rule_urls.get(rule.id):
            page = self._tables.pages[number]
            yield number, self._candidates.scope(rule, number, page, page.twin)

    def _rules(self) -> list[Rule]:
        return list(filter(needs_evidence, self._rulebook.rules.values()))

    def _queue(self, rule: Rule, numbers: list[int]) -> None:
        for number in numbers:
            page = self._tables.pages[number]
            transitions.force(page)
            self._rulebook.touch(rule).audits += 1
            self._admission.requeue(number, page)


def _beside(number: int) -> tuple[int, int]:
    return number - 1, number + 1


def _scatter(number: int, seed: int = 0) -> int:
    return xxhash.xxh32_intdigest(b"%d" % number, seed)
