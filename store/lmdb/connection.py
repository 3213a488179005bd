"""Holds an LMDB environment's files open, for reading or for writing."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import lmdb

from onefold.store.errors import OnefoldError
from onefold.store.lmdb import files
from onefold.store.lmdb.guests import SAFE_COMMITS, Guests
from onefold.system import unlock_bytes

Layout = dict[str, bool]
"""Each table's name, and whether a key in it holds several values."""


def create_tables(env: Any, layout: Layout) -> dict[str, Any]:
    with env.begin(write=True) as txn:
        return {name: env.open_db(name.encode(), txn, dupsort=many) for name, many in layout.items()}


class Connection:
    """Opening for writing creates the tables that the file lacks. A reader gets no handle for those."""

    def __init__(self, path: Path, layout: Layout, *, writable: bool) -> None:
        self._path, self._layout, self.writable = path, layout, writable
        with ExitStack() as opened:
            file = opened.enter_context(files.open_at_gate(path, writable=writable))
            self._is_guest = not self._may_register()
            # Without metasync a power cut can undo the last commit, but never damages the file.
            self.env: Any = opened.enter_context(
                lmdb.open(
                    str(path),
                    subdir=False,
                    readonly=not writable,
                    lock=not self._is_guest,
                    max_dbs=files.MOST_TABLES,
                    max_readers=files.MOST_READERS,
                    metasync=False,
                    mode=0o666,
                )
            )
            self._identity = files.identity(path)
            unlock_bytes(file, files.GATE)
            if files.is_cut_short(path, self.env):
                raise lmdb.CorruptedError("the file is cut short")
            self._guests = Guests(file)
            self._entered: dict[Any, int] = {}  # The snapshot that each transaction of a guest has locked.
            self._opened_at = self._last_commit()
            self.handles = self._open_for_writing() if writable else self._open_for_reading()
            self.close = opened.pop_all().close

    def _may_register(self) -> bool:
        """Whether this user may enter LMDB's table of readers. One who may not reads as a guest."""
        try:
            files.fill_lock_file(self._path)
        except OSError:
            if self.writable:
                raise
            return False
        return True

    def _open_for_writing(self) -> dict[str, Any]:
        self.env.reader_check()  # A killed reader's slot would keep old pages from being reused.
        self.env.set_mapsize(max(self.env.info()["map_size"], files.used_bytes(self.env) + 2**20))
        handles = create_tables(self.env, self._layout)
        self._pad()
        return handles

    def _open_for_reading(self) -> dict[str, Any]:
        handles = {}
        for name, many in self._layout.items():
            with suppress(lmdb.NotFoundError):
                handles[name] = self.env.open_db(name.encode(), dupsort=many, create=False)
        return handles

    def drop_other_tables(self) -> None:
        """Deletes the tables that the file has and the layout does not name."""
        with self.env.begin(write=True) as txn:
            for name in list(txn.cursor().iternext(values=False)):
                if name.decode() not in self._layout:
                    txn.drop(self.env.open_db(name, txn, create=False), delete=True)
        self._pad()

    def _last_commit(self) -> int:
        return int(self.env.info()["last_txnid"])

    def is_stale(self) -> bool:
        """Whether the files were replaced, or may have gained a table."""
        if len(self.handles) < len(self._layout) and self._last_commit() != self._opened_at:
            return True
        return files.identity(self._path) != self._identity

    def begin_read(self) -> Any:
        if not self._is_guest:
            return self.env.begin()
        snapshot = self._last_commit()
        self._guests.enter(snapshot)
        try:
            txn = self.env.begin()
        except BaseException:
            self._guests.leave(snapshot)
            raise
        self._entered[txn] = snapshot
        return txn

    def begin_write(self) -> Any:
        self._guests.wait_before(self._last_commit() + 1)
        return self.env.begin(write=True)

    def commit(self, txn: Any) -> None:
        txn.commit()
        self._pad()

    def end(self, txn: Any) -> None:
        """Ends a transaction, and undoes what it did not commit."""
        if txn not in self._entered:
            txn.abort()
            return
        was_passed = self._last_commit() > txn.id() + SAFE_COMMITS
        txn.abort()
        self._guests.leave(self._entered.pop(txn))
        if was_passed:
            raise OnefoldError(
                f"{self._path.parent} changed too much while it was being read. Try again when nothing is "
                f"writing to it, or as a user who may write to {files.lock_file(self._path)}."
            )

    def _pad(self) -> None:
        """Extends the file over its last free pages, which LMDB leaves unwritten.

        Otherwise it would look cut short.
        """
        if self._path.stat().st_size < (used := files.used_bytes(self.env)):
            os.truncate(self._path, used)
