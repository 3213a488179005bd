"""Builds the trees that engines run, and leaves out the parts that can match nothing."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from whoosh.query import (
    And,
    AndMaybe,
    AndNot,
    ConstantScoreQuery,
    NullQuery,
    Or,
    Phrase,
    Query,
    SpanNear2,
    Term,
)

from onefold.indexer.engines.interface import Field


def all_of(parts: Sequence[Query]) -> Query:
    if not parts or any(part is NullQuery for part in parts):
        return NullQuery
    return parts[0] if len(parts) == 1 else And(list(parts))


def any_of(parts: Sequence[Query], kind: type[Query] = Or) -> Query:
    parts = [part for part in parts if part is not NullQuery]
    return NullQuery if not parts else parts[0] if len(parts) == 1 else kind(parts)


def maybe(required: Query, optional: Sequence[Query]) -> Query:
    bonus = any_of(optional)
    return required if bonus is NullQuery or required is NullQuery else AndMaybe(required, bonus)


def without(wanted: Query, unwanted: Query) -> Query:
    return wanted if unwanted is NullQuery or wanted is NullQuery else AndNot(wanted, unwanted)


def boosted(query: Query, boost: float) -> Query:
    return query if boost == 1 or query is NullQuery else Or([query], boost=boost)


def unscored(query: Query) -> Query:
    return query if query is NullQuery else ConstantScoreQuery(query, 0.0)


class Among(Query):  # type: ignore[misc]
    """Matches the entries that have any of some values in a field."""

    def __init__(self, fieldname: str, values: list[str | int]) -> None:
        self.fieldname = fieldname
        self.values = values


def among(field: str, values: Iterable[str | int]) -> Query:
    """Matches the entries of some clusters, groups or keys, and adds nothing to their scores."""
    query = Among(field, list(values))
    return unscored(query) if query.values else NullQuery


def tag(name: str) -> Query:
    return Term(Field.TAGS.value, str(name))


def sequence(field: Field, terms: Sequence[str], slack: int, boost: float) -> Query:
    if len(terms) == 1:
        return Term(field.value, terms[0], boost=boost)
    if not slack:
        return Phrase(field.value, list(terms), boost=boost)
    # The engines agree on the nearness of two words only, so more are taken in pairs.
    reaches = dict.fromkeys(pairwise(terms), slack + 1)
    reaches.setdefault((terms[0], terms[-1]), slack + len(terms) - 1)
    return And([_near(field, *pair, reach) for pair, reach in reaches.items()], boost=boost)


def _near(field: Field, first: str, second: str, reach: int) -> Query:
    if first == second:
        return Term(field.value, first)
    return SpanNear2([Term(field.value, first), Term(field.value, second)], slop=reach, ordered=False)
