"""Rewrites a parsed query into the tree that an engine runs: the forms of its words, in weighted fields."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, product

from whoosh.query import (
    And,
    ConstantScoreQuery,
    DisjunctionMax,
    Every,
    Not,
    NullQuery,
    Or,
    Prefix,
    Query,
    Term,
)

from onefold.indexer.engines.interface import Field, Snapshot
from onefold.indexer.entries import WINDOW
from onefold.search.query.clauses import Clause, clause_of
from onefold.search.query.lexicon import Form, Lexicon, pooled
from onefold.search.query.trees import all_of, any_of, boosted, maybe, sequence, tag, unscored, without

PAGE_WEIGHTS = {
    Field.TITLE: 1.0,
    Field.HEADINGS: 0.25,
    Field.MAIN: 1.0,
    Field.ADDED: 0.5,
    Field.ASIDE: 0.4,
    Field.ANCHORS: 0.4,
    Field.PATH: 0.3,
    Field.OTHER: 0.05,
}
SECTION_WEIGHTS = {Field.HEADINGS: 1.0, Field.MAIN: 1.0}
PAIR_WEIGHTS = {Field.TITLE: 0.2, Field.HEADINGS: 0.15, Field.MAIN: 0.15}
"""What two neighbours in the query add where they are neighbours in the page."""
OTHER_FORM_WEIGHT = 0.85

_OWN_TEXT = (Field.TITLE, Field.MAIN, Field.ADDED)
_EVERYWHERE = (Field.OTHER, Field.ASIDE)  # a word there may be on every page of a site
_SPARSE = (Field.ADDED, Field.ASIDE)  # most entries have none, so BM25 would take any as endlessly long
_SYMBOL_WEIGHT = 0.1
_COMPLETIONS = 5  # a prefix finds all its words, and is ranked by the commonest
_PHRASE_FORMS = 4  # of the last word of a term such as e-mails
_PAIR_BUDGET = 3_000  # entries whose positions one query may read for the sake of ranking alone


class Expander:
    """Serves all searches of one commit of one index."""

    def __init__(self, snapshot: Snapshot, lexicon: Lexicon, weights: Mapping[Field, float]) -> None:
        self._size = snapshot.size
        self._lexicon = lexicon
        self._weights = weights
        self._fields = tuple(each for each in weights if each in (*lexicon.fields, Field.HEADINGS))
        self._frequency = lru_cache(2**14)(snapshot.frequency)
        self._forms = lexicon.forms
        self._commonness = lru_cache(4_096)(self._count_holders)
        self._leaf = lru_cache(256)(self._expand_clause)

    def expand(self, tree: Query, *, narrow: bool = False) -> Query:
        """`narrow` looks at titles and main texts alone, as an exclusion does."""
        if tree.is_leaf():
            return boosted(self._leaf(clause_of(tree), narrow), tree.boost)
        if isinstance(tree, Or | DisjunctionMax):
            return any_of(self._expand_each(tree.subqueries, narrow), type(tree))
        children = [tree] if isinstance(tree, Not) else tree.subqueries
        wanted = self._expand_each([child for child in children if not isinstance(child, Not)], narrow)
        unwanted = any_of(self._expand_each([each.query for each in children if isinstance(each, Not)], True))
        return without(all_of(wanted) if wanted else Every(), unwanted)

    def pairs(self, wording: Sequence[tuple[str, ...]]) -> list[Query]:
        """What the query's neighbours add where they stand together."""
        lexicon = self._lexicon
        pairs = dict.fromkeys((left[-1], right[0]) for left, right in pairwise(filter(None, wording)))
        telling = [pair for pair in pairs if not all(map(lexicon.is_stop_word, pair))]
        costs = [
            (min(self._frequency(field, word) for word in pair), pair, field)
            for pair in telling
            for field in PAIR_WEIGHTS
        ]
        nodes: list[Query] = []
        budget = _PAIR_BUDGET
        for cost, pair, field in sorted(costs):
            budget -= cost
            if budget < 0:
                break  # such common pairs add next to nothing
            runs = product(*([form.word for form in self._forms(word)[:2]] for word in pair))
            phrases = [self._phrase(field, PAIR_WEIGHTS[field], run, 0) for run in runs]
            nodes.append(any_of(phrases, DisjunctionMax))
        return nodes

    def _expand_each(self, trees: Sequence[Query], narrow: bool) -> list[Query]:
        """A repeated word is run once, and counts as often as it was typed."""
        keys = [repr(tree) for tree in trees]
        repeats, distinct = Counter(keys), dict(zip(keys, trees, strict=True))
        return [boosted(self.expand(tree, narrow=narrow), repeats[key]) for key, tree in distinct.items()]

    def _expand_clause(self, clause: Clause, narrow: bool) -> Query:
        if clause.day:
            days = [day for day in self._lexicon.tags("day") if clause.admits(int(day))]
            return unscored(any_of([tag(f"day:{day}") for day in days]))
        if clause.tag:
            return unscored(tag(clause.tag))
        if clause.site:
            return unscored(all_of([Term(Field.SITE.value, clause.site), *self._in_url(clause, 1.0)]))
        if clause.scope == "url":
            return all_of(self._in_url(clause, PAGE_WEIGHTS[Field.PATH]))
        fields = (Field.TITLE,) if clause.scope == "title" else _OWN_TEXT if narrow else self._fields
        parts = [
            (Prefix if clause.is_unfinished(symbol) else Term)(
                Field.SYMBOLS.value, symbol, boost=_SYMBOL_WEIGHT
            )
            for symbol in clause.symbols
        ]
        if len(clause.words) == 1:
            parts.append(self._word(clause.words[0], fields, exact=clause.exact))
        elif clause.words:
            parts.append(self._words(clause, fields))
        if clause.prefix:
            common = [word for word, _ in self._lexicon.completions(clause.prefix)[:_COMPLETIONS]]
            ranked = any_of([self._word(word, fields, exact=True) for word in common], DisjunctionMax)
            names = (Clause(clause.scope, (*clause.words, word), exact=True) for word in common)
            whole = any_of([self._words(each, fields) for each in names if clause.words], DisjunctionMax)
            found = any_of(
                [Prefix(field.value, clause.prefix) for field in fields if field != Field.HEADINGS]
            )
            parts.append(
                maybe(ConstantScoreQuery(found, _SYMBOL_WEIGHT), [ranked, whole]) if common else NullQuery
            )
        if clause.address and not narrow:
            return any_of([all_of(parts), all_of(self._in_url(clause, 1.0))])
        return all_of(parts)

    def _in_url(self, clause: Clause, boost: float) -> list[Query]:
        parts = [sequence(Field.URL, clause.words, clause.slack, boost)] if clause.words else []
        return [*parts, Prefix(Field.URL.value, clause.prefix)] if clause.prefix else parts

    def _word(self, word: str, fields: Sequence[Field], *, exact: bool) -> Query:
        """Its forms count as one word of one rarity, in which the form that was typed weighs most."""
        forms = [Form(word, 0)] if exact else self._forms(word)
        choices: dict[tuple[str, ...], list[Query]] = defaultdict(
            list
        )  # by the languages in which they count
        for field in fields:
            held = [form for form in forms if self._frequency(field, form.word)]
            own = pooled([self._frequency(field, form.word) for form in held])
            value = self._weights.get(field, 0) * self._rarity(max(own, self._commonness(word)))
            for languages in {form.languages for form in held}:
                terms = [
                    self._worth(
                        field, [each.word], 0, value * (1 if each.word == word else OTHER_FORM_WEIGHT)
                    )
                    for each in held
                    if each.languages == languages
                ]
                # Only in a long text do several forms meet often, and a flat tree runs faster.
                choices[languages] += [any_of(terms, DisjunctionMax)] if field == Field.MAIN else terms
        parts = [self._in_languages(any_of(terms), languages) for languages, terms in sorted(choices.items())]
        return any_of(parts, DisjunctionMax)

    def _in_languages(self, query: Query, languages: Sequence[str]) -> Query:
        if not languages or Field.TITLE not in self._weights:  # a section has no language of its own
            return query
        return And([query, unscored(any_of([tag(f"lang:{each}") for each in languages]))])

    def _words(self, clause: Clause, fields: Sequence[Field]) -> Query:
        *first, last = clause.words
        is_fixed = clause.exact or any(each.endswith(last) for each in clause.symbols)
        endings = [last] if is_fixed else [form.word for form in self._forms(last)[:_PHRASE_FORMS]]
        choices = []
        for field in fields:
            weight = self._weights.get(field, 0)
            runs = [
                self._phrase(
                    field, weight * (1 if each == last else OTHER_FORM_WEIGHT), [*first, each], clause.slack
                )
                for each in endings
            ]
            choices.append(any_of(runs, DisjunctionMax))
        if len(clause.words) > WINDOW and not clause.slack and Field.ADDED in fields:
            choices.append(self._across_additions(clause.words))
        return any_of(choices)

    def _phrase(self, field: Field, weight: float, words: Sequence[str], slack: int) -> Query:
        frequencies = [self._frequency(field, word) for word in words]
        if not all(frequencies):
            return NullQuery
        in_text = (self._frequency(Field.MAIN, word) for word in words)
        rarity = sum(map(self._rarity, map(max, frequencies, in_text)))
        return self._worth(field, words, slack, weight * rarity)

    def _worth(self, field: Field, words: Sequence[str], slack: int, value: float) -> Query:
        """Engines judge rarity field by field, which would make "the" precious in a URL. This undoes it."""
        if field in _SPARSE:
            return ConstantScoreQuery(sequence(field, words, slack, 1.0), value)
        here = sum(self._rarity(self._frequency(field, word)) for word in words)
        return sequence(field, words, slack, value / here)

    def _count_holders(self, word: str) -> int:
        """A word in every page's menu is still rare in titles and text."""
        fields = [field for field in self._fields if field not in _EVERYWHERE]
        return pooled(
            [max(self._frequency(each, form.word) for each in fields) for form in self._forms(word)]
        )

    def _rarity(self, frequency: int) -> float:
        return math.log(1 + (max(self._size - frequency, 0) + 0.5) / (frequency + 0.5))

    def _across_additions(self, words: Sequence[str]) -> Query:
        """A long phrase in a duplicate, of which a part is indexed with the representative's text."""
        runs = [words[start : start + WINDOW] for start in range(len(words) - WINDOW + 1)]

        def phrase(field: Field, run: Sequence[str]) -> Query:
            held = all(self._frequency(field, each) for each in run)
            return sequence(field, run, 0, PAGE_WEIGHTS[Field.ADDED] / WINDOW) if held else NullQuery

        added = any_of([phrase(Field.ADDED, run) for run in runs])
        return all_of([added, *(any_of([phrase(Field.MAIN, run), phrase(Field.ADDED, run)]) for run in runs)])
