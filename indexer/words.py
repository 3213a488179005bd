"""What counts as a word, for pages and queries alike.

Text is folded and spaced as UTF-8 bytes, a whole page to a call, which is several times faster than a
tokenizer's regular expression. The engines then only cut at white space.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import chain

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

GAP = "."
"""The token between two sentences or blocks, which keeps a phrase from running across."""

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: each character is a word, and a query for several a phrase.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U000323af]"
)
# Accents, Hebrew and Arabic vowel points, the nukta, variation selectors, soft hyphens, joiners and direction
# marks.
_IGNORED = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
    "\u093c\ufe00-\ufe0f\u00ad\u200c-\u200f\u2060\ufeff]"
)
# Letters that depend on the keyboard or are commonly written for one another: Persian and Urdu kaf, yeh and
# heh, alef maksura, alef wasla, teh marbuta, the candrabindu, and the Ukrainian ghe with an upturn.
_SAME_LETTERS = dict(
    zip(
        "\u06a9\u06cc\u06c1\u06d5\u0649\u0671\u0629\u0901\u0491",
        "\u0643\u064a\u0647\u0647\u064a\u0627\u0647\u0902\u0433",
        strict=True,
    )
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_HALF_WIDTH = re.compile("[\uff61-\uff9f]+")
_ASCII = bytes(range(128))
_FEW_CHARACTERS = 16
_ONLY_NAMES = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_INNER_CAPITAL = re.compile(rb" ([^ ][a-z0-9]*+[A-Z][^ ]*+)")
_IS_CAMEL = re.compile(rb"[a-z0-9][A-Z]|[A-Z]{2}[a-z0-9]{2}")
_LONGEST_NAME = 80  # letters

# C++ and C# are not C. Their signs cross the spacing as two bytes that UTF-8 never uses.
_PLUS_PLUS = re.compile(rb"\+\+(?<=[a-z]\+\+)(?<![a-z0-9\x80-\xff]...)")
_SHARP = re.compile(rb"#(?<=[a-z]#)(?<![a-z0-9\x80-\xff]..)(?![a-z\x80-\xff])")
_PUNCTUATION = bytes(byte for byte in _ASCII if not chr(byte).isalnum() and byte != ord("\n"))
_SPACING = bytes.maketrans(_PUNCTUATION + b"\xfe\xff", b" " * len(_PUNCTUATION) + b"+#")

# A full stop ends a sentence unless it follows an initial, a number in a list or an abbreviation.
_FULL_STOP = re.compile(
    rb"""\.["')]? (?<![ .]\. )(?<!\b\w\. )(?<!\b(?:\d\d|dr|mr|ms|no|nr|st|vs)\. )"""
    rb"(?<!\b(?:bzw|etc|fig|inc|ltd|mrs|vol)\. )(?<!\bprof\. )"
)
_QUESTION, _EXCLAMATION = re.compile(rb"\? "), re.compile(rb"! ")  # They are faster than `replace`.
_NOT = re.compile(r"NOT (?<!\wNOT )(?=(\w+))")
_OR = re.compile(r" OR (?=(\w+))")

# Each mark has its own pattern, since `re` scans for one character many times faster than for any of several.
_AFTER_MARK = {b"_": rb"_?", b"-": rb"(?:-|(?<![a-z0-9\x80-\xff]-))"}
_MARKED_WORDS = {
    mark: re.compile(re.escape(mark) + _AFTER_MARK.get(mark, b"") + rb"[a-z][a-z0-9\x80-\xff]*")
    for mark in (b".", b"_", b"-", b"$", b"@", b"#", b"%", b"\\")
}
_ONLY_OPERATORS = bytes(byte if byte in b"-+*/<>=!&|^%~?:@#" else ord(" ") for byte in range(256))


@cache
def _pair() -> re.Pattern[str]:
    """Compiling it takes several milliseconds, which most searches can spare."""
    return re.compile(f"({UNSPACED.pattern}) +(?=({UNSPACED.pattern}))")


@cache
def _latin() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).build()


