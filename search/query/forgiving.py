"""Finds what else a typed word may stand for: another spelling, a synonym, its completion, its correction."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from whoosh.query import Phrase, Prefix, Query, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.words import UNSPACED
from onefold.search.query.clauses import clause_of
from onefold.search.query.compounds import joined, splits
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.spelling import correction

_SPELLING_WEIGHT = 0.7
_GUESS_WEIGHT = 0.8
_LONGEST_RUN = 4  # typed words that may be one
_RARE = 3  # pages; a last word that more hold is finished, unless titles show otherwise
_DWARFING = 4  # how many times commoner than a word its completion is


class Guess(NamedTuple):
    leaf: Query
    word: str  # the likeliest that was meant


class Guesser:
    """Serves all searches of one commit. `count` tells how many pages a tree matches."""

    def __init__(self, lexicon: Lexicon, count: Callable[[Query], int]) -> None:
        self._lexicon = lexicon
        self._count = count
        self.spellings = lru_cache(4_096)(self._spellings)
        self.corrected = lru_cache(4_096)(self._corrected)

    def _spellings(self, scope: str, typed: str) -> list[Query]:
        """The ways in which pages join or part one typed term."""
        leaf = Term(scope, typed)
        clause = clause_of(leaf)
        words, lexicon = clause.words, self._lexicon
        ways: list[tuple[str, ...]] = []
        if len(words) == 1 and not clause.symbols:
            is_known = lexicon.commonness(words[0])
            ways = splits(typed, words[0], 2 if is_known else 4, lexicon.may_hold)
            ways = [parts for parts in ways if not (is_known and lexicon.is_stop_word(parts[0]))]
        elif whole := joined(words):
            # An identifier is told from its words in a sentence, as long as some page has it.
            is_absent = clause.symbols and not self._count(leaf)
            ways = [(whole,), words] if is_absent else [(whole,)]
        return [Term(scope, " ".join(way), boost=_SPELLING_WEIGHT) for way in ways if lexicon.holds_run(way)]

    def compounds(self, words: list[str]) -> Iterator[tuple[range, Query]]:
        """Each run of typed words that pages write as one. "Log in" is login; "not able" is not notable."""
        for start, first in enumerate(words):
            for end in range(start + 2, min(start + _LONGEST_RUN, len(words)) + 1):
                whole = joined(words[start:end]) if all(words[start:end]) else None
                is_held = whole and any(map(self._lexicon.may_hold, {whole, whole.removesuffix("s")}))
                if whole and is_held and not self._lexicon.is_stop_word(first):
                    yield range(start, end), Term("text", whole, boost=_SPELLING_WEIGHT)

    def completed(self, word: str, before: str, *, typing: bool) -> Guess | None:
        """For a last word that looks unfinished."""
        if UNSPACED.match(word) or not (typing or (len(word) > (1 if before else 2) and word[0].isalpha())):
            return None
        lexicon = self._lexicon
        forms = {word, *(form.word for form in lexicon.forms(word))}
        longer = [(each, pages) for each, pages in lexicon.completions(word) if each not in forms]
        held = lexicon.commonness(word)
        likely = [each for each, pages in longer[:5] if typing or pages > _DWARFING * held]
        if not likely:
            return None
        titled = next((each for each in likely if self._in_a_title(before, each)), None)
        is_titled = (
            self._in_a_title(before, word) if before else held and lexicon.frequency(Field.TITLE, word)
        )
        if not typing and (is_titled or (held > _RARE and not titled)):
            return None
        return Guess(Prefix("text", word, boost=_GUESS_WEIGHT), titled or likely[0])

    def completed_name(self, leaf: Query) -> list[Query]:
        """For a last term such as pg_base or os.pa."""
        unfinished = Prefix("text", leaf.text, boost=_GUESS_WEIGHT)
        return [unfinished] if clause_of(unfinished).prefix and self._count(unfinished) else []

    def _in_a_title(self, before: str, word: str) -> bool:
        held = before and all(self._lexicon.frequency(Field.TITLE, each) for each in (before, word))
        return bool(held and self._count(Phrase("title", [before, word])))

    def _corrected(self, scope: str, word: str) -> Guess | None:
        better = correction(word, self._lexicon)
        return Guess(Term(scope, better, boost=_GUESS_WEIGHT), better) if better else None
