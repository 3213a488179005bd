"""Other spellings of a compound or an identifier: wifi and Wi-Fi, HashMap and hash map."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from onefold.indexer.words import UNSPACED, words_of

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LENGTHS = range(3, 41)
_MOST_SPLITS = 6


def joined(words: Sequence[str]) -> str | None:
    """The words as one, unless that makes another thing, as 15 is to 1.5."""
    whole = "".join(words)
    if len(words) < 2 or len(whole) not in _LENGTHS or not whole.isalnum() or UNSPACED.search(whole):
        return None
    return None if any(a[-1].isdigit() and b[0].isdigit() for a, b in pairwise(words)) else whole


def splits(typed: str, word: str, most: int, may_hold: Callable[[str], bool]) -> list[tuple[str, ...]]:
    """Ways to part a word: at its capitals, and into at most `most` words of the index."""
    if len(word) not in _LENGTHS:
        return []
    humps = tuple(words_of(_HUMP.sub(" ", typed)))
    found = (parts for count in range(2, most + 1) for parts in _parts(word, count, may_hold))
    return [parts for parts in dict.fromkeys([humps, *islice(found, _MOST_SPLITS)]) if joined(parts) == word]


def _parts(word: str, count: int, may_hold: Callable[[str], bool]) -> Iterator[tuple[str, ...]]:
    if count == 1:
        if (len(word) > 1 or word.isdigit()) and (
            may_hold(word) or (len(word) > 3 and may_hold(word.removesuffix("s")))
        ):
            yield (word,)
        return
    for at in range(1 if count == 2 else 2, len(word)):
        if may_hold(word[:at]):
            yield from ((word[:at], *rest) for rest in _parts(word[at:], count - 1, may_hold))
