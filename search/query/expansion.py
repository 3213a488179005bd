"""Turns a parsed query into the query that an engine runs: the stems of its words, in weighted fields."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, product

from onefold.indexer.engines import queries as engine
from onefold.indexer.engines.queries import NOTHING, Field, Query, all_of, any_of, boosted, constant
from onefold.indexer.languages import stem_of, terms_of
from onefold.indexer.words import UNSPACED
from onefold.search.query.clauses import AllOf, AnyOf, Clause, Node, Not, Qualifier
from onefold.search.query.filters import in_url, passing
from onefold.search.query.lexicon import Lexicon

Weights = tuple[tuple[Field, float], ...]

OWN_TEXT: Weights = ((Field.STEMS, 1.0),)
MATCHING: Weights = (*OWN_TEXT, (Field.SIDE_STEMS, 0.35), (Field.LINKS, 0.3), (Field.MENU_STEMS, 0.05))
"""For the pass over all pages. These fields decide what matches."""
RANKING: Weights = (*MATCHING, (Field.TITLE, 0.6), (Field.HEADINGS, 0.2), (Field.MAIN, 0.15))
"""For the candidates. MAIN is what the form that was typed adds."""
OTHER_LANGUAGE_WEIGHT = 0.6

_PAIR_WEIGHTS = {Field.TITLE: 0.2, Field.HEADINGS: 0.15, Field.MAIN: 0.15}
_PAIR_BUDGET = 3_000  # entries whose positions one query may read for the sake of ranking alone
_HEADING_WEIGHT = 2.2  # BM25 gives no more than this for any number of mentions.
_LONGEST_HEADING = 4  # stems
_MENUS = (Field.MENUS, Field.MENU_STEMS)
_BY_RARITY_ALONE = (Field.SIDE, Field.SIDE_STEMS, *_MENUS)  # Their lengths say nothing about a page.
_OTHER_FORM_WEIGHT = 0.85
_COMPOUND_WEIGHT = 0.35
_SYMBOL_WEIGHT = 0.1
_COMPLETIONS = 5  # A prefix finds all its words, and is ranked by the commonest.
_PHRASE_FORMS = 3  # of the last word of a term such as e-mails


class Expander:
    """Threads may share it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._frequency, self._rarity = lexicon.frequency, lexicon.rarity
        self._clause = lru_cache(1_024)(self._expand_clause)

    def count(self, node: Node) -> int:
        return self.lexicon.count(self.expand(node))

    def expand(self, node: Node, weights: Weights = MATCHING, language: str = "") -> Query:
        """With a `language`, pages in others count less."""

        def each_once(nodes: Sequence[Node]) -> list[Query]:
            """A repeated word is run once, and counts as often as it was typed."""
            return [boosted(self.expand(each, weights, language), n) for each, n in Counter(nodes).items()]

        if isinstance(node, Clause):
            return self._clause(node, weights, language)
        if isinstance(node, AnyOf):
            return any_of(each_once(node.parts), best_only=node.best_only)
        parts = node.parts if isinstance(node, AllOf) else [node]
        wanted = each_once([each for each in parts if not isinstance(each, Not)]) or [engine.EVERYTHING]
        excluded = any_of(self.expand(each.part, OWN_TEXT) for each in parts if isinstance(each, Not))
        return engine.without(all_of(*wanted), excluded)

    def in_a_heading(self, words: Sequence[str], language: str) -> Query:
        """A bonus for a page that has a short query in its title or one heading, however long it is."""
        terms = terms_of(" ".join(words), language).split()
        if not 0 < len(terms) <= _LONGEST_HEADING:
            return NOTHING
        rarity = sum(self._rarity(self._frequency(Field.STEMS, term)) for term in terms)
        runs = (terms, [stem_of("".join(words), language)])  # "peer dependencies" is peerDependencies too.
        phrases = (engine.sequence(field, run) for field in (Field.TITLE, Field.HEADINGS) for run in runs)
        return constant(any_of(phrases), _HEADING_WEIGHT * rarity)

    def pairs(self, words: Sequence[str], language: str) -> list[Query]:
        """Bonuses for neighbours of the query that are neighbours in a page too, the rarest first."""
        stems = list(pairwise(terms_of(" ".join(words), language).split()))
        written = [pair for pair in pairwise(words) if not all(map(self.lexicon.is_stop_word, pair))]
        pairs = [*product((Field.TITLE, Field.HEADINGS), stems), *product([Field.MAIN], written)]
        costs = {(min(self._frequency(field, each) for each in pair), field, pair) for field, pair in pairs}
        bonuses, budget = [], _PAIR_BUDGET
        for cost, field, pair in sorted(costs):
            if 0 < cost <= budget:  # Pairs that are too common for the budget add next to nothing.
                budget -= cost
                bonuses.append(self._phrase(field, pair, _PAIR_WEIGHTS[field]))
        return bonuses

    def _expand_clause(self, clause: Clause, weights: Weights, language: str) -> Query:
        if not clause.is_about_words:
            return passing([clause], self.lexicon.urls_per_entry)
        if clause.qualifier is Qualifier.TITLE:
            weights = ((Field.TITLE, 1.0),)
        parts = []
        for symbol in clause.symbols:
            whole, start = engine.Words(Field.SYMBOLS, (symbol,)), engine.Prefix(Field.SYMBOLS, symbol)
            parts.append(boosted(start if clause.is_unfinished(symbol) else whole, _SYMBOL_WEIGHT))
        is_pair = len(clause.words) == 2 and all(map(UNSPACED.match, clause.words))
        if not clause.is_quoted and (len(clause.words) == 1 or is_pair):
            parts.append(self._in_any_form(clause.words, weights, language))
        elif clause.words:
            is_fixed = clause.is_quoted or any(each.endswith(clause.words[-1]) for each in clause.symbols)
            parts.append(self._as_written(clause.words, weights, clause.slack, is_fixed=is_fixed))
        if clause.prefix:
            parts.append(self._prefix(clause, weights))
        as_url: Query = NOTHING
        if clause.may_be_url and Field.SIDE_STEMS in dict(weights):
            ordinals = range(self.lexicon.urls_per_entry)
            as_url = any_of((all_of(*in_url(clause, each)) for each in ordinals), best_only=True)
        return boosted(any_of([all_of(*parts), as_url]), clause.weight)

    def _in_any_form(self, words: tuple[str, ...], weights: Weights, language: str) -> Query:
        """For one word, or a pair of unspaced characters. It has one rarity in all languages and fields."""
        word = "".join(words)
        terms = self.lexicon.terms(word)
        in_text = sum(self._frequency(Field.STEMS, each) for each in terms.values() if each)
        rarity = self._rarity(in_text if all(terms.values()) else self._frequency(Field.MAIN, word))
        shares = {term: 1 if language in ("", of) else OTHER_LANGUAGE_WEIGHT for of, term in terms.items()}
        # The stem in a language with few pages would not show that the word is in every menu.
        is_navigation = self._frequency(Field.MENUS, word) and self._scored(Field.MENUS, words, 1) is NOTHING
        parts = []
        for field, weight in weights:
            if field is Field.MAIN:
                parts.append(self._scored(field, words, weight * rarity))
            elif not (field is Field.MENU_STEMS and is_navigation):
                for term, share in shares.items():
                    # Where it is a stop word it has no stem, and is found as written.
                    where, run = (field, (term,)) if term else (field.written, words)
                    parts.append(self._scored(where, run, weight * share * rarity))
        if Field.SIDE_STEMS in dict(weights):
            compounds = any_of(engine.Words(Field.STEMS, (each,)) for each in self.lexicon.compounds(word))
            parts.append(constant(compounds, _COMPOUND_WEIGHT * rarity))
        return any_of(parts)

    def _as_written(self, words: Sequence[str], weights: Weights, slack: int, *, is_fixed: bool) -> Query:
        """A phrase. Unless it is fixed, its last word may have another form."""
        *first, last = words
        endings = [last] if is_fixed else self.lexicon.forms(last, _PHRASE_FORMS)
        shares = {each: 1 if each == last else _OTHER_FORM_WEIGHT for each in endings}
        written = {field.written: weight for field, weight in weights if field is not Field.MAIN}
        parts = []
        for field, weight in written.items():
            runs = (self._phrase(field, [*first, end], weight * by, slack) for end, by in shares.items())
            parts.append(any_of(runs, best_only=True))
        return any_of(parts)

    def _prefix(self, clause: Clause, weights: Weights) -> Query:
        commonest = list(self.lexicon.starting(clause.prefix))[:_COMPLETIONS]
        runs = sorted({(*before, word) for word in commonest for before in ((), clause.words)})
        ranked = any_of((self._as_written(run, weights, 0, is_fixed=True) for run in runs), best_only=True)
        fields = dict.fromkeys(field.written for field, _ in weights)
        found = (self._unless_navigation(engine.Prefix(field, clause.prefix), field) for field in fields)
        return engine.with_bonus(constant(any_of(found), _SYMBOL_WEIGHT), ranked)

    def _phrase(self, field: Field, words: Sequence[str], weight: float, slack: int = 0) -> Query:
        fields = (field, Field.MAIN, Field.STEMS)
        pages = (max(self._frequency(each, word) for each in fields) for word in words)
        return self._scored(field, words, weight * sum(map(self._rarity, pages)), slack)

    def _scored(self, field: Field, words: Sequence[str], value: float, slack: int = 0) -> Query:
        """`value` replaces the rarity that an engine sees in one field, where even "the" may be rare."""
        frequencies = [self._frequency(field, word) for word in words]
        if not all(frequencies):
            return NOTHING
        query = engine.sequence(field, words, slack)
        if field in _BY_RARITY_ALONE:
            return self._unless_navigation(constant(query, value), field, min(frequencies))
        return boosted(query, value / sum(map(self._rarity, frequencies)))

    def _unless_navigation(self, query: Query, field: Field, most: int | None = None) -> Query:
        """What stands in every page's menu makes no page a match."""
        return NOTHING if field in _MENUS and self.lexicon.is_in_every_menu(query, most) else query
