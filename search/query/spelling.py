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
    is_common: bool  # the slip is of a kind that people often make


class _Neighbour(NamedTuple):
    word: str
    slips: int
    pages: int
    is_common: bool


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
    held, is_written = lexicon.pages_in(language, word), lexicon.is_written(word)
    is_titled = any(lexicon.holders(Field.TITLE, each) for each in (word, term_of(word, language)))
    is_rare = len(word) >= _ANY_SLIP_FROM and held <= max(_ODDS) and not is_titled
    if is_written and not is_rare:
        return None
    is_foreign_allowed = any_language and not lexicon.commonness(word)

    def is_candidate(each: _Neighbour) -> bool:
        # Another ending is no correction: the word finds that form as it is.
        is_form = lexicon.are_forms(word, each.word, lexicon.language_of([each.word], language))
        is_in_language = lexicon.pages_in(language, each.word) or (is_foreign_allowed and each.slips == 1)
        return bool(is_in_language) and (not is_form or (each.is_common and not is_written))

    def likelihood(each: _Neighbour) -> tuple[int, bool, int, str]:
        odds = each.pages * (_COMMON_SLIP_ODDS if each.is_common else 1)
        return -each.slips, bool(lexicon.pages_in(language, each.word)), odds, each.word

    fields = (Field.MAIN,) if held or is_written else (Field.MAIN, Field.ASIDE, Field.MENUS)
    best = max(filter(is_candidate, _neighbours(word, fields, lexicon)), key=likelihood, default=None)
    if best is None:
        return None
    if not (held or is_written):
        return Correction(best.word, best.slips == 1 and _is_long_enough(word, best.word), best.is_common)
    pages = lexicon.pages_in(language, best.word)
    is_far_commoner = is_rare and best.slips == 1 and best.word[0] == word[0] and pages >= _ODDS[held or 1]
    is_likelier = best.is_common and not is_written and len(word) >= _ANY_SLIP_FROM and pages >= held
    return Correction(best.word, True, best.is_common) if is_far_commoner or is_likelier else None


def _is_long_enough(word: str, better: str) -> bool:
    """A short word is a letter from many: vpn and von."""
    if len(word) >= _ANY_SLIP_FROM or sorted(word) == sorted(better):
        return True
    return _DROPPED_LETTER_FROM <= len(word) < len(better)


def _is_common_slip(word: str, better: str) -> bool:
    """A letter typed twice, swapped with the next, or left out of the middle."""
    at = len(commonprefix([word, better]))  # noqa: RUF071
    if len(word) == len(better) + 1:
        return word[at] == word[at - 1] and word[at + 1 :] == better[at:]
    is_inside = at < len(word) or better[-1] == better[-2]
    return (is_inside and word == better[:at] + better[at + 1 :]) or sorted(word) == sorted(better)


def _neighbours(word: str, fields: tuple[Field, ...], lexicon: Lexicon) -> Iterator[_Neighbour]:
    """Those that the asker may know of, from the fields up to the first that has one a single slip away."""
    for field in fields:
        held = {
            each: slips for each, slips in _near_words(word, field, lexicon) if lexicon.holders(field, each)
        }
        for each, slips in held.items():
            yield _Neighbour(
                each, slips, lexicon.holders(field, each), slips == 1 and _is_common_slip(word, each)
            )
        if 1 in held.values():
            return


def _near_words(word: str, field: Field, lexicon: Lexicon) -> Iterator[tuple[str, int]]:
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
