"""Rewrites a parsed query into the tree that an engine runs: the stems of its words, in weighted fields."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise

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

from onefold.indexer.engines.interface import Field
from onefold.indexer.words import UNSPACED, in_pairs
from onefold.search.query.clauses import Clause, clause_of, leaves_of
from onefold.search.query.filters import passing, url_words
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.trees import all_of, any_of, boosted, maybe, sequence, without

MATCHING_WEIGHTS = {Field.STEMS: 1.0, Field.ASIDE: 0.35, Field.LINKS: 0.3, Field.MENUS: 0.05}
"""For the pass over all pages. These fields decide what matches."""
RANKING_WEIGHTS = MATCHING_WEIGHTS | {Field.TITLE: 0.6, Field.HEADINGS: 0.2, Field.MAIN: 0.15}
"""For the candidates. MAIN is what the form that was typed adds."""
SECTION_WEIGHTS = {Field.STEMS: 1.0, Field.HEADINGS: 1.0}
PAIR_WEIGHTS = {Field.TITLE: 0.2, Field.HEADINGS: 0.15, Field.MAIN: 0.15}
"""What two neighbours in the query add where they are neighbours in the page."""
OTHER_LANGUAGE_WEIGHT = 0.6

_SPARSE = (Field.ASIDE, Field.MENUS)  # their lengths say nothing, so they count by rarity alone
_OTHER_FORM_WEIGHT = 0.85
_COMPOUND_WEIGHT = 0.35
_SYMBOL_WEIGHT = 0.1
_COMPLETIONS = 5  # a prefix finds all its words, and is ranked by the commonest
_PHRASE_FORMS = 3  # of the last word of a term such as e-mails
_PAIR_BUDGET = 3_000  # entries whose positions one query may read for the sake of ranking alone

Weights = tuple[tuple[Field, float], ...]


class Expander:
    """Serves all searches of one commit of the index of pages."""

    def __init__(
        self,
        size: int,
        frequency: Callable[[Field, str], int],
        lexicon: Lexicon,
        weights: Mapping[Field, float],
    ) -> None:
        self._size = size
        self._lexicon = lexicon
        self._weights = tuple(weights.items())
        self._frequency = frequency
        self._leaf = lru_cache(512)(self._expand_clause)

    def expand(self, tree: Query, language: str = "", weights: Weights = ()) -> Query:
        """With a `language`, pages in others count less. `weights` confine it to some fields."""
        if tree.is_leaf():
            clause = clause_of(tree)
            if not clause.in_words:
                return passing([tree], self._lexicon.slots)
            return boosted(self._leaf(clause, language, weights or self._weights), tree.boost)
        if isinstance(tree, Or | DisjunctionMax):
            return any_of(self._expand_each(tree.subqueries, language, weights), type(tree))
        children = [tree] if isinstance(tree, Not) else tree.subqueries
        wanted = self._expand_each(
            [each for each in children if not isinstance(each, Not)], language, weights
        )
        barred = [each.query for each in children if isinstance(each, Not)]
        unwanted = self._expand_each(barred, "", ((Field.STEMS, 1.0),))
        return without(all_of(wanted) if wanted else Every(), any_of(unwanted))

    def pairs(self, wording: Sequence[tuple[str, ...]]) -> list[Query]:
        """What the query's neighbours add where they stand together, the rarest first."""
        terms, is_stop_word = self._lexicon.terms, self._lexicon.is_stop_word
        parts = [each for each in wording if each]
        telling = [each for each in parts if not all(map(is_stop_word, each))]
        runs = [
            (field, (terms(left[-1])[language], terms(right[0])[language]))
            for left, right in pairwise(telling)
            for language in self._lexicon.languages
            for field in (Field.TITLE, Field.HEADINGS)
        ]
        written = ((left[-1], right[0]) for left, right in pairwise(parts))
        runs += [(Field.MAIN, pair) for pair in written if not all(map(is_stop_word, pair))]
        costs = {(min(self._frequency(field, each) for each in run), field, run) for field, run in runs}
        nodes = []
        budget = _PAIR_BUDGET
        for cost, field, run in sorted(each for each in costs if each[0]):
            budget -= cost
            if budget < 0:
                break  # such common pairs add next to nothing
            nodes.append(self._phrase(field, PAIR_WEIGHTS[field], run, 0))
        return nodes

    def _expand_each(self, trees: Sequence[Query], language: str, weights: Weights) -> list[Query]:
        """A repeated word is run once, and counts as often as it was typed."""
        keys = [repr(tree) for tree in trees]
        repeats, distinct = Counter(keys), dict(zip(keys, trees, strict=True))
        return [boosted(self.expand(tree, language, weights), repeats[key]) for key, tree in distinct.items()]

    def _expand_clause(self, clause: Clause, language: str, weights: Weights) -> Query:
        if clause.scope == "title":
            weights = ((Field.TITLE, 1.0),)
        parts = [
            (Prefix if clause.is_unfinished(symbol) else Term)(
                Field.SYMBOLS.value, symbol, boost=_SYMBOL_WEIGHT
            )
            for symbol in clause.symbols
        ]
        is_pair = len(clause.words) == 2 and all(map(UNSPACED.match, clause.words))
        if not clause.exact and (len(clause.words) == 1 or is_pair):
            parts.append(self._word(clause.words, language, weights))
        elif clause.words:
            parts.append(self._as_written(clause, weights))
        if clause.prefix:
            parts.append(self._prefix(clause, weights))
        if clause.address and Field.ASIDE in dict(weights):
            in_url = [all_of(url_words(clause, slot)) for slot in range(self._lexicon.slots)]
            return any_of([all_of(parts), any_of(in_url, DisjunctionMax)])
        return all_of(parts)

    def _word(self, words: tuple[str, ...], language: str, weights: Weights) -> Query:
        """In any form. It has one rarity, in all languages and fields."""
        word = "".join(words)
        terms = self._lexicon.terms(word)
        in_text = sum(self._frequency(Field.STEMS, each) for each in terms.values() if each)
        rarity = self._rarity(in_text if all(terms.values()) else self._frequency(Field.MAIN, word))
        shares = {
            term: OTHER_LANGUAGE_WEIGHT if language not in ("", of) else 1 for of, term in terms.items()
        }
        nodes = []
        for field, weight in weights:
            if field == Field.MAIN:
                nodes.append(self._worth(field, words, 0, weight * rarity))
                continue
            if (
                field == Field.MENUS
                and self._frequency(field, word)
                and self._worth(field, words, 0, 1) is NullQuery
            ):
                continue  # Its stem in a language that has few pages would not show that it is in every menu.
            for term, share in shares.items():
                # Where it is a stop word it has no stem, and is found as written.
                where, run = (field, (term,)) if term else (_written(field), words)
                nodes.append(self._worth(where, run, 0, weight * share * rarity))
        if Field.ASIDE in dict(weights):
            compounds = [Term(Field.STEMS.value, each) for each in self._lexicon.compounds(word)]
            nodes += [ConstantScoreQuery(any_of(compounds), _COMPOUND_WEIGHT * rarity)] if compounds else []
        return any_of(nodes)

    def _as_written(self, clause: Clause, weights: Weights) -> Query:
        *first, last = clause.words
        is_fixed = clause.exact or any(each.endswith(last) for each in clause.symbols)
        endings = [last] if is_fixed else self._lexicon.forms(last, _PHRASE_FORMS)
        choices = []
        for field, weight in weights:
            shares = {each: 1 if each == last else _OTHER_FORM_WEIGHT for each in endings}
            runs = (
                self._phrase(_written(field), weight * share, [*first, each], clause.slack)
                for each, share in shares.items()
            )
            choices += [] if field == Field.MAIN else [any_of(list(runs), DisjunctionMax)]
        return any_of(choices)

    def _prefix(self, clause: Clause, weights: Weights) -> Query:
        common = [word for word, _ in self._lexicon.completions(clause.prefix)[:_COMPLETIONS]]
        runs = {(*before, word) for word in common for before in ((), clause.words)}
        ranked = [self._as_written(Clause("text", run, exact=True), weights) for run in sorted(runs)]
        fields = dict.fromkeys(_written(field) for field, _ in weights)
        found = [self._unless_menu(Prefix(field.value, clause.prefix), field, None) for field in fields]
        return maybe(ConstantScoreQuery(any_of(found), _SYMBOL_WEIGHT), [any_of(ranked, DisjunctionMax)])

    def _phrase(self, field: Field, weight: float, words: Sequence[str], slack: int) -> Query:
        in_text = (
            max(self._frequency(each, word) for each in (field, Field.MAIN, Field.STEMS)) for word in words
        )
        return self._worth(field, words, slack, weight * sum(map(self._rarity, in_text)))

    def _worth(self, field: Field, words: Sequence[str], slack: int, value: float) -> Query:
        """Engines judge rarity field by field, which would make "the" precious in a URL. This undoes it."""
        frequencies = [self._frequency(field, word) for word in words]
        if not all(frequencies):
            return NullQuery
        if field in _SPARSE:
            query = ConstantScoreQuery(sequence(field, words, slack, 1.0), value)
            return self._unless_menu(query, field, min(frequencies))
        return sequence(field, words, slack, value / sum(map(self._rarity, frequencies)))

    def _unless_menu(self, query: Query, field: Field, most: int | None) -> Query:
        """What stands in every page's menu makes no page a match."""
        return NullQuery if field == Field.MENUS and self._lexicon.is_in_every_menu(query, most) else query

    def _rarity(self, frequency: int) -> float:
        return math.log(1 + (max(self._size - frequency, 0) + 0.5) / (frequency + 0.5))


