"""The tokens by which two texts are compared: every word and every sign, less typography."""

import re
import unicodedata
from functools import lru_cache

Tokens = tuple[str, ...]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
TOKEN = re.compile(rf"[^\W{_UNSPACED}]+|\S")
"""A word or a sign. Each character of Chinese and Japanese is a word."""

_SPELLINGS = {"'": "‘’‚‛′", '"': "“”„‟«»″", "-": "‐‑‒–—―−", "...": "…", "": "¶•\u00ad\u200b\u2060\ufeff"}
_SPELLINGS |= {"(c)": "©", "(r)": "®", "(tm)": "™"}
# Ligatures and full-width forms are spellings too. NFKC at large would also turn 10² into 102.
_COMPATIBLE = (*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F))
_PLAIN = {code: unicodedata.normalize("NFKC", chr(code)) for code in _COMPATIBLE} | {
    ord(fancy): plain for plain, spellings in _SPELLINGS.items() for fancy in spellings
}
# Case is part of a unit (5 mW), an option (-R) or a path (/Data).
_FREE_WORD = re.compile(r"(?<![\w/=-])(?<!\d )[^\W\d_]+")


@lru_cache(4096)
def tokens(line: str) -> Tokens:
    """Equal for two lines that differ in nothing but case, spacing and the shapes of their signs."""
    return tuple(TOKEN.findall(_FREE_WORD.sub(_without_case, with_plain_signs(line))))


def with_plain_signs(line: str) -> str:
    return line if line.isascii() else unicodedata.normalize("NFC", line.translate(_PLAIN))


def _without_case(found: re.Match[str]) -> str:
    word = found[0]
    return word.casefold() if word.istitle() or word.isupper() else word


def words(line: str) -> set[str]:
    """Its tokens in lower case and without the signs, for judging how alike two lines are."""
    return {token.casefold() for token in tokens(line) if token[0].isalnum()}
