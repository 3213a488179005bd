"""Which language a page is in, and the stem under which each of its words is indexed.

Stems are made here and not by tantivy, which has half the languages and stems every word anew.
"""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import product
from os.path import commonprefix

import Stemmer
from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from onefold.indexer.settings import STEMMERS
from onefold.indexer.words import GAP, UNSPACED, fold, in_pairs
from onefold.store.documents import Document

UNKNOWN = "und"
COMPOUNDING = ("da", "de", "et", "fi", "hu", "nl", "no", "sv")
"""Languages that write a compound as one word."""
SHORTEST_PART = 4
"""The fewest letters of a part by which a compound is found."""

_CODES = {name: code for code, name in STEMMERS.items()} | {"none": UNKNOWN, "nb": "no", "nn": "no"}
_CODE = re.compile(r"[a-z]{2,3}")

# tantivy's English list lacks the words that questions are made of, and it has none for the other two.
_STOP_WORDS = {
    "en": """a about also am an and any are as at be been being but by can could did do does for from had
    has have how i if in into is it its may me might must my no not of on or our should so some such than that
    the their them then there these they this those to was we were what when where which who why will with
    would you your""",
    "ro": "și în de la cu pe un o este sunt care pentru din nu se că mai sau ce cum",
    "tr": "ve bir bu da de için ile ne çok daha olarak gibi ama veya her nasıl",
}
_TANTIVY_STOP_WORDS = ("da", "de", "es", "fi", "fr", "hu", "it", "nl", "no", "pt", "ru", "sv")

# The accents by which a stemmer knows an ending. Words are stemmed after they have lost theirs.
_ACCENTS = {
    "cs": "áéěíůý",
    "da": "é",
    "es": "áéíó",
    "fi": "äö",
    "fr": "éèâî",
    "hu": "áéöő",
    "it": "àèéìò",
    "lt": "ąęėįųū",
    "pl": "ąćęłóś",
    "pt": "áâãçéêíõ",
    "ro": "ăâîşţ",
    "sv": "äö",
    "tr": "ıüşğ",
}
_ENDING = 5  # letters
_PLURAL_IN_S = ("de", "fr", "nl")  # Their stemmers leave the s on after most vowels: Autos, vélos.
_KEPT_STEMS = 100_000  # of each language


def code_of(language: str) -> str:
    """The code for a stemmer's name or a language tag: "de" for "german" and for "de-AT"."""
    primary = re.split(r"[-_,\s]", language.strip().lower())[0]
    return _CODES.get(primary) or (primary if _CODE.fullmatch(primary) else UNKNOWN)


def language_of(document: Document, fallback: str) -> str:
    code = code_of(document.language)
    return fallback if code == UNKNOWN else code


@cache
def _stop_filter(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw())
    if language in _TANTIVY_STOP_WORDS:
        return builder.filter(Filter.stopword(STEMMERS[language])).build()
    return builder.filter(Filter.custom_stopword(_STOP_WORDS.get(language, "").split())).build()


def is_stop_word(word: str, language: str) -> bool:
    """Whether a word, in lower case and with its accents, is too common to find a page by itself."""
    return bool(word) and not _stop_filter(language).analyze(word)


def bare_stem(term: str) -> str:
    return term.partition(":")[2]


def shared_start(word: str, terms: Collection[str]) -> str:
    """What the forms of a word begin with. Stemmers cut endings off, and may change the last letters left."""
    shared = commonprefix([word, *map(bare_stem, terms)])  # noqa: RUF071
    if any(term.startswith("~nl:") for term in terms):  # Dutch changes more: boom, bomen.
        return shared[: max(len(shared) - 2, 2)]
    return shared[:-1] if len(shared) > 3 or (len(shared) == 3 and shared[-1] in "eiy") else shared


def ending_term(term: str) -> str:
    """A stem written backwards, so that a search by prefix finds the compounds that end alike."""
    language, _, stem = term.partition(":")
    return f"{language}:{stem[::-1]}"


def ending_terms(terms: str, language: str) -> str:
    """The ending terms of those stems of a language that are long enough to be compounds."""
    own = (each for each in set(terms.split()) if each.startswith(f"~{language}:"))
    return " ".join(ending_term(each) for each in own if len(bare_stem(each)) >= 2 * SHORTEST_PART)


class _Terms(dict[str, str]):
    """The term for each folded word of one language. A stop word and a single character have none.

    A term such as "~de:haus" names its language, so the German stem of one word never meets the English stem
    of another. The tilde keeps stems apart from words as written, with which they share some fields.
    """

    def __init__(self, language: str) -> None:
        self._language = language
        # Without its own cache, a stemmer keeps no state between calls, so threads may share it.
        self._stemmer = Stemmer.Stemmer(STEMMERS[language], 0) if language in STEMMERS else None
        self._accents: dict[str, list[str]] = {}
        for accented in _ACCENTS.get(language, ""):
            self._accents.setdefault(fold(accented).decode(), []).append(accented)

    def __missing__(self, word: str) -> str:
        if len(self) > _KEPT_STEMS:
            self.clear()
        is_left_out = (
            word == GAP or (len(word) == 1 and UNSPACED.match(word)) or is_stop_word(word, self._language)
        )
        term = self[word] = "" if is_left_out else f"~{self._language}:{self._stem(word)}"
        return term

    def _stem(self, word: str) -> str:
        """Tries every way to accent the ending and takes the shortest stem, so accents need not be typed."""
        if self._stemmer is None:
            return word
        stem: str = self._stemmer.stemWord(word)
        if self._accents:
            at = max(len(word) - _ENDING, 2)
            endings = product(*([letter, *self._accents.get(letter, ())] for letter in word[at:]))
            stems = self._stemmer.stemWords([word[:at] + "".join(ending) for ending in endings])
            stem = fold(min(stems, key=len)).decode().replace(" ", "")
        if self._language in _PLURAL_IN_S and len(stem) > 4 and stem.endswith(("as", "is", "os", "us", "ux")):
            return stem[:-1]
        return stem or word


_terms = lru_cache(maxsize=64)(_Terms)


def term_of(word: str, language: str) -> str:
    return _terms(language)[word]


def stem_of(word: str, language: str) -> str:
    """What all forms of a word have in common: its term, or the word itself if it has none."""
    return term_of(word, language) or word


def terms_of(tokens: str, language: str) -> str:
    """The terms of a tokenised text, with white space between them."""
    return " ".join(map(_terms(language).__getitem__, in_pairs(tokens).split()))
