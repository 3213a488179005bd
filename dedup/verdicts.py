"""Whether two texts are one page. A fingerprint only proposes a pair; these checks decide."""

import re
from collections import Counter
from functools import cached_property
from typing import Literal, NamedTuple

from onefold.dedup.fingerprint import body_blocks
from onefold.dedup.shingles import among, distinct, shingles
from onefold.dedup.urls import site_of
from onefold.dedup.words import hash_words
from onefold.store.records import Document, Page, Text

MIN_WORDS = 20
"""Below this a single word is the content, so only the same text folds."""
MIN_VARIETY = 0.2
"""The share of distinct shingles below which a text, such as a table of noughts and ones, is too repetitive."""
PAGE_OF_ITEMS = 12
"""Shingles that each of two numbered pages must have to itself to be a page of a list."""
DECLARED_SHARE = 0.75
"""The share of `similarity` that is enough when rel=canonical vouches for a pair."""

Obstacle = Literal["short", "repetitive", "overlap", "heading", "subject", "namesake", "pagination"]

_SECTION_NUMBER = re.compile(
    r"^(?:(?:chapter|section|part|appendix)\s+)?(?:\d+|[A-Z](?=\.))(?:\.\d+)*[.):]?\s+", re.I
)
_PART = re.compile(
    r"(?:[?&;](?:page|paged|pg|page_?n\w{1,5})=|/page[/-]?)(\d{1,9})\b|[?&;](?:start|offset|skip)=(\d{1,9})\b",
    re.I,
)


class Body:
    """A document's main text without its main heading."""

    def __init__(self, document: Document) -> None:
        self.words = hash_words(" ".join(body_blocks(document)))
        self.shingles = distinct(shingles(self.words))

    def count(self, word: int) -> int:
        return self._counts[word]

    @cached_property
    def _counts(self) -> Counter[int]:
        return Counter(self.words.tolist())


class Overlap(NamedTuple):
    shared: int
    first: int
    second: int

    @classmethod
    def of(cls, first: Body, second: Body) -> "Overlap":
        return cls(
            int(among(first.shingles, second.shingles).sum()), len(first.shingles), len(second.shingles)
        )

    @property
    def similarity(self) -> float:
        """Jaccard's."""
        return self.shared / (self.first + self.second - self.shared or 1)


def describe(pages: list[Page], heading: str) -> Text:
    """A text as the pages that hold it describe it, whatever their order."""
    seen = [page.seen for page in pages if page.seen]
    title = min(observation.title for observation in seen)
    return Text(
        subject=heading or title,
        title=title,
        sites=sorted({site_of(page.url) for page in pages}),
        part=min(part_of(page.url) for page in pages),
        document=min(observation.document for observation in seen),
        qualified_name=max(qualified_name(page.url, heading or title) for page in pages),
    )


class Verdict(NamedTuple):
    similarity: float
    obstacle: Obstacle | None


def part_of(url: str) -> int:
    """A URL's place in a paginated list; 0 for the first page, or for no list at all."""
    found = _PART.search(url)
    if not found:
        return 0
    return max(int(found[1]) - 1, 0) if found[1] else int(found[2])


def qualified_name(url: str, subject: str) -> str:
    """The last three steps of a URL such as /java/sql/Date.html, when its file is named after the subject."""
    *directories, file = url.partition("?")[0].split("/")[3:]
    name = file.partition(".")[0]
    return " ".join([*directories[-2:], name]) if directories[1:] and name in subject.split() else ""


def judge(first: Text, second: Text, bodies: tuple[Body, Body], threshold: float) -> Verdict:
    """The verdict on two texts, whose `sites` say where they were found."""
    overlap = Overlap.of(*bodies)
    return Verdict(overlap.similarity, _obstacle(first, second, bodies, overlap, threshold))


def _obstacle(
    first: Text, second: Text, bodies: tuple[Body, Body], overlap: Overlap, threshold: float
) -> Obstacle | None:
    if overlap.similarity < threshold:
        return "overlap"
    one_site = not set(first.sites).isdisjoint(second.sites)
    if first.subject != second.subject:
        if one_site:
            return "heading"
        if any(_told_apart(first.subject, second.subject, bodies)):
            return "subject"
    elif one_site and first.title != second.title and all(_told_apart(first.title, second.title, bodies)):
        return "subject"  # under a heading such as "Product details", the title names the subject
    if _names_only_itself(first, *bodies) and _names_only_itself(second, *bodies[::-1]):
        return "namesake"
    if min(len(body.words) for body in bodies) < MIN_WORDS:
        return "short"
    if any(len(body.shingles) < MIN_VARIETY * min(len(body.words), 2000) for body in bodies):
        return "repetitive"
    own_shingles = min(overlap.first, overlap.second) - overlap.shared
    if one_site and first.part != second.part and own_shingles >= PAGE_OF_ITEMS:
        return "pagination"
    return None


def _names_only_itself(text: Text, body: Body, other: Body) -> bool:
    name = shingles(hash_words(text.qualified_name))
    return bool(len(name) and among(name, body.shingles).all() and not among(name, other.shingles).all())


def _told_apart(first: str, second: str, bodies: tuple[Body, Body]) -> tuple[bool, bool]:
    """For each of two headings, whether a word that only it has also sets its body apart from the other."""
    ours, theirs = (set(hash_words(_SECTION_NUMBER.sub("", name)).tolist()) for name in (first, second))

    def favours(word: int, body: Body, other: Body) -> bool:
        here, there = body.count(word), other.count(word)
        return here > 0 if there == 0 else here >= 1.5 * there + 2

    return (
        any(favours(word, *bodies) for word in ours - theirs),
        any(favours(word, *bodies[::-1]) for word in theirs - ours),
    )
