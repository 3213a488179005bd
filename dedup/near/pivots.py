"""Groups alike texts around pivots, as in correlation clustering, so that likeness forms no chains.

In hash order, each text joins the first earlier pivot that it verifies against, or becomes one. The outcome
depends on the set of texts alone. A change is worked through by judging again only the later texts that it
can affect.
"""

import heapq
from collections.abc import Callable, Iterable

from onefold.store.lmdb.table import SetTable

PROPOSED = 6
"""A bucket proposes only its first pivots, so that thousands of look-alikes are never compared in pairs.

A large group's pivot is among the first, since it is the lowest of many hashes. Two true copies among the
look-alikes still meet, in a bucket that is made from the words that only they share.
"""

# A bucket holds its pivots first, then the other texts by pivot.
_PIVOT, _JOINED = b"\0", b"\1"


class Joined:
    """One way of grouping texts, as it is stored: which text each has joined, and which have joined each."""

    def __init__(self, table: SetTable[bytes, bytes], name: bytes) -> None:
        self._table, self._up, self._down = table, name + b">", name + b"<"

    def head_of(self, text: bytes) -> bytes:
        """Empty for a text that is not placed."""
        return b"".join(self._table.get(self._up + text))

    def members(self, head: bytes) -> list[bytes]:
        """The head first, and then those that joined it."""
        return [head, *self._table.get(self._down + head)]

    def assign(self, text: bytes, head: bytes) -> None:
        self._table.remove(self._down + self.head_of(text), text)
        self._table.delete(self._up + text)
        if head:
            self._table.add(self._up + text, head)
        if head not in (b"", text):
            self._table.add(self._down + head, text)


class Grouping:
    """First `remove` the texts that went or changed, and then `place` those that came or changed."""

    def __init__(
        self,
        buckets: SetTable[bytes, bytes],
        joined: Joined,
        keys: Callable[[bytes], list[bytes]],
        accepts: Callable[[bytes, bytes], bool],
    ) -> None:
        """`keys` gives the buckets of a text, and `accepts` says whether a text is like a pivot."""
        self._buckets, self._joined, self._keys, self._accepts = buckets, joined, keys, accepts
        self._heap: list[bytes] = []
        self._pending: dict[bytes, set[bytes] | None] = {}
        """For each text in the heap, the new pivots that it might prefer, or None to judge it anyway."""
        self._removed: set[bytes] = set()
        self.moved: set[bytes] = set()
        """Texts whose pivot changed, and the pivots that gained or lost one."""

    def remove(self, text: bytes) -> None:
        """Call it while the text still has the keys that it was placed under."""
        if pivot := self._joined.head_of(text):
            self._leave(text, pivot, self._keys(text))
            self._joined.assign(text, b"")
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
            if offers is None or any(self._accepts(text, pivot) for pivot in offers - self._removed):
                self._judge(text)

    def _push(self, text: bytes, offer: bytes | None = None) -> None:
        if text not in self._pending:
            heapq.heappush(self._heap, text)
        offers = self._pending.setdefault(text, set())
        if offer is None or offers is None:
            self._pending[text] = None
        else:
            offers.add(offer)

    def _proposals(self, key: bytes) -> tuple[list[bytes], bytes | None]:
        """The pivots that a bucket proposes, and the next in line."""
        entries = self._buckets.get(key, PROPOSED + 1)
        pivots = [entry[1:] for entry in entries if entry.startswith(_PIVOT)]
        return pivots[:PROPOSED], pivots[PROPOSED] if len(pivots) > PROPOSED else None

    def _judge(self, text: bytes) -> None:
        keys = self._keys(text)
        occupied = {key: entries for key in keys if (entries := self._buckets.get(key, PROPOSED))}
        as_pivot = _PIVOT + text
        earlier = {entry[1:] for entries in occupied.values() for entry in entries if entry < as_pivot}
        pivot = next((each for each in sorted(earlier) if self._accepts(text, each)), text)
        before = self._joined.head_of(text)
        if pivot == before:
            return
        self._joined.assign(text, pivot)
        if before:
            self._leave(text, before, keys)
        self.moved.update((text, pivot))
        if pivot != text:
            self._buckets.add_to_each(keys, _JOINED + pivot + text)
        else:
            self._buckets.add_to_each(keys, as_pivot)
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
        self.moved.update((text, pivot))
        if pivot != text:
            for key in keys:
                self._buckets.remove(key, _JOINED + pivot + text)
            return
        self._release(text)
        for key in keys:
            proposed, runner_up = self._proposals(key)
            self._buckets.remove(key, _PIVOT + text)
            if runner_up and text in proposed:
                self._attract(runner_up, key)

    def _release(self, pivot: bytes) -> None:
        """The texts that joined this pivot may no longer meet it."""
        for text in self._joined.members(pivot)[1:]:
            self._push(text)

    def _attract(self, pivot: bytes, key: bytes) -> None:
        """A bucket now proposes this pivot: later pivots and their texts may prefer it."""
        later_pivots = self._buckets.between(key, _PIVOT + pivot, _JOINED)
        their_texts = self._buckets.get(key, start=_JOINED + pivot)
        for entry in later_pivots + their_texts:
            text = entry[-len(pivot) :]
            if text != pivot:
                self._push(text, pivot)
