"""Chooses the passage to show for a hit, and marks the query's words in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

from onefold.indexer.words import composed, fold, fold_character
from onefold.search.hits.finding import FoldedText, WordPattern
from onefold.search.results import Span

LENGTH = 240
_MOST_BYTES = 6 * LENGTH  # A folded character takes at most six.
_LEAD_IN = 70
_REACH = 130  # bytes either side of a match within which other words count as near it
_CLOSE = 12  # bytes for each word that may lie between words that stand together
_TRIES = 12  # matches of each of the two rarest words that are weighed
_DECIDING = 3  # Only the rarest words that the text holds choose the passage.
_BARE_LINE_END = re.compile(r"(?<=\w)\n(?=(\w))")


class Snippet(NamedTuple):
    text: str
    highlights: tuple[Span, ...]


def snippet_of(text: FoldedText, start: int, end: int, *tiers: Sequence[WordPattern]) -> Snippet | None:
    """Where the words of the first tier that has any meet, between two offsets."""
    for tier in tiers:
        if present := list(islice((each for each in tier if each.first(text, start, end)), _DECIDING)):
            return excerpt(text, _meeting(text, start, end, present), end, list(chain(*tiers)))
    return None


def _meeting(text: FoldedText, start: int, end: int, patterns: list[WordPattern]) -> int:
    """The offset at which the most and the rarest words stand near one another."""
    best_value, best_offset = 0.0, start
    for centre in patterns[:2]:
        for match in islice(centre.spans(text, start, end), _TRIES):
            low, high = max(match[0] - _REACH, start), min(match[1] + _REACH, end)
            spans = (match if each is centre else each.first(text, low, high) for each in patterns)
            near = {rank: span for rank, span in enumerate(spans) if span} or {0: match}
            first, last = min(near.values())[0], max(span[1] for span in near.values())
            is_together = last - first <= sum(span[1] - span[0] + _CLOSE for span in near.values())
            value = sum(1 + 1 / (1 + rank) for rank in near) + 0.5 * is_together
            if value > best_value:
                best_value, best_offset = value, first if is_together else max(first, match[1] - _REACH)
            if is_together and len(near) == len(patterns):
                return best_offset
    return best_offset


def _character_at(text: str, offset: int) -> int:
    """The character at an offset into the folded text, or one near it if letters and marks are apart."""
    low, high = 0, len(text)
    while high - low > 1 and not text[low:high].isascii():
        middle = (low + high) // 2
        size = len(fold(text[low:middle]))
        if size <= offset:
            low, offset = middle, offset - size
        else:
            high = middle
    return min(low + offset, high - 1)


def excerpt(whole: FoldedText, offset: int, limit: int, patterns: Sequence[WordPattern] = ()) -> Snippet:
    """It begins with the sentence at an offset if that starts near it, and otherwise with a word."""
    first = bisect_right(whole.starts, offset) - 1
    text = "\n".join(whole.blocks[first : bisect_left(whole.starts, min(offset + _MOST_BYTES, limit))])
    at = _character_at(text, offset - whole.starts[first])
    low = max(at - _LEAD_IN, 0)
    stops = [found + len(mark) for mark in ("\n", ". ", "。") if (found := text.rfind(mark, low, at)) >= 0]
    is_cut = low > 0 and not stops
    start = (text.find(" ", low, at) + 1 or low) if is_cut else max(stops, default=0)
    end = start + LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD_IN, end), text.rfind("\n", end - _LEAD_IN, end), 0) or end
    # A dot parts a heading or an item from the next, where no punctuation does.
    parted = _BARE_LINE_END.sub(lambda line: " " if line[1].islower() else " · ", composed(text[start:end]))
    shown = "… " * is_cut + " ".join(parted.split()) + " …" * (end < len(text))
    return Snippet(shown, highlights(shown, patterns))


def highlights(text: str, patterns: Sequence[WordPattern]) -> tuple[Span, ...]:
    """Every match in a short text whose letters are composed."""
    folded = FoldedText(text)
    spans = sorted(span for pattern in patterns for span in pattern.spans(folded))
    if spans and not text.isascii():
        sizes = {each: len(fold_character(each).encode()) for each in set(text)}
        ends = list(accumulate(map(sizes.__getitem__, text)))
        # A match takes in the accents after it, which have no size once they are folded.
        spans = [
            (bisect_right(ends, start), bisect_right(ends, ends[min(bisect_left(ends, end), len(ends) - 1)]))
            for start, end in spans
        ]
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
