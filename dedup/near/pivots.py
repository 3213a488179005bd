"""Groups alike texts around pivots, as in correlation clustering, so that likeness forms no chains.

In hash order, each text joins the first earlier pivot that it verifies against, or becomes one. The outcome
depends on the set of texts alone. A change is worked through by judging again only the later texts that it
can affect.
"""

import heapq
from collections.abc import Iterable
from typing import Protocol

from onefold.store.lmdb.table import SetTable

PROPOSED = 6
"""A bucket proposes only its first pivots, so a crowd of look-alikes is never compared in pairs.

A large group's pivot is among them, being the lowest of many hashes; a true pair in the crowd meets in a
bucket made from what sets it apart.
"""

# A bucket holds its pivots first, then the other texts by pivot.
_PIVOT, _JOINED = b"\0", b"\1"


class Level(Protocol):
    """One round of grouping: which texts meet, how they are judged, and where the outcome is kept."""

    buckets: SetTable[bytes, bytes]
    joined: SetTable[bytes, bytes]

    def keys(self, text: bytes) -> list[bytes]:
        """The buckets that a text is in."""

    def accepts(self, text: bytes, pivot: bytes) -> bool:
        """Whether they are alike."""

    def pivot_of(self, text: bytes) -> bytes:
        """Empty for a text that is not placed."""

    def assign(self, text: bytes, pivot: bytes) -> None: ...


class Grouping:
    """One pass: `remove` what went or changed, then `place` what came or changed."""

    def __init__(self, level: Level) -> None:
        self._level = level
        self._heap: list[bytes] = []
        self._pending: dict[bytes, set[bytes] | None] = {}
        """The texts in the heap. One whose place still holds has the new pivots that it might prefer."""
        self._removed: set[bytes] = set()
        self.moved: set[bytes] = set()
        """Texts whose pivot changed, and the pivots that gained or lost one."""

    def remove(self, text: bytes) -> None:
        """Call it while the level still describes the text as it was placed."""
        if pivot := self._level.pivot_of(text):
            self._leave(text, pivot, self._level.keys(text))
            self._level.assign(text, b"")
        self._removed.add(text)

    def place(self, texts: Iterable[bytes]) -> None:
        for text in texts:
            self._removed.discard(text)
            self._push(text)
        while self._heap:
            text = heapq.heappop(self._heap)
            offers = self._pending.pop(text)
            if text in self._removed:
                continue
            if offers is None or any(self._level.accepts(text, pivot) for pivot in offers):
                self._judge(text)

    def _push(self, text: bytes) -> None:
        if text not in self._pending:
            heapq.heappush(self._heap, text)
        self._pending[text] = None

    def _offer(self, text: bytes, pivot: bytes) -> None:
        if text not in self._pending:
            heapq.heappush(self._heap, text)
        offers = self._pending.setdefault(text, set())
        if offers is not None:
            offers.add(pivot)

    def _proposals(self, key: bytes) -> tuple[list[bytes], bytes | None]:
        """The pivots that a bucket proposes, and the next in line."""
        entries = self._level.buckets.get(key, PROPOSED + 1)
        pivots = [entry[1:] for entry in entries if entry.startswith(_PIVOT)]
        return pivots[:PROPOSED], pivots[PROPOSED] if len(pivots) > PROPOSED else None

    def _judge(self, text: bytes) -> None:
        level = self._level
        keys = level.keys(text)
        occupied = {key: entries for key in keys if (entries := level.buckets.get(key, PROPOSED))}
        as_pivot = _PIVOT + text
        earlier = {entry[1:] for entries in occupied.values() for entry in entries if entry < as_pivot}
        pivot = next((each for each in sorted(earlier) if level.accepts(text, each)), text)
        before = level.pivot_of(text)
        level.assign(text, pivot)
        if pivot == before:
            return
        if before:
            self._leave(text, before, keys)
        self.moved.update((text, pivot))
        if pivot != text:
            level.buckets.add_to_each(keys, _JOINED + pivot + text)
            level.joined.add(pivot, text)
        else:
            level.buckets.add_to_each(keys, as_pivot)
            for key in occupied:
                self._announce(text, key)

    def _announce(self, pivot: bytes, key: bytes) -> None:
        """A new pivot that a bucket proposes may push another out."""
        proposed, runner_up = self._proposals(key)
        if pivot in proposed:
            self._attract(pivot, key)
            if runner_up:
                self._release(runner_up)

    def _leave(self, text: bytes, pivot: bytes, keys: list[bytes]) -> None:
        level = self._level
        self.moved.update((text, pivot))
        if pivot != text:
            for key in keys:
                level.buckets.remove(key, _JOINED + pivot + text)
            level.joined.remove(pivot, text)
            return
        self._release(text)
        for key in keys:
            proposed, runner_up = self._proposals(key)
            level.buckets.remove(key, _PIVOT + text)
            if runner_up and text in proposed:
                self._attract(runner_up, key)

    def _release(self, pivot: bytes) -> None:
        """The texts that joined this pivot may no longer meet it."""
        for text in self._level.joined.get(pivot):
            self._push(text)

    def _attract(self, pivot: bytes, key: bytes) -> None:
        """A bucket now proposes this pivot: later pivots and their texts may prefer it."""
        buckets = self._level.buckets
        later_pivots = buckets.between(key, _PIVOT + pivot, _JOINED)
        their_texts = buckets.get(key, start=_JOINED + pivot)
        for entry in later_pivots + their_texts:
            text = entry[-len(pivot) :]
            if text != pivot:
                self._offer(text, pivot)
