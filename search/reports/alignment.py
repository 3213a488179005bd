"""Aligns two sequences for a diff, in time that stays close to linear however long they are."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

AlignedRun = tuple[bool, range, range]
"""Whether the two stretches are equal, and where they lie."""

_DEPTH = 4
_EDITS = 64  # Myers's search costs the square of the edits, so it takes so many at a time.
_ROUNDS = 100


class _EditPath(Struct, gc=False):
    """A path of edits, which ends at a position after some items that match."""

    x: int
    y: int
    matched: int
    before: "_EditPath | None"


def align(a: Sequence[str], b: Sequence[str]) -> Iterator[AlignedRun]:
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
    """The positions of the items that match, in order."""
    shorter, head, tail = min(len(in_a), len(in_b)), 0, 0
    while head < shorter and a[in_a[head]] == b[in_b[head]]:
        head += 1
    while head + tail < shorter and a[in_a[-1 - tail]] == b[in_b[-1 - tail]]:
        tail += 1
    i, j, end_a, end_b = in_a.start + head, in_b.start + head, in_a.stop - tail, in_b.stop - tail
    yield from zip(in_a[:head], in_b[:head], strict=True)
    if head + tail < shorter:
        yield from _gap(a, b, range(i, end_a), range(j, end_b), depth)
    yield from zip(range(end_a, in_a.stop), range(end_b, in_b.stop), strict=True)


def _gap(
    a: Sequence[str], b: Sequence[str], in_a: range, in_b: range, depth: int
) -> Iterator[tuple[int, int]]:
    """Matches the items of a stretch by the shortest edit.

    If that is long, it anchors on unique items first, as patience diff does.
    """
    # An item that the other side lacks can match nothing, and need not cost an edit.
    common = set(a[in_a.start : in_a.stop]).intersection(b[in_b.start : in_b.stop])
    at_a, at_b = [i for i in in_a if a[i] in common], [j for j in in_b if b[j] in common]
    left, right = [a[i] for i in at_a], [b[j] for j in at_b]
    matches, x, y = _shortest_edit(left, right, 0, 0)
    if x < len(left) and y < len(right) and depth and (unique := _unique_matches(a, b, in_a, in_b)):
        i, j = in_a.start, in_b.start
        for x, y in unique:
            if x > i and y > j:
                yield from _pairs(a, b, range(i, x), range(j, y), depth - 1)
            yield x, y
            i, j = x + 1, y + 1
        yield from _pairs(a, b, range(i, in_a.stop), range(j, in_b.stop), depth - 1)
        return
    # With no unique item, as in a table of repeated cells, the search goes on piece by piece.
    for _ in range(_ROUNDS):
        yield from ((at_a[i], at_b[j]) for i, j in matches)
        matches, x, y = _shortest_edit(left, right, x, y)
        if not matches:
            return


def _shortest_edit(a: list[str], b: list[str], x: int, y: int) -> tuple[list[tuple[int, int]], int, int]:
    """Runs Myers's search from a position.

    Returns the matches on the path that gets furthest, and its end.
    """
    paths = {x - y: _slide(a, b, x, y, None)}  # The furthest path on each diagonal.
    for _ in range(_EDITS):
        if any(path.x == len(a) and path.y == len(b) for path in paths.values()):
            break
        starts: dict[int, tuple[int, int, _EditPath]] = {}
        for path in paths.values():
            for i, j in ((path.x + 1, path.y), (path.x, path.y + 1)):
                if i <= len(a) and j <= len(b) and (i - j not in starts or starts[i - j][0] < i):
                    starts[i - j] = i, j, path
        paths = {diagonal: _slide(a, b, *start) for diagonal, start in starts.items()}
    last = max(paths.values(), key=lambda path: path.x + path.y)
    matches: list[tuple[int, int]] = []
    step: _EditPath | None = last
    while step:
        matches += ((step.x - back, step.y - back) for back in range(1, step.matched + 1))
        step = step.before
    return matches[::-1], last.x, last.y


def _slide(a: list[str], b: list[str], x: int, y: int, before: _EditPath | None) -> _EditPath:
    matched, most = 0, min(len(a) - x, len(b) - y)
    while matched < most and a[x + matched] == b[y + matched]:
        matched += 1
    return _EditPath(x + matched, y + matched, matched, before)


def _unique_matches(a: Sequence[str], b: Sequence[str], in_a: range, in_b: range) -> list[tuple[int, int]]:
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
