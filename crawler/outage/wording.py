"""Compares texts by their words: is this still the page that it was, and do two pages say one thing?"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self
from urllib.parse import unquote

from onefold.dedup.same.tokens import words
from onefold.store.documents import Document

_DIGIT = re.compile(r"\d")
_VARYING_FIGURES = 16  # a time, an address and a request id, in each of two pages

Tokens = frozenset[str]


class Wording(NamedTuple):
    words: Tokens
    figures: Tokens
    name: Tokens  # of its title and heading
    echo: Tokens  # what it may merely repeat from the request or the page's earlier title

    @classmethod
    def of(cls, document: Document, echo: str = "") -> Self:
        tokens = _tokens(document.text)
        figures = frozenset(filter(_DIGIT.search, tokens))
        name = _tokens(f"{document.title} {document.heading}")
        return cls(tokens - figures, figures, name, _tokens(unquote(echo)))

    def is_edit_of(self, before: "Wording", siblings: Sequence["Wording"]) -> bool:
        """Whether it keeps what set a page apart from others of its site. A template alone does not."""
        own = before.words.difference(before.name, *(each.words for each in siblings))
        figures = before.figures.difference(before.name, *(each.figures for each in siblings))
        name = before.name.difference(*(each.name for each in siblings))
        if own and _keeps(self.words, own):
            return True
        if name:
            return _keeps(self.name, name) and (
                self._has_words_of(before) or _keeps(self.words | self.figures, own | figures)
            )
        return not own and self._has_words_of(before)

    def is_one_with(self, other: "Wording") -> bool:
        if self._has_words_of(other) and len(self.figures ^ other.figures) <= _VARYING_FIGURES:
            return True
        # A parked domain's page draws its keywords by lot, under one name that is not the page's.
        is_renamed = self.name == other.name and not (self.name <= self.echo or other.name <= other.echo)
        return is_renamed and _keeps(self.words, other.words) and _keeps(other.words, self.words)

    def _has_words_of(self, other: "Wording") -> bool:
        return len((self.words ^ other.words) - self.echo - other.echo) <= len(self.words) // 10


def _tokens(text: str) -> Tokens:
    return frozenset().union(*map(words, text.splitlines()))


def _keeps(tokens: Tokens, wanted: Tokens) -> bool:
    return 2 * len(tokens & wanted) >= len(wanted)
