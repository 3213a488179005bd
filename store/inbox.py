"""Queues overrides and clicks for the folder's writer.

The queue has an LMDB file of its own, so that adding to it never waits for a crawl's transaction.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import msgspec

from onefold.store.lmdb.environment import Environment
from onefold.store.lmdb.files import holds_data
from onefold.store.lmdb.table import NUMBER, Codec, Table
from onefold.store.records import Click, Override

Message = Override | Click
_MESSAGE: Codec[Message] = Codec(msgspec.msgpack.encode, msgspec.msgpack.Decoder(Message).decode)
_APPLIED_KEPT = 1000  # Applied messages stay a while, since a power cut may undo the last commit.
_REMEDY = "Remove it; overrides that were applied are kept in the store."


class Inbox:
    def __init__(self, path: Path, last_applied: Callable[[], int]) -> None:
        self._path = path
        self._last_applied = last_applied

    def leave(self, message: Message) -> int:
        """Appends a message and returns its serial number. Call it outside any transaction of the store."""
        applied = self._last_applied()  # Serials must stay above this even if the inbox was lost or restored.
        with self._messages(write=True) as messages:
            serial = max(messages.last_key() or 0, applied) + 1
            messages.append(serial, message)
            for old in takewhile(lambda old: old <= applied - _APPLIED_KEPT, messages.keys()):
                messages.delete(old)
        return serial

    def after(self, serial: int) -> list[tuple[int, Message]]:
        if not holds_data(self._path):
            return []
        with self._messages(write=False) as messages:
            return list(messages.items(serial + 1))

    @contextmanager
    def _messages(self, *, write: bool) -> Iterator[Table[int, Message]]:
        environment = Environment.acquire(self._path, {"messages": False}, _REMEDY)
        try:
            if write:
                environment.create({})
            with environment.transaction(write=write) as transaction:
                yield Table(transaction, "messages", NUMBER, _MESSAGE)
        finally:
            environment.release()
