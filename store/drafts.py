"""Writes files so that they appear whole or not at all.

A draft is locked while it is in use, so one that is not locked was left by a killed command.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from onefold.system import copy_access, sync_folder, try_lock

_NAME = ".onefold-{}.part"
_RANDOM_BYTES = 8


@contextmanager
def replacing(target: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yields a draft, which takes the target's name, mode and owner once it is whole and on disk."""
    target = target.resolve()  # The file behind a symbolic link is replaced, and not the link.
    remove_abandoned(target.parent)
    with _new_draft(target.parent) as file:
        draft = Path(file.name)
        try:
            with suppress(FileNotFoundError):
                copy_access(target.stat(), draft)
            if private:
                close_to_others(draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    sync_folder(target.parent)


def close_to_others(path: Path) -> None:
    """Takes all access away from users other than the file's owner and group."""
    mode = stat.S_IMODE(path.stat().st_mode)
    if mode & stat.S_IRWXO:
        path.chmod(mode & ~stat.S_IRWXO)


def remove_abandoned(folder: Path) -> None:
    """Removes the drafts of commands that were killed."""
    for draft in folder.glob(_NAME.format("[0-9a-f]" * 2 * _RANDOM_BYTES)):
        with suppress(OSError), draft.open("rb") as file:
            if try_lock(file):
                draft.unlink()


def _new_draft(folder: Path) -> BinaryIO:
    while True:
        draft = folder / _NAME.format(os.urandom(_RANDOM_BYTES).hex())
        file = draft.open("xb")
        # Another command may have removed the draft as abandoned before it was locked.
        if try_lock(file) and draft.exists():
            return file
        file.close()
