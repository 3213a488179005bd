"""Chooses the passage to show for a hit, and marks the query's words in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

from onefold.indexer.words import composed, fold_character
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


def _folded_ends(text: str) -> Sequence[int]:
    """The offset in the folded text at which each character ends."""
    if text.isascii():
        return range(1, len(text) + 1)
    sizes = {each: len(fold_character(each).encode()) for each in set(text)}
    return list(accumulate(map(sizes.__getitem__, text)))


def excerpt(whole: FoldedText, offset: int, limit: int, patterns: Sequence[WordPattern] = ()) -> Snippet:
    """It begins with the sentence at an offset if that starts near it, and otherwise with a word."""
    first = bisect_right(whole.starts, offset) - 1
    text = "\n".join(whole.blocks[first : bisect_left(whole.starts, min(offset + _MOST_BYTES, limit))])
    at = bisect_right(_folded_ends(whole.blocks[first]), offset - whole.starts[first])
    low = max(at - _LEAD_IN, 0)
    stops = [found + len(mark) for mark in ("\n", ". ", "。") if (found := text.rfind(mark, low, at)) >= 0]
    is_cut = low > 0 and not stops
    start = (text.find(" ", low, at) + 1 or low) if is_cut else max(stops, default=0)
    end = start + LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD_IN, end), text.rfind("\n", end - _LEAD_IN, end), 0) or end
    # A dot parts a heading or an item from the next, where no punctuation does.
    parted = _BARE_LINE_END.sub(lambda line: " " if line[1].islower() else " · ", composed(text[start:end]))
    shown, before, after = " ".join(parted.split()), "… " * is_cut, " …" * (end < len(text))
    marks = tuple((first + len(before), last + len(before)) for first, last in highlights(shown, patterns))
    return Snippet(before + shown + after, marks)


def highlights(text: str, patterns: Sequence[WordPattern]) -> tuple[Span, ...]:
    """Every match in a short text whose letters are composed."""
    folded = FoldedText(text)
    spans = sorted(span for pattern in patterns for span in pattern.spans(folded))
    ends = _folded_ends(text) if spans else ()
    merged: list[Span] = []
    for low, high in spans:
        # A match takes in the accents after it, which have no size once they are folded.
        last = ends[min(bisect_left(ends, high), len(ends) - 1)]
        start, end = bisect_right(ends, low), bisect_right(ends, last)
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
