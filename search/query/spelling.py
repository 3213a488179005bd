"""Suggests a spelling from the index's own words, so it needs no dictionary on disk."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from onefold.indexer.engines.interface import Field
from onefold.indexer.words import UNSPACED, composed, words_of
from onefold.search.query.lexicon import Lexicon

_LENGTHS = range(3, 31)
_TWO_EDITS_FROM = 6  # letters; in a shorter word two slips make another word
_HELD_SLIP_FROM = 5
_ANY_SLIP_FROM = 5
_DROPPED_LETTER_FROM = 4
_ODDS = {1: 3, 2: 20, 3: 60}  # by the pages that hold a word, those that its correction needs
_NEIGHBOURS = 1_000
_TYPED_WORD = re.compile(r"(?<![\w-])(?:site|url|type|lang):\S*|\btitle:|[^\W_]+", re.IGNORECASE)


def correction(word: str, lexicon: Lexicon) -> str | None:
    """The commonest indexed word one slip away, else one that starts alike and is two away.

    A word that a few pages hold is a slip too, if no title has it and its neighbour is far commoner.
    """
    if len(word) not in _LENGTHS or not word.isalpha() or UNSPACED.match(word) or lexicon.is_stop_word(word):
        return None
    held = lexicon.commonness(word)
    if not held:
        return _one_slip_away(word, lexicon) or _two_slips_away(word, lexicon)
    if held not in _ODDS or len(word) < _HELD_SLIP_FROM or lexicon.frequency(Field.TITLE, word):
        return None
    better = _one_slip_away(word, lexicon)
    return better if better and better[0] == word[0] and lexicon.commonness(better) >= _ODDS[held] else None


def is_likely_slip(word: str, better: str) -> bool:
    """Whether to search for a correction unasked. A short word is a letter from many: vpn and von."""
    if len(word) >= _ANY_SLIP_FROM or sorted(word) == sorted(better):
        return True
    return _DROPPED_LETTER_FROM <= len(word) < len(better)


def _one_slip_away(word: str, lexicon: Lexicon) -> str | None:
    letters = set(ascii_lowercase)
    if not word.isascii():
        letters = set(word).union(*(each for each, _ in lexicon.starting(Field.MAIN, word[0], 200)))
    slips = set(_slips(word, letters)) - {word, *(form.word for form in lexicon.forms(word))}
    for field in (Field.MAIN, Field.TITLE, Field.ADDED, Field.ASIDE):
        counts = {each: pages for each in lexicon.held_in(field, slips) if (pages := lexicon.pages(each))}
        if counts:
            return min(counts, key=lambda each: (-counts[each], each))
    return None


def _two_slips_away(word: str, lexicon: Lexicon) -> str | None:
    if len(word) < _TWO_EDITS_FROM:
        return None
    alike = lexicon.starting(Field.MAIN, word[:3], _NEIGHBOURS)
    return next((each for each, _ in alike if within(2, word, each)), None)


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
