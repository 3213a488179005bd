"""What the store asks of the operating system: locks that end with their process, and file attributes."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


def try_lock(file: IO[bytes]) -> bool:
    """Locks a whole file until it is closed, also against this process."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def lock_bytes(file: IO[bytes], span: range, *, exclusive: bool, wait: bool = True) -> bool:
    """Against other processes only. A shared lock needs no more than the right to read the file."""
    if sys.platform != "win32":
        how = (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | (0 if wait else fcntl.LOCK_NB)
        try:
            fcntl.lockf(file, how, len(span), span.start)
        except (BlockingIOError, PermissionError):
            return False
    return True


def unlock_bytes(file: IO[bytes], span: range) -> None:
    if sys.platform != "win32":
        fcntl.lockf(file, fcntl.LOCK_UN, len(span), span.start)


def copy_access(original: os.stat_result, path: Path) -> None:
    """Gives a file the mode of another, and its group and owner as far as this user may."""
    path.chmod(stat.S_IMODE(original.st_mode))
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, -1, original.st_gid)
            os.chown(path, original.st_uid, -1)


def sync_folder(path: Path) -> None:
    """Makes a rename in it outlast a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
