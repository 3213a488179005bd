"""Shares one LMDB environment among a process's threads, and grows its map ahead of its data."""

import errno
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import lmdb

from onefold.store.errors import OnefoldError
from onefold.store.lmdb import files
from onefold.store.lmdb.connection import Connection, Layout, create_tables
from onefold.store.lmdb.table import Transaction

HEADROOM = 256 * 2**20
"""A write transaction starts with this much free map, plus as much again as the data takes."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)  # LMDB reports a short write as an I/O error
_DAMAGE = (lmdb.InvalidError, lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.VersionMismatchError)


class Environment:
    _open: ClassVar[dict[Path, "Environment"]] = {}
    _registry_lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, path: Path, layout: Layout, remedy: str) -> None:
        self.path = path
        self._layout, self._remedy = layout, remedy
        self._connection: Connection | None = None
        self._users = 0
        self._transactions = 0
        self._draining = False
        self._idle = threading.Condition()

    @classmethod
    def acquire(cls, path: Path, layout: Layout, remedy: str) -> "Environment":
        """`remedy` tells the user what to do if the file is lost or damaged."""
        path = path.resolve()
        with cls._registry_lock:
            if path not in cls._open:
                cls._open[path] = cls(path, layout, remedy)
            cls._open[path]._users += 1
            return cls._open[path]

    def release(self) -> None:
        with self._registry_lock:
            self._users -= 1
            if not self._users:
                del self._open[self.path]
                self._disconnect()

    def create(self, first_entries: dict[str, dict[bytes, bytes]]) -> None:
        """Makes the file with these entries in its tables, unless it holds data already."""

        def fill(env: Any) -> None:
            handles = create_tables(env, self._layout)
            with env.begin(write=True) as txn:
                for name, entries in first_entries.items():
                    txn.cursor(handles[name]).putmulti(entries.items())

        with self._idle, self.explained(OSError):
            files.create(self.path, fill)

    def compact(self) -> None:
        """Rewrites the file without its free pages. The writer calls it between transactions."""
        with self._idle, self.explained(OSError):
            files.replace_with_compact_copy(self.path, self._connected(writable=True).env)

    def drop_other_tables(self) -> None:
        """Deletes the tables of older formats. The writer calls it between transactions."""
        with self._idle, self.explained(OSError):
            connection = self._connected(writable=True)
            self._resize(connection, 2 * files.used_bytes(connection.env) + HEADROOM)
            connection.drop_other_tables()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Transaction]:
        """Yields a transaction. One for writing is committed at the end, unless an exception ends it."""
        transaction, commit = Transaction(*self.begin(write=write)), False
        try:
            with self.explained():
                yield transaction
            commit = write
        finally:
            self.end(transaction.txn, commit=commit)

    def begin(self, *, write: bool) -> tuple[Any, dict[str, Any]]:
        """Returns a transaction and the handles of its tables. The caller must pass it to `end`."""
        with self._idle, self.explained(OSError):
            self._idle.wait_for(lambda: not self._draining)
            connection = self._connected(writable=write)
            if write:
                used = files.used_bytes(connection.env)
                if connection.env.info()["map_size"] < 2 * used + HEADROOM:
                    self._resize(connection, 3 * used + 2 * HEADROOM)
            while True:
                try:
                    txn = connection.begin_write() if write else connection.begin_read()
                except lmdb.MapResizedError:
                    self._resize(connection, 0)
                else:
                    self._transactions += 1
                    return txn, connection.handles

    def end(self, txn: Any, *, commit: bool = False) -> None:
        assert self._connection  # It is replaced only between transactions.
        try:
            if commit:
                with self.explained(OSError):
                    self._connection.commit(txn)
        finally:
            with self._idle:
                self._transactions -= 1
                self._idle.notify_all()
                self._connection.end(txn)

    def _connected(self, *, writable: bool) -> Connection:
        # Opening for writing waits for a running crawl to commit, so it is put off until it is needed.
        current = self._connection
        if current and not current.is_stale() and (current.writable or not writable):
            return current
        self._wait_until_idle()
        self._disconnect()
        if not files.holds_data(self.path):
            raise OnefoldError(f"{self.path} is missing or empty. {self._remedy}")
        self._connection = Connection(self.path, self._layout, writable=writable)
        return self._connection

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _resize(self, connection: Connection, size: int) -> None:
        self._wait_until_idle()
        connection.env.set_mapsize(size)

    def _wait_until_idle(self) -> None:
        # Resizing or reopening invalidates every transaction of this process.
        self._draining = True  # New transactions wait, or a busy server would never fall idle.
        try:
            idle = self._idle.wait_for(lambda: not self._transactions, timeout=30)
        finally:
            self._draining = False
            self._idle.notify_all()
        if not idle:
            raise OnefoldError(f"Cannot reopen {self.path.parent} while this program is reading it.")

    @contextmanager
    def explained(self, also: type[Exception] = lmdb.Error) -> Iterator[None]:
        """Turns LMDB's errors, and those of the type `also`, into errors that say what to do."""
        try:
            yield
        except _DAMAGE as error:
            raise OnefoldError(f"{self.path} is damaged ({error}). {self._remedy}") from error
        except (lmdb.Error, also) as error:
            raise cannot_use(self.path.parent, error) from error


def cannot_use(folder: Path, error: Exception) -> OnefoldError:
    code = getattr(error, "errno", None) or getattr(error, "code", 0)
    full = isinstance(error, lmdb.DiskError) or code in _NO_ROOM
    advice = "Free some disk space" if full else "Check the folder's permissions and free space"
    cause = getattr(error, "strerror", None) or error
    return OnefoldError(
        f"Cannot use {folder} ({cause}). {advice} and run the command again; saved work is kept."
    )
