"""Corrects typos by the index's own words, so it needs no dictionary."""

import re
from os.path import commonprefix
from string import ascii_lowercase
from typing import NamedTuple

from onefold.indexer.engines.queries import WRITTEN, Field
from onefold.indexer.languages import is_stop_word, stem_of, term_of
from onefold.indexer.words import UNSPACED, composed, words_of
from onefold.search.query.lexicon import Lexicon

_LENGTHS = range(3, 31)
_TWO_EDITS_FROM = 6  # letters; in a shorter word two edits make another word
_ANY_EDIT_FROM = 5  # letters; a shorter word is one edit from many: vpn and von
_DROPPED_LETTER_FROM = 4
_PAGES_NEEDED = {1: 3, 2: 20, 3: 60}  # for a correction, by the number of pages that hold the typed word
_START = 2  # The words that share so many first letters are compared, and edits of these are tried out.
_COMPARED = 5_000
_COMMON_TYPO_ODDS = 10
_TYPED_WORD = re.compile(r"(?<![\w-])(?:site|url|type|lang):\S*|\btitle:|[^\W_]+", re.IGNORECASE)


class Correction(NamedTuple):
    word: str
    edits: int
    pages: int
    is_common: bool  # The typo is of a kind that people often make.
    is_sure: bool = False  # It is searched for unasked, and not only suggested.


def correction(word: str, language: str, lexicon: Lexicon, *, any_language: bool) -> Correction | None:
    """The likeliest word of the query's language that is one edit away, or else two.

    A word that a few pages hold is a typo too, if no title has it and its correction is far commoner.
    With `any_language` nothing shows the query's language, and the words of others come second.
    """
    if len(word) not in _LENGTHS or not word.isalpha() or UNSPACED.match(word):
        return None
    held, is_written = lexicon.pages_in(language, word), lexicon.is_written(word)
    is_titled = any(lexicon.pages_with(Field.TITLE, each) for each in (word, term_of(word, language)))
    is_rare = len(word) >= _ANY_EDIT_FROM and held <= max(_PAGES_NEEDED) and not is_titled
    if (is_written and not is_rare) or is_stop_word(word, language):
        return None
    may_be_foreign = any_language and not lexicon.commonness(word)

    def is_candidate(each: Correction) -> bool:
        # Another ending is no correction: the word finds that form as it is.
        own = lexicon.language_of([each.word], language)
        is_form = stem_of(word, own) == stem_of(each.word, own)
        is_in_language = lexicon.pages_in(language, each.word) or (may_be_foreign and each.edits == 1)
        return bool(is_in_language) and (not is_form or (each.is_common and not is_written))

    def likelihood(each: Correction) -> tuple[int, bool, int, str]:
        odds = each.pages * (_COMMON_TYPO_ODDS if each.is_common else 1)
        return -each.edits, bool(lexicon.pages_in(language, each.word)), odds, each.word

    found: list[Correction] = []
    for field in [Field.MAIN] if held or is_written else WRITTEN.values():
        if all(each.edits > 1 for each in found):
            found += _near_words(word, field, lexicon)
    best = max(filter(is_candidate, found), key=likelihood, default=None)
    if best is None:
        return None
    if not (held or is_written):
        is_long = len(word) >= (_DROPPED_LETTER_FROM if len(word) < len(best.word) else _ANY_EDIT_FROM)
        return best._replace(is_sure=best.edits == 1 and (is_long or sorted(word) == sorted(best.word)))
    pages = lexicon.pages_in(language, best.word)
    is_near = best.edits == 1 and best.word[0] == word[0]
    is_far_commoner = is_rare and is_near and pages >= _PAGES_NEEDED[held or 1]
    is_likelier = best.is_common and not is_written and len(word) >= _ANY_EDIT_FROM and pages >= held
    return best._replace(is_sure=True) if is_far_commoner or is_likelier else None


def _near_words(word: str, field: Field, lexicon: Lexicon) -> list[Correction]:
    """Those of a field that the asker may know of."""
    from rapidfuzz import distance, process  # It is slow to import, and most queries have no typo.

    alike = lexicon.scan(field, word[:_START], _COMPARED)
    most = 2 if len(word) >= _TWO_EDITS_FROM else 1
    found = process.extract(word, alike, scorer=distance.OSA.distance, score_cutoff=most, limit=None)
    near = {each: edits for each, edits, _ in found if each.isalpha()}
    letters = set(ascii_lowercase)
    if not word.isascii():
        letters = set(word).union(*lexicon.scan(field, word[0], 200), *alike[:200])
    for at in range(_START):
        head, tail = word[:at], word[at:]
        added_or_replaced = (letter + rest for letter in letters for rest in (tail, tail[1:]))
        near |= {head + end: 1 for end in (tail[1:], tail[1] + tail[0] + tail[2:], *added_or_replaced)}
    return [
        Correction(each, edits, pages, edits == 1 and _is_common_typo(word, each))
        for each, edits in near.items()
        if each != word and (pages := lexicon.pages_with(field, each))
    ]


def _is_common_typo(word: str, better: str) -> bool:
    """A letter typed twice, swapped with the next, or left out of the middle."""
    at = len(commonprefix([word, better]))  # noqa: RUF071
    if len(word) == len(better) + 1:
        return word[at] == word[at - 1] and word[at + 1 :] == better[at:]
    is_inside = at < len(word) or better[-1] == better[-2]
    return (is_inside and word == better[:at] + better[at + 1 :]) or sorted(word) == sorted(better)


def respelt(query: str, corrections: dict[str, str]) -> str | None:
    """The query as typed, operators and all, with some words replaced. None if there are no corrections."""

    def replace(typed: re.Match[str]) -> str:
        return typed[0] if ":" in typed[0] else corrections.get(" ".join(words_of(typed[0])), typed[0])

    return _TYPED_WORD.sub(replace, composed(query)) if corrections else None
