"""Where the blocks of a page's main text stand among all of its blocks."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise


def align(wanted: Sequence[Hashable], found: Sequence[Hashable]) -> dict[int, int]:
    """An index in `found` for as many in `wanted` as have one, in order.

    As in a patience diff, what occurs once in each fixes the rest, so a menu's "Usage" is not taken
    for the text's.
    """
    places = defaultdict(list)
    for at, key in enumerate(found):
        places[key].append(at)
    counts = Counter(wanted)
    fixed = _longest_rising(
        [(at, places[key][0]) for at, key in enumerate(wanted) if counts[key] == len(places[key]) == 1]
    )
    matches = dict(fixed)
    for (first, low), (last, high) in pairwise([(-1, -1), *fixed, (len(wanted), len(found))]):
        backwards = first < 0 and bool(fixed)  # keep close to the text, away from the menus around it
        for at in range(last - 1, first, -1) if backwards else range(first + 1, last):
            options = places[wanted[at]]
            nearest = bisect_left(options, high) - 1 if backwards else bisect_left(options, low + 1)
            if 0 <= nearest < len(options) and low < options[nearest] < high:
                matches[at] = options[nearest]
                low, high = (low, matches[at]) if backwards else (matches[at], high)
    return matches


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose second members rise."""
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    rising: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(rising):
            rising.append(pair)
    return rising[::-1]
