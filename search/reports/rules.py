"""Lists URL rules and traps, with the evidence for each and the fetches that it saved."""

from collections import Counter
from enum import StrEnum

from msgspec import Struct

from onefold.dedup.states import state_of
from onefold.dedup.urls.keys import seen_key
from onefold.search.reports.urls import released_by, spared_by
from onefold.store.reasons import RuleOrigin, RuleState
from onefold.store.records import Rule
from onefold.store.tables import Tables


class RuleGroup(StrEnum):
    """The lists that rules are shown in."""

    RULES = "rules"
    TRAPS = "traps"
    IDLE = "idle"  # Rules and traps that are not in force.


class Example(Struct):
    url: str
    twin: str | None  # None for a trap
    detail: str | None = None  # how a counter-example differs from its twin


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
    differed: int  # pairs that were not the same
    released: dict[str, int]  # once it is off, the URLs that it had skipped, by their state now


def rule_groups(rows: list[RuleRow]) -> dict[str, list[RuleRow]]:
    """The rules and the traps in force, and the rest."""
    return {name: [row for row in rows if _group_of(row) == name] for name in RuleGroup}


def _group_of(row: RuleRow) -> RuleGroup:
    return (
        RuleGroup.IDLE
        if row.state != RuleState.ACTIVE
        else RuleGroup.TRAPS
        if row.origin == RuleOrigin.TRAP
        else RuleGroup.RULES
    )


def rule_rows(tables: Tables) -> list[RuleRow]:
    """The rules, those that saved most first. A guess that no pair has tested yet is left out."""
    rules = (
        rule for rule in tables.rules.values() if rule.state != RuleState.TESTING or rule.support or rule.off
    )
    rows = (rule_row(tables, rule) for rule in rules)
    return sorted(
        rows, key=lambda row: (-row.fetches_saved, row.state != RuleState.ACTIVE, -row.support, row.id)
    )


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
        fetches_saved=sum(1 for _ in spared_by(tables, rule.id)),
        examples=[Example(url, twin or None) for url, twin in rule.examples],
        counter_examples=[_counter_example(tables, pair) for pair in rule.counter_examples],
        differed=rule.differed,
        released=dict(Counter(state_of(tables, *each)[0] for each in released_by(tables, rule))),
    )


def _counter_example(tables: Tables, pair: tuple[str, str]) -> Example:
    ours, theirs = (
        page and page.seen for page in (tables.pages.get(tables.number_of(seen_key(url))) for url in pair)
    )
    if ours and theirs and ours.content == theirs.content:
        return Example(*pair, "The text is the same, but only the first links to a page that was new.")
    return Example(*pair, "Their texts differ.")
