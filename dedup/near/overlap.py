"""How far two texts overlap, in runs of three words."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple, Self

from onefold.dedup.same.key import Wording
from onefold.dedup.text.shingles import among, distinct, shingles
from onefold.dedup.text.words import hash_words


class Body:
    """A main text without its main heading, its noise and what it quotes."""

    def __init__(self, wording: Wording) -> None:
        self.wording = wording
        self.document = wording.document
        self.blocks = wording.own_lines
        self.words = hash_words(" ".join(self.blocks))
        self.shingles = distinct(shingles(self.words))

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(self.words.tolist())

    def holds(self, phrase: str) -> bool:
        wanted = shingles(hash_words(phrase))
        return bool(len(wanted) and among(wanted, self.shingles).all())

    def adds_blocks_to(self, other: Self, count: int) -> bool:
        """Whether it has this many blocks that the other lacks, even in an edited form."""
        unmatched = set(self.blocks).difference(other.blocks)
        if len(unmatched) < count:
            return False
        shared = (among(shingles(hash_words(block)), other.shingles) for block in unmatched)
        return sum(1 for found in shared if 2 * found.sum() < len(found)) >= count


class Overlap(NamedTuple):
    """Counts of distinct shingles."""

    shared: int
    first: int
    second: int

    @classmethod
    def of(cls, first: Body, second: Body) -> Self:
        shared = int(among(first.shingles, second.shingles).sum())
        return cls(shared, len(first.shingles), len(second.shingles))

    @property
    def similarity(self) -> float:
        """Jaccard's."""
        return self.shared / (self.first + self.second - self.shared or 1)

    @property
    def unshared(self) -> tuple[int, int]:
        return self.first - self.shared, self.second - self.shared
