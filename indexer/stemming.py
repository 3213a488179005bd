"""Reduces words to their stems, for pages and queries alike, so that the engines need know no language."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import get_args

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from onefold.indexer.settings import Language
from onefold.store.errors import UsageError

_REMEMBERED_WORDS = 60_000


@cache
def _analyzer(language: Language) -> TextAnalyzer:
    if language not in get_args(Language):
        choices = ", ".join(get_args(Language))
        raise UsageError(f"There is no stemmer for {language!r}. Set index.language to one of: {choices}.")
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    return (builder if language == "none" else builder.filter(Filter.stemmer(language))).build()


@lru_cache(maxsize=2**16)
def stem(word: str, language: Language) -> str:
    return "".join(_analyzer(language).analyze(word)) or word


class Stemmer:
    """Stems whole pages. Looking a word up costs a third of stemming it again."""

    def __init__(self, language: Language) -> None:
        self._analyze = _analyzer(language).analyze
        self._stems: dict[bytes, bytes] = {}

    def for_words(self, words: set[bytes]) -> Callable[[bytes], bytes]:
        """A function that gives the stem of any of these words."""
        if len(self._stems) > _REMEMBERED_WORDS:
            self._stems = {}
        if new := list(words.difference(self._stems)):
            for word, root in zip(new, self._analyze(b" ".join(new).decode()), strict=True):
                self._stems[word] = root.encode() or word
        return self._stems.__getitem__