@lru_cache(maxsize=2**16)
def fold_character(character: str) -> str:
    if character.isascii():
        return character.lower()
    if _IGNORED.match(character):
        return ""
    if character in "。！？":
        return "? "
    if unicodedata.category(character)[0] not in "LMN" or character == "\u02bc":
        return chr(ord(character) - 0xFEE0) if "\uff01" <= character <= "\uff5e" else " "
    if character.isdecimal():
        return str(int(character))
    plain = unicodedata.normalize("NFKC", character).casefold()
    if unicodedata.category(character) == "No":  # A footnote's ² is no part of its word.
        return f" {plain if plain == character else ''.join(map(fold_character, plain))} "
    if plain != "й":  # That is a letter of its own, and not и with an accent.
        plain = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFD", plain)))
    if plain != character and len(plain) > 1:
        return "".join(map(fold_character, plain))
    if UNSPACED.match(plain):
        return f" {plain} "
    return _SAME_LETTERS.get(plain) or "".join(_latin().analyze(plain)).lower()


def composed(text: str) -> str:
    """`text` with letters and their marks joined, so that it can be folded a character at a time."""
    if text.isascii():
        return text
    return unicodedata.normalize(
        "NFC", _HALF_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    )


def fold(text: str) -> bytes:
    """`text` without case and accents. ASCII punctuation and line ends stay."""
    data = text.encode(errors="replace")
    if len(data) == len(text):
        return data.lower()
    others = set(data.translate(None, _ASCII).decode())
    if len(others) > _FEW_CHARACTERS or any(map(_may_compose, others)):
        text = composed(text)
        return text.translate({ord(each): fold_character(each) for each in set(text)}).encode()
    for character in others:
        data = data.replace(character.encode(), fold_character(character).encode())
    return data.lower()


def _may_compose(character: str) -> bool:
    is_jamo = "\u1100" <= character <= "\u11ff"
    return is_jamo or "\uff61" <= character <= "\uff9f" or unicodedata.category(character)[0] == "M"


def _masked(folded: bytes) -> bytes:
    if b"+" in folded:
        folded = _PLUS_PLUS.sub(b"\xfe ", folded)
    return _SHARP.sub(b"\xff", folded) if b"#" in folded else folded


def spaced(folded: bytes) -> bytes:
    """Folded text with spaces for its punctuation. Every word stays at its offset."""
    return _masked(folded).translate(_SPACING)


def in_sentences(folded: bytes) -> bytes:
    """A line for each sentence."""
    return _EXCLAMATION.sub(b"\n", _QUESTION.sub(b"\n", _FULL_STOP.sub(b"\n", folded)))


def tokens(folded: bytes) -> bytes:
    """Words and gaps, with white space between them."""
    return spaced(in_sentences(folded)).replace(b"\n", f" {GAP} ".encode())


def words_of(text: str) -> list[str]:
    return spaced(fold(text)).decode().split()


def in_pairs(words: str) -> str:
    """Tokens, with each character of an unspaced script joined to the next: a pair says more than either."""
    return words if words.isascii() else _pair().sub(r"\1\2 ", words)


def camel_words(name: str) -> list[str]:
    """The words of a name such as getElementById."""
    return words_of(_CAMEL_JOINT.sub(" ", name))


def name_parts(text: str) -> str:
    """The words of all camelCase names in a text, each once."""
    runs = _INNER_CAPITAL.findall(f" {text}".encode(errors="replace").translate(_ONLY_NAMES))
    return " ".join(set(chain.from_iterable(map(_parts_of, set(runs))))) if runs else ""


@lru_cache(maxsize=2**16)
def _parts_of(run: bytes) -> list[str]:
    return camel_words(run.decode()) if len(run) <= _LONGEST_NAME and _IS_CAMEL.search(run) else []


def symbols_of(folded: bytes) -> set[bytes]:
    """What `spaced` loses of programmers' terms: operators, and words with the mark before them."""
    # An operator may end a clause, as in "use ->>: it gives text".
    operators = set(_masked(folded).translate(_ONLY_OPERATORS).split())
    symbols = operators | {each.rstrip(b":?!") or each for each in operators}
    for mark, marked_word in _MARKED_WORDS.items():
        if mark in folded:
            symbols.update(marked_word.findall(folded))
    return symbols


def capitals_of(text: str) -> set[bytes]:
    """A symbol for each NOT and OR with its words, by which NOT NULL is known to be text."""
    found = {f"NOT={word}" for word in _NOT.findall(text)}
    for match in _OR.finditer(text):
        before = re.split(r"\W", text[max(match.start() - 40, 0) : match.start()])[-1]
        found.add(f"{before}=OR={match[1]}")
    return {each.encode(errors="replace") for each in found}
