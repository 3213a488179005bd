"""The one language that is stored for a page."""

import re
from functools import cache
from typing import TYPE_CHECKING

from onefold.store.documents import Document

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_TAG = re.compile(r"(?!und|mul|zxx)[a-z]{2,3}(?:-[a-z0-9]{1,8}){0,4}")
_SAMPLE_BLOCKS = 12
_SAMPLE_CHARACTERS = 1200
_SENTENCE_CHARACTERS = 40
_CODE_CHARACTERS = 20_000
_OVERRULING_CHARACTERS = 200  # a shorter text never outweighs a declaration
_LEAST_CONFIDENCE = 0.5

# The model takes 0.5 s and 100 MB to load. These words only tell when it is not needed.
_COMMON_IN_ENGLISH = """the and that with this from are which you your have has not can it or by when if be
    been were would should their there they what how of"""
_COMMON_IN_OTHERS = """der die das und ist nicht mit ein eine het een van voor niet zijn le les des est une
    pour dans el los las que por una con il di che della non um uma com och att som og ikke til yang dan untuk
    ang mga nie jest je se na ja ei bir ve ya kwa"""
_ENGLISH, _OTHERS = frozenset(_COMMON_IN_ENGLISH.split()), frozenset(_COMMON_IN_OTHERS.split())
_FOREIGN_LETTER = re.compile(r"[^\x00-\x7f](?<=\w)")


def language_of(document: Document, *declared: str) -> str:
    """The first declared tag, unless the text plainly contradicts it, else what the text shows, else "".

    Two contradictions are common: a template that says "en" whatever is written in it, and a page that is
    still in English where its translation should be.
    """
    tags = (text.strip().lower().replace("_", "-") for text in declared)
    tag = next(filter(_TAG.fullmatch, tags), "")
    sample = _sample(document)
    if tag and len(sample) < _OVERRULING_CHARACTERS:
        return tag
    words = sample.split()
    english = sum(map(_ENGLISH.__contains__, words))
    foreign = sum(map(_OTHERS.__contains__, words)) if len(_OTHERS.intersection(words)) > 1 else 0
    if not sample.isascii():
        foreign += len(_FOREIGN_LETTER.findall(sample)) // 2
    says_english = tag.partition("-")[0] == "en"
    if english > 4 * foreign:
        is_plain = len(_ENGLISH.intersection(words)) >= 4 and english * 12 > len(words)
        return "en" if not tag or (is_plain and not says_english) else tag
    if (tag and not says_english) or foreign * 25 <= len(words) or (tag and foreign <= 4 * english):
        return tag or ("en" if english > foreign else "")
    found, confidence = _model().classify(sample)
    return found if confidence >= _LEAST_CONFIDENCE and _TAG.fullmatch(found) and found != tag[:2] else tag


def _sample(document: Document) -> str:
    """Sentences from all over the text, without its code."""
    blocks, code = document.blocks, "\n".join(document.code.values())[:_CODE_CHARACTERS]
    spread = blocks[:: len(blocks) // (4 * _SAMPLE_BLOCKS) + 1]
    lines = [block for block in spread if len(block) >= _SENTENCE_CHARACTERS and block not in code]
    if sum(map(len, lines[:_SAMPLE_BLOCKS])) < _OVERRULING_CHARACTERS:
        return " ".join([document.title, *blocks[:100]])[:_SAMPLE_CHARACTERS]
    lines = lines[:: -(-len(lines) // _SAMPLE_BLOCKS)]
    return " ".join(line[: _SAMPLE_CHARACTERS // len(lines)] for line in lines)


@cache
def _model() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    model.set_languages([code for code in model.labels if len(code) == 2])  # Else some Chinese is called Wu.
    return model
