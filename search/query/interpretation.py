"""From what was typed to what was meant, by what the index holds."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from whoosh.query import And, DisjunctionMax, Not, Or, Phrase, Query, Term

from onefold.indexer.languages import is_stop_word
from onefold.search.query.clauses import clause_of, leaves_of
from onefold.search.query.filters import is_filter
from onefold.search.query.forgiving import GUESS_WEIGHT, Guess, Guesser
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.literal import as_text
from onefold.search.query.owner import OwnersWord
from onefold.search.query.parser import conjuncts, is_particle, parse, parted_by_script, pieces_of
from onefold.search.query.spelling import Correction, correction, respelt
from onefold.search.query.trees import any_of

_SHORT = 4  # words, of which none is a stop word
_SHORT_QUESTION = 2  # words besides stop words
_MOST_WIDENED = 24  # terms of a query
_MOST_CORRECTED = 3
_SYNONYM_WEIGHT = 0.8
_SLIP_WEIGHT = 0.3
_DWARFING = 2
_NEARLY_ALL = 0.85

Others = dict[int, list[Query]]
"""All that each term may stand for, itself first, by the id of its leaf."""


class Meant(NamedTuple):
    """A query taken apart. Each tree is a conjunction, and an empty one matches every page."""

    all_words: Query
    any_word: Query | None  # None if that is no looser
    any_rare_word: Query | None  # for a query so long that a page need not hold all its words
    strict: Query  # what holds even for a page that is found by meaning: phrases, operators, exclusions
    exclusions: Query
    filters: list[Query]
    required: list[tuple[str, Query]]  # the parts of `all_words`, each with what was typed for it
    wording: list[tuple[str, ...]]  # each term's words, as they were likely meant
    language: str
    text: str  # the query for a model
    is_sentence: bool  # it has stop words, or is long
    corrected: str | None
    suggestion: str | None  # with only those words corrected that no page holds
    excluded: tuple[str, ...]

    @property
    def words(self) -> list[str]:
        return [word for term in self.wording for word in term]


class Interpreter:
    """Serves all searches of one commit. `count` tells how many pages a tree matches."""

    def __init__(self, lexicon: Lexicon, count: Callable[[Query], int]) -> None:
        self._lexicon = lexicon
        self._count = count
        self._guesser = Guesser(lexicon, count)
        self._correction = lru_cache(4_096)(partial(correction, lexicon=lexicon))

    def read(
        self, query: str, owner: OwnersWord, *, literal: bool = False, typing: bool = False, locale: str = ""
    ) -> Meant | None:
        """Takes a tidied query, and the language of the reader's page. None when it asks for nothing."""
        lexicon = self._lexicon
        tree = parse(parted_by_script(as_text(query, lexicon, self.finds), self.finds))
        if tree is None:
            return None
        parts = [part for part in conjuncts(tree) if not is_filter(part)]
        barred = [part for part in parts if isinstance(part, Not)]
        wanted = [part for part in parts if not isinstance(part, Not)]
        leaves = [leaf for leaf in leaves_of(And(wanted)) if clause_of(leaf).in_words]
        typed = list(dict.fromkeys(word for leaf in leaves for word in clause_of(leaf).wording))
        # A slip may look like a form of a word in any language, so it has no say in which the query is in.
        written = list(filter(lexicon.is_written, typed[:_MOST_WIDENED]))
        language = lexicon.language_of(written, locale)

        def corrected(word: str) -> Correction | None:
            is_owners = owner.names(word, lexicon)
            return (
                None if is_owners else self._correction(word, language, any_language=not (written or locale))
            )

        others = self._other_spellings(leaves, owner)
        is_open = bool(wanted) and _is_plain(wanted[-1]) and query[-1:].isalnum()
        guesses: dict[int, Guess] = {}
        corrections: dict[str, str] = {}
        if not literal:
            last = self._completed(leaves, others, language, typing) if is_open else None
            guesses, corrections = self._guesses(leaves, others, last, corrected, typing)
        for place, guess in guesses.items():
            leaf, word = leaves[place], clause_of(leaves[place]).words[0]
            others[id(leaf)].append(guess.leaf)
            if not lexicon.is_written(word):  # what a slip shares a stem with is mostly chance
                is_form = lexicon.pages_in(language, word)
                weight = _SLIP_WEIGHT if word in corrections else 1
                others[id(leaf)][:1] = [Term(leaf.fieldname, leaf.text, boost=weight)] if is_form else []
        wording = [
            (guesses[place].word,) if place in guesses else clause_of(leaf).wording
            for place, leaf in enumerate(leaves)
        ]
        unknown = islice((word for word in typed if not lexicon.is_known(word)), _MOST_CORRECTED)
        suggested = {word: better.word for word in unknown if (better := corrected(word))}
        suggested |= {word: better for word, better in corrections.items() if not lexicon.is_written(word)}
        language = lexicon.language_of((word for term in wording[:_MOST_WIDENED] for word in term), locale)

        in_capitals = query.isupper()
        telling = [part for part in wanted if not self._is_idle(part, others, language, in_capitals)]
        if (typing or len(leaves) - 1 in guesses) and is_open and telling and telling[-1] is not wanted[-1]:
            telling.append(wanted[-1])  # "the" may be the start of "theme"
        is_question = 0 < len(telling) < len(wanted)
        telling = telling or wanted
        required = [(" ".join(map(_typed, leaves_of(part))), _widened(part, others)) for part in telling]
        pieces = [_widened(piece, others) for part in telling for piece in pieces_of(part)]
        strict = [part for part in wanted if not _is_plain(part)]
        is_long = not strict and len(telling) > (_SHORT_QUESTION if is_question else _SHORT)
        return Meant(
            all_words=And([*(part for _, part in required), *barred]),
            any_word=And([Or(pieces), *barred]) if len(pieces) > 1 else None,
            any_rare_word=And([self._any_rare(pieces), *barred]) if is_long else None,
            strict=And([*(_widened(part, others) for part in strict), *barred]),
            exclusions=And(barred),
            filters=[part for part in conjuncts(tree) if is_filter(part)],
            required=required,
            wording=wording,
            language=language,
            text=" ".join(
                guesses[at].word if at in guesses else _typed(leaf) for at, leaf in enumerate(leaves)
            ),
            is_sentence=is_question or len(telling) > _SHORT_QUESTION,
            corrected=respelt(query, corrections) if corrections else None,
            suggestion=respelt(query, suggested) if suggested else None,
            excluded=tuple(_typed(leaf) for part in barred for leaf in leaves_of(part.query)),
        )

    def finds(self, query: str) -> bool:
        tree = parse(query)
        return tree is not None and self._count(tree) > 0

    def _is_idle(self, part: Query, others: Others, language: str, in_capitals: bool) -> bool:
        """Whether a page need not hold it: a stop word, or a word that only stands in every page's menu."""
        if not _is_plain(part):
            return False
        stands_out = len(part.text) > 1 and part.text.isupper() and not in_capitals  # IT, WITH
        if is_particle(part.text) or (
            is_stop_word(part.text.lower().strip("?!.,:¿"), language) and not stands_out
        ):
            return True
        words, lexicon = clause_of(part).words, self._lexicon
        is_in_menus = len(words) == 1 and not lexicon.commonness(words[0]) and lexicon.is_known(words[0])
        return is_in_menus and not others[id(part)][1:] and not self._count(part)

    def _any_rare(self, pieces: list[Query]) -> Query:
        """A word that nearly every page holds makes no page a hit."""

        def is_everywhere(piece: Query) -> bool:
            words = clause_of(next(leaves_of(piece))).words
            return len(words) == 1 and self._lexicon.commonness(words[0]) > _NEARLY_ALL * self._lexicon.size

        rare = [each for each in pieces if not is_everywhere(each)]
        return Or(rare) if rare else And(pieces)

    def _other_spellings(self, leaves: list[Query], owner: OwnersWord) -> Others:
        """What stands for several terms stands for each of them."""
        others: Others = {id(leaf): [leaf] for leaf in leaves}
        words: list[str] = []
        holders: list[Query] = []
        for leaf in leaves[:_MOST_WIDENED]:
            if type(leaf) is Term:
                others[id(leaf)] += self._guesser.spellings(leaf.fieldname, leaf.text)
            own = clause_of(leaf).words if _is_plain(leaf) else ("",)
            words += own
            holders += [leaf] * len(own)
        synonyms = (
            (run, Term("text", text, boost=_SYNONYM_WEIGHT / len(run)))
            for run, text in owner.synonyms(words, self._lexicon)
        )
        for run, other in (*self._guesser.compounds(words[:_MOST_WIDENED]), *synonyms):
            for holder in {id(holders[place]) for place in run}:
                others[holder] += [] if other in others[holder] else [other]
        return others

    def _completed(self, leaves: list[Query], others: Others, language: str, typing: bool) -> Guess | None:
        """For the last word. The completions of a name of several words go straight to `others`."""
        leaf, clause = leaves[-1], clause_of(leaves[-1])
        if len(clause.words) != 1 or clause.symbols:
            if clause.words and (typing or not self._count(leaf)):
                others[id(leaf)] += self._guesser.completed_name(leaf)
            return None
        if others[id(leaf)][1:] and not typing and len(clause.words[0]) > 1:
            return None
        before = clause_of(leaves[-2]).words[-1:] if len(leaves) > 1 else ()
        return self._guesser.completed(clause.words[0], "".join(before), language, typing=typing)

    def _guesses(
        self,
        leaves: list[Query],
        others: Others,
        last: Guess | None,
        corrected: Callable[[str], Correction | None],
        typing: bool,
    ) -> tuple[dict[int, Guess], dict[str, str]]:
        """What rare words may stand for, by their place, and the corrections among that."""
        guesses = {len(leaves) - 1: last} if last else {}
        corrections: dict[str, str] = {}
        for place, leaf in enumerate(leaves[:_MOST_WIDENED]):
            clause = clause_of(leaf)
            is_word = type(leaf) is Term and len(clause.words) == 1 and not clause.symbols
            is_word &= not (typing and place in guesses)
            better = corrected(clause.words[0]) if is_word and len(corrections) < _MOST_CORRECTED else None
            rivals = [*others[id(leaf)][1:], *([guesses[place].leaf] if place in guesses else [])]
            if better and better.is_sure and (not rivals or self._outweighs(better, clause.words[0], rivals)):
                guesses[place] = Guess(Term(leaf.fieldname, better.word, boost=GUESS_WEIGHT), better.word)
                corrections[clause.words[0]] = better.word
        # If no word is known as typed, and some have no guess either, a near word is chance.
        is_known = self._lexicon.is_known
        knows_any = any(
            others[id(leaf)][1:] or all(map(is_known, clause_of(leaf).wording)) for leaf in leaves
        )
        return (guesses, corrections) if knows_any or len(guesses) == len(leaves) else ({}, {})

    def _outweighs(self, better: Correction, word: str, rivals: list[Query]) -> bool:
        """Whether a slip is likelier than a word's other readings, as "command" is than "com and"."""
        is_slip = better.is_common and not self._lexicon.is_written(word) and not better.word.startswith(word)
        return is_slip and self._lexicon.commonness(better.word) > _DWARFING * self._count(Or(rivals))


def _is_plain(part: Query) -> bool:
    """Whether it is a term with no syntax about it."""
    return type(part) is Term and part.fieldname == "text"


def _typed(leaf: Query) -> str:
    return " ".join(leaf.words) if isinstance(leaf, Phrase) else str(leaf.text)


def _widened(tree: Query, others: Others) -> Query:
    if isinstance(tree, And | Or):
        return type(tree)([_widened(child, others) for child in tree.subqueries])
    return any_of(others.get(id(tree), [tree]), DisjunctionMax)
