"""The index's directory: whose it is, how it was made, and whether it can be used."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from onefold import system
from onefold.indexer.engines.interface import DamagedIndexError, Engine
from onefold.indexer.settings import EngineName, IndexSettings, Language
from onefold.store.errors import OnefoldError
from onefold.store.tables import Tables

LAYOUT = 7
"""Raise it when fields, words or records change: every folder then makes its index again."""
_MANIFEST = "onefold.json"
_ENGINE_FILE = re.compile(
    r"""meta\.json | \.managed\.json | \.tmp[0-9A-Za-z]{6}
      | [0-9a-f]{32}\.(?:idx|pos|term|store|store\.temp|fast|fieldnorm|\d+\.del)
      | _(?:ONEFOLD_INDEX|MAIN)_\d+\.toc[.\d]* | (?:ONEFOLD_INDEX|MAIN)_[0-9a-z]{16}\.[\w.]+""",
    re.VERBOSE,
)
_WHOOSH_SCRATCH = "ONEFOLD_INDEX.tmp"


class Manifest(Struct, frozen=True):
    """Kept both in the directory and in the store. An index is used only while the two agree."""

    layout: int
    engine: EngineName
    language: Language
    serial: str

    @classmethod
    def new(cls, settings: IndexSettings) -> "Manifest":
        return cls(LAYOUT, settings.engine, settings.language, os.urandom(8).hex())

    def suits(self, settings: IndexSettings) -> bool:
        return (self.engine, self.language) == (settings.engine, settings.language)


class IndexState(Struct, frozen=True):
    manifest: Manifest
    generation: int | None = 0  # the engine's; None while a commit is under way
    filled: bool = False  # It has caught up with the store at least once.


def state_of(tables: Tables) -> IndexState | None:
    return tables.recall("index-state", IndexState)


def keep_state(tables: Tables, state: IndexState) -> None:
    tables.remember("index-state", state)


def require_manifest(path: Path, manifest: Manifest) -> None:
    if manifest.layout != LAYOUT:
        raise DamagedIndexError(
            f"The index in {path} was made by another version of Onefold. "
            "The next command that can write to the folder makes it again."
        )
    with reading(path):
        if (path / _MANIFEST).read_bytes() != msgspec.json.encode(manifest):
            raise ValueError("it was not made from this store")


def open_index(path: Path, manifest: Manifest) -> Engine:
    require_manifest(path, manifest)
    with reading(path):
        return _open_engine(manifest.engine, path, create=False)


def create_index(path: Path, manifest: Manifest) -> Engine:
    """Replaces an earlier index with an empty one, and leaves every other file alone."""
    with writing(path):
        _require_ours(path)
        path.mkdir(exist_ok=True)
        (path / _MANIFEST).unlink(missing_ok=True)
        (path / _MANIFEST).touch()  # It claims the directory, and matches no store until the index is made.
        # Data format 2 kept a second index in the folder "sections".
        for old in (*path.iterdir(), *path.glob("sections/*")):
            if old.name == _WHOOSH_SCRATCH:
                shutil.rmtree(old)
            elif _ENGINE_FILE.fullmatch(old.name):
                old.unlink()
        engine = _open_engine(manifest.engine, path, create=True)
        (path / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return engine


def hold_index(path: Path) -> IO[bytes]:
    """A lock for a child that writes the index, and that outlives by a moment a command that is killed."""
    file = (path / _MANIFEST).open("ab")
    system.lock_bytes(file, range(1), exclusive=True)
    return file


def wait_for_holder(path: Path) -> None:
    with suppress(OSError), (path / _MANIFEST).open("rb") as file:
        system.lock_bytes(file, range(1), exclusive=False)


def _require_ours(path: Path) -> None:
    """Without a manifest, an engine's files are ours only if they name our fields."""
    if path.exists() and not path.is_dir():
        raise OnefoldError(f"{path} is a file, where Onefold keeps its index. Move it away.")
    if not (path / _MANIFEST).exists():
        for file in (*path.glob("meta.json"), *path.glob("sections/meta.json"), *path.glob("_MAIN_*.toc")):
            if b"cluster" not in file.read_bytes():
                raise OnefoldError(f"{file} is not Onefold's, and the index needs its name. Move it away.")


def _open_engine(name: EngineName, path: Path, *, create: bool) -> Engine:
    if name == "whoosh":
        from onefold.indexer.engines.whoosh_engine import WhooshEngine

        return WhooshEngine(path, create=create)
    from onefold.indexer.engines.tantivy_sharing import open_tantivy

    return open_tantivy(path, path / _MANIFEST, create=create)


def is_engine_failure(error: BaseException) -> bool:
    # Both engines raise errors of any type over bad files, and a panic in Rust is not even an Exception.
    is_panic = type(error).__name__ == "PanicException"
    return is_panic or (isinstance(error, Exception) and not isinstance(error, OnefoldError))


def _first_line(error: BaseException) -> str:
    reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return reason.partition("\n")[0][:200] or type(error).__name__


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not is_engine_failure(error):
            raise
        raise DamagedIndexError(
            f"The index in {path} is missing or damaged ({_first_line(error)}). "
            "Run `onefold rebuild` to make it again from the stored pages."
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not is_engine_failure(error):
            raise
        raise OnefoldError(
            f"Cannot write the index in {path} ({_first_line(error)}). "
            "Free some disk space or check the folder's permissions, and run the command again; "
            "saved work is kept."
        ) from error
