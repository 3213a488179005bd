"""Near duplicates among distinct texts, found in two rounds.

The first joins texts with one subject into groups. The second joins groups across sites, under other
headlines. Since each group brings all its sites along, no mirror can tie two subjects of one site together.
"""

from collections import Counter
from typing import NamedTuple

import xxhash
from msgspec.structs import replace

from onefold.dedup.near.anchoring import Anchoring
from onefold.dedup.near.texts import Texts
from onefold.dedup.near.verdicts import MIN_WORDS
from onefold.dedup.text.sketches import estimate_similarity
from onefold.store.records import Text

FIRST_SITES = "first_sites"
"""The name under which the folder remembers its first two sites."""

_SIMHASH_BLOCKS = 4
_BYTES_A_PERMUTATION = 4
_BAND_KEY_BYTES = 5
_ESTIMATE_MARGIN = 0.1  # four standard errors of a sketch at a similarity of 0.8


class Joint(NamedTuple):
    """The text that another was verified against, and how closely. A family's root is joined to itself."""

    anchor: bytes
    similarity: float


class _Round:
    """What both rounds do alike."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        # Eight bands of three propose 99.7% of pairs at 0.8. A lower threshold needs narrower ones.
        rows = 3 if texts.similarity >= 0.75 else 2 if texts.similarity >= 0.55 else 1
        self._band_bytes = rows * _BYTES_A_PERMUTATION

    def verify(self, text: bytes, anchor: bytes) -> float | None:
        return self._texts.verify(self._texts[text], self._texts[anchor])

    def _bands(self, text: bytes) -> list[bytes]:
        fingerprint = self._texts.fingerprint(text)
        if fingerprint.words < MIN_WORDS:
            return []
        minhash, width = fingerprint.minhash, self._band_bytes
        return [
            xxhash.xxh3_64_digest(minhash[at : at + width], seed=at)[:_BAND_KEY_BYTES]
            for at in range(0, len(minhash), width)
        ]

    def _look_alike(self, text: bytes, anchor: bytes) -> bool:
        ours, theirs = self._texts.fingerprint(text), self._texts.fingerprint(anchor)
        return estimate_similarity(ours.sketch, theirs.sketch) >= self._texts.similarity - _ESTIMATE_MARGIN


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
        subject = xxhash.xxh32_digest(self._texts[text].subject.encode())
        return [subject + key for key in bands + blocks]

    def plausible(self, text: bytes, anchor: bytes) -> bool:
        same_subject = self._texts[text].subject == self._texts[anchor].subject
        return same_subject and self._look_alike(text, anchor)

    def anchor_of(self, text: bytes) -> bytes:
        return self._texts[text].anchor

    def assign(self, text: bytes, anchor: bytes, similarity: float) -> None:
        texts, record = self._texts, self._texts[text]
        added = {} if anchor in (b"", text) else texts.additions(record, texts[anchor])
        texts.put(text, replace(record, anchor=anchor, similarity=similarity, additions=added))


class _AcrossSites(_Round):
    def __init__(self, texts: Texts) -> None:
        super().__init__(texts)
        self.buckets, self.joined = texts.tables.far_buckets, texts.tables.far_joined

    def keys(self, text: bytes) -> list[bytes]:
        return self._bands(text)

    def plausible(self, text: bytes, anchor: bytes) -> bool:
        ours, theirs = self._texts[text], self._texts[anchor]
        return (
            ours.subject != theirs.subject
            and set(ours.group_sites).isdisjoint(theirs.group_sites)
            and self._look_alike(text, anchor)
        )

    def anchor_of(self, text: bytes) -> bytes:
        return self._texts[text].far_anchor

    def assign(self, text: bytes, anchor: bytes, similarity: float) -> None:
        self._texts.put(text, replace(self._texts[text], far_anchor=anchor, far_similarity=similarity))


def is_redescribed(stored: Text | None, described: Text | None) -> bool:
    """Whether they differ in more than what the rounds have filled in."""
    if stored is None or described is None:
        return stored is not described
    unplaced = replace(
        stored, anchor=b"", similarity=1.0, additions={}, group_sites=[], far_anchor=b"", far_similarity=1.0
    )
    return unplaced != described


def regroup(texts: Texts, described: dict[bytes, Text | None]) -> set[bytes]:
    """Takes in new descriptions, None for a text that went. Returns the texts whose family may differ."""
    first_round, second_round = Anchoring(_SameSubject(texts)), Anchoring(_AcrossSites(texts))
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
        sites = _group_sites(texts, text)
        if sites != texts[text].group_sites:
            second_round.remove(text)
            texts.put(text, replace(texts[text], group_sites=sites))
            if sites:
                groups.append(text)
    second_round.place(_admit_to_second_round(texts, groups))

    for text in gone:
        texts.delete(text)
    rivals = {joined for text in second_round.moved for joined in texts.tables.far_joined.get(text)}
    return first_round.moved | second_round.moved | rivals


def _group_sites(texts: Texts, text: bytes) -> list[str]:
    if texts[text].anchor != text:
        return []
    members = (text, *texts.tables.joined.get(text))
    return sorted({site for member in members for site in texts[member].sites})


def _admit_to_second_round(texts: Texts, groups: list[bytes]) -> list[bytes]:
    """That round has nothing to find until the folder holds a second site. Then all groups enter it."""
    tables = texts.tables
    known = tables.recall(FIRST_SITES, list[str]) or []
    if len(known) > 1:
        return groups
    sites = sorted({site for text in groups for site in texts[text].group_sites}.union(known))
    if sites != known:
        tables.remember(FIRST_SITES, sites[:2])
    if len(sites) < 2:
        return []
    return [text for text, record in tables.texts.items() if record.anchor == text]


def family(texts: Texts, text: bytes) -> dict[bytes, Joint]:
    """The texts that fold with this one, itself included."""
    own_group = texts[text].anchor
    own_parties = _parties(texts, own_group)
    for party in own_parties[1:]:
        if text in party:
            return {each: Joint(party[0], texts[each].similarity) for each in party}
    root = texts[own_group].far_anchor or own_group
    reprints = _undisputed(texts, texts.tables.far_joined.get(root))
    if own_group != root and own_group not in reprints:
        root, reprints = own_group, []
    members = {root: Joint(root, 1.0)}
    members |= {group: Joint(root, texts[group].far_similarity) for group in reprints}
    for group in (root, *reprints):
        agreeing, *_ = own_parties if group == own_group else _parties(texts, group)
        members |= {each: Joint(group, texts[each].similarity) for each in agreeing}
    return members


def _parties(texts: Texts, anchor: bytes) -> list[list[bytes]]:
    """The texts that joined an anchor: first those that stay with it, then those that agree in each dispute.

    A product's page that names no price is like each of its variants, and must not tie them together.
    """
    added = {text: texts[text].additions for text in texts.tables.joined.get(anchor)}
    answers = Counter(topic for topic, _ in {each for stated in added.values() for each in stated.items()})
    parties: dict[frozenset[tuple[int, int]], list[bytes]] = {frozenset(): []}
    for text, stated in added.items():
        disputed = frozenset(each for each in stated.items() if answers[each[0]] > 1)
        parties.setdefault(disputed, []).append(text)
    return list(parties.values())


def _undisputed(texts: Texts, groups: list[bytes]) -> list[bytes]:
    """When one site has two headlines for a story, nothing says which is the copy, so neither joins."""
    claims = Counter(site for group in groups for site in texts[group].group_sites)
    return [group for group in groups if all(claims[site] == 1 for site in texts[group].group_sites)]
