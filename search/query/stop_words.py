"""Words too common to find a page by themselves. They are indexed and matched like any other."""

from collections.abc import Sequence
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from onefold.indexer.settings import Language

# tantivy's English list lacks the words that questions are made of.
_ENGLISH = """a about also am an and any are as at be been being but by can could did do does for from had
has have how i if in into is it its may me might must my no not of on or our should so some such than that
the their them then there these they this those to was we were what when where which who why will with would
you your"""


@cache
def _filter(language: Language) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw())
    if language == "english":
        return builder.filter(Filter.custom_stopword(_ENGLISH.split())).build()
    try:
        return builder.filter(Filter.stopword(language)).build()
    except ValueError:  # there is no list for it
        return TextAnalyzerBuilder(Tokenizer.raw()).build()


def is_stop_word(words: Sequence[str], language: Language) -> bool:
    return len(words) == 1 and not _filter(language).analyze(words[0])
