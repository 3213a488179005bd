"""Overrides and clicks on their way to the folder's writer.

They have an LMDB file of their own, so that leaving one never waits for a crawl's transaction.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from onefold.store.lmdb.environment import Environment, explained
from onefold.store.lmdb.table import NUMBER, Codec, Table, Transaction
from onefold.store.records import Click, Override

Message = Override | Click
_MESSAGE: Codec[Message] = Codec(msgspec.msgpack.encode, msgspec.msgpack.Decoder(Message).decode)


class Inbox:
    def __init__(self, path: Path) -> None:
        self._path = path

    def leave(self, message: Message) -> int:
        """Appends a message and returns its serial number."""
        with self._messages(write=True) as messages:
            serial = (messages.last_key() or 0) + 1
            messages.append(serial, message)
        return serial

    def after(self, serial: int) -> list[tuple[int, Message]]:
        if not self._path.exists():
            return []
        with self._messages(write=False) as messages:
            return list(messages.items(serial + 1))

    @contextmanager
    def _messages(self, *, write: bool) -> Iterator[Table[int, Message]]:
        environment = Environment.acquire(self._path, {"messages": False})
        try:
            with explained(self._path):
                txn = environment.begin(write=write)
                try:
                    with txn:
                        yield Table(Transaction(txn, environment.handles), "messages", NUMBER, _MESSAGE)
                finally:
                    environment.ended()
        finally:
            environment.release()
