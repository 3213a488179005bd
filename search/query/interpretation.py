"""From what was typed to what was meant, by what the index holds."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from whoosh.query import And, DisjunctionMax, Not, Or, Phrase, Query, Term

from onefold.indexer.languages import is_stop_word
from onefold.search.query.clauses import clause_of, leaves_of
from onefold.search.query.filters import is_filter
from onefold.search.query.forgiving import Guess, Guesser
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.literal import as_text
from onefold.search.query.owner import OwnersWord
from onefold.search.query.parser import conjuncts, parse, pieces_of
from onefold.search.query.spelling import is_likely_slip, respelt

_SHORT = 4  # words, of which none is a stop word
_SHORT_QUESTION = 2  # words besides stop words
_MOST_WIDENED = 24  # terms of a query
_MOST_CORRECTED = 3
_SYNONYM_WEIGHT = 0.8


class Meant(NamedTuple):
    """A query taken apart. Each tree is a conjunction, and an empty one matches every page."""

    all_words: Query
    any_word: Query | None  # None if that is no looser
    any_rare_word: Query | None  # for a query so long that a page need not hold all its words
    strict: Query  # what holds even for a page that is found by meaning: phrases, operators, exclusions
    exclusions: Query
    filters: list[Query]
    wording: list[tuple[str, ...]]  # each term's words, as they were likely meant
    text: str  # the same for a model
    is_sentence: bool  # it has stop words, or is long
    corrected: str | None
    suggestion: str | None  # with only those words corrected that no page holds
    excluded: tuple[str, ...]


class Interpreter:
    """Serves all searches of one commit. `count` tells how many pages a tree matches."""

    def __init__(self, lexicon: Lexicon, count: Callable[[Query], int]) -> None:
        self._lexicon = lexicon
        self._count = count
        self._guesser = Guesser(lexicon, count)

    def read(self, query: str, owner: OwnersWord, *, literal: bool, typing: bool) -> Meant | None:
        """Takes a tidied query. None when it asks for nothing."""
        tree = parse(as_text(query, self._lexicon, self.finds))
        if tree is None:
            return None
        parts = [part for part in conjuncts(tree) if not is_filter(part)]
        barred = [part for part in parts if isinstance(part, Not)]
        wanted = [part for part in parts if not isinstance(part, Not)]
        leaves = [leaf for leaf in leaves_of(And(wanted)) if clause_of(leaf).in_words]
        others = self._other_spellings(leaves[:_MOST_WIDENED], owner)
        is_open = bool(wanted) and _is_plain(wanted[-1]) and query[-1:].isalnum()
        guesses, corrections = self._guesses(leaves, others, is_open, typing) if not literal else ({}, {})
        for place, guess in guesses.items():
            others[id(leaves[place])].append(guess.leaf)

        stop_words = self._stop_words([part for part in wanted if _is_plain(part)])
        telling = [part for part in wanted if not (_is_plain(part) and part.text in stop_words)]
        if typing and is_open and telling and telling[-1] is not wanted[-1]:
            telling.append(wanted[-1])  # "the" may be the start of "theme"
        is_question = 0 < len(telling) < len(wanted)
        telling = telling or wanted
        pieces = [_widened(piece, others) for part in telling for piece in pieces_of(part)]
        strict = [part for part in wanted if not _is_plain(part)]
        is_long = not strict and len(telling) > (_SHORT_QUESTION if is_question else _SHORT)
        completed = {place: each.word for place, each in guesses.items()}
        wording = [
            (completed[place],) if place in completed else clause_of(leaf).wording
            for place, leaf in enumerate(leaves)
        ]
        return Meant(
            all_words=And([*(_widened(part, others) for part in telling), *barred]),
            any_word=And([Or(pieces), *barred]) if len(pieces) > 1 else None,
            any_rare_word=And([self._any_rare(pieces), *barred]) if is_long else None,
            strict=And([*(_widened(part, others) for part in strict), *barred]),
            exclusions=And(barred),
            filters=[part for part in conjuncts(tree) if is_filter(part)],
            wording=wording,
            text=" ".join(completed.get(place) or _typed(leaf) for place, leaf in enumerate(leaves)),
            is_sentence=is_question or len(telling) > _SHORT_QUESTION,
            corrected=respelt(query, corrections) if corrections else None,
            suggestion=self._suggestion(query, leaves),
            excluded=tuple(_typed(leaf) for part in barred for leaf in leaves_of(part.query)),
        )

    def _any_rare(self, pieces: list[Query]) -> Query:
        """A word that nearly every page holds makes no page a hit."""
        rare = [each for each in pieces if not self._lexicon.is_everywhere(each)]
        return Or(rare) if rare else And(pieces)

    def _suggestion(self, query: str, leaves: list[Query]) -> str | None:
        words = dict.fromkeys(word for leaf in leaves for word in clause_of(leaf).wording)
        unknown = islice((word for word in words if not self._lexicon.commonness(word)), _MOST_CORRECTED)
        found = {word: guess.word for word in unknown if (guess := self._guesser.corrected("text", word))}
        return respelt(query, found) if found else None

    def finds(self, query: str) -> bool:
        tree = parse(query)
        return tree is not None and self._count(tree) > 0

    def _other_spellings(self, leaves: list[Query], owner: OwnersWord) -> dict[int, list[Query]]:
        """By the id of each unquoted term. What stands for several terms stands for each of them."""
        others: dict[int, list[Query]] = defaultdict(list)
        words: list[str] = []
        holders: list[Query] = []
        for leaf in leaves:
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

    def _guesses(
        self, leaves: list[Query], others: dict[int, list[Query]], is_open: bool, typing: bool
    ) -> tuple[dict[int, Guess], dict[str, str]]:
        """What rare words may stand for, by their place, and the corrections among that."""
        guesses: dict[int, Guess] = {}
        corrections: dict[str, str] = {}
        for place, leaf in enumerate(leaves[:_MOST_WIDENED]):
            clause = clause_of(leaf)
            is_last = is_open and place == len(leaves) - 1
            if len(clause.words) != 1 or clause.symbols:
                if is_last and clause.words and (typing or not self._count(leaf)):
                    others[id(leaf)] += self._guesser.completed_name(leaf)
            elif (is_last and typing) or not others[id(leaf)]:
                before = clause_of(leaves[place - 1]).words[-1:] if place else ()
                word = clause.words[0]
                guess = self._guesser.completed(word, "".join(before), typing=typing) if is_last else None
                may_correct = len(corrections) < _MOST_CORRECTED and type(leaf) is Term
                better = self._guesser.corrected(leaf.fieldname, word) if may_correct and not guess else None
                if better and is_likely_slip(word, better.word):
                    guess, corrections[word] = better, better.word
                if guess:
                    guesses[place] = guess
        # If no word is known as typed, and some have no guess either, a near word is chance.
        unknown = [at for at, leaf in enumerate(leaves) if not self._is_known(leaf, others)]
        is_nonsense = len(unknown) == len(leaves) and not guesses.keys() >= set(unknown)
        return ({}, {}) if is_nonsense else (guesses, corrections)

    def _is_known(self, leaf: Query, others: dict[int, list[Query]]) -> bool:
        return bool(others[id(leaf)]) or all(map(self._lexicon.commonness, clause_of(leaf).wording))

    def _stop_words(self, terms: list[Query]) -> set[str]:
        """In the query's language: the commonest of the index, unless two words show another."""
        typed = [term.text for term in terms]
        if not "".join(typed).isupper():
            typed = [each for each in typed if len(each) == 1 or not each.isupper()]  # IT, WITH
        found = [
            {each for each in typed if is_stop_word(each.lower().strip("?!.,:¿"), language)}
            for language in self._lexicon.languages
        ]
        return max([*found[:1], *(each for each in found if len(each) > 1)], key=len, default=set())


def _is_plain(part: Query) -> bool:
    """Whether it is a term with no syntax about it."""
    return type(part) is Term and part.fieldname == "text"


def _typed(leaf: Query) -> str:
    return " ".join(leaf.words) if isinstance(leaf, Phrase) else str(leaf.text)


def _widened(tree: Query, others: dict[int, list[Query]]) -> Query:
    if isinstance(tree, And | Or):
        return type(tree)([_widened(child, others) for child in tree.subqueries])
    return DisjunctionMax([tree, *others[id(tree)]]) if others.get(id(tree)) else tree
