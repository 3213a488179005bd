"""Finds a query's words in a text, without cutting the whole text into words."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import dropwhile, islice
from typing import NamedTuple

from whoosh.query import DisjunctionMax, Not, Query

from onefold.indexer.languages import SHORTEST_PART, bare_stem, term_of
from onefold.indexer.words import fold, in_sentences, spaced, words_of
from onefold.search.query.clauses import Clause, clause_of, leaves_of
from onefold.search.query.interpretation import Meant
from onefold.search.query.lexicon import Lexicon, beginning
from onefold.search.results import Span

_SHARED_START, _LONGEST_NAME = 2, 60  # letters
_LONGEST_HEADING = 5  # words of a query that may be a heading's name
_MOST_CLAUSES = 16
_SHORT_QUERY = 3  # clauses; in a longer one, those that most pages hold do not choose the snippet
_STRETCH = 30_000
_OPENING = 3_000  # a good hit mostly matches early, so the first stretch is short
_LOOK_BACK = 100  # bytes a word
_NEXT_WORD = re.compile(rb" +([^ ]+)")


class Folded:
    """Folded text. Offsets into it count bytes."""

    def __init__(self, folded: bytes) -> None:
        self.folded = folded
        # With a space before every word, a word's offset in `folded` is that of its space here.
        self.spaced = b" " + spaced(folded).replace(b"\n", b" ") + b" "


class Stretch:
    """Text that is folded only if it is looked into."""

    def __init__(self, text: str, section: int = 0) -> None:
        self.text = text
        self.section = section
        self._words: Folded | None = None

    @property
    def words(self) -> Folded:
        if self._words is None:
            self._words = Folded(fold(self.text))
        return self._words


def stretches_of(text: str, section: int = 0) -> list[Stretch]:
    start = text.find("\n", _OPENING, _STRETCH) + 1
    stretches = [Stretch(text[:start], section)] if start else []
    while len(text) - start > 2 * _STRETCH:
        cuts = (text.find(mark, start + _STRETCH, start + 2 * _STRETCH) for mark in "\n ")
        end = next((cut + 1 for cut in cuts if cut >= 0), start + _STRETCH)
        stretches.append(Stretch(text[start:end], section))
        start = end
    return [*stretches, Stretch(text[start:], section)]


class Word(NamedTuple):
    """A word to be found: what all its forms start with, and the test of a whole one."""

    start: bytes
    accepts: Callable[[bytes], bool]

    @classmethod
    def exactly(cls, word: str) -> "Word":
        return cls(f"{word} ".encode(), word.encode().__eq__)  # the space tells it from longer words at once

    @classmethod
    def in_any_form(cls, word: str, lexicon: Lexicon) -> "Word":
        terms = {language: term for language, term in lexicon.terms(word).items() if lexicon.is_indexed(term)}
        if not terms:
            return cls.exactly(word)

        def accepts(found: bytes) -> bool:
            other = found.decode()
            return other == word or any(term_of(other, language) == term for language, term in terms.items())

        return cls(beginning(word, terms.values()).encode(), cache(accepts))


class Finder:
    """Finds a prefix, a symbol, a part of a word, or a run of words."""

    def __init__(
        self,
        words: Sequence[Word] = (),
        *,
        prefix: str = "",
        symbol: str = "",
        part: str = "",
        unbroken: bool = False,
    ) -> None:
        self._words = words
        self._symbol = (symbol or part).encode()
        self._is_part = bool(part)
        self._unbroken = unbroken  # it must lie within a sentence
        self._starts = [b" " + word.start for word in words] or [b" " + prefix.encode()]
        # The word with the longest start is likely the rarest.
        self._longest = max(range(len(self._starts)), key=lambda place: len(self._starts[place]))

    def spans(self, text: Folded) -> Iterator[Span]:
        start = 0
        while span := self.first(text, start):
            yield span
            start = span[0] + max(len(self._symbol), 1)

    def first(self, text: Folded, start: int = 0, end: int | None = None) -> Span | None:
        """The first match that begins in a range."""
        if self._symbol:
            return self._first_symbol(text.folded, start, end)
        words = text.spaced
        limit = None if end is None else end + len(self._starts[0])
        start = self._leap(words, start, self._longest, limit)
        while (at := words.find(self._starts[0], start, limit)) >= 0 and at + 1 < len(words):
            start = words.index(b" ", at + 1)
            if not self._words or self._words[0].accepts(words[at + 1 : start]):
                missing, stop = self._follow(words, start)
                if not missing and not (self._unbroken and b"\n" in in_sentences(text.folded[at : stop - 1])):
                    return at, stop if words[stop - 1] == ord("+") else stop - 1  # "c+" stands for "c++"
                start = self._leap(words, start, missing, limit)
                start = self._leap(words, start, self._longest, limit)
        return None

    def _follow(self, words: bytes, at: int) -> tuple[int, int]:
        """Which word of the phrase fails to follow (0 if none does), and where those before it end."""
        for place in range(1, len(self._words)):
            match = _NEXT_WORD.match(words, at)
            if not match or not self._words[place].accepts(match[1]):
                return place, at
            at = match.end()
        return 0, at

    def _leap(self, words: bytes, start: int, place: int, limit: int | None) -> int:
        """Skips to just before the next word that could stand at `place`, since the first may be common."""
        if not place:
            return start
        reach = None if limit is None else limit + _LOOK_BACK * (place + 1)
        found = words.find(self._starts[place], start, reach)
        if found < 0:
            return len(words)
        low = max(start, found - _LOOK_BACK * place)
        before = words[low:found].rsplit(None, place)
        return low + len(before[0]) if len(before) > place else start

    def _first_symbol(self, folded: bytes, start: int, end: int | None) -> Span | None:
        limit = None if end is None else end + len(self._symbol)
        while (at := folded.find(self._symbol, start, limit)) >= 0:
            start = at + len(self._symbol)
            if self._is_part or not folded[start - 1 : start + 1].isalnum() or start == len(folded):
                return at, start
        return None


class Marks(NamedTuple):
    """What a snippet marks."""

    finders: list[Finder]  # the rarest first
    deciding: int  # how many of the first choose the place, in a text that holds any of those


def is_same_name(heading: Sequence[str], query: Sequence[str], language: str) -> bool:
    """Whether a heading is the query, but for its number, its spaces and its ending."""
    ours, theirs = ("".join(dropwhile(str.isdecimal, words)) for words in (heading, query))
    if ours[:_SHARED_START] != theirs[:_SHARED_START] or max(len(ours), len(theirs)) > _LONGEST_NAME:
        return False
    return bool(ours) and (term_of(ours, language) or ours) == (term_of(theirs, language) or theirs)


class Sought:
    """A query made ready for finding it in texts."""

    def __init__(self, meant: Meant, tree: Query, lexicon: Lexicon) -> None:
        self._meant = meant
        self._tree = tree
        self._lexicon = lexicon
        self._finders = cache(self._finders_of)
        every = dict.fromkeys(each for each in map(clause_of, leaves_of(tree)) if each.in_words)
        clauses = {
            each: min(map(lexicon.commonness, each.wording), default=0)
            for each in islice(every, _MOST_CLAUSES)
        }
        finders: list[Finder] = []
        deciding = 0
        for clause in sorted(clauses, key=clauses.__getitem__):
            is_phrase = len(clause.words) > 1 and not clause.slack and not clause.prefix
            finders += self._finders(clause)[
                : 1 if is_phrase else None
            ]  # its words cover the symbols between them
            if len(clauses) <= _SHORT_QUERY or clauses[clause] <= lexicon.size / 2:
                deciding = len(finders)
        self.marks = Marks(finders, deciding)
        self._loose = [each.words[0] for each in clauses if len(each.words) == 1 and not each.exact]

    @property
    def parts(self) -> Marks:
        """For a page that has the words only inside names or compounds."""
        stems = (bare_stem(term) for word in self._loose for term in self._lexicon.terms(word).values())
        parts = dict.fromkeys([*self._loose, *(stem for stem in stems if len(stem) >= SHORTEST_PART)])
        return Marks([Finder(part=each) for each in parts], len(parts))

    def is_named_by(self, heading: str) -> bool:
        words = self._meant.words
        return 0 < len(words) <= _LONGEST_HEADING and is_same_name(
            words_of(heading), words, self._meant.language
        )

    def is_all_in(self, text: Folded, node: Query | None = None) -> bool:
        """Whether a text has every term, as it was typed or as it may have been meant."""
        node = self._tree if node is None else node
        if node.is_leaf():
            clause = clause_of(node)
            return not clause.in_words or all(finder.first(text) for finder in self._finders(clause))
        verdicts = (self.is_all_in(text, each) for each in node.children() if not isinstance(each, Not))
        return any(verdicts) if isinstance(node, DisjunctionMax) else all(verdicts)

    def _finders_of(self, clause: Clause) -> list[Finder]:
        """A text that holds the clause has a match for each."""
        words = list(map(Word.exactly, clause.wording))
        if words and not clause.exact:
            words[-1] = Word.in_any_form(clause.wording[-1], self._lexicon)
        runs = [[word] for word in words] if clause.slack else [words]
        unbroken = clause.exact and clause.wording == clause.words
        return [
            *(Finder(run, unbroken=unbroken) for run in runs if run),
            *(Finder(symbol=symbol) for symbol in clause.symbols if not clause.is_unfinished(symbol)),
            *([Finder(prefix=clause.prefix)] if clause.prefix else []),
        ]
