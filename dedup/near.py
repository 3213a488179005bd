"""Near duplicates among distinct texts, found in two rounds.

The first joins texts with one subject. The second joins its groups across sites, under other headlines.
Since each group brings all its sites along, no mirror can tie two subjects of one site together.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import xxhash
from msgspec.structs import replace

from onefold.dedup.anchoring import Anchoring
from onefold.dedup.fingerprint import PERMUTATIONS
from onefold.dedup.verdicts import MIN_WORDS, Body, Verdict, judge
from onefold.store.records import Fingerprint, Text
from onefold.store.tables import Tables

_SIMHASH_BLOCKS = 4
_ESTIMATE_MARGIN = 0.3  # MinHash underestimates a similarity by this much about once in 3,000 pairs
_CACHED_TEXTS = 20_000
_CACHED_BODIES = 64


class Texts:
    """The records of texts, kept at hand while one batch is folded."""

    def __init__(self, tables: Tables, similarity: float) -> None:
        self.tables = tables
        self.similarity = similarity
        self._records: dict[bytes, Text] = {}
        self.fingerprint = lru_cache(_CACHED_TEXTS)(tables.fingerprints.__getitem__)
        self._body = lru_cache(_CACHED_BODIES)(lambda key: Body(tables.document(key)))

    def __getitem__(self, text: bytes) -> Text:
        record = self._records.get(text)
        if record is None:
            if len(self._records) > _CACHED_TEXTS:
                self._records.clear()
            record = self._records[text] = self.tables.texts[text]
        return record

    def put(self, text: bytes, record: Text) -> None:
        self._records[text] = record
        self.tables.texts.put(text, record)

    def delete(self, text: bytes) -> None:
        self._records.pop(text, None)
        self.tables.texts.delete(text)

    def judge(self, first: Text, second: Text, threshold: float) -> Verdict:
        return judge(first, second, (self._body(first.document), self._body(second.document)), threshold)

    def verify(self, text: bytes, anchor: bytes) -> float | None:
        verdict = self.judge(self[text], self[anchor], self.similarity)
        return None if verdict.obstacle else round(verdict.similarity, 4)

    def look_alike(self, first: bytes, second: bytes) -> bool:
        ours, theirs = (memoryview(self.fingerprint(text).minhash).cast("I") for text in (first, second))
        return sum(map(int.__eq__, ours, theirs)) >= (self.similarity - _ESTIMATE_MARGIN) * PERMUTATIONS

    def bands(self, fingerprint: Fingerprint) -> list[bytes]:
        """Eight bands of three propose 99.7% of pairs at 0.8; a lower threshold needs narrower ones."""
        if fingerprint.words < MIN_WORDS:
            return []
        width = 4 * (3 if self.similarity >= 0.75 else 2 if self.similarity >= 0.55 else 1)
        minhash = fingerprint.minhash
        return [
            xxhash.xxh3_64_digest(minhash[at : at + width], at)[:5] for at in range(0, len(minhash), width)
        ]


class _SameSubject:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self.buckets, self.joined = texts.tables.buckets, texts.tables.joined
        self.verify = texts.verify

    def keys(self, text: bytes) -> list[bytes]:
        fingerprint = self._texts.fingerprint(text)
        bands = self._texts.bands(fingerprint)
        if not bands:
            return []
        simhash = fingerprint.simhash.to_bytes(8)
        blocks = [bytes([n]) + simhash[2 * n : 2 * n + 2] for n in range(_SIMHASH_BLOCKS)]
        # The subject leads, so look-alikes about other things never meet, and one text's keys share a page.
        subject = xxhash.xxh32_digest(self._texts[text].subject.encode())
        return [subject + key for key in bands + blocks]

    def plausible(self, text: bytes, anchor: bytes) -> bool:
        return self._texts[text].subject == self._texts[anchor].subject and self._texts.look_alike(
            text, anchor
        )

    def anchor_of(self, text: bytes) -> bytes:
        return self._texts[text].anchor

    def assign(self, text: bytes, anchor: bytes, similarity: float) -> None:
        self._texts.put(text, replace(self._texts[text], anchor=anchor, similarity=similarity))


class _AcrossSites:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self.buckets, self.joined = texts.tables.far_buckets, texts.tables.far_joined
        self.verify = texts.verify

    def keys(self, text: bytes) -> list[bytes]:
        return self._texts.bands(self._texts.fingerprint(text))

    def plausible(self, text: bytes, anchor: bytes) -> bool:
        ours, theirs = self._texts[text], self._texts[anchor]
        return (
            ours.subject != theirs.subject
            and set(ours.group_sites).isdisjoint(theirs.group_sites)
            and self._texts.look_alike(text, anchor)
        )

    def anchor_of(self, text: bytes) -> bytes:
        return self._texts[text].far_anchor

    def assign(self, text: bytes, anchor: bytes, similarity: float) -> None:
        self._texts.put(text, replace(self._texts[text], far_anchor=anchor, far_similarity=similarity))


def regroup(texts: Texts, described: dict[bytes, Text | None]) -> set[bytes]:
    """Takes in new descriptions (None for a text that went), and returns the texts whose family may differ."""
    tables = texts.tables
    near, far = Anchoring(_SameSubject(texts)), Anchoring(_AcrossSites(texts))
    for text in described:
        if text in tables.texts:
            far.remove(text)
            near.remove(text)
    for text, record in described.items():
        if record is not None:
            texts.put(text, record)
    near.place(text for text, record in described.items() if record is not None)

    groups = []
    for text in near.moved:
        if described.get(text, True) is None:
            continue
        sites = _group_sites(texts, text)
        if sites != texts[text].group_sites:
            far.remove(text)
            texts.put(text, replace(texts[text], group_sites=sites))
            if sites:
                groups.append(text)
    far.place(_for_second_round(tables, texts, groups))

    for text, record in described.items():
        if record is None:
            texts.delete(text)
    rivals = {joined for text in far.moved for joined in tables.far_joined.get(text)}
    return near.moved | far.moved | rivals


def _group_sites(texts: Texts, text: bytes) -> list[str]:
    if texts[text].anchor != text:
        return []
    return sorted({site for member in (text, *texts.tables.joined.get(text)) for site in texts[member].sites})


def _for_second_round(tables: Tables, texts: Texts, groups: list[bytes]) -> Iterable[bytes]:
    """The second round has nothing to find, and is left out, until the folder holds a second site."""
    known = tables.recall("first_sites", list[str]) or []
    if len(known) > 1:
        return groups
    sites = sorted({site for text in groups for site in texts[text].group_sites}.union(known))
    if sites != known:
        tables.remember("first_sites", sites[:2])
    return [text for text, record in tables.texts.items() if record.anchor == text] if sites[1:] else []


def family(texts: Texts, text: bytes) -> dict[bytes, tuple[bytes, float]]:
    """The texts that fold with this one, each with the text that it was verified against and how closely."""
    tables = texts.tables
    anchor = texts[text].anchor
    root = texts[anchor].far_anchor or anchor
    # When one site has two headlines for the same story, nothing says which is the copy, so neither joins.
    far = tables.far_joined.get(root)
    claims = Counter(site for group in far for site in texts[group].group_sites)
    groups = [group for group in far if all(claims[site] == 1 for site in texts[group].group_sites)]
    if anchor != root and anchor not in groups:
        root, groups = anchor, []
    members = {root: (root, 1.0)} | {group: (root, texts[group].far_similarity) for group in groups}
    for group in (root, *groups):
        members |= {joined: (group, texts[joined].similarity) for joined in tables.joined.get(group)}
    return members
