"""Opens a data folder, and gives snapshots to its readers and transactions to its one writer."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from onefold.store import marker
from onefold.store.drafts import close_to_others, remove_abandoned
from onefold.store.errors import OnefoldError
from onefold.store.inbox import Inbox
from onefold.store.lmdb.environment import Environment
from onefold.store.marker import FORMAT
from onefold.store.tables import LAYOUT, Tables
from onefold.system import try_lock

_DERIVED_UNDER = "format"
_REMEDY = "Restore it from a backup, or crawl anew into another folder."


class NoDataError(OnefoldError):
    """Nothing has been crawled into the folder yet."""


class FolderBusyError(OnefoldError):
    """This command cannot write to the folder now, usually because another one is writing."""


class ReadOnlyError(FolderBusyError):
    """This user may not write to the folder."""


class Store:
    """Any number of readers may open a folder; `write` admits one writer."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self.index_path = path / "index"
        self.inbox = Inbox(path / "inbox.lmdb", self._last_applied)
        self._environment = Environment.acquire(path / "store.lmdb", LAYOUT, _REMEDY)
        try:
            self._open(create=create)
        except BaseException:
            self.close()
            raise

    def _open(self, *, create: bool) -> None:
        try:
            if create and not marker.format_of(self.path):
                self._create()
            exists = marker.format_of(self.path)
        except OSError as error:
            advice = "Free some space, or choose" if error.errno in (errno.ENOSPC, errno.EFBIG) else "Choose"
            raise OnefoldError(
                f"Cannot use {self.path} ({error.strerror}). {advice} another with --data."
            ) from error
        if not exists:
            raise NoDataError(
                f"There is no Onefold data in {self.path}. "
                "Run `onefold crawl URL` first, or name the folder with --data."
            )
        with self._environment.transaction(write=False) as transaction:
            if "captures" not in transaction.handles:
                raise OnefoldError(f"{self._environment.path} is damaged, or not Onefold's. {_REMEDY}")

    def _create(self) -> None:
        marker.require_our_names_free(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if not marker.format_of(self.path):
                marker.mark_as_being_made(self.path)
                self._environment.create({"meta": {_DERIVED_UNDER.encode(): b"%d" % FORMAT}})
                marker.mark_as_current(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._environment.release()

    @contextmanager
    def read(self) -> Iterator[Tables]:
        """Yields a snapshot. Keep it short, never nest it, and never hold it across an `await`."""
        with self._environment.transaction(write=False) as transaction:
            yield Tables(transaction.txn, transaction.handles, _cannot_write)

    @contextmanager
    def write(self) -> Iterator[Tables]:
        """Takes the folder's lock. An exception undoes all since the last checkpoint. Stay on one thread."""
        with self._lock(), self._transactions() as tables:
            yield tables

    def compact(self) -> tuple[int, int]:
        """Gives the store's free pages back to the disk. Returns its size before and after."""
        file = self._environment.path
        with self._lock():
            before = file.stat().st_size
            with self._transactions() as tables:
                # The compacted copy counts its commits from zero, and `version` must not go back.
                tables.remember("commits_before", tables.version)
            self._environment.compact()
            return before, file.stat().st_size

    @contextmanager
    def _transactions(self) -> Iterator[Tables]:
        environment = self._environment

        def finish(*, commit: bool) -> None:
            if commit and tables.holds_private:
                self._close_to_others()
            txn, tables.txn = tables.txn, None
            if txn is not None:
                environment.end(txn, commit=commit)

        def checkpoint() -> None:
            finish(commit=True)
            tables.txn, handles = environment.begin(write=True)
            if handles is not tables.handles:
                raise OnefoldError(f"The files of {self.path} were replaced. Run the command again.")

        with environment.explained(OSError):
            remove_abandoned(self.path)
            if marker.format_of(self.path) < FORMAT:
                # This comes first, so that an older Onefold refuses the folder from here on.
                marker.mark_as_current(self.path)
                environment.drop_other_tables()
        with environment.explained():
            tables = Tables(*environment.begin(write=True), checkpoint)
            try:
                yield tables
                finish(commit=True)
            finally:
                finish(commit=False)

    def _close_to_others(self) -> None:
        """Closes the folder to other users, as far as this user may.

        The index is named too, since it may be a link to another disk.
        """
        for path in (self.path, self._environment.path, self.index_path):
            with suppress(FileNotFoundError, PermissionError):
                close_to_others(path)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        try:
            file = (self.path / "writer.lock").open("ab")
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            raise ReadOnlyError(
                f"Cannot write to {self.path} ({error.strerror}). Run the command as a user who may."
            ) from error
        with file:
            if not try_lock(file):
                raise FolderBusyError(
                    f"Another onefold command is writing to {self.path}. "
                    "Wait for it or stop it, or choose another folder with --data."
                )
            yield

    def _last_applied(self) -> int:
        with self.read() as tables:
            return last_applied(tables)


def last_applied(tables: Tables) -> int:
    """The serial number of the last message that a writer took from the inbox."""
    return tables.recall("inbox", int) or 0


def derived_under(tables: Tables) -> int:
    """The format under which the texts, clusters and index were made.

    It is below FORMAT until a migration ends.
    """
    return tables.recall(_DERIVED_UNDER, int) or 1


def note_migrated(tables: Tables) -> None:
    tables.remember(_DERIVED_UNDER, FORMAT)


def _cannot_write() -> None:
    raise RuntimeError("a reader cannot checkpoint")
