"""Groups of alike texts, found in two rounds.

Candidates share a MinHash band or a SimHash block. The first round joins texts with one subject. The second
joins those groups under other headlines, if they have no locale (a site in a language) in common. In a single
round, a mirror's page on `i16` could join the original's look-alike on `i8` before it met its own original.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import xxhash
from msgspec.structs import replace

from onefold.dedup.near.likeness import MIN_WORDS, obstacle_between
from onefold.dedup.near.pivots import Grouping
from onefold.dedup.near.texts import Texts
from onefold.dedup.text.sketches import estimate_similarity
from onefold.store.clusters import Text

FIRST_LOCALES = "first_locales"
"""The name under which the folder remembers its first two locales."""

_SIMHASH_BLOCKS = 4
_BYTES_A_PERMUTATION = 4
_BAND_KEY_BYTES = 5
_ESTIMATE_MARGIN = 0.1  # four standard errors of a sketch at a similarity of 0.8


class _Round(Grouping):
    """The last byte of a text's id says whether it is private. It is part of every key."""

    def __init__(self, texts: Texts, tag: bytes) -> None:
        super().__init__(texts.tables.buckets, tag)
        self._texts = texts

    def keys(self, text: bytes) -> list[bytes]:
        fingerprint, similarity = self._texts.fingerprint(text), self._texts.similarity
        # Eight bands of three propose 99.7% of pairs at 0.8. A lower threshold needs narrower ones.
        width = _BYTES_A_PERMUTATION * (3 if similarity >= 0.75 else 2 if similarity >= 0.55 else 1)
        minhash = fingerprint.minhash if fingerprint.words >= MIN_WORDS else b""
        return [
            xxhash.xxh3_64_digest(minhash[at : at + width] + text[-1:], seed=at)[:_BAND_KEY_BYTES]
            for at in range(0, len(minhash), width)
        ]

    def accepts(self, text: bytes, pivot: bytes) -> bool:
        """Their sketches rule most pairs out before either text is read."""
        texts = self._texts
        estimate = estimate_similarity(texts.fingerprint(text).sketch, texts.fingerprint(pivot).sketch)
        if text[-1:] != pivot[-1:] or estimate < texts.similarity - _ESTIMATE_MARGIN:
            return False
        return not obstacle_between(texts.load(texts[text]), texts.load(texts[pivot]), texts.similarity)


class _SameSubject(_Round):
    def subject_key(self, text: bytes) -> bytes:
        return xxhash.xxh32_digest(self._texts[text].about.subject.encode() + text[-1:])

    def keys(self, text: bytes) -> list[bytes]:
        """Each begins with the subject, so look-alikes about other things never meet."""
        bands, subject = super().keys(text), self.subject_key(text)
        simhash = self._texts.fingerprint(text).simhash.to_bytes(8)
        blocks = [bytes([n]) + simhash[2 * n : 2 * n + 2] for n in range(_SIMHASH_BLOCKS)]
        return [subject + key for key in bands + blocks] if bands else []

    def accepts(self, text: bytes, pivot: bytes) -> bool:
        is_one_subject = self._texts[text].about.subject == self._texts[pivot].about.subject
        return is_one_subject and super().accepts(text, pivot)

    def pivot_of(self, text: bytes) -> bytes:
        return self._texts[text].pivot

    def assign(self, text: bytes, pivot: bytes) -> None:
        self._texts.put(text, replace(self._texts[text], pivot=pivot))


class _AcrossLocales(_Round):
    def accepts(self, text: bytes, pivot: bytes) -> bool:
        ours, theirs = self._texts[text], self._texts[pivot]
        return (
            ours.about.subject != theirs.about.subject
            and set(ours.group_locales).isdisjoint(theirs.group_locales)
            and super().accepts(text, pivot)
        )

    def pivot_of(self, text: bytes) -> bytes:
        return self._texts[text].reprint_pivot

    def assign(self, text: bytes, pivot: bytes) -> None:
        self._texts.put(text, replace(self._texts[text], reprint_pivot=pivot))


class Groups:
    """A text enters a round only once there is something to find, which for most texts is never."""

    def __init__(self, texts: Texts) -> None:
        self._texts, self._tables = texts, texts.tables
        self._first, self._second = _SameSubject(texts, b"1"), _AcrossLocales(texts, b"2")

    def of(self, text: bytes) -> list[bytes]:
        """The texts that are like this one, itself included."""
        texts, record = self._texts, self._texts[text]
        if not (record.pivot or record.reprint_pivot):
            return [text]
        own = record.pivot or text
        root = texts[own].reprint_pivot or own
        # When one locale has two headlines for a story, nothing says which is the copy, so neither joins.
        joined = {pivot: texts[pivot].group_locales for pivot in self._second.joined(root)}
        counts = Counter(locale for locales in joined.values() for locale in locales)
        pivots = [root, *(pivot for pivot in joined if all(counts[each] == 1 for each in joined[pivot]))]
        pivots = pivots if own in pivots else [own]
        return [member for pivot in pivots for member in (pivot, *self._first.joined(pivot))]

    def update(self, described: dict[bytes, Text | None]) -> set[bytes]:
        """Takes in new records, or None for a text that went. Returns the texts whose group may differ."""
        texts, first, second = self._texts, self._first, self._second
        present = {text: record for text, record in described.items() if record}
        gone = described.keys() - present.keys()
        for text in filter(self._tables.texts.__contains__, described):
            second.remove(text)
            first.remove(text)
            self._tables.buckets.remove(first.subject_key(text), text)
        for text, record in present.items():
            texts.put(text, record)
        first.place(self._sharing_a_subject(present))
        moved = first.moved.union(present) - gone

        entering = []
        for text in self._once_there_are_two_locales(moved):
            is_pivot = texts[text].pivot in (b"", text)
            members = (text, *first.joined(text)) if is_pivot else ()
            locales = sorted({locale for member in members for locale in texts[member].about.locales})
            if locales != texts[text].group_locales:
                second.remove(text)
                texts.put(text, replace(texts[text], group_locales=locales))
                entering += [text] * is_pivot
        second.place(entering)

        for text in gone:
            texts.delete(text)
        return moved.union(second.moved, *map(second.joined, second.moved)) - gone

    def _sharing_a_subject(self, new: Iterable[bytes]) -> Iterator[bytes]:
        """The second text with a subject brings the first one along."""
        for text in new:
            self._tables.buckets.add(key := self._first.subject_key(text), text)
            if len(known := self._tables.buckets.get(key, 3)) > 1:
                yield from known if len(known) == 2 else [text]

    def _once_there_are_two_locales(self, moved: set[bytes]) -> Iterable[bytes]:
        """No texts until the folder has a second locale, then all of them, and from then on these."""
        known = self._tables.recall(FIRST_LOCALES, list[str]) or []
        if len(known) > 1:
            return moved
        locales = sorted(
            {locale for text in moved for locale in self._texts[text].about.locales}.union(known)
        )
        self._tables.remember(FIRST_LOCALES, locales[:2])
        return self._tables.texts.keys() if len(locales) > 1 else ()
