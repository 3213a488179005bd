"""A main text without its main heading, as it is compared with another."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple, Self

from onefold.dedup.text.fingerprints import body_blocks
from onefold.dedup.text.headings import segments
from onefold.dedup.text.shingles import among, distinct, shingles
from onefold.dedup.text.statements import Passage, passages
from onefold.dedup.text.words import Hashes, hash_words
from onefold.store.documents import Document

_OPENING_BLOCKS = 3
_PAGER = re.compile(
    r"^\W{0,4}(?:next|prev|previous|older|newer|weiter|zurück|suivant|précédent|siguiente|anterior)"
    r"(?: (?:page|posts|entries|results|next))?\W{0,4}$"
    r"|^[«»‹›]{1,2}$"
    r"|\bpage \d+ (?:of|/) \d+"
    r"|(?<!\S)1[\s|·]{1,3}2(?!\S)",
    re.IGNORECASE | re.MULTILINE,
)


class Body:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.blocks = body_blocks(document)
        self.words = hash_words(" ".join(self.blocks))
        self.shingles = distinct(shingles(self.words))

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(self.words.tolist())

    @cached_property
    def counts_without_headline(self) -> Counter[int]:
        """A headline in a plain <div> is part of the body. It is known by the title, which repeats it."""
        names = {self.document.title, *segments(self.document.title)}
        headline = " ".join(block for block in self.blocks[:_OPENING_BLOCKS] if block in names)
        return self.counts - Counter(hash_words(headline).tolist()) if headline else self.counts

    @cached_property
    def passages(self) -> list[Passage]:
        return list(passages(self.document))

    @cached_property
    def hidden_passages(self) -> list[Passage]:
        return list(passages(Document("", "", self.document.hidden_text.splitlines(), [], "")))

    @cached_property
    def hidden_shingles(self) -> Hashes:
        return distinct(shingles(hash_words(self.document.hidden_text)))

    def hides_from(self, other: Self) -> int:
        """The shingles of its hidden text that the other has nowhere."""
        if not self.document.hidden:
            return 0
        hidden = self.hidden_shingles
        return int((~among(hidden, other.shingles) & ~among(hidden, other.hidden_shingles)).sum())

    @cached_property
    def subheading(self) -> str:
        """The heading that directly follows the main one, if any."""
        return self.blocks[0] if self.blocks and self.blocks[0] in self.document.headings else ""

    @cached_property
    def has_pager(self) -> bool:
        return bool(_PAGER.search(self.document.other) or _PAGER.search(self.document.text))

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
    """Counts of distinct shingles. Hidden text can set two pages apart, and never makes them alike."""

    shared: int
    first: int
    second: int

    @classmethod
    def of(cls, first: Body, second: Body) -> Self:
        shared = int(among(first.shingles, second.shingles).sum())
        hidden = first.hides_from(second), second.hides_from(first)
        ours, theirs = hidden if all(hidden) else (0, 0)  # a print view leaves it out
        return cls(shared, len(first.shingles) + ours, len(second.shingles) + theirs)

    @property
    def similarity(self) -> float:
        """Jaccard's."""
        return self.shared / (self.first + self.second - self.shared or 1)

    @property
    def unshared(self) -> tuple[int, int]:
        return self.first - self.shared, self.second - self.shared
