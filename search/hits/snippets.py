"""Chooses the passage to show for a hit, and marks the query's words in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from onefold.indexer.words import composed, fold, fold_character
from onefold.search.hits.finding import Finder, Marks, Stretch
from onefold.search.results import Span

LENGTH = 240
_LEAD_IN = 70
_REACH = 130  # bytes either side of a match within which other words count as near it
_TRIES = 8  # matches of a word that are weighed in each stretch
_CLOSE = 12
_STRETCHES = 3  # stretches of a long page that are weighed, of those that could do better
_DECIDING = 3  # of a long query, only the rarest words that the page holds choose the place
_BARE_LINE_END = re.compile(r"(?<=\w)\n(?=(\w))")


class Snippet(NamedTuple):
    text: str
    highlights: tuple[Span, ...]
    section: int


class _Place(NamedTuple):
    stretch: Stretch
    value: float = 0.0
    words: int = 0  # how many finders match there
    rarest: int = 0  # the rank of the first of them
    offset: int = 0  # in the folded text


def snippet(stretches: Sequence[Stretch], marks: Marks) -> Snippet | None:
    """None if the text holds no match."""
    finders, deciding = marks
    best = _best_of(stretches, finders[:deciding]) or _best_of(stretches, finders[deciding:])
    return best and _excerpt(best.stretch, _character_at(best.stretch.text, best.offset), finders)


def _best_of(stretches: Sequence[Stretch], finders: Sequence[Finder]) -> _Place | None:
    best: _Place | None = None
    weighed = 0
    for stretch in stretches:
        held = ((rank, finder) for rank, finder in enumerate(finders) if finder.first(stretch.words))
        present = list(islice(held, _DECIDING))
        if present and (best is None or len(present) > best.words or present[0][0] < best.rarest):
            place = _best_place(stretch, present)
            best = place if best is None or place.value > best.value else best
            weighed += 1
            if best.words >= min(len(finders), _DECIDING) or weighed == _STRETCHES:
                break
    return best


def opening(stretches: Sequence[Stretch]) -> Snippet:
    return _excerpt(stretches[0], 0, [])


def highlights(text: str, finders: Sequence[Finder]) -> tuple[Span, ...]:
    """Every match in a short text whose letters are composed."""
    words = Stretch(text).words
    spans = sorted(span for finder in finders for span in finder.spans(words))
    if spans and not text.isascii():
        ends = list(accumulate(map(_folded_size, text)))
        spans = [(bisect_right(ends, start), _past_marks(ends, end)) for start, end in spans]
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


@lru_cache(maxsize=2**14)
def _folded_size(character: str) -> int:
    return len(fold_character(character).encode())


def _past_marks(ends: list[int], end: int) -> int:
    """The characters that make up `end` folded bytes, with any accents after them."""
    return bisect_right(ends, ends[min(bisect_left(ends, end), len(ends) - 1)])


def _best_place(stretch: Stretch, present: list[tuple[int, Finder]]) -> _Place:
    words = stretch.words
    best = _Place(stretch)
    for _, anchor in present[:2]:
        for start, end in islice(anchor.spans(words), _TRIES):
            low = max(start - _REACH, 0)
            near = [
                (rank, span)
                for rank, finder in present
                if (span := (start, end) if finder is anchor else finder.first(words, low, end + _REACH))
            ]
            first, last = min(span[0] for _, span in near), max(span[1] for _, span in near)
            together = last - first <= sum(span[1] - span[0] + _CLOSE for _, span in near)
            value = sum(1 + 1 / (1 + rank) for rank, _ in near) + 0.5 * together
            if value > best.value:
                offset = first if together else max(first, end - _REACH)
                best = _Place(stretch, value, len(near), near[0][0], offset)
            if together and len(near) == len(present):
                return best
    return best


def _character_at(text: str, offset: int) -> int:
    """The character at an offset into the folded text; near it, if letters and marks are apart."""
    if text.isascii():
        return offset
    low, high = 0, len(text)
    while high - low > 1 and not text[low:high].isascii():
        middle = (low + high) // 2
        size = len(fold(text[low:middle]))
        if size <= offset:
            low, offset = middle, offset - size
        else:
            high = middle
    return min(low + offset, high - 1)


def _on_one_line(text: str) -> str:
    """A dot parts a heading or an item from the next, where no punctuation does."""
    parted = _BARE_LINE_END.sub(lambda end: " " if end[1].islower() else " · ", text)
    return " ".join(parted.split())


def _excerpt(stretch: Stretch, at: int, finders: Sequence[Finder]) -> Snippet:
    text = stretch.text
    low = max(at - _LEAD_IN, 0)
    # Begin with the match's sentence if that is near, else with a word.
    stop = max(
        text.rfind(mark, low, at) + len(mark) if mark in text[low:at] else 0 for mark in ("\n", ". ", "。")
    )
    cut = low > 0 and not stop
    start = (text.find(" ", low, at) + 1 or low) if cut else stop
    end = start + LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD_IN, end), text.rfind("\n", end - _LEAD_IN, end), 0) or end
    shown = _on_one_line(composed(text[start:end]))
    before, after = "… " * cut, " …" * (end < len(text))
    marks = tuple((first + len(before), last + len(before)) for first, last in highlights(shown, finders))
    return Snippet(before + shown + after, marks, stretch.section)
