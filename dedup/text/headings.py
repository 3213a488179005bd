"""Headings and titles: their parts, and whether the words that tell two apart do so for their texts too."""

import re
from collections import Counter
from functools import lru_cache

from onefold.dedup.text.words import KIND, VOLATILE, hash_words

Counts = tuple[Counter[int], Counter[int]]
"""How often each word occurs in each of two texts."""

_REWRITTEN_WORDS = 3
_SEPARATOR = re.compile(r" [-–—·•»/] | ?\| ?| ?::? ")
_SECTION_NUMBER = re.compile(
    r"^(?:(?:chapter|section|part|appendix)\s+)?(?:\d+|[A-Z](?=\.))(?:\.\d+)*[.):]?\s+", re.IGNORECASE
)
_PRINT = r"print(?:able|(?:er)?[- ]friendly)?(?: (?:view|version|page|preview))?"
_PRINT_MARK = re.compile(rf" ?[(\[]{_PRINT}[)\]]|^{_PRINT}(?::| [-–—|]) | [-–—|] {_PRINT}$", re.IGNORECASE)


def without_print_mark(name: str) -> str:
    """The "Tides" of "Tides (print version)"."""
    return _PRINT_MARK.sub("", name) or name


def segments(title: str) -> list[str]:
    """The "Kettle" and the "Acme" of "Kettle | Acme"."""
    return _SEPARATOR.split(title)


def without_site_name(title: str, heading: str) -> str:
    """A site's name ends its titles, unless the heading does."""
    parts = segments(title)
    if len(parts) == 1:
        return title
    return " ".join(parts[1:] if parts[-1] == heading else parts[:-1])


def titles_agree(first: str, second: str) -> bool:
    """Whether one only adds segments to the end of the other."""
    return all(ours == theirs for ours, theirs in zip(segments(first), segments(second), strict=False))


def has_date(name: str) -> bool:
    return any(word & int(KIND) == VOLATILE for word in _words(name))


def tell_apart(first: str, second: str, counts: Counts) -> bool:
    """Whether each of two names has a word of its own that also sets its text apart."""
    return first != second and all(_distinctions(first, second, counts))


def name_two_subjects(first: str, second: str, counts: Counts) -> bool:
    """Whether two headlines from different sites are more than two wordings of one."""
    ours, theirs = _words(first), _words(second)
    own_words = min(len(ours - theirs), len(theirs - ours))
    if own_words >= max(_REWRITTEN_WORDS, len(ours & theirs)):
        # Among so many new words, one may turn up in a byline by chance.
        return tell_apart(first, second, counts)
    return any(_distinctions(first, second, counts))


@lru_cache(256)
def _words(name: str) -> frozenset[int]:
    return frozenset(hash_words(_SECTION_NUMBER.sub("", name)).tolist())


def _distinctions(first: str, second: str, counts: Counts) -> tuple[bool, bool]:
    ours, theirs = _words(first), _words(second)
    here, there = counts
    return (
        any(_is_far_more(here[word], there[word]) for word in ours - theirs),
        any(_is_far_more(there[word], here[word]) for word in theirs - ours),
    )


def _is_far_more(count: int, other: int) -> bool:
    return count > 0 if other == 0 else count >= 1.5 * other + 2
