"""Finds what else a typed word may stand for: another spelling, a compound, or its completion."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from whoosh.query import And, DisjunctionMax, Phrase, Prefix, Query, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.languages import COMPOUNDING, SHORTEST_PART
from onefold.indexer.words import UNSPACED, humps_of
from onefold.search.query.clauses import clause_of
from onefold.search.query.lexicon import Lexicon

GUESS_WEIGHT = 0.8
_SPELLING_WEIGHT = 0.7
_LENGTHS = range(3, 41)  # of a compound
_MOST_SPLITS = 6
_LONGEST_RUN = 4  # typed words that may be one
_RARE = 3  # pages; a last word that more hold is finished, unless titles show otherwise
_DWARFING = 4  # how many times commoner than a word its completion is
_ALL_COMPLETIONS_FROM = 3  # letters; fewer start so many words that only the commonest are searched for
_TRIED_IN_TITLES = 20
_PARTICLES = (  # by the first and last letter of a script
    ("\u05d0", "\u05ea", "ה ו ב ל מ וה מה"),
    ("\u0621", "\u064a", "ال وال بال لل"),
)


class Guess(NamedTuple):
    leaf: Query
    word: str  # the likeliest that was meant


class Guesser:
    """Serves all searches of one commit. `count` tells how many pages a tree matches."""

    def __init__(self, lexicon: Lexicon, count: Callable[[Query], int]) -> None:
        self._lexicon = lexicon
        self._count = count
        self.spellings = lru_cache(4_096)(self._spellings)
        self._may_hold = lru_cache(2**14)(lexicon.may_hold)

    def _spellings(self, scope: str, typed: str) -> list[Query]:
        """The ways in which pages join or part one typed term: wifi and Wi-Fi, HashMap and hash map."""
        leaf = Term(scope, typed)
        clause = clause_of(leaf)
        words, lexicon = clause.words, self._lexicon
        ways: list[tuple[str, ...]] = []
        is_known = True
        if len(words) == 1 and not clause.symbols:
            is_known = bool(lexicon.commonness(words[0]))
            ways = _splits(typed, words[0], 2 if is_known else 4, self._may_hold)
            ways = [parts for parts in ways if not (is_known and lexicon.is_stop_word(parts[0]))]
            ways += [(each,) for each in _with_particles(words[0]) if self._may_hold(each)]
        elif whole := _joined(words):
            # An identifier is told from its words in a sentence, as long as some page has it.
            is_absent = clause.symbols and not self._count(leaf)
            ways = [(whole,), words] if is_absent else [(whole,)]
        held = [Term(scope, " ".join(way), boost=_SPELLING_WEIGHT) for way in ways if lexicon.holds_run(way)]
        return held if held or is_known else self._apart(scope, ways, tuple(humps_of(typed)))

    def _apart(self, scope: str, ways: list[tuple[str, ...]], humps: tuple[str, ...]) -> list[Query]:
        """Pages may have the parts of a name, or of a freely coined compound, in different places."""
        lexicon = self._lexicon
        trees = (
            And([Term(scope, part, boost=_SPELLING_WEIGHT) for part in parts])
            for parts in ways
            if parts == humps
            or (
                len(parts) == 2
                and min(map(len, parts)) >= SHORTEST_PART
                and lexicon.language_of(parts) in COMPOUNDING
            )
        )
        return list(islice(filter(self._count, trees), 1))

    def compounds(self, words: list[str]) -> Iterator[tuple[range, Query]]:
        """Each run of typed words that pages write as one. "Log in" is login; "not able" is not notable."""
        lexicon = self._lexicon
        for start, first in enumerate(words):
            for end in range(start + 2, min(start + _LONGEST_RUN, len(words)) + 1):
                whole = _joined(words[start:end]) if all(words[start:end]) else None
                is_held = whole and lexicon.commonness(whole) and not lexicon.is_stop_word(first)
                if whole and is_held and lexicon.stems(whole).isdisjoint(lexicon.stems(first)):
                    # It counts once in all, unless the language would as soon join the words as part them.
                    is_usual = lexicon.language_of([whole]) in COMPOUNDING
                    boost = _SPELLING_WEIGHT if is_usual else 1 / (end - start)
                    yield range(start, end), Term("text", whole, boost=boost)

    def completed(self, word: str, before: str, language: str, *, typing: bool) -> Guess | None:
        """For a last word that looks unfinished."""
        if UNSPACED.match(word) or not (typing or ((before or len(word) > 2) and word[0].isalpha())):
            return None
        lexicon = self._lexicon
        held = lexicon.commonness(word)
        found = dict(lexicon.completions(word))
        is_short = len(word) < _ALL_COMPLETIONS_FROM
        if before and is_short:
            found = dict(lexicon.starting(Field.TITLE, word, _TRIED_IN_TITLES)) | found
        longer = [each for each in found if not lexicon.are_forms(word, each, language)]
        # Many pages hold any single letter, so that tells nothing.
        is_open = typing or len(word) == 1
        likely = [each for each in longer if is_open or found[each] > _DWARFING * held][
            : None if is_short else 5
        ]
        if not likely:
            return None
        titled = next((each for each in likely if self._in_a_title(before, each)), None)
        is_titled = self._in_a_title(before, word) if before else held and lexicon.holders(Field.TITLE, word)
        if not typing and (is_titled or (not titled and (held > _RARE or (held and len(word) == 1)))):
            return None
        best = titled or max(likely, key=found.__getitem__)
        if is_short:
            words = [
                Phrase("text", [each], boost=GUESS_WEIGHT * (1 if each == best else 0.5)) for each in likely
            ]
            return Guess(DisjunctionMax(words), best)
        return Guess(Prefix("text", word, boost=GUESS_WEIGHT), best)

    def completed_name(self, leaf: Query) -> list[Query]:
        """For a last term such as pg_base or os.pa."""
        unfinished = Prefix("text", leaf.text, boost=GUESS_WEIGHT)
        return [unfinished] if clause_of(unfinished).prefix and self._count(unfinished) else []

    def _in_a_title(self, before: str, word: str) -> bool:
        held = before and all(self._lexicon.frequency(Field.TITLE, each) for each in (before, word))
        return bool(held and self._count(Phrase("title", [before, word])))


def _with_particles(word: str) -> list[str]:
    """Hebrew and Arabic write the article and some prepositions as the start of the next word."""
    for first, last, particles in _PARTICLES:
        if first <= word[0] <= last and len(word) > 2:
            return [particle + word for particle in particles.split()]
    return []


def _joined(words: Sequence[str]) -> str | None:
    """The words as one, unless that makes another thing, as 15 is to 1.5."""
    whole = "".join(words)
    if len(words) < 2 or len(whole) not in _LENGTHS or not whole.isalnum() or UNSPACED.search(whole):
        return None
    return None if any(a[-1].isdigit() and b[0].isdigit() for a, b in pairwise(words)) else whole


def _splits(typed: str, word: str, most: int, may_hold: Callable[[str], bool]) -> list[tuple[str, ...]]:
    """Ways to part a word: at its capitals, and into at most `most` words of the index."""
    if len(word) not in _LENGTHS:
        return []
    found = (parts for count in range(2, most + 1) for parts in _parts(word, count, may_hold))
    ways = dict.fromkeys([tuple(humps_of(typed)), *islice(found, _MOST_SPLITS)])
    return [parts for parts in ways if _joined(parts) == word]


def _parts(word: str, count: int, may_hold: Callable[[str], bool]) -> Iterator[tuple[str, ...]]:
    if count == 1:
        if (len(word) > 1 or word.isdigit()) and (
            may_hold(word) or (len(word) > 3 and may_hold(word.removesuffix("s")))
        ):
            yield (word,)
        return
    for at in range(1 if count == 2 else 2, len(word)):
        if may_hold(word[:at]):
            yield from ((word[:at], *rest) for rest in _parts(word[at:], count - 1, may_hold))
