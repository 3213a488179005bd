"""Finds a query's words in a text, without cutting the whole text into words."""

import os
import re
from collections.abc import Iterator

from onefold.indexer.settings import Language
from onefold.indexer.words import fold, spaced, stem
from onefold.search.query.clauses import Clause
from onefold.search.results import Span

_SECTION = 30_000
_OPENING = 3_000  # a good hit mostly matches early, so the first section is short
_LOOK_BACK = 100  # bytes a word
_NEXT_WORD = re.compile(rb" +([^ ]+)")


class Folded:
    """Folded text. Offsets into it count bytes."""

    def __init__(self, folded: bytes) -> None:
        self.folded = folded
        # With a space before every word, a word's offset in `folded` is that of its space here.
        self.spaced = b" " + spaced(folded).replace(b"\n", b" ") + b" "


class Section:
    """A stretch of text that is folded only if it is looked into."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._words: Folded | None = None

    @property
    def words(self) -> Folded:
        if self._words is None:
            self._words = Folded(fold(self.text))
        return self._words


def sections_of(text: str) -> list[Section]:
    start = text.find("\n", _OPENING, _SECTION) + 1
    sections = [Section(text[:start])] if start else []
    while len(text) - start > 2 * _SECTION:
        cuts = (text.find(mark, start + _SECTION, start + 2 * _SECTION) for mark in "\n ")
        end = next((cut + 1 for cut in cuts if cut >= 0), start + _SECTION)
        sections.append(Section(text[start:end]))
        start = end
    return [*sections, Section(text[start:])]


class Finder:
    """Finds a word, a phrase, a prefix or a symbol."""

    def __init__(
        self, language: Language, words: tuple[str, ...] = (), *, prefix: str = "", symbol: str = ""
    ) -> None:
        self._language = language
        self._stems = [stem(word, language) for word in words]
        self._symbol = symbol.encode()
        starts = [*map(_shared_start, words, self._stems)] or [prefix]
        self._starts = [b" " + start.encode() for start in starts]
        self._longest = max(range(len(starts)), key=lambda place: len(starts[place]))  # likely the rarest
        self._is_form: dict[bytes, bool] = {}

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
        while (at := words.find(self._starts[0], start, limit)) >= 0:
            start = words.index(b" ", at + 1)
            word = words[at + 1 : start]
            if (is_form := self._is_form.get(word)) is None:
                is_form = not self._stems or stem(word.decode(), self._language) == self._stems[0]
                self._is_form[word] = is_form
            if is_form:
                missing, stop = self._follow(words, start)
                if not missing:
                    return at, stop if words[stop - 1] == ord("+") else stop - 1  # "c+" stands for "c++"
                start = self._leap(words, start, missing, limit)
                start = self._leap(words, start, self._longest, limit)
        return None

    def _follow(self, words: bytes, at: int) -> tuple[int, int]:
        """Which word of the phrase fails to follow (0 if none does), and where those before it end."""
        for place in range(1, len(self._stems)):
            match = _NEXT_WORD.match(words, at)
            if not match or stem(match[1].decode(), self._language) != self._stems[place]:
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
            if not folded[start - 1 : start + 1].isalnum() or start == len(folded):
                return at, start
        return None


def _shared_start(word: str, root: str) -> str:
    """What all forms of a word begin with. Stemmers cut endings off, and may change the last letter left."""
    shared = os.path.commonprefix([word, root]) or word  # noqa: RUF071
    return shared[:-1] if len(shared) > 2 and shared[-1] in "eily" else shared


def finders_of(clause: Clause, language: Language) -> list[Finder]:
    """A text that holds the clause has a match for each."""
    runs = [(word,) for word in clause.words] if clause.slack else [clause.words]
    return [
        *(Finder(language, run) for run in runs if run),
        *(Finder(language, symbol=symbol) for symbol in clause.symbols if not clause.is_unfinished(symbol)),
        *([Finder(language, prefix=clause.prefix)] if clause.prefix else []),
    ]
