"""Anchors, which stop chains: in hash order, each text joins the first earlier anchor that it verifies against.

The outcome depends on the set of texts alone. A change is worked through by judging again only the later
texts that it can affect.
"""

import heapq
from collections.abc import Iterable
from typing import Protocol

from onefold.store.table import SetTable

PROPOSED = 6
"""A bucket proposes only its first anchors, so a crowd of look-alikes is never compared in pairs.

A large group's anchor is among them, being the lowest of many hashes; a true pair in the crowd meets in a
bucket made from what sets it apart.
"""

# A bucket holds its anchors first, then the other texts by anchor.
_ANCHOR, _JOINED = b"\0", b"\1"


class Level(Protocol):
    """One round of anchoring: which texts meet, how they are judged, and where the outcome is kept."""

    buckets: SetTable[bytes, bytes]
    joined: SetTable[bytes, bytes]

    def keys(self, text: bytes) -> list[bytes]: ...
    def plausible(self, text: bytes, anchor: bytes) -> bool: ...
    def verify(self, text: bytes, anchor: bytes) -> float | None: ...
    def anchor_of(self, text: bytes) -> bytes: ...
    def assign(self, text: bytes, anchor: bytes, similarity: float) -> None: ...


class Anchoring:
    """One pass: `remove` what went or changed, then `place` what came or changed."""

    def __init__(self, level: Level) -> None:
        self._level = level
        self._heap: list[bytes] = []
        self._pending: set[bytes] = set()
        self._removed: set[bytes] = set()
        self.moved: set[bytes] = set()
        """Texts whose anchor changed, and the anchors that gained or lost one."""

    def remove(self, text: bytes) -> None:
        """Call it while the level still describes the text as it was placed."""
        if anchor := self._level.anchor_of(text):
            self._leave(text, anchor, self._level.keys(text))
            self._level.assign(text, b"", 1.0)
        self._removed.add(text)

    def place(self, texts: Iterable[bytes]) -> None:
        for text in texts:
            self._removed.discard(text)
            self._push(text)
        while self._heap:
            text = heapq.heappop(self._heap)
            self._pending.remove(text)
            if text not in self._removed:
                self._judge(text)

    def _push(self, text: bytes) -> None:
        if text not in self._pending:
            self._pending.add(text)
            heapq.heappush(self._heap, text)

    def _first_anchors(self, key: bytes, count: int) -> list[bytes]:
        return [entry[1:] for entry in self._level.buckets.get(key, count) if entry[:1] == _ANCHOR]

    def _judge(self, text: bytes) -> None:
        level = self._level
        keys = level.keys(text)
        occupied = {key: entries for key in keys if (entries := level.buckets.get(key, PROPOSED))}
        earlier = {entry[1:] for entries in occupied.values() for entry in entries if entry < _ANCHOR + text}
        anchor, similarity = text, 1.0
        for candidate in sorted(earlier):
            if level.plausible(text, candidate) and (verified := level.verify(text, candidate)) is not None:
                anchor, similarity = candidate, verified
                break
        before = level.anchor_of(text)
        level.assign(text, anchor, similarity)
        if anchor == before:
            return
        if before:
            self._leave(text, before, keys)
        self.moved.update((text, anchor))
        if anchor != text:
            level.buckets.add_to_each(keys, _JOINED + anchor + text)
            level.joined.add(anchor, text)
            return
        level.buckets.add_to_each(keys, _ANCHOR + text)
        for key in occupied:
            first = self._first_anchors(key, PROPOSED + 1)
            if text in first[:PROPOSED]:
                self._attract(text, key)
                for displaced in first[PROPOSED:]:
                    self._release(displaced)

    def _leave(self, text: bytes, anchor: bytes, keys: list[bytes]) -> None:
        level = self._level
        self.moved.update((text, anchor))
        if anchor != text:
            for key in keys:
                level.buckets.remove(key, _JOINED + anchor + text)
            level.joined.remove(anchor, text)
            return
        self._release(text)
        for key in keys:
            first = self._first_anchors(key, PROPOSED + 1)
            level.buckets.remove(key, _ANCHOR + text)
            if text in first[:PROPOSED]:
                for promoted in first[PROPOSED:]:
                    self._attract(promoted, key)

    def _release(self, anchor: bytes) -> None:
        for text in self._level.joined.get(anchor):
            self._push(text)

    def _attract(self, anchor: bytes, key: bytes) -> None:
        """A bucket now proposes this anchor: later anchors and their texts may prefer it."""
        buckets = self._level.buckets
        later = buckets.between(key, _ANCHOR + anchor, _JOINED) + buckets.get(key, start=_JOINED + anchor)
        for entry in later:
            text = entry[-len(anchor) :]
            if text != anchor and text not in self._pending and self._level.plausible(text, anchor):
                self._push(text)
