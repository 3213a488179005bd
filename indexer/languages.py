"""Which language a page is in, and which words of a language belong together."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import chain, product

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from onefold.indexer.settings import Language
from onefold.indexer.words import fold
from onefold.store.documents import Document
from onefold.store.errors import UsageError

_STEMMERS = """ar:arabic da:danish nl:dutch en:english fi:finnish fr:french de:german el:greek hu:hungarian
it:italian no:norwegian pt:portuguese ro:romanian ru:russian es:spanish sv:swedish ta:tamil tr:turkish"""
STEMMERS = dict(pair.split(":") for pair in _STEMMERS.split())
UNKNOWN = "und"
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
_WITH_STOP_WORDS = tuple(code for code in STEMMERS if code not in ("ar", "el", "ta"))
_SCRIPTS = {
    "ja": "\u3040-\u30ff",
    "ko": "\uac00-\ud7af",
    "zh": "\u3400-\u9fff",
    "el": "\u0370-\u03ff",
    "he": "\u05d0-\u05ea",
    "ar": "\u0620-\u064a",
    "ta": "\u0b80-\u0bff",
    "th": "\u0e00-\u0e7f",
}
_SAMPLE = 1_000  # characters

# The accents by which a stemmer knows an ending. The index holds words without theirs.
_ACCENTS = {
    "da": "é",
    "es": "áéíó",
    "fi": "äö",
    "fr": "éèâî",
    "hu": "áéöő",
    "it": "àèéìò",
    "pt": "áâãçéêíõ",
    "ro": "ăâîşţ",
    "sv": "äö",
    "tr": "ıüşğ",
}
_ENDING = 5  # letters
_LONGEST_ENDING = 8
_MOST_TRIED = 300  # words whose accents are guessed for one word of a query
_PLURAL_IN_S = ("de", "fr", "nl")  # their stemmers leave it on after most vowels: Autos, vélos
_LAST_VOWEL = re.compile(r"([aeou])\1?(?=[^aeiou]$)")


def code_of(language: str) -> str:
    """The code for a stemmer's name or a language tag: "de" for "german" and for "de-AT"."""
    primary = re.split(r"[-_,\s]", language.strip().lower())[0]
    return _CODES.get(primary) or (primary if _CODE.fullmatch(primary) else UNKNOWN)


def require_stemmer(language: Language) -> None:
    if language not in (*STEMMERS.values(), "none"):
        choices = ", ".join([*STEMMERS.values(), "none"])
        raise UsageError(f"There is no stemmer for {language!r}. Set index.language to one of: {choices}.")


def language_of(document: Document, fallback: str) -> str:
    """The code of the language that it declares, else of the one that its text shows."""
    declared = code_of(document.language)
    if declared != UNKNOWN:
        return declared
    sample = " ".join([document.title, *(block[:_SAMPLE] for block in document.blocks[:40])])[:_SAMPLE]
    return _by_script(sample) or _by_stop_words(sample, fallback)


def _by_script(sample: str) -> str | None:
    if sample.isascii():
        return None
    letters = sum(map(str.isalpha, sample))
    counts = ((code, len(re.findall(f"[{script}]", sample))) for code, script in _SCRIPTS.items())
    return next((code for code, count in counts if count > letters / 4), None)


def _by_stop_words(sample: str, fallback: str) -> str:
    # Whole words of prose alone: the com of com.example and an initialism such as SE are not Portuguese.
    bare = [word.strip(".,;:!?()") for word in set(sample.split())]
    words = {word.lower() for word in bare if len(word) > 1 and not word.isupper()}
    votes = Counter(chain.from_iterable(map(_stopped_in, words)))
    best, count = max(votes.items(), key=lambda vote: (vote[1], vote[0]), default=(fallback, 0))
    return best if count >= max(2, len(words) / 10) and count > 1.5 * votes[fallback] else fallback


@cache
def _stop_filter(languages: tuple[str, ...]) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw())
    for code in languages:
        own = _STOP_WORDS.get(code)
        stop = Filter.custom_stopword(own.split()) if own else Filter.stopword(STEMMERS[code])
        builder = builder.filter(stop)
    return builder.build()


@lru_cache(maxsize=2**16)
def _stopped_in(word: str) -> tuple[str, ...]:
    if _stop_filter(_WITH_STOP_WORDS).analyze(word):  # as most words do, it passes them all
        return ()
    return tuple(code for code in _WITH_STOP_WORDS if not _stop_filter((code,)).analyze(word))


def is_stop_word(word: str, language: str) -> bool:
    """Whether a word, in lower case and with its accents, is too common to find a page by itself."""
    return language in _stopped_in(word)


@cache
def _stemmer(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer(STEMMERS[language])).build()


@lru_cache(maxsize=2**17)
def stems(word: str, language: str) -> frozenset[str]:
    """A folded word's stems, however its ending was accented. Two forms of one word share one."""
    if language not in STEMMERS:
        return frozenset([word])
    spellings = _accented(word, language) if language in _ACCENTS else [word]
    if language in _PLURAL_IN_S and len(word) > 3 and word.endswith(("as", "is", "os", "us", "ux")):
        spellings.append(word[:-1])
    found = set(_stemmer(language).analyze(" ".join(spellings)))
    return frozenset(fold(" ".join(found)).decode().split() if language in _ACCENTS else found)


def _accented(word: str, language: str) -> list[str]:
    accents, at = _accents_by_letter(language), max(len(word) - _ENDING, 2)
    endings = product(*([letter, *accents.get(letter, ())] for letter in word[at:]))
    return [word[:at] + "".join(ending) for ending in endings]


@cache
def _accents_by_letter(language: str) -> dict[str, list[str]]:
    accents: dict[str, list[str]] = {}
    for accented in _ACCENTS[language]:
        accents.setdefault(fold(accented).decode(), []).append(accented)
    return accents


def beginnings(word: str, language: str) -> set[str]:
    """What the forms of a word begin with. Stemmers cut endings off, and may change the last letter left."""
    roots = stems(word, language)
    shared = os.path.commonprefix([word, *roots])  # noqa: RUF071
    changes = shared[-1:] in "eily" if language == "en" else len(shared) > 3
    starts = {shared[:-1] if changes and len(shared) > 2 else shared}
    if language == "nl":  # boom and bomen
        starts |= {_LAST_VOWEL.sub(vowel, root) for root in roots for vowel in (r"\1", r"\1\1")}
    return {start if len(start) > 1 else word for start in starts}


def forms_among(word: str, counts: Mapping[str, int], language: str) -> list[str]:
    """Those of some words, given with their frequencies, that are forms of a word."""
    roots = stems(word, language)
    candidates = [each for each in counts if len(each) <= len(word) + _LONGEST_ENDING]
    if language in _ACCENTS or language in _PLURAL_IN_S:
        tried = sorted(candidates, key=lambda each: -counts[each])[:_MOST_TRIED]
        return [each for each in tried if not roots.isdisjoint(stems(each, language))]
    found = _stemmer(language).analyze(" ".join(candidates))  # one call is several times faster
    return [each for each, stem in zip(candidates, found, strict=True) if stem in roots]
