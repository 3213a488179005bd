"""Rewrites a parsed query into the tree that an engine runs: stems, in weighted fields."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from whoosh.query import (
    And,
    AndMaybe,
    AndNot,
    ConstantScoreQuery,
    Every,
    Not,
    NullQuery,
    Or,
    Phrase,
    Prefix,
    Query,
    SpanNear2,
    Term,
)

from onefold.indexer.additions import WINDOW
from onefold.indexer.engines.interface import SPARE_TERM, Field, Snapshot
from onefold.indexer.settings import Language
from onefold.indexer.words import stem
from onefold.search.query.clauses import Clause, clause_of, clauses_of
from onefold.search.query.stop_words import is_stop_word

WEIGHTS = {
    Field.TITLE: 1.0,
    Field.HEADINGS: 0.25,
    Field.MAIN: 1.0,
    Field.ADDED: 0.5,
    Field.ANCHORS: 0.4,
    Field.PATH: 0.3,
    Field.OTHER: 0.05,
}
PAIR_WEIGHTS = {Field.TITLE: 0.2, Field.MAIN: 0.2}
"""What two neighbours in the query add where they are neighbours in the page."""

_CONTENT = [field for field in WEIGHTS if field != Field.OTHER]
_SYMBOL_WEIGHT = 0.1
_FILTER_WEIGHT = 0.001
_COMPLETIONS = 5  # a prefix finds all its words, and is ranked by the commonest
_PAIR_BUDGET = 40_000  # entries whose positions one query may read for the sake of ranking alone


class Expander:
    """Serves one search."""

    def __init__(self, snapshot: Snapshot, language: Language) -> None:
        self._snapshot = snapshot
        self._language = language
        self._frequency = cache(snapshot.frequency)
        self._content_frequency = cache(lambda root: max(self._frequency(field, root) for field in _CONTENT))
        self._leaves: dict[Clause, Query] = {}

    def matching(self, tree: Query) -> Query:
        """Matches one entry for each cluster."""
        if not self._frequency(Field.SPARE, SPARE_TERM):
            return self._expand(tree)
        return AndNot(self._expand(tree), Term(Field.SPARE.value, SPARE_TERM))

    def ranking(self, tree: Query) -> Query:
        """The same, with proximity."""
        return _maybe(self.matching(tree), self._pairs(tree))

    def spares(self, tree: Query) -> Query | None:
        """Ranks the entries of second and later canonicals, if there are any."""
        if not self._frequency(Field.SPARE, SPARE_TERM):
            return None
        spare = Term(Field.SPARE.value, SPARE_TERM, boost=_FILTER_WEIGHT)
        return _maybe(And([self._expand(tree), spare]), self._pairs(tree))

    def commonness(self, word: str) -> int:
        """About how many entries hold a word."""
        root = stem(word, self._language)
        return max(self._content_frequency(root), self._frequency(Field.OTHER, root))

    def is_commonplace(self, commonness: int) -> bool:
        return commonness > self._snapshot.size / 2

    def _expand(self, tree: Query) -> Query:
        if isinstance(tree, Or):
            return _any(self._expand_each(tree.subqueries))
        if not isinstance(tree, And | Not):
            clause = clause_of(tree)
            if clause not in self._leaves:
                self._leaves[clause] = self._leaf(clause)
            return self._leaves[clause]
        children = [tree] if isinstance(tree, Not) else tree.subqueries
        wanted = self._expand_each([child for child in children if not isinstance(child, Not)])
        barred = _any(self._expand_each([child.query for child in children if isinstance(child, Not)]))
        found = _all(wanted) if wanted else Every()
        return found if barred is NullQuery or found is NullQuery else AndNot(found, barred)

    def _expand_each(self, trees: Sequence[Query]) -> list[Query]:
        """A repeated word is run once, and counts as often as it was typed."""
        repeats = Counter(map(repr, trees))
        distinct = {repr(tree): tree for tree in trees}
        expanded = {key: self._expand(tree) for key, tree in distinct.items()}
        return [
            part if repeats[key] == 1 or part is NullQuery else Or([part], boost=repeats[key])
            for key, part in expanded.items()
        ]

    def _leaf(self, clause: Clause) -> Query:
        if clause.scope in ("site", "host"):
            site = Term(Field.SITE.value, clause.site, boost=_FILTER_WEIGHT)
            return _all([site, *self._in_url(clause, _FILTER_WEIGHT)])
        if clause.scope == "url":
            return _all(self._in_url(clause, WEIGHTS[Field.PATH]))
        fields = [Field.TITLE] if clause.scope == "title" else list(WEIGHTS)
        parts = [
            (Prefix if clause.is_unfinished(symbol) else Term)(
                Field.FORMS.value, symbol, boost=_SYMBOL_WEIGHT
            )
            for symbol in clause.symbols
        ]
        if clause.words:
            parts.append(self._in_text(clause.words, fields, clause.slack))
        if clause.prefix:
            forms = Field.TITLE_FORMS if clause.scope == "title" else Field.FORMS
            common = self._snapshot.completions(forms, clause.prefix, _COMPLETIONS)
            by_stem = {stem(word, self._language): word for word, _ in common}
            ranked = [self._in_text([word], fields, 0) for word in by_stem.values()]
            parts.append(_maybe(Prefix(forms.value, clause.prefix), ranked))
        if clause.address:
            return _any([_all(parts), _all(self._in_url(clause, 1.0))])
        return _all(parts)

    def _in_url(self, clause: Clause, boost: float) -> list[Query]:
        parts = [_sequence(Field.URL, clause.words, clause.slack, boost)] if clause.words else []
        return [*parts, Prefix(Field.URL.value, clause.prefix)] if clause.prefix else parts

    def _in_text(self, words: Sequence[str], fields: list[Field], slack: int) -> Query:
        stems = [stem(word, self._language) for word in words]
        choices = [self._weighted(field, WEIGHTS[field], stems, slack) for field in fields]
        if len(stems) > WINDOW and not slack and Field.ADDED in fields:
            choices.append(self._across_additions(stems))
        return _any(choices)

    def _weighted(self, field: Field, weight: float, stems: Sequence[str], slack: int) -> Query:
        # Engines judge rarity field by field, which would make "the" precious in a URL.
        here = anywhere = 0.0
        for root in stems:
            frequency = self._frequency(field, root)
            if not frequency:
                return NullQuery
            here += self._rarity(frequency)
            # But a word in every page's menu is still rare in titles and text.
            anywhere += self._rarity(max(frequency, self._content_frequency(root)))
        if field == Field.ADDED:  # most entries have none, so BM25 would take any as endlessly long
            return ConstantScoreQuery(_sequence(field, stems, slack, 1.0), weight * anywhere)
        return _sequence(field, stems, slack, weight * anywhere / here)

    def _rarity(self, frequency: int) -> float:
        return math.log(1 + (max(self._snapshot.size - frequency, 0) + 0.5) / (frequency + 0.5))

    def _across_additions(self, stems: list[str]) -> Query:
        """A long phrase in a duplicate, of which a part is indexed with the representative's text."""
        runs = [stems[start : start + WINDOW] for start in range(len(stems) - WINDOW + 1)]

        def phrase(field: Field, run: list[str]) -> Query:
            held = all(self._frequency(field, each) for each in run)
            return _sequence(field, run, 0, WEIGHTS[Field.ADDED] / WINDOW) if held else NullQuery

        added = _any([phrase(Field.ADDED, run) for run in runs])
        return _all([added, *(_any([phrase(Field.MAIN, run), phrase(Field.ADDED, run)]) for run in runs)])

    def _pairs(self, tree: Query) -> list[Query]:
        clauses = [each for each in clauses_of(tree) if each.scope == "text" and each.words]
        pairs = dict.fromkeys((left.words[-1], right.words[0]) for left, right in pairwise(clauses))
        telling = [pair for pair in pairs if not all(is_stop_word([each], self._language) for each in pair)]
        nodes: list[Query] = []
        budget = _PAIR_BUDGET
        for cost, pair in sorted((min(map(self.commonness, pair)), pair) for pair in telling):
            budget -= cost
            if budget < 0 or (nodes and self.is_commonplace(cost)):  # such pairs add next to nothing
                break
            stems = [stem(word, self._language) for word in pair]
            nodes += [self._weighted(field, weight, stems, 0) for field, weight in PAIR_WEIGHTS.items()]
        return nodes


def _sequence(field: Field, terms: Sequence[str], slack: int, boost: float) -> Query:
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


def _all(parts: list[Query]) -> Query:
    if not parts or any(part is NullQuery for part in parts):
        return NullQuery
    return parts[0] if len(parts) == 1 else And(parts)


def _any(parts: list[Query]) -> Query:
    parts = [part for part in parts if part is not NullQuery]
    return NullQuery if not parts else parts[0] if len(parts) == 1 else Or(parts)


def _maybe(required: Query, optional: list[Query]) -> Query:
    bonus = _any(optional)
    return required if bonus is NullQuery or required is NullQuery else AndMaybe(required, bonus)