class SectionExpander(Expander):
    """A section need not hold all that its page does, and only its heading has its words as written."""

    def any_word(self, tree: Query) -> Query:
        if isinstance(tree, And | Or | DisjunctionMax):
            parts = [self.any_word(child) for child in tree.subqueries]
            return any_of(parts, DisjunctionMax if isinstance(tree, DisjunctionMax) else Or)
        if not tree.is_leaf() or (clause := clause_of(tree)).scope != "text":
            return NullQuery
        endings = self._lexicon.completions(clause.prefix)[:_COMPLETIONS] if clause.prefix else []
        runs = [(*clause.wording, word) for word, _ in endings] or [clause.wording]
        return boosted(any_of([self._run(run) for run in runs if run], DisjunctionMax), tree.boost)

    def is_common(self, tree: Query, most: int) -> bool:
        """Whether a term, as it was typed, is made of words that each stand in more than so many sections."""
        words = [word for leaf in islice(leaves_of(tree), 1) for word in clause_of(leaf).wording]
        counts = (
            sum(self._frequency(Field.STEMS, each) for each in self._lexicon.terms(word).values())
            for word in words
        )
        return min(filter(None, counts), default=0) > most

    def in_heading(self, wording: Sequence[tuple[str, ...]]) -> Query:
        """Matches the sections whose headings have all the terms."""
        weights = ((Field.HEADINGS, 1.0),)
        telling = [each for each in wording if not all(map(self._lexicon.is_stop_word, each))]
        return all_of([self._leaf(Clause("text", each), "", weights) for each in telling])

    def _run(self, words: tuple[str, ...]) -> Query:
        units = dict.fromkeys(in_pairs(" ".join(words)).split())
        each = [self._leaf(Clause("text", (unit,)), "", self._weights) for unit in units]
        if len(words) == 1:
            return each[0]
        in_heading = self._phrase(Field.HEADINGS, SECTION_WEIGHTS[Field.HEADINGS], words, 0)
        return any_of([all_of([node for node in each if node is not NullQuery]), in_heading])


def _written(field: Field) -> Field:
    return Field.MAIN if field == Field.STEMS else field
