"""Lines up two sequences in time close to their length, however long they are."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

Run = tuple[bool, range, range]
"""Whether the two stretches are equal, and where they lie."""

_DEPTH = 4
_SMALL = 40  # difflib is cubic at worst, so it gets only gaps this short


def align(a: Sequence[str], b: Sequence[str]) -> Iterator[Run]:
    """Alternating equal and unequal runs that cover both sequences."""
    start_a = start_b = end_a = end_b = 0
    for i, j in _pairs(a, b, range(len(a)), range(len(b)), _DEPTH):
        if (i, j) != (end_a, end_b):
            if end_a > start_a:
                yield True, range(start_a, end_a), range(start_b, end_b)
            yield False, range(end_a, i), range(end_b, j)
            start_a, start_b = i, j
        end_a, end_b = i + 1, j + 1
    if end_a > start_a:
        yield True, range(start_a, end_a), range(start_b, end_b)
    if (end_a, end_b) != (len(a), len(b)):
        yield False, range(end_a, len(a)), range(end_b, len(b))


def _pairs(
    a: Sequence[str], b: Sequence[str], in_a: range, in_b: range, depth: int
) -> Iterator[tuple[int, int]]:
    """Patience diff: items that occur once on each side are anchors, and the gaps are treated alike."""
    shorter, head, tail = min(len(in_a), len(in_b)), 0, 0
    while head < shorter and a[in_a[head]] == b[in_b[head]]:
        head += 1
    while head + tail < shorter and a[in_a[-1 - tail]] == b[in_b[-1 - tail]]:
        tail += 1
    i, j, end_a, end_b = in_a.start + head, in_b.start + head, in_a.stop - tail, in_b.stop - tail
    yield from zip(in_a[:head], in_b[:head], strict=True)
    if head + tail < shorter and max(end_a - i, end_b - j) <= _SMALL:
        for x, y, size in SequenceMatcher(None, a[i:end_a], b[j:end_b], autojunk=False).get_matching_blocks():
            yield from ((i + x + step, j + y + step) for step in range(size))
    elif head + tail < shorter and depth and (anchors := _anchors(a, b, range(i, end_a), range(j, end_b))):
        for x, y in anchors:
            if x > i and y > j:
                yield from _pairs(a, b, range(i, x), range(j, y), depth - 1)
            yield x, y
            i, j = x + 1, y + 1
        yield from _pairs(a, b, range(i, end_a), range(j, end_b), depth - 1)
    yield from zip(range(end_a, in_a.stop), range(end_b, in_b.stop), strict=True)


def _anchors(a: Sequence[str], b: Sequence[str], in_a: range, in_b: range) -> list[tuple[int, int]]:
    """The longest chain of once-only items that keeps its order on both sides."""
    count_a, count_b = Counter(a[in_a.start : in_a.stop]), Counter(b[in_b.start : in_b.stop])
    where = {b[j]: j for j in in_b if count_b[b[j]] == 1}
    pairs = [(i, where[a[i]]) for i in in_a if a[i] in where and count_a[a[i]] == 1]
    ends: list[int] = []  # for each length, the lowest position in b that ends such a chain
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    chain, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chain.append(pair)
            wanted -= 1
    return chain[::-1]
