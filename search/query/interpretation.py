"""From what was typed to what was meant, by what the index holds."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import NamedTuple, TypeGuard

from msgspec.structs import replace

from onefold.indexer.languages import is_stop_word
from onefold.indexer.words import UNSPACED, words_of
from onefold.search.query.clauses import AllOf, AnyOf, Clause, Node, Not, Qualifier, clause_of, clauses_of
from onefold.search.query.expansion import Expander
from onefold.search.query.filters import is_filter
from onefold.search.query.guessing import GUESS_WEIGHT, Guess, Guesser
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.owner import OwnerRules
from onefold.search.query.parser import parse
from onefold.search.query.rewriting import HIRAGANA, rewritten
from onefold.search.query.spelling import Correction, correction, respelt

_SHORT = 4  # words, of which none is a stop word
_SHORT_QUESTION = 2  # words besides stop words
_MOST_WIDENED = 24  # terms of a query
_MOST_CORRECTED = 3
_SYNONYM_WEIGHT = 0.8
_TYPO_WEIGHT = 0.3
_COMMONER = 2  # A correction must be so many times commoner than a word's other readings.
_NEARLY_ALL = 0.85  # of the pages

Readings = dict[Clause, list[Node]]
"""All that each clause may stand for, beginning with itself."""


class Intent(NamedTuple):
    """A query taken apart. The five trees all have the exclusions, and none has the filters."""

    all_words: AllOf
    usual: AllOf  # This is `all_words`, unless the query is so long that one rare word will do.
    relaxed: AllOf  # Any word will do.
    strict: AllOf  # what holds even for a page that is found by meaning: phrases and operators
    exclusions: AllOf
    filters: list[Node]
    required: dict[str, Node]  # the parts of `all_words`, by what was typed for each
    wording: list[tuple[str, ...]]  # each clause's words, as they were likely meant
    language: str
    text: str  # the query for a model
    is_sentence: bool  # It has stop words, or is long.
    corrected: str | None
    suggestion: str | None  # with only those words corrected that no page holds
    excluded: tuple[str, ...]

    @property
    def words(self) -> list[str]:
        return [word for term in self.wording for word in term]


class Interpreter:
    """Serves all searches of one commit."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.expander = lexicon, Expander(lexicon)
        self._guesser = Guesser(self.expander)
        self._correction = lru_cache(4_096)(partial(correction, lexicon=lexicon))

    def finds(self, query: str) -> bool:
        parts = parse(query)
        return bool(parts and self.expander.count(AllOf(tuple(parts))))

    def read(
        self, query: str, owner: OwnerRules, *, literal: bool = False, typing: bool = False, locale: str = ""
    ) -> Intent | None:
        """Takes a tidied query, and the language of the reader's page. None when it asks for nothing."""
        lexicon = self.lexicon
        parts = parse(rewritten(query, lexicon, self.finds))
        if not parts:
            return None
        barred = [part for part in parts if isinstance(part, Not) and not is_filter(part)]
        wanted = [part for part in parts if not isinstance(part, Not) and not is_filter(part)]
        clauses = [clause for clause in clauses_of(*wanted) if clause.is_about_words]
        typed = list(dict.fromkeys(word for clause in clauses for word in clause.wording))
        # A typo may look like a form of a word in any language, so it has no say in which the query is in.
        written = list(filter(lexicon.is_written, typed[:_MOST_WIDENED]))
        language = lexicon.language_of(written, locale)

        def correct(word: str) -> Correction | None:
            if owner.has_word(word):
                return None
            return self._correction(word, language, any_language=not (written or locale))

        readings = self._readings(clauses, owner)
        is_open = bool(wanted) and _is_plain(wanted[-1]) and query[-1:].isalnum()
        last = self._completion(clauses, readings, language, typing) if is_open and not literal else None
        guesses, corrections = (
            ({}, {}) if literal else self._guesses(clauses, readings, last, correct, typing)
        )
        for clause, guess in guesses.items():
            readings[clause].append(guess.node)
            if not lexicon.is_written(word := clause.words[0]):  # A typo mostly shares a stem by chance.
                itself = replace(clause, weight=_TYPO_WEIGHT if word in corrections else 1)
                readings[clause][:1] = [itself] if lexicon.pages_in(language, word) else []
        wording = [(guesses[clause].word,) if clause in guesses else clause.wording for clause in clauses]
        unknown = islice((word for word in typed if not lexicon.is_known(word)), _MOST_CORRECTED)
        suggested = {word: better.word for word in unknown if (better := correct(word))}
        suggested |= {word: better for word, better in corrections.items() if not lexicon.is_written(word)}
        language = lexicon.language_of((word for term in wording[:_MOST_WIDENED] for word in term), locale)

        needed = [part for part in wanted if not self._is_optional(part, readings, language, query.isupper())]
        if is_open and (typing or clauses[-1] in guesses) and needed and needed[-1] != wanted[-1]:
            needed.append(wanted[-1])  # "the" may be the start of "theme".
        is_question = 0 < len(needed) < len(wanted)
        needed = needed or wanted
        widened = partial(_widened, readings=readings)
        pieces = [widened(piece) for part in needed for piece in _pieces(part)]
        strict = [widened(part) for part in wanted if not _is_plain(part)]
        is_long = not strict and len(needed) > (_SHORT_QUESTION if is_question else _SHORT)
        rare = tuple(filter(self._is_selective, pieces)) if is_long else ()
        all_words = AllOf((*map(widened, needed), *barred))
        return Intent(
            all_words=all_words,
            usual=AllOf((AnyOf(rare), *barred)) if rare else all_words,
            relaxed=AllOf((AnyOf(tuple(pieces)), *barred)) if len(pieces) > 1 else all_words,
            strict=AllOf((*strict, *barred)),
            exclusions=AllOf(tuple(barred)),
            filters=list(filter(is_filter, parts)),
            required={" ".join(each.typed for each in clauses_of(part)): widened(part) for part in needed},
            wording=wording,
            language=language,
            text=" ".join(guesses[clause].word if clause in guesses else clause.typed for clause in clauses),
            is_sentence=is_question or len(needed) > _SHORT_QUESTION,
            corrected=respelt(query, corrections),
            suggestion=respelt(query, suggested),
            excluded=tuple(clause.typed for each in barred for clause in clauses_of(each.part)),
        )

    def _is_optional(self, part: Node, readings: Readings, language: str, in_capitals: bool) -> bool:
        """Whether a page need not hold it: a stop word, or a word that only stands in every page's menu."""
        if not _is_plain(part):
            return False
        stands_out = len(part.typed) > 1 and part.typed.isupper() and not in_capitals  # IT, WITH
        if is_stop_word(part.typed.lower().strip("?!.,:¿"), language) and not stands_out:
            return True
        if re.fullmatch(f"{HIRAGANA}+", part.typed):  # Japanese writes its particles and endings so.
            return True
        words, lexicon = part.words, self.lexicon
        is_in_menus = len(words) == 1 and not lexicon.commonness(words[0]) and lexicon.is_known(words[0])
        return is_in_menus and not readings[part][1:] and not self.expander.count(part)

    def _is_selective(self, piece: Node) -> bool:
        """A word that nearly every page holds makes no page a hit."""
        words = next(clauses_of(piece)).words
        return len(words) != 1 or self.lexicon.commonness(words[0]) <= _NEARLY_ALL * self.lexicon.size

    def _readings(self, clauses: list[Clause], owner: OwnerRules) -> Readings:
        """Other spellings, compounds and synonyms. What stands for several words stands for each of them."""
        readings: Readings = {clause: [clause] for clause in clauses}
        words: list[str] = []
        sources: list[Clause] = []
        for clause in clauses[:_MOST_WIDENED]:
            readings[clause][1:] = self._guesser.spellings(clause) if clause.is_bare else []
            own = clause.words if _is_plain(clause) else ("",)
            words += own
            sources += [clause] * len(own)
        synonyms = (
            (run, clause_of(text, weight=_SYNONYM_WEIGHT / len(run))) for run, text in owner.synonyms(words)
        )
        for run, other in (*self._guesser.compounds(words[:_MOST_WIDENED]), *synonyms):
            for place in run:
                if other not in readings[sources[place]]:
                    readings[sources[place]].append(other)
        return readings

    def _completion(
        self, clauses: list[Clause], readings: Readings, language: str, typing: bool
    ) -> Guess | None:
        """For the last word. The completion of a name such as pg_base goes straight to `readings`."""
        last, count = clauses[-1], self.expander.count
        if len(last.words) != 1 or last.symbols:
            unfinished = clause_of(last.typed, weight=GUESS_WEIGHT, starred=True)
            if unfinished.prefix and (typing or not count(last)) and count(unfinished):
                readings[last].append(unfinished)
            return None
        if readings[last][1:] and not typing and len(last.words[0]) > 1:
            return None
        before = "".join(clauses[-2].words[-1:]) if len(clauses) > 1 else ""
        return self._guesser.completion(last.words[0], before, language, typing=typing)

    def _guesses(
        self,
        clauses: list[Clause],
        readings: Readings,
        completion: Guess | None,
        correct: Callable[[str], Correction | None],
        typing: bool,
    ) -> tuple[dict[Clause, Guess], dict[str, str]]:
        """What rare words may stand for, and the corrections among that."""
        guesses = {clauses[-1]: completion} if completion else {}
        corrections: dict[str, str] = {}
        for clause in dict.fromkeys(clauses[:_MOST_WIDENED]):
            is_word = clause.is_bare and len(clause.words) == 1 and not clause.symbols
            if not is_word or (typing and clause in guesses) or len(corrections) == _MOST_CORRECTED:
                continue
            word, better = clause.words[0], correct(clause.words[0])
            rivals = (*readings[clause][1:], *([guesses[clause].node] if clause in guesses else []))
            if better and better.is_sure and (not rivals or self._outweighs(better, word, AnyOf(rivals))):
                guesses[clause] = Guess(clause_of(better.word, clause.qualifier, GUESS_WEIGHT), better.word)
                corrections[word] = better.word
        # If no word is known as typed, and some have no guess either, a near word is chance.
        is_any_known = any(
            readings[each][1:] or all(map(self.lexicon.is_known, each.wording)) for each in clauses
        )
        return (guesses, corrections) if is_any_known or len(guesses) == len(readings) else ({}, {})

    def _outweighs(self, better: Correction, word: str, rivals: Node) -> bool:
        """Whether a typo is likelier than a word's other readings, as "command" is than "com and"."""
        is_typo = better.is_common and not self.lexicon.is_written(word) and not better.word.startswith(word)
        return is_typo and self.lexicon.commonness(better.word) > _COMMONER * self.expander.count(rivals)


def _is_plain(part: Node) -> TypeGuard[Clause]:
    """Whether it is a term with no syntax about it."""
    return isinstance(part, Clause) and part.is_bare and part.qualifier is Qualifier.TEXT


def _widened(node: Node, readings: Readings) -> Node:
    if isinstance(node, AllOf | AnyOf):
        return type(node)(tuple(_widened(part, readings) for part in node.parts))
    own = readings.get(node, [node]) if isinstance(node, Clause) else [node]
    return own[0] if len(own) == 1 else AnyOf(tuple(own), best_only=True)


def _pieces(part: Node) -> Iterator[Node]:
    """The words of a hyphenated term, or the pairs of a run of characters that may be several words."""
    if not isinstance(part, Clause) or not part.is_bare or part.symbols or part.may_be_url:
        yield part
    elif len(part.words) > 2 and any(map(UNSPACED.match, part.words)):
        yield from (clause_of(" ".join(pair), part.qualifier) for pair in dict.fromkeys(pairwise(part.words)))
    elif re.search(r"\w-\w", part.typed):
        yield from (clause_of(each, part.qualifier) for each in part.typed.split("-") if words_of(each))
    else:
        yield part
