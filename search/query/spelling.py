"""Suggests a spelling from the index's own words, so it needs no dictionary on disk."""

import re
from collections.abc import Iterator
from os.path import commonprefix
from string import ascii_lowercase
from typing import NamedTuple

from onefold.indexer.engines.interface import Field
from onefold.indexer.languages import is_stop_word, term_of
from onefold.indexer.words import UNSPACED, composed, words_of
from onefold.search.query.lexicon import Lexicon

_LENGTHS = range(3, 31)
_TWO_SLIPS_FROM = 6  # letters; in a shorter word two slips make another word
_ANY_SLIP_FROM = 5
_DROPPED_LETTER_FROM = 4
_ODDS = {1: 3, 2: 20, 3: 60}  # by the pages that hold a word, those that its correction needs
_START = 2  # letters; the words that share so many are compared with it, and slips in them are tried out
_NEIGHBOURS = 5_000
_COMMON_SLIP_ODDS = 10
_TYPED_WORD = re.compile(r"(?<![\w-])(?:site|url|type|lang):\S*|\btitle:|[^\W_]+", re.IGNORECASE)


class Correction(NamedTuple):
    word: str
    is_sure: bool  # it is searched for unasked, and not only suggested


def correction(word: str, language: str, lexicon: Lexicon, *, any_language: bool) -> Correction | None:
    """The likeliest word of the query's language that is one slip away, or else two.

    A word that a few pages hold is a slip too, if no title has it and its neighbour is far commoner.
    With `any_language` nothing shows the query's language, and another's words come second.
    """
    if (
        len(word) not in _LENGTHS
        or not word.isalpha()
        or UNSPACED.match(word)
        or is_stop_word(word, language)
    ):
        return None
    held = lexicon.pages_in(language, word)
    is_word = held or lexicon.is_written(word)
    if is_word and not _may_be_a_slip(word, held, language, lexicon):
        return None
    near: dict[str, int] = {}
    pages: dict[str, int] = {}
    for field in (Field.MAIN,) if is_word else (Field.MAIN, Field.ASIDE, Field.MENUS):
        for each, slips in _neighbours(word, field, lexicon) if 1 not in near.values() else ():
            if holders := lexicon.holders(field, each):
                near[each], pages[each] = slips, holders
    # Another form of it is no correction: the word finds that as it is.
    if held and any(_is_common_slip(word, each) and lexicon.are_forms(word, each, language) for each in near):
        return None
    near = {
        each: slips
        for each, slips in near.items()
        if not lexicon.are_forms(word, each, lexicon.language_of([each], language))
    }

    def likelihood(each: str) -> tuple[int, bool, int, str]:
        odds = pages[each] * (_COMMON_SLIP_ODDS if _is_common_slip(word, each) else 1)
        return -near[each], bool(lexicon.pages_in(language, each)), odds, each

    may_be_foreign = any_language and not lexicon.commonness(word)
    allowed = [
        each for each in near if lexicon.pages_in(language, each) or (may_be_foreign and near[each] == 1)
    ]
    best = max(allowed, key=likelihood, default=None)
    if best is None:
        return None
    if is_word:
        is_far_commoner = lexicon.pages_in(language, best) >= _ODDS[held or 1]
        return Correction(best, True) if near[best] == 1 and best[0] == word[0] and is_far_commoner else None
    return Correction(best, near[best] == 1 and _is_long_enough(word, best))


def _may_be_a_slip(word: str, held: int, language: str, lexicon: Lexicon) -> bool:
    """For a word that some page has, or has a form of in the query's language."""
    is_titled = any(lexicon.holders(Field.TITLE, each) for each in (word, term_of(word, language)))
    return len(word) >= _ANY_SLIP_FROM and held <= max(_ODDS) and not is_titled


def _is_long_enough(word: str, better: str) -> bool:
    """A short word is a letter from many: vpn and von."""
    if len(word) >= _ANY_SLIP_FROM or sorted(word) == sorted(better):
        return True
    return _DROPPED_LETTER_FROM <= len(word) < len(better)


def _is_common_slip(word: str, better: str) -> bool:
    """A letter left out, typed twice or swapped with the next, as against any one of a whole alphabet."""
    at = len(commonprefix([word, better]))  # noqa: RUF071
    if len(word) == len(better) + 1:
        return word[at] == word[at - 1] and word[at + 1 :] == better[at:]
    return word == better[:at] + better[at + 1 :] or sorted(word) == sorted(better)


def _neighbours(word: str, field: Field, lexicon: Lexicon) -> Iterator[tuple[str, int]]:
    """Words that may be in the index, each with its number of slips."""
    from rapidfuzz import distance, process  # slow to import, and most queries have no slip

    alike = lexicon.may_start(field, word[:_START], _NEIGHBOURS)
    most = 2 if len(word) >= _TWO_SLIPS_FROM else 1
    found = process.extract(word, alike, scorer=distance.OSA.distance, score_cutoff=most, limit=None)
    yield from ((each, slips) for each, slips, _ in found if slips and each.isalpha())
    letters = set(ascii_lowercase)
    if not word.isascii():
        letters = set(word).union(*lexicon.may_start(field, word[0], 200), *alike[:200])
    early = set()
    for at in range(_START):
        head, tail = word[:at], word[at:]
        early |= {head + tail[1:], head + tail[1] + tail[0] + tail[2:]}
        early |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    yield from ((each, 1) for each in early - {word} if lexicon.may_hold(each, field))


def respelt(query: str, corrections: dict[str, str]) -> str:
    """The query as typed, operators and all, with some words replaced."""

    def replace(typed: re.Match[str]) -> str:
        return typed[0] if ":" in typed[0] else corrections.get(" ".join(words_of(typed[0])), typed[0])

    return _TYPED_WORD.sub(replace, composed(query))
