"""Whether a word that stands in another's place is a fact, as "walnut" for "oak" is, or only an edit."""

import re
from difflib import SequenceMatcher

from onefold.dedup.text import vocabulary
from onefold.dedup.text.statements import Statement
from onefold.dedup.text.vocabulary import Kind

_MOST_SWAPPED = 4  # with more words of its own, a sentence was rewritten
_RESPELLED = 0.8
_WORD = re.compile(r"[^\W\d_]+")
_SYMBOLS = re.compile(r"[<>≤≥](?= ?\d)|[★⭐]|(?<=[a-z])\++(?!\w)")
_IDENTIFIER = re.compile(r"(?<![^\s(“\"'`])(?:~?/[\w.-]+/|[\w.-]+[=@])[\w./-]*\w")


def contrast(our: Statement, their: Statement) -> Kind | None:
    """Two words of a kind that exclude each other: red and blue, under and over, monthly and yearly."""
    ours, theirs = our.words - their.words, their.words - our.words
    if max(len(ours), len(theirs)) > _MOST_SWAPPED:
        return None
    for kind, choices in vocabulary.CONTRASTS:
        first, second = ({choices[word] for word in words if word in choices} for words in (ours, theirs))
        if first - second and second - first:
            return kind
    is_marked_otherwise = _SYMBOLS.findall(our.lowered) != _SYMBOLS.findall(their.lowered)
    return "figure" if is_marked_otherwise and our.tokens == their.tokens else None


def renames(our: Statement, their: Statement, our_url: str, their_url: str) -> bool:
    """Whether each names a thing of its own in one place. A byline or a greeting does that on one page."""
    if our.is_remark or their.is_remark:
        return False
    ours, theirs = our.words - their.words, their.words - our.words
    if max(len(ours), len(theirs)) > _MOST_SWAPPED:
        return False
    our_slug, their_slug = (set(_WORD.findall(url.lower())) for url in (our_url, their_url))
    if ours & (our_slug - their_slug) and theirs & (their_slug - our_slug):
        return True
    if _is_respelled(ours, theirs):
        return False
    if our.field and our.field == their.field and ours and theirs:
        return True
    our_names, their_names = _names(our), _names(their)
    return bool(our_names - their_names and their_names - our_names)


def _is_respelled(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    first, second = ("".join(sorted(words)) for words in (ours, theirs))
    return min(len(first), len(second)) > 4 and SequenceMatcher(None, first, second).ratio() >= _RESPELLED


def _names(statement: Statement) -> set[str]:
    """Words with a capital inside a sentence ("Leeds", "XL", "III"), and those of a path or an address."""
    capitalised = (word.lower() for word in _WORD.findall(statement.text)[1:] if not word.islower())
    return {*capitalised, *_WORD.findall(" ".join(_IDENTIFIER.findall(statement.lowered)))}
