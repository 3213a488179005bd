"""Lines up two texts. It explains typography, noise, addresses and versions, and returns the other gaps."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, chain, takewhile
from operator import eq
from typing import NamedTuple

import xxhash

from onefold.dedup.same.key import Wording
from onefold.dedup.same.noise import MASK
from onefold.dedup.same.outcomes import Difference, Explanation
from onefold.dedup.same.tokens import Tokens, tokens, words
from onefold.dedup.urls.versions import without_own_version

_MOST_PAIRS = 10_000_000  # of lines. More are left as one gap, which is the safe side.
_EDGE = 100  # bytes that may stand between an added line and the top or the end
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_LONG_ID = re.compile(r"(?=[a-z]*\d)[\da-f]{16,}")
_SECTION_NUMBER = re.compile(r"^(?:\d+|[A-Z])(?:\.\d+)+\.\s+")


class Side:
    """One of two texts that are compared, with the sites and versions of the URLs that have it."""

    def __init__(self, wording: Wording, sites: list[str], versions: list[str]) -> None:
        self.wording = wording
        self.sites = sites
        self.versions = versions
        self._addresses = [wording.url.partition("://")[2], *_LONG_ID.findall(wording.url)]

    def shares_site_with(self, other: "Side") -> bool:
        return not set(self.sites).isdisjoint(other.sites)

    def tokens(self, at: int, text: str) -> Tokens:
        """`text` is all or part of the line with that number. In code even the spaces count."""
        is_code = self.wording.printed[at] in self.wording.code
        return tuple(text.split(" ")) if text and is_code else tokens(text)

    def less_address(self, at: int) -> str:
        line = self.wording.quiet[at]
        for address in self._addresses:
            if address in line:
                line = re.sub(re.escape(address) + r"(?![\w/?&=-])", MASK, line)
        return line

    def less_version(self, at: int) -> str:
        document = self.wording.document
        name = f"{document.title} {document.heading}"
        return without_own_version(self.less_address(at), self.versions, name, self.wording.url, MASK)

    @cached_property
    def token_hash(self) -> bytes:
        """Equal for two texts that differ only in typography, noise and their own addresses."""
        lines = (self.tokens(at, self.less_address(at)) for at in range(len(self.wording.printed)))
        names = tokens(self.wording.title), tokens(self.wording.document.heading)
        return xxhash.xxh3_128_digest(repr((names, list(chain.from_iterable(lines)))).encode())

    @cached_property
    def vocabulary(self) -> set[str]:
        return set[str]().union(*map(words, self.wording.quiet))

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line of the main text begins. Bytes measure a text more fairly across scripts."""
        return [0, *accumulate(len(line.encode()) for line in self.wording.quiet[: self.wording.main])]


class Sentence(NamedTuple):
    text: str
    tokens: Tokens
    line: int
    opens_line: bool
    closes_line: bool
    near_top: bool
    near_end: bool


class Gap(NamedTuple):
    """What each of two texts has between two passages that they share."""

    first: list[Sentence]
    second: list[Sentence]


Form = Callable[[Side, int], str]
"""One of a side's lines, less some kinds of difference."""


