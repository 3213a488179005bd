"""Groups of alike texts, found in two rounds.

The first joins texts with one subject. The second joins those groups under other headlines, across sites
and languages. Since each group brings all its areas along, no mirror can join two subjects of one site.
"""

from collections import Counter

import xxhash
from msgspec.structs import replace

from onefold.dedup.near.likeness import MIN_WORDS
from onefold.dedup.near.pivots import Grouping
from onefold.dedup.near.texts import Texts, realm_of
from onefold.dedup.text.sketches import estimate_similarity
from onefold.store.clusters import Text

FIRST_AREAS = "first_areas"
"""The name under which the folder remembers its first two areas."""

_SIMHASH_BLOCKS = 4
_BYTES_A_PERMUTATION = 4
_BAND_KEY_BYTES = 5
_ESTIMATE_MARGIN = 0.1  # four standard errors of a sketch at a similarity of 0.8
_FILLED_IN = ("time", "pivot", "group_areas", "far_pivot", "form", "leader", "copies", "similarity")


class _Round:
    """What both rounds do alike."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        # Eight bands of three propose 99.7% of pairs at 0.8. A lower threshold needs narrower ones.
        rows = 3 if texts.similarity >= 0.75 else 2 if texts.similarity >= 0.55 else 1
        self._band_bytes = rows * _BYTES_A_PERMUTATION

    def _bands(self, text: bytes) -> list[bytes]:
        fingerprint = self._texts.fingerprint(text)
        if fingerprint.words < MIN_WORDS:
            return []
        minhash, width = fingerprint.minhash, self._band_bytes
        return [
            xxhash.xxh3_64_digest(minhash[at : at + width] + realm_of(text), seed=at)[:_BAND_KEY_BYTES]
            for at in range(0, len(minhash), width)
        ]

    def _are_alike(self, text: bytes, pivot: bytes) -> bool:
        """Their sketches rule most pairs out before either text is read."""
        texts = self._texts
        estimate = estimate_similarity(texts.fingerprint(text).sketch, texts.fingerprint(pivot).sketch)
        is_likely = realm_of(text) == realm_of(pivot) and estimate >= texts.similarity - _ESTIMATE_MARGIN
        return is_likely and texts.are_alike(texts[text], texts[pivot])


class _SameSubject(_Round):
    def __init__(self, texts: Texts) -> None:
        super().__init__(texts)
        self.buckets, self.joined = texts.tables.buckets, texts.tables.joined

    def keys(self, text: bytes) -> list[bytes]:
        bands = self._bands(text)
        if not bands:
            return []
        simhash = self._texts.fingerprint(text).simhash.to_bytes(8)
        blocks = [bytes([n]) + simhash[2 * n : 2 * n + 2] for n in range(_SIMHASH_BLOCKS)]
        # The subject leads, so look-alikes about other things never meet, and one text's keys share a page.
        subject = xxhash.xxh32_digest(self._texts[text].subject.encode() + realm_of(text))
        return [subject + key for key in bands + blocks]

    def accepts(self, text: bytes, pivot: bytes) -> bool:
        return self._texts[text].subject == self._texts[pivot].subject and self._are_alike(text, pivot)

    def pivot_of(self, text: bytes) -> bytes:
        return self._texts[text].pivot

    def assign(self, text: bytes, pivot: bytes) -> None:
        self._texts.put(text, replace(self._texts[text], pivot=pivot))


class _AcrossAreas(_Round):
    def __init__(self, texts: Texts) -> None:
        super().__init__(texts)
        self.buckets, self.joined = texts.tables.far_buckets, texts.tables.far_joined

    def keys(self, text: bytes) -> list[bytes]:
        return self._bands(text)

    def accepts(self, text: bytes, pivot: bytes) -> bool:
        ours, theirs = self._texts[text], self._texts[pivot]
        return (
            ours.subject != theirs.subject
            and set(ours.group_areas).isdisjoint(theirs.group_areas)
            and self._are_alike(text, pivot)
        )

    def pivot_of(self, text: bytes) -> bytes:
        return self._texts[text].far_pivot

    def assign(self, text: bytes, pivot: bytes) -> None:
        self._texts.put(text, replace(self._texts[text], far_pivot=pivot))


def is_redescribed(stored: Text | None, described: Text | None) -> bool:
    """Whether they differ in more than the time of the capture and what folding has filled in."""
    if stored is None or described is None:
        return stored is not described
    filled_in = {name: getattr(described, name) for name in _FILLED_IN}
    return replace(stored, **filled_in) != described


def regroup(texts: Texts, described: dict[bytes, Text | None]) -> set[bytes]:
    """Takes in new descriptions, None for a text that went. Returns the texts whose group may differ."""
    first_round, second_round = Grouping(_SameSubject(texts)), Grouping(_AcrossAreas(texts))
    present = {text: record for text, record in described.items() if record is not None}
    gone = described.keys() - present.keys()
    for text in described:
        if text in texts.tables.texts:
            second_round.remove(text)
            first_round.remove(text)
    for text, record in present.items():
        texts.put(text, record)
    first_round.place(present)

    groups = []
    for text in first_round.moved - gone:
        areas = _group_areas(texts, text)
        if areas != texts[text].group_areas:
            second_round.remove(text)
            texts.put(text, replace(texts[text], group_areas=areas))
            if areas:
                groups.append(text)
    second_round.place(_admit_to_second_round(texts, groups))

    for text in gone:
        texts.delete(text)
    rivals = {joined for text in second_round.moved for joined in texts.tables.far_joined.get(text)}
    return (first_round.moved | second_round.moved | rivals) - gone


def _group_areas(texts: Texts, text: bytes) -> list[str]:
    if texts[text].pivot != text:
        return []
    members = (text, *texts.tables.joined.get(text))
    return sorted({area for member in members for area in texts[member].areas})


def _admit_to_second_round(texts: Texts, groups: list[bytes]) -> list[bytes]:
    """That round has nothing to find until the folder holds a second area. Then all groups enter it."""
    tables = texts.tables
    known = tables.recall(FIRST_AREAS, list[str]) or []
    if len(known) > 1:
        return groups
    areas = sorted({area for text in groups for area in texts[text].group_areas}.union(known))
    if areas != known:
        tables.remember(FIRST_AREAS, areas[:2])
    if len(areas) < 2:
        return []
    return [text for text, record in tables.texts.items() if record.pivot == text]


def group_of(texts: Texts, text: bytes) -> list[bytes]:
    """The texts that are like this one, itself included."""
    own = texts[text].pivot
    root = texts[own].far_pivot or own
    reprints = _undisputed(texts, texts.tables.far_joined.get(root))
    pivots = [root, *reprints] if own == root or own in reprints else [own]
    return [member for pivot in pivots for member in (pivot, *texts.tables.joined.get(pivot))]


def _undisputed(texts: Texts, groups: list[bytes]) -> list[bytes]:
    """When one area has two headlines for a story, nothing says which is the copy, so neither joins."""
    claims = Counter(area for group in groups for area in texts[group].group_areas)
    return [group for group in groups if all(claims[area] == 1 for area in texts[group].group_areas)]
