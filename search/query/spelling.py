"""Suggests a spelling from the index's own words, so it needs no dictionary on disk."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from onefold.indexer.engines.interface import Field, Snapshot
from onefold.indexer.words import UNSPACED, composed, words_of

_LENGTHS = range(3, 31)
_TWO_EDITS_FROM = 6  # letters; in a shorter word two slips make another word
_NEIGHBOURS = 1_000
_TYPED_WORD = re.compile(r"(?<![\w-])(?:site|url):\S*|\btitle:|[^\W_]+", re.IGNORECASE)


def may_be_misspelt(word: str) -> bool:
    return len(word) in _LENGTHS and word.isalpha() and not UNSPACED.match(word)


def correction(word: str, snapshot: Snapshot) -> str | None:
    """The commonest indexed word one slip away, else one that starts alike and is two away."""
    letters = set(ascii_lowercase)
    if not word.isascii():
        letters = set(word).union(*(each for each, _ in snapshot.completions(Field.FORMS, word[0], 200)))
    counts = {each: snapshot.frequency(Field.FORMS, each) for each in set(_slips(word, letters)) - {word}}
    if any(counts.values()):
        return min(counts, key=lambda each: (-counts[each], each))
    if len(word) < _TWO_EDITS_FROM:
        return None
    alike = snapshot.completions(Field.FORMS, word[:3], _NEIGHBOURS)
    return next((each for each, _ in alike if each != word and within(2, word, each)), None)


def _slips(word: str, letters: set[str]) -> Iterator[str]:
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]


def within(edits: int, a: str, b: str) -> bool:
    """Whether that many letters added, dropped, changed or swapped turn one word into the other."""
    if abs(len(a) - len(b)) > edits:
        return False
    if a == b or not edits:
        return a == b
    at = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(within(edits - 1, *rest) for rest in rests)


def respelt(query: str, corrections: dict[str, str]) -> str:
    """The query as typed, operators and all, with some words replaced."""

    def replace(typed: re.Match[str]) -> str:
        return typed[0] if ":" in typed[0] else corrections.get(" ".join(words_of(typed[0])), typed[0])

    return _TYPED_WORD.sub(replace, composed(query))
