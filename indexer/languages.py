"""Which language a page is in, and the stem under which each of its words is indexed."""

import re
from functools import cache, lru_cache
from itertools import product

import Stemmer
from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from onefold.indexer.settings import Language
from onefold.indexer.words import GAP, UNSPACED, fold, in_pairs
from onefold.store.documents import Document
from onefold.store.errors import UsageError

_STEMMERS = """ar:arabic hy:armenian eu:basque ca:catalan cs:czech da:danish nl:dutch en:english eo:esperanto
et:estonian fi:finnish fr:french de:german el:greek hi:hindi hu:hungarian id:indonesian ga:irish it:italian
lt:lithuanian ne:nepali no:norwegian fa:persian pl:polish pt:portuguese ro:romanian ru:russian sr:serbian
st:sesotho es:spanish sv:swedish ta:tamil tr:turkish yi:yiddish"""
STEMMERS = dict(pair.split(":") for pair in _STEMMERS.split())
UNKNOWN = "und"
COMPOUNDING = ("da", "de", "et", "fi", "hu", "nl", "no", "sv")
"""Languages that write a compound as one word."""
SHORTEST_PART = 4
"""Letters, in a part of a compound that is found by itself."""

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
_PLURAL_IN_S = ("de", "fr", "nl")  # their stemmers leave it on after most vowels: Autos, vélos
_KEPT_STEMS = 100_000  # of each language


def code_of(language: str) -> str:
    """The code for a stemmer's name or a language tag: "de" for "german" and for "de-AT"."""
    primary = re.split(r"[-_,\s]", language.strip().lower())[0]
    return _CODES.get(primary) or (primary if _CODE.fullmatch(primary) else UNKNOWN)


def require_stemmer(language: Language) -> None:
    if language not in (*STEMMERS.values(), "none"):
        choices = ", ".join([*STEMMERS.values(), "none"])
        raise UsageError(f"There is no stemmer for {language!r}. Set index.language to one of: {choices}.")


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


def stem_term(stem: str, language: str) -> str:
    """A stem names its language, so the German stem of one word never meets the English one of another.

    The tilde keeps stems apart from words as written, with which they share some fields.
    """
    return f"~{language}:{stem}"


def bare_stem(term: str) -> str:
    return term.partition(":")[2]


def ending_term(term: str) -> str:
    """A stem written backwards, so that a search by prefix finds the compounds that end alike."""
    language, _, stem = term.partition(":")
    return f"{language}:{stem[::-1]}"


class _Terms(dict[str, str]):
    """The term for each folded word of one language. A stop word and a single character have none."""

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
        term = self[word] = "" if is_left_out else stem_term(self._stem(word), self._language)
        return term

    def _stem(self, word: str) -> str:
        """The shortest that any way to accent its ending gives, so it is the same with or without accents."""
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


def terms_of(tokens: str, language: str) -> str:
    """The terms of a tokenised text, with white space between them."""
    return " ".join(map(_terms(language).__getitem__, in_pairs(tokens).split()))
