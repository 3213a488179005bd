"""Finds what else a typed word may stand for: another spelling, a compound, or its completion."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from onefold.indexer.engines.queries import Field
from onefold.indexer.languages import COMPOUNDING, SHORTEST_PART, stem_of
from onefold.indexer.words import UNSPACED, camel_words
from onefold.search.query.clauses import AllOf, AnyOf, Clause, Node, Qualifier, clause_of
from onefold.search.query.expansion import Expander

GUESS_WEIGHT = 0.8
_SPELLING_WEIGHT = 0.7
_LENGTHS = range(3, 41)  # of a compound
_MOST_SPLITS = 6
_LONGEST_RUN = 4  # typed words that may be one
_RARE = 3  # A last word that more pages hold is finished, unless titles show otherwise.
_COMMONER = 4  # A completion must be so many times commoner than the word.
_SHORT = 2  # So few letters start so many words that only the commonest are searched for.
_MOST_COMPLETIONS = 5
# Hebrew and Arabic join these articles and prepositions to the next word. Each is after its script's range.
_PARTICLES = (("\u05d0", "\u05ea", "ה ו ב ל מ וה מה"), ("\u0621", "\u064a", "ال وال بال لل"))


class Guess(NamedTuple):
    node: Node
    word: str  # the likeliest that was meant


class Guesser:
    """Threads may share it."""

    def __init__(self, expander: Expander) -> None:
        self._lexicon, self._count = expander.lexicon, expander.count
        self.spellings = lru_cache(4_096)(self._spellings)

    def _spellings(self, clause: Clause) -> list[Node]:
        """The ways in which pages join or part one typed term: wifi and Wi-Fi, HashMap and hash map."""
        words, lexicon, camel = clause.words, self._lexicon, tuple(camel_words(clause.typed))
        ways: list[tuple[str, ...]] = []
        is_known = True
        if len(words) == 1 and not clause.symbols:
            word, is_known = words[0], bool(lexicon.commonness(words[0]))
            counts = () if len(word) not in _LENGTHS else (2,) if is_known else (2, 3, 4)
            splits = islice((parts for count in counts for parts in self._splits(word, count)), _MOST_SPLITS)
            ways = [parts for parts in dict.fromkeys([camel, *splits]) if _joined(parts) == word]
            ways = [parts for parts in ways if not (is_known and lexicon.is_stop_word(parts[0]))]
            for first, last, particles in _PARTICLES:
                if first <= word[0] <= last and len(word) > 2:
                    ways += [(particle + word,) for particle in particles.split()]
        elif whole := _joined(words):
            # An identifier is told from its words in a sentence, as long as some page has it.
            ways = [(whole,), words] if clause.symbols and not self._count(clause) else [(whole,)]

        def spelling(text: str) -> Node:
            return clause_of(text, clause.qualifier, _SPELLING_WEIGHT)

        found = [spelling(" ".join(way)) for way in ways if lexicon.has_phrase(way)]
        if found or is_known:
            return found
        # Pages may have the parts of a name, or of a freely coined compound, in different places.
        apart = (AllOf(tuple(map(spelling, way))) for way in ways if way == camel or self._is_compound(way))
        return list(islice(filter(self._count, apart), 1))

    def _is_compound(self, parts: tuple[str, ...]) -> bool:
        is_long_enough = len(parts) == 2 and min(map(len, parts)) >= SHORTEST_PART
        return is_long_enough and self._lexicon.language_of(parts) in COMPOUNDING

    def _splits(self, word: str, count: int) -> Iterator[tuple[str, ...]]:
        """The ways to part a word into so many words of the index."""
        frequency = self._lexicon.frequency
        if count > 1:
            for at in range(1 if count == 2 else 2, len(word)):
                if frequency(Field.MAIN, word[:at]):
                    yield from ((word[:at], *rest) for rest in self._splits(word[at:], count - 1))
        elif len(word) > 1 or word.isdigit():
            singular = word.removesuffix("s") if len(word) > 3 else word
            if frequency(Field.MAIN, word) or frequency(Field.MAIN, singular):
                yield (word,)

    def compounds(self, words: list[str]) -> Iterator[tuple[range, Node]]:
        """Each run of typed words that pages write as one. "Log in" is login; "not able" is not notable."""
        lexicon = self._lexicon
        for start, first in enumerate(words):
            for end in range(start + 2, min(start + _LONGEST_RUN, len(words)) + 1):
                whole = _joined(words[start:end]) if all(words[start:end]) else None
                is_held = whole and lexicon.commonness(whole) and not lexicon.is_stop_word(first)
                if whole and is_held and lexicon.stems(whole).isdisjoint(lexicon.stems(first)):
                    # It counts once in all, unless the language would as soon join the words as part them.
                    is_usual = lexicon.language_of([whole]) in COMPOUNDING
                    weight = _SPELLING_WEIGHT if is_usual else 1 / (end - start)
                    yield range(start, end), clause_of(whole, weight=weight)

    def completion(self, word: str, before: str, language: str, *, typing: bool) -> Guess | None:
        """For a last word that looks unfinished."""
        if UNSPACED.match(word) or not (typing or ((before or len(word) > _SHORT) and word[0].isalpha())):
            return None
        lexicon, is_short = self._lexicon, len(word) <= _SHORT
        pages = lexicon.commonness(word)
        found = (lexicon.starting(word, Field.TITLE) if before and is_short else {}) | lexicon.starting(word)
        # Many pages hold any single letter, so that tells nothing.
        least = 0 if typing or len(word) == 1 else _COMMONER * pages
        stem = stem_of(word, language)
        likely = [each for each in found if found[each] > least and stem_of(each, language) != stem]
        likely = likely if is_short else likely[:_MOST_COMPLETIONS]
        if not likely:
            return None
        titled = next((each for each in likely if before and self._is_in_a_title(before, each)), None)
        is_finished = not titled and (pages > _RARE or (pages and len(word) == 1))
        if not typing and (is_finished or self._is_in_a_title(*filter(None, (before, word)))):
            return None
        best = titled or max(likely, key=found.__getitem__)
        if not is_short:
            return Guess(clause_of(word, weight=GUESS_WEIGHT, starred=True), best)
        weights = dict.fromkeys(likely, GUESS_WEIGHT / 2) | {best: GUESS_WEIGHT}
        words = tuple(clause_of(each, weight=weight, quoted=True) for each, weight in weights.items())
        return Guess(AnyOf(words, best_only=True), best)

    def _is_in_a_title(self, *words: str) -> bool:
        return bool(self._count(clause_of(" ".join(words), Qualifier.TITLE, quoted=True)))


def _joined(words: Sequence[str]) -> str | None:
    """The words as one, unless that makes another thing, as 15 is to 1.5."""
    whole = "".join(words)
    if len(words) < 2 or len(whole) not in _LENGTHS or not whole.isalnum() or UNSPACED.search(whole):
        return None
    return None if any(a[-1].isdigit() and b[0].isdigit() for a, b in pairwise(words)) else whole
