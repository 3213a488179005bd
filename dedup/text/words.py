"""Text as an array of word hashes, in any script."""

import re
import string
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import xxhash
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# The two lowest bits of a word's hash say what kind of word it is.
# A volatile word is a year, a month, a weekday, a timestamp or a token. A break stands between blocks.
KIND = np.uint64(3)
PLAIN, NUMBER, VOLATILE, BREAK = range(4)

_BREAK_MARK = "\x01"
_IN_WORDS = (string.ascii_letters + string.digits + "_" + _BREAK_MARK).encode()
_ASCII = bytes(octet if octet > 127 or octet in _IN_WORDS else 32 for octet in range(256)).lower()
_ONE_WORD_A_CHARACTER = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_ALPHABET_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_NUMBER = re.compile(rb"\d\d?(?:t\d\d|z|st|nd|rd|th|am|pm)|\d+|(?=[a-f]*+\d)[0-9a-f]{4,}")
_YEAR_OR_TOKEN = re.compile(rb"(?:1[6-9]|2\d)\d\d|\d{8,}|(?=[a-f]*+\d)[0-9a-f]{16,}")
_MONTHS_AND_DAYS = b"""january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday"""
_DATE_WORDS = frozenset(word for name in _MONTHS_AND_DAYS.split() for word in (name, name[:3], b"sept"))
_CACHED_WORDS = 100_000


class _Spacing(dict[int, str]):
    """For `str.translate`: what each character becomes, so that spaces part the words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character.isascii():
            spaced = character
        elif category == "Cf" and character != "\u200b":
            spaced = ""  # soft hyphens and joiners stand inside words
        elif category[0] not in "LNM":
            spaced = " "
        elif _ONE_WORD_A_CHARACTER.match(character):
            spaced = f" {character} "
        elif _ALPHABET_WITHOUT_SPACES.match(character) and code % 3 == 0:
            spaced = f"{character} "  # any cut will do that depends on the letter alone
        else:
            spaced = character
        self[code] = spaced
        return spaced


class _WordHashes(dict[bytes, bytes]):
    """The hashes of the words in a run of ASCII letters, digits and other scripts' characters."""

    def __missing__(self, run: bytes) -> bytes:
        if len(self) > _CACHED_WORDS:
            self.clear()
        hashes = _hash(run) if run.isascii() else b"".join(map(_hash_cached, _words_in(run)))
        if len(run) < 64:
            self[run] = hashes
        return hashes


_spacing = _Spacing()
_word_hashes = _WordHashes()


def _runs_in(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_ASCII).split()


def _words_in(run: bytes) -> list[bytes]:
    return _runs_in(unicodedata.normalize("NFKC", run.decode()).casefold().translate(_spacing))


def _hash(word: bytes) -> bytes:
    if word.isalpha():
        kind = VOLATILE if word in _DATE_WORDS else PLAIN
    elif word == _BREAK_MARK.encode():
        kind = BREAK
    elif _YEAR_OR_TOKEN.fullmatch(word):
        kind = VOLATILE
    else:
        kind = NUMBER if _NUMBER.fullmatch(word) else PLAIN
    return (xxhash.xxh3_64_intdigest(word) & ~3 | kind).to_bytes(8, "little")


_hash_cached = lru_cache(maxsize=8192)(_hash)  # Chinese and Japanese come here a character at a time.


def hash_words(text: str) -> Hashes:
    """One hash for each word, whatever its case."""
    return np.frombuffer(b"".join(map(_word_hashes.__getitem__, _runs_in(text))), "<u8")


def hash_blocks(blocks: Iterable[str]) -> Hashes:
    """The words of the blocks, with a word of kind BREAK before, between and after them."""
    return hash_words(f" {_BREAK_MARK} ".join(["", *blocks, ""]))


def without_breaks(words: Hashes) -> Hashes:
    kept: Hashes = words[words & KIND != BREAK]
    return kept
