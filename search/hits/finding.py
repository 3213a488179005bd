"""Finds a query's words in a text, without cutting the whole text into words."""

import os
import re
from collections.abc import Collection, Iterator, Sequence

from onefold.indexer.words import fold, in_sentences, spaced
from onefold.search.query.clauses import Clause
from onefold.search.query.lexicon import Lexicon
from onefold.search.results import Span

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


class Finder:
    """Finds a prefix, a symbol, or a run of words, each given by its forms."""

    def __init__(
        self,
        words: Sequence[Collection[str]] = (),
        *,
        prefix: str = "",
        symbol: str = "",
        unbroken: bool = False,
    ) -> None:
        self._forms = [{form.encode() for form in forms} for forms in words]
        self._symbol = symbol.encode()
        self._unbroken = unbroken  # it must lie within a sentence
        # With the space after it, a word that has one form is told from longer words at once.
        whole = [[b" " + form + b" " for form in forms] for forms in self._forms]
        self._starts = [os.path.commonprefix(each) or b"" for each in whole] or [b" " + prefix.encode()]  # noqa: RUF071
        self._longest = max(
            range(len(self._starts)), key=lambda place: len(self._starts[place])
        )  # likely rarest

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
            if not self._forms or words[at + 1 : start] in self._forms[0]:
                missing, stop = self._follow(words, start)
                if not missing and not (self._unbroken and b"\n" in in_sentences(text.folded[at : stop - 1])):
                    return at, stop if words[stop - 1] == ord("+") else stop - 1  # "c+" stands for "c++"
                start = self._leap(words, start, missing, limit)
                start = self._leap(words, start, self._longest, limit)
        return None

    def _follow(self, words: bytes, at: int) -> tuple[int, int]:
        """Which word of the phrase fails to follow (0 if none does), and where those before it end."""
        for place in range(1, len(self._forms)):
            match = _NEXT_WORD.match(words, at)
            if not match or match[1] not in self._forms[place]:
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


def finders_of(clause: Clause, lexicon: Lexicon) -> list[Finder]:
    """A text that holds the clause has a match for each."""
    words = [{word} for word in clause.wording]
    if words and not clause.exact:
        words[-1] |= {form.word for form in lexicon.forms(clause.words[-1])}
    runs = [[word] for word in words] if clause.slack else [words]
    unbroken = clause.exact and clause.wording == clause.words
    return [
        *(Finder(run, unbroken=unbroken) for run in runs if run),
        *(Finder(symbol=symbol) for symbol in clause.symbols if not clause.is_unfinished(symbol)),
        *([Finder(prefix=clause.prefix)] if clause.prefix else []),
    ]