class Alignment:
    """Each step compares what the one before left unmatched, in a form that is blind to one thing more."""

    def __init__(self, first: Side, second: Side, *, versioned: bool, renumbered: bool) -> None:
        self._sides = first, second
        self._steps: list[tuple[Explanation, Form]] = [
            (Explanation.TYPOGRAPHY, lambda side, at: side.wording.printed[at]),
            (Explanation.NOISE, lambda side, at: side.wording.less_plain_noise[at]),
            (Explanation.LEARNED_NOISE, lambda side, at: side.wording.quiet[at]),
            (Explanation.ADDRESS, Side.less_address),
        ]
        if versioned:
            self._steps.append((Explanation.VERSION, Side.less_version))
        if renumbered:
            last = self._steps[-1][1]
            self._steps.append((Explanation.TYPOGRAPHY, lambda side, at: _unnumbered(side, last(side, at))))
        self.explained: list[Difference] = []

    def gaps(self, ours: Sequence[int], theirs: Sequence[int]) -> Iterator[Gap]:
        """Aligns lines of the two texts. What it can explain on the way goes to `explained`."""
        first, second = (side.wording.printed for side in self._sides)
        for same, left, right in _runs([first[at] for at in ours], [second[at] for at in theirs]):
            if not same:
                yield from self._refine(ours[left], theirs[right], 0)

    def _refine(self, ours: Sequence[int], theirs: Sequence[int], step: int) -> Iterator[Gap]:
        if step == len(self._steps):
            yield from self._by_sentences(ours, theirs)
            return
        explanation, form = self._steps[step]
        first, second = (
            {at: side.tokens(at, form(side, at)) for at in lines}
            for side, lines in zip(self._sides, (ours, theirs), strict=True)
        )
        if [*chain(*first.values())] == [*chain(*second.values())]:
            self._explain(ours, theirs, explanation)
            return
        self._explain(
            [at for at in ours if not first[at]], [at for at in theirs if not second[at]], explanation
        )
        ours, theirs = ([at for at in side if side[at]] for side in (first, second))
        for same, left, right in _runs([first[at] for at in ours], [second[at] for at in theirs]):
            if same:
                self._explain(ours[left], theirs[right], explanation)
            else:
                yield from self._refine(ours[left], theirs[right], step + 1)

    def _explain(self, ours: Sequence[int], theirs: Sequence[int], explanation: Explanation) -> None:
        first, second = (side.wording.printed for side in self._sides)
        quotes = " ".join(first[at] for at in ours), " ".join(second[at] for at in theirs)
        if quotes[0] != quotes[1]:
            self.explained.append(Difference(*quotes, explanation))

    def _by_sentences(self, ours: Sequence[int], theirs: Sequence[int]) -> Iterator[Gap]:
        first, second = (
            [sentence for at in lines for sentence in self._sentences(side, at)]
            for side, lines in zip(self._sides, (ours, theirs), strict=True)
        )
        for same, left, right in _runs([each.tokens for each in first], [each.tokens for each in second]):
            gap = Gap(first[left], second[right])
            ours_run, theirs_run = ([token for each in side for token in each.tokens] for side in gap)
            if not same and ours_run != theirs_run:
                yield gap

    def _sentences(self, side: Side, at: int) -> Iterator[Sentence]:
        line, wording = self._steps[-1][1](side, at), side.wording
        is_code = wording.printed[at] in wording.code
        texts = [line] if is_code else list(filter(None, _SENTENCE_BREAK.split(line)))
        is_beside = at >= wording.main
        start = 0 if is_beside else side.offsets[at]
        left = len(line.encode()) + (0 if is_beside else side.offsets[-1] - side.offsets[at + 1])
        for count, text in enumerate(texts, 1):
            left -= len(text.encode()) + 1
            ends = is_beside or start <= _EDGE, is_beside or left <= _EDGE
            yield Sentence(text, side.tokens(at, text), at, count == 1, count == len(texts), *ends)
            start += len(text.encode()) + 1


def _unnumbered(side: Side, line: str) -> str:
    return without_section_number(line) if line in side.wording.document.headings else line


def without_section_number(heading: str) -> str:
    return _SECTION_NUMBER.sub("", heading)


def _runs(first: Sequence[Hashable], second: Sequence[Hashable]) -> Iterator[tuple[bool, slice, slice]]:
    """The stretches in which two lists are equal or not, in order."""
    head = sum(takewhile(bool, map(eq, first, second)))
    tail = sum(takewhile(bool, map(eq, reversed(first[head:]), reversed(second[head:]))))
    ours, theirs = first[head : len(first) - tail], second[head : len(second) - tail]
    if head:
        yield True, slice(head), slice(head)
    if 1 < len(ours) * len(theirs) <= _MOST_PAIRS:
        for kind, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes():
            yield kind == "equal", slice(head + a, head + b), slice(head + c, head + d)
    elif ours or theirs:
        yield False, slice(head, head + len(ours)), slice(head, head + len(theirs))
    if tail:
        yield True, slice(-tail, None), slice(-tail, None)
