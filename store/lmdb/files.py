"""Creates, opens and replaces an environment's two files: the data, and LMDB's table of readers."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import lmdb

from onefold.store.drafts import replacing
from onefold.system import lock_bytes

GATE = range(1)
"""The byte of the data file that is locked while the two files are opened or replaced."""
MOST_READERS = 1024
MOST_TABLES = 128
_LOCK_FILE_BYTES = 64 * (MOST_READERS + 2)
_READ_EVERY_PAGE = """
import lmdb, os, sys
env = lmdb.open(sys.argv[1], subdir=False, readonly=True, lock=False)
env.copyfd(os.open(os.devnull, os.O_WRONLY), compact=True)
"""


def lock_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-lock")


def holds_data(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def identity(path: Path) -> list[int]:
    """Returns the files' inodes, which change when either file is replaced or removed."""
    inodes = []
    with suppress(FileNotFoundError):
        for file in (path, lock_file(path)):
            inodes.append(file.stat().st_ino)
    return inodes


def open_at_gate(path: Path, *, writable: bool, alone: bool = False) -> BinaryIO:
    """Opens the data file and locks its `GATE` byte. It tries again if the file was replaced meanwhile."""
    while True:
        file = path.open("r+b" if writable else "rb")
        lock_bytes(file, GATE, exclusive=alone)
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
        file.close()


def fill_lock_file(path: Path) -> None:
    """Writes the lock file out in full. LMDB would make it sparse, and die of SIGBUS on a full disk."""
    with lock_file(path).open("ab") as file:
        file.write(bytes(max(_LOCK_FILE_BYTES - file.tell(), 0)))


def create(path: Path, fill: Callable[[Any], object]) -> None:
    """Makes the file, unless it holds data already. `fill` is given the new environment."""
    if holds_data(path):
        return
    path.touch()
    with open_at_gate(path, writable=True, alone=True):
        if not holds_data(path):
            with replacing(path) as draft:
                with lmdb.open(draft.name, subdir=False, lock=False, max_dbs=MOST_TABLES) as env:
                    fill(env)
                _renew_lock_file(path)


def replace_with_compact_copy(path: Path, env: Any) -> None:
    """Only the writer may call this. Readers finish on the old files, and find the new ones by `identity`."""
    with ExitStack() as until_replaced, replacing(path) as draft:
        env.copyfd(draft.fileno(), compact=True)
        os.fsync(draft.fileno())  # The slow sync comes before the lock, so that it keeps no reader waiting.
        until_replaced.enter_context(open_at_gate(path, writable=True, alone=True))
        _renew_lock_file(path)


def _renew_lock_file(path: Path) -> None:
    """Call it before the data file is replaced.

    A used lock file counts the old file's commits, while a new one suits both files.
    """
    with replacing(lock_file(path)) as draft:
        draft.write(bytes(_LOCK_FILE_BYTES))


def used_bytes(env: Any) -> int:
    return int((env.info()["last_pgno"] + 1) * env.stat()["psize"])


def is_cut_short(path: Path, env: Any) -> bool:
    used = used_bytes(env)
    size = path.stat().st_size
    if size >= used:
        return False
    if size % env.stat()["psize"]:
        return True
    # A writer that died just after a commit may have left free pages unwritten. Only reading every page in
    # use tells, and one that is missing kills the process that reads it.
    import subprocess

    trial = subprocess.run([sys.executable, "-P", "-c", _READ_EVERY_PAGE, path], capture_output=True)
    return trial.returncode != 0 and path.stat().st_size < used
