"""Holds the folder's URL rules and traps in memory while a run changes them."""

from onefold.crawler.policy.rules import EXAMPLES
from onefold.dedup.rules.fixed import FixedRules
from onefold.dedup.rules.rewrites import rule_id
from onefold.dedup.settings import DedupSettings
from onefold.store.lmdb.table import Table
from onefold.store.reasons import RuleKind, RuleOrigin
from onefold.store.records import Rule


class Rulebook:
    def __init__(self, table: Table[str, Rule], settings: DedupSettings) -> None:
        self._table = table
        self._settings = settings
        self.rules = dict(table.items())
        self._changed: set[str] = set()
        self.load_fixed_rules()

    def load_fixed_rules(self) -> None:
        self.fixed = FixedRules(self._settings, {rule.id for rule in self.rules.values() if rule.off})
        for rule in self.fixed.rules:
            if rule.origin == RuleOrigin.USER:
                self.touch(rule)

    def touch(self, rule: Rule) -> Rule:
        """Returns the rulebook's own copy of a rule, and marks it to be saved. A new rule is added."""
        self._changed.add(rule.id)
        return self.rules.setdefault(rule.id, rule)

    def trap(self, kind: RuleKind, host: str, shape: str, description: str) -> Rule:
        """Finds or makes a trap. A new one is not listed until it stops a URL."""
        name = rule_id(kind, host, shape, "")
        return self.touch(self.rules.get(name) or Rule(name, RuleOrigin.TRAP, kind, host, description, shape))

    def find_trap(self, kind: RuleKind, host: str, shape: str) -> Rule | None:
        return self.rules.get(rule_id(kind, host, shape, ""))

    def note_example(self, rule: Rule, url: str, twin: str = "") -> None:
        if len(rule.examples) < EXAMPLES and (url, twin) not in rule.examples:
            self.touch(rule).examples.append((url, twin))

    def discard(self, rule: Rule) -> None:
        del self.rules[rule.id]
        self._changed.discard(rule.id)
        self._table.delete(rule.id)

    def save(self) -> None:
        for name in self._changed:
            self._table.put(name, self.rules[name])
        self._changed.clear()
