"""Compares texts as notices: what a server says in the place of many pages, such as an error or an apology.

Two showings of one notice seldom have one key. Each may repeat the address that was asked for, and give
a time or a request id. So here, and only here, a difference in figures does not count.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self
from urllib.parse import unquote

from onefold.dedup.same.noise import without_plain_noise
from onefold.dedup.same.tokens import words
from onefold.store.documents import Document

_DIGIT = re.compile(r"\d")
_HYPHENATED = re.compile(r"\b\w++(?:-\w++)+", re.ASCII)  # One part of an id may have no digit.

Words = frozenset[str]


class Notice(NamedTuple):
    """The default is a blank page."""

    words: Words = frozenset()
    figures: Words = frozenset()
    name: Words = frozenset()  # The words of its title and its heading.
    echo: Words = frozenset()  # The words that it may only have copied from the request.

    @classmethod
    def of(cls, document: Document, url: str, earlier_title: str = "") -> Self:
        lines = without_plain_noise(document.blocks, url, 0)
        said = _words_in(*lines)
        figures = said & _words_in(*filter(_DIGIT.search, (*said, *_HYPHENATED.findall(" ".join(lines)))))
        name, echo = _words_in(document.title, document.heading), _words_in(unquote(url), earlier_title)
        return cls(said - figures, figures, name, echo)

    def differences(self, other: "Notice") -> Words:
        return (self.words ^ other.words) - self.echo - other.echo

    def is_like(self, other: "Notice") -> bool:
        """Whether the two are one notice, perhaps with a line that rotates."""
        # A parked domain's page draws half of its words by lot, under a name that is not the page's.
        is_renamed = self.name == other.name and not (self.name <= self.echo or other.name <= other.echo)
        share_half = _has_half_of(self.words, other.words) and _has_half_of(other.words, self.words)
        return self._repeats(other) or (is_renamed and share_half)

    def is_edit_of(self, before: "Notice", siblings: Sequence["Notice"]) -> bool:
        """Whether it keeps what set a page apart from its siblings. Their common template is not enough."""
        own_name = before.name.difference(*(each.name for each in siblings))
        own_words = (before.words | before.figures).difference(
            before.name, *(each.words | each.figures for each in siblings)
        )
        if own_words and _has_half_of(self.words | self.figures, own_words):
            return True
        is_only_a_name = bool(own_name) and not own_words
        return _has_half_of(self.name, own_name) and (is_only_a_name or self._repeats(before))

    def _repeats(self, other: "Notice") -> bool:
        return len(self.differences(other)) <= len(self.words) // 10


def _words_in(*lines: str) -> Words:
    return frozenset().union(*map(words, lines))


def _has_half_of(found: Words, wanted: Words) -> bool:
    return 2 * len(found & wanted) >= len(wanted)
