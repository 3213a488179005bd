"""Finds a query's words in a text, without cutting the whole text into words."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from onefold.indexer.settings import Language
from onefold.indexer.words import composed, fold, spaced, stem
from onefold.search.needles import Needle
from onefold.search.results import Span

_SECTION = 30_000
_WORD_END = re.compile(rb"[^ \n]*")
_NEXT_WORD = re.compile(rb"[ \n]+([^ \n]+)")
_SPACES = b" \n"


class Folded:
    """Folded text. Offsets into it count bytes."""

    def __init__(self, folded: bytes) -> None:
        self.folded = folded
        self.spaced = spaced(folded)


class Section:
    """A stretch of text that is folded only if it is looked into."""

    def __init__(self, text: str) -> None:
        self._raw = text

    @cached_property
    def text(self) -> str:
        return self._raw if self._raw.isascii() else composed(self._raw)

    @cached_property
    def words(self) -> Folded:
        return Folded(fold(self.text))


def sections_of(text: str) -> list[Section]:
    sections, start = [], 0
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
        self._start = (_shared_start(words[0], self._stems[0]) if words else prefix).encode()

    def spans(self, text: Folded, start: int = 0, end: int | None = None) -> Iterator[Span]:
        """The matches that begin in a range."""
        sought = self._symbol or self._start
        where = text.folded if self._symbol else text.spaced
        limit = len(where) if end is None else end + len(sought)
        at = where.find(sought, start, limit)
        while at >= 0:
            if self._symbol:
                if not (sought[-1:].isalnum() and where[at + len(sought) : at + len(sought) + 1].isalnum()):
                    yield at, at + len(sought)
            elif (at == 0 or where[at - 1] in _SPACES) and (stop := self._match(where, at)):
                yield at, stop + (where[stop - 1] == ord("+"))  # "c+" stands for "c++"
            at = where.find(sought, at + len(sought), limit)

    def first(self, text: Folded, start: int = 0, end: int | None = None) -> Span | None:
        return next(self.spans(text, start, end), None)

    def _match(self, words: bytes, at: int) -> int:
        """Where the match that starts here ends, or 0."""
        match = _WORD_END.match(words, at)
        assert match
        if self._stems and stem(match[0].decode(), self._language) != self._stems[0]:
            return 0
        for wanted in self._stems[1:]:
            match = _NEXT_WORD.match(words, match.end())
            if not match or stem(match[1].decode(), self._language) != wanted:
                return 0
        return match.end()


def _shared_start(word: str, root: str) -> str:
    """What all forms of a word begin with. Stemmers cut endings off, and may change the last letter left."""
    shared = os.path.commonprefix([word, root]) or word  # noqa: RUF071
    return shared[:-1] if len(shared) > 2 and shared[-1] in "eily" else shared


def finders_of(needle: Needle, language: Language) -> list[Finder]:
    """A text that holds the needle has a match for each."""
    runs = [(word,) for word in needle.words] if needle.slack else [needle.words]
    return [
        *(Finder(language, run) for run in runs if run),
        *(Finder(language, symbol=symbol) for symbol in needle.symbols if not needle.is_unfinished(symbol)),
        *([Finder(language, prefix=needle.prefix)] if needle.prefix else []),
    ]
