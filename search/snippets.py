"""Chooses the passage to show for a hit, and marks the query's words in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, islice

from onefold.indexer.words import fold, fold_character
from onefold.search.finding import Finder, Section
from onefold.search.results import Span

LENGTH = 240
_LEAD_IN = 70
_REACH = 130  # bytes either side of a match within which other words count as near it
_TRIES = 12  # matches of a word that are weighed in each section
_CLOSE = 12

Snippet = tuple[str, tuple[Span, ...]]


def snippet(sections: Sequence[Section], finders: Sequence[Finder]) -> Snippet | None:
    """None if the text holds no match. `finders` has the rarest first."""
    best: tuple[float, Section, int] | None = None
    for section in sections:
        held, value, offset = _best_place(section, finders)
        if held and (best is None or value > best[0]):
            best = value, section, offset
        if held == len(finders):
            break
    return best and _excerpt(best[1].text, _character_at(best[1].text, best[2]), finders)


def opening(sections: Sequence[Section]) -> Snippet:
    return _excerpt(sections[0].text, 0, [])


def highlights(text: str, finders: Sequence[Finder]) -> tuple[Span, ...]:
    """Every match in a short text whose letters are composed."""
    words = Section(text).words
    spans = sorted(span for finder in finders for span in finder.spans(words))
    if spans and not text.isascii():
        ends = list(accumulate(len(fold_character(character).encode()) for character in text))
        spans = [(bisect_right(ends, start), _past_marks(ends, end)) for start, end in spans]
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


def _past_marks(ends: list[int], end: int) -> int:
    """The characters that make up `end` folded bytes, with any accents after them."""
    return bisect_right(ends, ends[min(bisect_left(ends, end), len(ends) - 1)])


def _best_place(section: Section, finders: Sequence[Finder]) -> tuple[int, float, int]:
    """How many finders match at the best place, what it is worth, and its offset in the folded text."""
    words = section.words
    present = [(rank, finder) for rank, finder in enumerate(finders) if finder.first(words)]
    best = 0, 0.0, 0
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
            if value > best[1]:
                best = len(near), value, max(first, start - _REACH + _LEAD_IN // 2) if not together else first
            if together and len(near) == len(present):
                return best
    return best


def _character_at(text: str, offset: int) -> int:
    """The character at an offset into the folded text."""
    if text.isascii():
        return offset
    low, high = 0, len(text)
    while high - low > 1:
        middle = min((low + high) // 2, low + offset + 1)
        size = len(fold(text[low:middle]))
        if size <= offset:
            low, offset = middle, offset - size
        else:
            high = middle
    return low


def _excerpt(text: str, at: int, finders: Sequence[Finder]) -> Snippet:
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
    shown = "… " * cut + " ".join(text[start:end].split()) + " …" * (end < len(text))
    return shown, highlights(shown, finders)
