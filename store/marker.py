"""Reads and writes the file FORMAT, which says that a folder is Onefold's and which versions may open it."""

import os
from pathlib import Path

from onefold.store.drafts import replacing
from onefold.store.errors import OnefoldError

FORMAT = 3
_BEING_MADE = b"Onefold is making this folder."
_OUR_FILES = ("FORMAT", "store.lmdb", "store.lmdb-lock", "inbox.lmdb", "inbox.lmdb-lock", "meaning.usearch")


def format_of(folder: Path) -> int:
    """Returns the folder's data format, or 0 if it has no data yet. A newer format is an error."""
    path = folder / "FORMAT"
    if not path.is_file():
        return 0
    with path.open("rb") as file:
        found = file.read(100).strip()
    if found == _BEING_MADE:
        return 0
    if not (found.isdigit() and int(found)):
        raise OnefoldError(f"{path} is not Onefold's. Name another folder with --data.")
    if int(found) > FORMAT:
        raise OnefoldError(
            f"{folder} has data format {int(found)}, and this Onefold reads up to {FORMAT}. Upgrade Onefold."
        )
    return int(found)


def require_our_names_free(folder: Path) -> None:
    """Refuses to make a data folder where Onefold's files would replace somebody else's."""
    if (folder / "FORMAT").is_file():
        return  # An earlier command has checked it, and begun to make it.
    taken = [name for name in _OUR_FILES if os.path.lexists(folder / name)]
    # These two may exist if they are empty: the index can be a link to another disk, and a killed command
    # leaves its lock behind.
    index, lock = folder / "index", folder / "writer.lock"
    if os.path.lexists(index) and (not index.is_dir() or any(index.iterdir())):
        taken.append(index.name)
    if os.path.lexists(lock) and (not lock.is_file() or lock.stat().st_size):
        taken.append(lock.name)
    if taken:
        raise OnefoldError(
            f"{folder} is not a data folder, and already holds {', '.join(taken)}, which Onefold would write "
            "to. Name another folder with --data."
        )


def mark_as_being_made(folder: Path) -> None:
    _write(folder, _BEING_MADE)


def mark_as_current(folder: Path) -> None:
    _write(folder, b"%d" % FORMAT)


def _write(folder: Path, text: bytes) -> None:
    with replacing(folder / "FORMAT") as draft:
        draft.write(text + b"\n")
