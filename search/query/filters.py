"""The parts of a query that each URL passes or fails by itself: in the engine, and for a single row."""

from collections.abc import Sequence

from whoosh.query import Every, Not, NullQuery, Or, Prefix, Query, TermRange

from onefold.indexer.addresses import split_address
from onefold.indexer.engines.interface import DAY, Field
from onefold.indexer.receipts import Row
from onefold.indexer.tags import address_tags, in_slot, text_tags
from onefold.indexer.words import words_of
from onefold.search.query.clauses import Clause, clause_of
from onefold.search.query.trees import all_of, any_of, sequence, tag, unscored, without


def is_filter(part: Query) -> bool:
    return not any(clause_of(leaf).in_words for leaf in _leaves(part))


def goes_by_address(part: Query) -> bool:
    """Whether URLs that share an entry may fare differently."""
    return any(clause_of(leaf).in_address for leaf in _leaves(part))


def passing(filters: Sequence[Query], slots: int) -> Query:
    """Matches the entries of which one URL passes all the filters."""
    by_address = [each for each in filters if goes_by_address(each)]
    parts = [_in_slot(each, 0) for each in filters if not goes_by_address(each)]
    if by_address:
        parts.append(any_of([all_of([_in_slot(each, slot) for each in by_address]) for slot in range(slots)]))
    return unscored(all_of(parts))


def url_words(clause: Clause, slot: int) -> list[Query]:
    words = [in_slot(slot, word) for word in clause.words]
    parts = [sequence(Field.URL, words, clause.slack, 1.0)] if words else []
    return [*parts, Prefix(Field.URL.value, in_slot(slot, clause.prefix))] if clause.prefix else parts


def _in_slot(part: Query, slot: int) -> Query:
    if isinstance(part, Not):
        return without(tag(in_slot(slot)) if slot else Every(), _in_slot(part.query, slot))
    if not part.is_leaf():
        return (any_of if isinstance(part, Or) else all_of)(
            [_in_slot(each, slot) for each in part.children()]
        )
    clause = clause_of(part)
    if clause.day:
        first, last = clause.days
        return TermRange(DAY, f"{first:08}", f"{last:08}") if first <= last else NullQuery
    if not clause.in_address:
        return tag(clause.tag)
    if clause.scope == "path":
        return Prefix(Field.TAGS.value, in_slot(slot, clause.tag))
    return all_of([tag(in_slot(slot, clause.tag))] * bool(clause.tag) + url_words(clause, slot))


def passes(row: Row, part: Query) -> bool:
    if isinstance(part, Not):
        return not passes(row, part.query)
    if not part.is_leaf():
        return (any if isinstance(part, Or) else all)(passes(row, each) for each in part.children())
    clause = clause_of(part)
    if clause.day:
        return clause.days[0] <= row.day <= clause.days[1]
    if not clause.in_address:
        return clause.tag in text_tags(row)
    if clause.scope == "path":
        return any(each.startswith(clause.tag) for each in address_tags(row))
    return (not clause.tag or clause.tag in address_tags(row)) and _has_words(row, clause)


def _has_words(row: Row, clause: Clause) -> bool:
    if not (clause.words or clause.prefix):
        return True
    address = f" {' '.join(words_of(''.join(split_address(row.url))))} "
    runs = clause.words if clause.slack else [" ".join(clause.words)]
    return all(f" {run} " in address for run in runs if run) and f" {clause.prefix}" in address


def _leaves(part: Query) -> list[Query]:
    return [part] if part.is_leaf() else [leaf for child in part.children() for leaf in _leaves(child)]
