"""URL rules and traps, with what each has earned and saved."""

from msgspec import Struct

from onefold.store.records import Rule
from onefold.store.tables import Tables


class Example(Struct):
    url: str
    twin: str | None  # None for a trap


class RuleRow(Struct):
    id: str
    description: str
    origin: str  # tracking, user, guessed, learned or trap
    kind: str
    host: str | None  # None when it holds everywhere
    state: str  # active, testing, ended or off
    support: int
    audits: int
    fetches_saved: int
    examples: list[Example]
    counter_examples: list[Example]


def rule_rows(tables: Tables) -> list[RuleRow]:
    """Those that saved most first. A guess that nothing has yet been compared for is left out."""
    rules = (rule for rule in tables.rules.values() if rule.state != "testing" or rule.support or rule.off)
    rows = (rule_row(tables, rule) for rule in rules)
    return sorted(rows, key=lambda row: (-row.fetches_saved, row.state != "active", -row.support, row.id))


def rule_row(tables: Tables, rule: Rule) -> RuleRow:
    return RuleRow(
        id=rule.id,
        description=rule.description,
        origin=rule.origin,
        kind=rule.kind,
        host=rule.host or None,
        state="off" if rule.off else rule.state,
        support=rule.support,
        audits=rule.audits,
        fetches_saved=tables.rule_urls.count(rule.id),
        examples=[Example(url, twin or None) for url, twin in rule.examples],
        counter_examples=[Example(url, twin or None) for url, twin in rule.counter_examples],
    )
