"""One LMDB environment: opened once in a process, with a map that grows ahead of its data."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import lmdb

from onefold.store.errors import OnefoldError

HEADROOM = 256 * 2**20
"""Free map that a write transaction starts with, beyond the size of the data itself."""
_UNWRITTEN_BYTES = 512 * 1024  # allowed for, should a writer die in the middle of `commit`


class Environment:
    _open: ClassVar[dict[Path, "Environment"]] = {}
    _registry_lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, path: Path, tables: dict[str, bool]) -> None:
        self.path = path
        self._users = 0
        self._transactions = 0
        self._draining = False
        self._idle = threading.Condition()
        self._tables = tables
        with explained(path):
            # Opening for writing would wait for a running crawl to commit, so it is put off.
            try:
                self._connect(writable=False)
            except lmdb.Error:
                self._connect(writable=True)  # the file or a table is new

    @classmethod
    def acquire(cls, path: Path, tables: dict[str, bool]) -> "Environment":
        """`tables` maps each name to whether a key holds several values."""
        path = path.resolve()
        with cls._registry_lock:
            if path not in cls._open:
                cls._open[path] = cls(path, tables)
            cls._open[path]._users += 1
            return cls._open[path]

    def release(self) -> None:
        with self._registry_lock:
            self._users -= 1
            if not self._users:
                del self._open[self.path]
                self._env.close()

    def _connect(self, *, writable: bool) -> None:
        # Without metasync a power cut can undo the last commit, but never damages the file.
        env = lmdb.open(
            str(self.path), subdir=False, readonly=not writable, max_dbs=64, max_readers=1024, metasync=False
        )
        try:
            # Reading a page that the file lacks would kill the process.
            if _used_bytes(env) - self.path.stat().st_size > _UNWRITTEN_BYTES:
                raise lmdb.CorruptedError("the file is cut short")
            if writable:
                env.reader_check()  # a killed reader's slot would keep old pages from being reused
                with env.begin(write=True) as txn:
                    self.handles = self._open_tables(env, txn)
            else:
                self.handles = self._open_tables(env, None)
        except BaseException:
            env.close()
            raise
        self._env, self._writable = env, writable

    def _open_tables(self, env: Any, txn: Any) -> dict[str, Any]:
        return {
            name: env.open_db(name.encode(), txn, dupsort=many, create=txn is not None)
            for name, many in self._tables.items()
        }

    def begin(self, *, write: bool) -> Any:
        """A transaction, which must be followed by `ended`."""
        with self._idle:
            self._idle.wait_for(lambda: not self._draining)
            if write and not self._writable:
                self._wait_until_idle()
                self._env.close()
                self._connect(writable=True)
            if write:
                used = _used_bytes(self._env)
                if self._env.info()["map_size"] < 2 * used + HEADROOM:
                    self._resize(3 * used + 2 * HEADROOM)
            while True:
                try:
                    txn = self._env.begin(write=write)
                except lmdb.MapResizedError:
                    self._resize(0)
                else:
                    self._transactions += 1
                    return txn

    def commit(self, txn: Any) -> None:
        txn.commit()
        # LMDB leaves free pages at the end unwritten, which would look like a file cut short.
        if self.path.stat().st_size < (used := _used_bytes(self._env)):
            os.truncate(self.path, used)

    def ended(self) -> None:
        with self._idle:
            self._transactions -= 1
            self._idle.notify_all()

    def _resize(self, size: int) -> None:
        self._wait_until_idle()
        self._env.set_mapsize(size)

    def _wait_until_idle(self) -> None:
        # Resizing or reopening invalidates every transaction of this process.
        self._draining = True  # new ones wait, or a busy server would never fall idle
        try:
            idle = self._idle.wait_for(lambda: not self._transactions, timeout=30)
        finally:
            self._draining = False
            self._idle.notify_all()
        if not idle:
            raise OnefoldError(f"Cannot write to {self.path.parent} while this program is reading it.")


def _used_bytes(env: Any) -> int:
    return int((env.info()["last_pgno"] + 1) * env.stat()["psize"])


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns LMDB's errors into ones that say what to do."""
    try:
        yield
    except (lmdb.InvalidError, lmdb.CorruptedError, lmdb.VersionMismatchError) as error:
        raise OnefoldError(
            f"{path} is damaged ({error}). Restore it from a backup, or crawl anew."
        ) from error
    except lmdb.Error as error:
        # LMDB reports a short write as an I/O error.
        full = isinstance(error, lmdb.DiskError) or getattr(error, "code", 0) in (errno.EIO, errno.EFBIG)
        advice = "Free some disk space" if full else "Check the folder's permissions and free space"
        raise OnefoldError(
            f"Cannot use {path.parent} ({error}). {advice} and run the command again; saved work is kept."
        ) from error
