"""Phrases, by which a crawl tells whether a page brought anything new to its host.

A phrase is three words within one block, or a shorter block. Dates, tokens and the URL's own words void
it, since a trap makes those up without end. Figures in a row, and a picture, are weaker signs of news.
"""

from itertools import islice, product
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import xxhash
from numpy.typing import NDArray

from onefold.dedup.text.figures import rows_of
from onefold.dedup.text.shingles import among, distinct, shingles
from onefold.dedup.text.words import BREAK, KIND, NUMBER, PLAIN, VOLATILE, Hashes, hash_blocks, hash_words
from onefold.store.documents import Document

FRUITFUL_WEIGHT = 12
# A phrase's two lowest bits give its weight. One new word makes three phrases inside a sentence but only
# one at either end of a block; numbers are mostly clocks and counters, so it takes many.
_WITH_NUMBER, _IN_SENTENCE, _AT_EDGE, _FIGURE, _NO_PHRASE = range(5)
_WEIGHTS = np.array([1, 4, FRUITFUL_WEIGHT, 2])
_FIGURES_ENOUGH = 6
_MOST_ROWS = 200
_PICTURE = np.array([xxhash.xxh3_64_intdigest(bytes([n])) | 1 for n in range(_FIGURES_ENOUGH + 1)], np.uint64)
"""Makes one picture's hash into enough figures, and one to spare since the memory may err."""

_SLOT_BITS = 21
_CAPACITY = 5_000_000
# A phrase sets three bits of one slot. Taking them from a table is quicker than shifting each into place.
_MIXED = np.arange(1 << 14, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
_MASKS = 1 << (_MIXED >> 58) | 1 << (_MIXED >> 52 & 63) | 1 << (_MIXED >> 46 & 63)


class News(NamedTuple):
    """Whether enough of a page is new."""

    in_words: bool
    at_all: bool  # with its figures and pictures


def phrases_of_page(document: Document, words: Hashes, url: str) -> bytes:
    """`words` are those of its main text, from `hash_blocks`."""
    beside = [document.title, *document.comments.splitlines(), *document.hidden_text.splitlines()]
    return phrases_of(np.concatenate([words, hash_blocks(beside)[1:]]), _words_of(url)).tobytes()


def _words_of(url: str) -> Hashes:
    return hash_words(unquote(url.split("/", 3)[-1]))


def title_phrase(title: str, url: str) -> bytes:
    """A whole title as one phrase of full weight, though it differ from another in only a number."""
    void = set(_words_of(url).tolist())
    words = [word for word in hash_words(title).tolist() if word & 3 != VOLATILE and word not in void]
    return np.uint64(xxhash.xxh3_64_intdigest(repr(words).encode()) & ~3 | _AT_EDGE).tobytes()


def figures_of(blocks: list[str], url: str) -> bytes:
    """One for each figure, which is new if its row is."""
    void, found = set(_words_of(url).tolist()), set[int]()
    for label, figures in islice(rows_of(blocks), _MOST_ROWS):
        name = [word for word in hash_words(label).tolist() if word & 3 == PLAIN and word not in void]
        row = repr((name, figures)).encode(errors="replace")
        places = range(min(len(figures), _FIGURES_ENOUGH))
        found.update(xxhash.xxh3_64_intdigest(row, place) | _FIGURE for place in places)
    return np.fromiter(found, np.uint64).tobytes()


def with_pictures(phrases: bytes, pictures: list[int]) -> bytes:
    """One new picture is enough. `pictures` are hashes of their addresses."""
    spread = np.fromiter((xxhash.xxh3_64_intdigest(b"%d" % picture) for picture in pictures), np.uint64)
    return phrases + bytes((np.outer(spread, _PICTURE) | np.uint64(_FIGURE)).tobytes())


def _class_of(before: int, first: int, second: int, third: int, after: int) -> int:
    """Of three words as a phrase, by their kinds and those of the words on either side."""
    is_short_block = first == BREAK and BREAK in (third, after) and second != BREAK
    if VOLATILE in (first, second, third) or (BREAK in (first, second, third) and not is_short_block):
        return _NO_PHRASE
    if NUMBER in (first, second, third):
        return _WITH_NUMBER
    return _AT_EDGE if BREAK in (before, first, after) else _IN_SENTENCE


# The kinds of five words in a row are read as a number in base 4, which is an index into this table.
_CLASSES = np.array([_class_of(*kinds) for kinds in product(range(4), repeat=5)], np.uint64)
_PLACE_VALUES = 4.0 ** np.arange(4, -1, -1)


def _places_of(few: Hashes, words: Hashes) -> NDArray[np.intp]:
    """Where the few are among the words. Only a word that shares 16 bits with one of them is looked up."""
    marked = np.zeros(1 << 16, np.bool_)
    marked[few.view(np.uint16)[1::4]] = True
    places = marked.take(words.view(np.uint16)[1::4]).nonzero()[0]
    return places[among(words[places], np.sort(few))]


def phrases_of(words: Hashes, url_words: Hashes) -> Hashes:
    """`words` come from `hash_blocks`."""
    kinds = (words & KIND).astype(np.float64)
    kinds[_places_of(url_words, words)] = VOLATILE
    classes = _CLASSES.take(np.correlate(kinds, _PLACE_VALUES, "full")[3:-3].astype(np.intp))
    return distinct((shingles(words) & ~KIND | classes)[classes != _NO_PHRASE])


class PhraseMemory:
    """The phrases seen lately on each host, in fixed memory.

    Of its two Bloom filters the older is dropped when the newer is full. Forgetting makes a page look
    fruitful, which costs requests but never a page.
    """

    def __init__(self) -> None:
        self._recent = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._older: Hashes | None = None
        self._held = 0

    def news(self, host: str, phrases: bytes) -> News:
        """What the phrases bring to the host. It remembers them."""
        hashes = np.frombuffer(phrases, np.uint64)
        salted = hashes ^ np.uint64(xxhash.xxh3_64_intdigest(host.encode()))
        slots = (salted >> 64 - _SLOT_BITS).view(np.int64)
        bits = _MASKS.take((salted >> 2).view(np.int64) & len(_MASKS) - 1)
        new = (self._recent.take(slots) & bits != bits).nonzero()[0]
        hashes, slots, bits = hashes[new], slots[new], bits[new]
        np.bitwise_or.at(self._recent, slots, bits)
        if self._older is not None:
            hashes = hashes[self._older[slots] & bits != bits]
        self._held += len(new)
        if self._held > _CAPACITY:
            self._older, self._recent, self._held = self._recent, np.zeros_like(self._recent), 0
        weights = (np.bincount((hashes & KIND).astype(np.intp), minlength=len(_WEIGHTS)) * _WEIGHTS).tolist()
        in_words = weights[_IN_SENTENCE] + weights[_AT_EDGE]
        return News(in_words >= FRUITFUL_WEIGHT, sum(weights) >= FRUITFUL_WEIGHT)
