"""Groups the pages that share most of their text under any headings, using the stored fingerprints.

Families do not hold these, since folding never compares two pages of one site that have different subjects.
"""

import struct
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress

import xxhash

from onefold.dedup.near.likeness import MIN_WORDS
from onefold.dedup.states import observed
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.urls.clues import language_of
from onefold.dedup.urls.keys import site_of
from onefold.dedup.urls.versions import split_version
from onefold.store.records import Fingerprint, Page
from onefold.store.tables import Tables

# This is below folding's threshold, since a town's name in each paragraph changes many shingles.
_ALIKE = 0.7
_BANDS = 12  # Each band has two MinHash values. They propose 99.9% of the pairs at 0.7.
_NAMING_VALUES = 3


class Lookalikes:
    """It keeps 56 bytes of each page, and compares a page with at most one other for each band."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._numbers, self._url_hashes = array("I"), array("I")
        self._bands = [array("I") for _ in range(_BANDS)]

    def add(self, number: int, page: Page) -> None:
        """Enters a page.

        It is compared only within its site, language and version, since others are rightly alike.
        """
        fingerprint = self._tables.fingerprints[observed(page).text]
        if fingerprint.words < MIN_WORDS:
            return
        scope, width = _scope_hash(page), len(fingerprint.minhash) // _BANDS
        for at, band in enumerate(self._bands):
            band.append(xxhash.xxh32_intdigest(fingerprint.minhash[at * width : (at + 1) * width], scope))
        self._numbers.append(number)
        self._url_hashes.append(xxhash.xxh32_intdigest(page.url.encode()))

    def members(self) -> Iterator[tuple[str, str]]:
        """Each page that has a look-alike, with a name for its group.

        The highest MinHash values of a group are most likely those of the text that all its pages share. So a
        name made of them, and a finding that was accepted under it, lasts while pages come and go.
        """
        highest = array("I", [0]) * (_NAMING_VALUES * len(self._numbers))
        indexes, leaders = self._groups()
        for at, leader in zip(indexes, leaders, strict=True):
            values = struct.unpack_from(f"<{_NAMING_VALUES}I", self._fingerprint(at).minhash)
            for place, value in enumerate(values, leader * _NAMING_VALUES):
                highest[place] = max(highest[place], value)
        for at, leader in zip(indexes, leaders, strict=True):
            page, start = self._page(at), leader * _NAMING_VALUES
            yield page.url, f"{_scope_hash(page)} {highest[start : start + _NAMING_VALUES].tolist()}"

    def _groups(self) -> tuple[Sequence[int], Sequence[int]]:
        """Groups by union-find.

        Returns the indexes of the pages that have a look-alike, and of each one's leader.
        """
        leaders = array("I", range(len(self._numbers)))
        is_grouped = bytearray(len(leaders))

        def leader_of(at: int) -> int:
            while leaders[at] != at:
                leaders[at] = leaders[leaders[at]]
                at = leaders[at]
            return at

        for pair in self._candidates():
            first, second = map(leader_of, pair)
            sketches = (self._fingerprint(at).sketch for at in pair)
            if first != second and estimate_similarity(*sketches) >= _ALIKE:
                leaders[second] = first
                is_grouped[first] = is_grouped[second] = True
        indexes = array("I", compress(range(len(leaders)), is_grouped))
        return indexes, array("I", map(leader_of, indexes))

    def _candidates(self) -> Iterator[tuple[int, int]]:
        """Pairs up neighbours among the pages that share a band.

        They are sorted by URL hash, so the crawl's order has no effect.
        """
        import numpy as np  # The other reports start sooner without it.

        for band in map(np.asarray, self._bands):
            order = np.lexsort((np.asarray(self._url_hashes), band))
            for at in np.flatnonzero(np.diff(band[order]) == 0):
                yield int(order[at]), int(order[at + 1])

    def _page(self, at: int) -> Page:
        return self._tables.pages[self._numbers[at]]

    def _fingerprint(self, at: int) -> Fingerprint:
        return self._tables.fingerprints[observed(self._page(at)).text]


def _scope_hash(page: Page) -> int:
    url = page.url
    return xxhash.xxh32_intdigest(f"{site_of(url)} {language_of(url)} {split_version(url).version}".encode())
