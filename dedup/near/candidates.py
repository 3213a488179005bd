"""Groups of alike texts, found in two rounds.

Candidates share a MinHash band or a SimHash block. The first round joins texts with one subject. The second
joins those groups under other headlines, if they have no locale (a site in a language) in common. In a single
round, a mirror's page on `i16` could join the original's look-alike on `i8` before it met its own original.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

import xxhash

from onefold.dedup.near.likeness import MIN_WORDS, obstacle_between
from onefold.dedup.near.pivots import Grouping, Joined
from onefold.dedup.near.texts import TextReader
from onefold.dedup.text.sketches import estimate_similarity
from onefold.store.clusters import Text

_SIMHASH_BLOCKS = 4
_BYTES_A_PERMUTATION = 4
_BAND_KEY_BYTES = 5
_ESTIMATE_MARGIN = 0.1  # four standard errors of a sketch at a similarity of 0.8
_LOCALES = b"locales"  # the key in `tables.groups` of the first locales that the folder had


class Groups:
    """A text enters a round only once there is something to find, which for most texts is never."""

    def __init__(self, texts: TextReader) -> None:
        self._texts, self._tables = texts, texts.tables
        self.by_subject, self._reprints = Joined(texts.tables.groups, b"1"), Joined(texts.tables.groups, b"2")
        self._locales = cache(self._locales_of_group)

    def of(self, text: bytes) -> list[bytes]:
        """The texts that are like this one, itself included."""
        own = self.by_subject.head_of(text) or text
        pivots = [own]
        if head := self._reprints.head_of(own):
            # When one locale has two headlines for a story, nothing says which is the copy, so neither joins.
            reprints = {pivot: self._locales(pivot) for pivot in self._reprints.members(head)[1:]}
            counts = Counter(locale for locales in reprints.values() for locale in locales)
            sure = [
                head,
                *(pivot for pivot in reprints if max(map(counts.__getitem__, reprints[pivot])) == 1),
            ]
            pivots = sure if own in sure else pivots
        return [member for pivot in pivots for member in self.by_subject.members(pivot)]

    def update(self, described: dict[bytes, Text | None]) -> set[bytes]:
        """Takes in new records, or None for a text that went. Returns the texts whose group may differ."""
        tables = self._tables
        first = Grouping(tables.buckets, self.by_subject, self._keys_under_subject, self._are_alike)
        second = Grouping(tables.buckets, self._reprints, self._bands, self._is_reprint)
        present = {text: record for text, record in described.items() if record}
        gone = described.keys() - present.keys()
        for text in filter(tables.texts.__contains__, described):
            second.remove(text)
            first.remove(text)
            tables.buckets.remove(self._subject_key(text), text)
            tables.texts.delete(text)
        for text, record in present.items():
            tables.texts.put(text, record)
        first.place(self._sharing_a_subject(present))
        moved = first.moved.union(present) - gone

        entering = list(self._once_there_are_two_locales(present, moved))
        for text in entering:
            second.remove(text)
        self._locales.cache_clear()
        second.place(text for text in entering if self.by_subject.head_of(text) in (b"", text))
        return moved.union(*map(self._reprints.members, second.moved)) - gone

    def _sharing_a_subject(self, new: Iterable[bytes]) -> Iterator[bytes]:
        """The second text with a subject brings the first one along."""
        for text in new:
            self._tables.buckets.add(key := self._subject_key(text), text)
            if len(known := self._tables.buckets.get(key, 3)) > 1:
                yield from known if len(known) == 2 else [text]

    def _once_there_are_two_locales(self, new: dict[bytes, Text], moved: set[bytes]) -> Iterable[bytes]:
        """No texts until the folder has a second locale, then all, and from then on those that moved."""
        groups = self._tables.groups
        if groups.count(_LOCALES) > 1:
            return moved
        for locale in {locale for record in new.values() for locale in record.about.locales}:
            groups.add(_LOCALES, xxhash.xxh3_64_digest(locale.encode()))
        return self._tables.texts.keys() if groups.count(_LOCALES) > 1 else ()

    # Which texts meet. The last byte of a text's id says whether it is private, and is part of every key.

    def _subject_key(self, text: bytes) -> bytes:
        return xxhash.xxh32_digest(self._tables.texts[text].about.subject.encode() + text[-1:])

    def _bands(self, text: bytes) -> list[bytes]:
        fingerprint, similarity = self._texts.fingerprint(text), self._texts.similarity
        # Eight bands of three propose 99.7% of pairs at 0.8. A lower threshold needs narrower ones.
        width = _BYTES_A_PERMUTATION * (3 if similarity >= 0.75 else 2 if similarity >= 0.55 else 1)
        minhash = fingerprint.minhash if fingerprint.words >= MIN_WORDS else b""
        return [
            xxhash.xxh3_64_digest(minhash[at : at + width] + text[-1:], seed=at)[:_BAND_KEY_BYTES]
            for at in range(0, len(minhash), width)
        ]

    def _keys_under_subject(self, text: bytes) -> list[bytes]:
        """Look-alikes about other things never meet, however many there are."""
        bands, subject = self._bands(text), self._subject_key(text)
        simhash = self._texts.fingerprint(text).simhash.to_bytes(8)
        blocks = [bytes([n]) + simhash[2 * n : 2 * n + 2] for n in range(_SIMHASH_BLOCKS)]
        return [subject + key for key in bands + blocks] if bands else []

    # Which of those are joined.

    def _is_reprint(self, text: bytes, pivot: bytes) -> bool:
        return self._locales(text).isdisjoint(self._locales(pivot)) and self._are_alike(text, pivot)

    def _are_alike(self, text: bytes, pivot: bytes) -> bool:
        """Their sketches rule most pairs out before either text is read."""
        texts = self._texts
        estimate = estimate_similarity(texts.fingerprint(text).sketch, texts.fingerprint(pivot).sketch)
        is_likely = text[-1:] == pivot[-1:] and estimate >= texts.similarity - _ESTIMATE_MARGIN
        return is_likely and not obstacle_between(texts.of_id(text), texts.of_id(pivot), texts.similarity)

    def _locales_of_group(self, pivot: bytes) -> set[str]:
        members = map(self._tables.texts.__getitem__, self.by_subject.members(pivot))
        return {locale for member in members for locale in member.about.locales}
