"""Runs of three words, and how far two sets of them overlap."""

import numpy as np

from onefold.dedup.text.words import Hashes

_FIRST, _SECOND, _MIX = map(np.uint64, (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xFF51AFD7ED558CCD))


def shingles(words: Hashes) -> Hashes:
    """One hash for each run of three words, in order. A shorter text is one shingle."""
    if 0 < len(words) < 3:
        words = np.concatenate([words, np.zeros(3 - len(words), np.uint64)])
    mixed = words[:-2] * _FIRST + words[1:-1] * _SECOND + words[2:]
    mixed ^= mixed >> 32
    mixed *= _MIX
    mixed ^= mixed >> 29
    return mixed


def distinct(hashes: Hashes) -> Hashes:
    """Sorted and without repeats; several times faster than `np.unique` at the size of a page."""
    ordered = hashes.copy()
    ordered.sort()
    keep = np.empty(len(ordered), np.bool_)
    keep[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=keep[1:])
    return ordered[keep]


def among(hashes: Hashes, ordered: Hashes) -> np.typing.NDArray[np.bool_]:
    """Which of the hashes are in a sorted array."""
    if not len(ordered):
        return np.zeros(len(hashes), np.bool_)
    found: np.typing.NDArray[np.bool_] = ordered.take(ordered.searchsorted(hashes), mode="clip") == hashes
    return found
