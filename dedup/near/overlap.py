"""A text that was read in full, and how far two of them overlap in runs of three words (shingles)."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple, Self

from onefold.dedup.same.alignment import Side
from onefold.dedup.same.key import Wording
from onefold.dedup.text.shingles import among, distinct, shingles
from onefold.dedup.text.words import hash_words
from onefold.store.clusters import Description


class LoadedText(Side):
    """Its words and shingles are those of the main text, less its heading, its noise and what it quotes."""

    def __init__(self, about: Description, wording: Wording) -> None:
        super().__init__(wording, sorted({locale.split()[0] for locale in about.locales}), [*about.versions])
        self.about = about
        self.document = wording.document
        self.words = hash_words(" ".join(wording.own_lines))
        self.shingles = distinct(shingles(self.words))

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(self.words.tolist())

    def share_of(self, phrase: str) -> float:
        """How much of the phrase this text has, from 0 to 1."""
        wanted = shingles(hash_words(phrase))
        return float(among(wanted, self.shingles).mean()) if len(wanted) else 1.0


class Overlap(NamedTuple):
    """Counts of distinct shingles."""

    shared: int
    first: int
    second: int

    @classmethod
    def of(cls, first: LoadedText, second: LoadedText) -> Self:
        shared = int(among(first.shingles, second.shingles).sum())
        return cls(shared, len(first.shingles), len(second.shingles))

    @property
    def similarity(self) -> float:
        """Jaccard's."""
        return self.shared / (self.first + self.second - self.shared or 1)
