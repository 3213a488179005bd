"""A data folder: its format version, its one writer and its transactions."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Self

from onefold.store.errors import OnefoldError
from onefold.store.inbox import Inbox
from onefold.store.lmdb.environment import Environment, explained
from onefold.store.tables import LAYOUT, Tables

FORMAT = 1


class FolderBusyError(OnefoldError):
    """Another writer holds the folder."""


class Store:
    """Any number of readers may open a folder; `write` admits one writer."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self.index_path = path / "index"
        try:
            if create and not (path / "FORMAT").exists():
                _create(path)
            _check_format(path)
        except OSError as error:
            raise OnefoldError(
                f"Cannot use {path} ({error.strerror}). Choose another with --data."
            ) from error
        self._environment = Environment.acquire(path / "store.lmdb", LAYOUT)
        self.inbox = Inbox(path / "inbox.lmdb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._environment.release()

    @contextmanager
    def read(self) -> Iterator[Tables]:
        """A snapshot. Keep it short, never nest it, and never hold it across an `await`."""
        with explained(self._environment.path):
            txn = self._environment.begin(write=False)
            try:
                yield Tables(txn, self._environment.handles, _cannot_write)
            finally:
                txn.abort()
                self._environment.ended()

    @contextmanager
    def write(self) -> Iterator[Tables]:
        """Takes the folder's lock. An exception undoes all since the last checkpoint. Stay on one thread."""
        environment = self._environment

        def finish(*, commit: bool) -> None:
            txn, tables.txn = tables.txn, None
            if txn is not None:
                try:
                    environment.commit(txn) if commit else txn.abort()
                finally:
                    environment.ended()

        def checkpoint() -> None:
            finish(commit=True)
            tables.txn = environment.begin(write=True)

        with self._lock(), explained(environment.path):
            tables = Tables(environment.begin(write=True), environment.handles, checkpoint)
            try:
                yield tables
                finish(commit=True)
            finally:
                finish(commit=False)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        with (self.path / "writer.lock").open("ab") as file:
            if not _try_lock(file):
                raise FolderBusyError(
                    f"Another onefold command is writing to {self.path}. "
                    "Wait for it or stop it, or choose another folder with --data."
                )
            yield


def _try_lock(file: IO[bytes]) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _cannot_write() -> None:
    raise RuntimeError("a reader cannot checkpoint")


def _create(path: Path) -> None:
    path.mkdir(parents=True, exist_ok=True)
    draft = path / f"FORMAT.{os.getpid()}"
    draft.write_text(f"{FORMAT}\n")
    draft.replace(path / "FORMAT")


def _check_format(path: Path) -> None:
    if not (path / "FORMAT").is_file():
        raise OnefoldError(
            f"There is no Onefold data in {path}. "
            "Run `onefold crawl URL` first, or name the folder with --data."
        )
    found = (path / "FORMAT").read_bytes().strip()
    if not found.isdigit():
        raise OnefoldError(f"{path / 'FORMAT'} is not Onefold's. Name another folder with --data.")
    if int(found) > FORMAT:
        raise OnefoldError(
            f"{path} has data format {int(found)}, and this Onefold reads up to {FORMAT}. Upgrade Onefold."
        )
