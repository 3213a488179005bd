"""The index's directory: whose it is, how it was made, and whether it can be used."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from onefold.indexer.engines.interface import DamagedIndexError, Engine
from onefold.indexer.settings import EngineName, IndexSettings, Language
from onefold.store.errors import OnefoldError
from onefold.store.tables import Tables

LAYOUT = 1
"""Raise it when fields, words or receipts change: every folder then makes its index again."""
_MANIFEST = "onefold.json"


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
    filled: bool = False  # it has caught up with the store since it was started


def state_of(tables: Tables) -> IndexState | None:
    return tables.recall("index-state", IndexState)


def keep_state(tables: Tables, state: IndexState) -> None:
    tables.remember("index-state", state)


def require_manifest(path: Path, manifest: Manifest) -> None:
    with reading(path):
        if manifest.layout != LAYOUT:
            raise ValueError("another version of Onefold made it")
        if (path / _MANIFEST).read_bytes() != msgspec.json.encode(manifest):
            raise ValueError("it was not made from this store")


def open_index(path: Path, manifest: Manifest) -> Engine:
    require_manifest(path, manifest)
    with reading(path):
        return _open_engine(manifest.engine, path, manifest.language)


def create_index(path: Path, manifest: Manifest) -> Engine:
    """Replaces whatever is there with an empty index."""
    with writing(path):
        if path.is_file():
            path.unlink()
        path.mkdir(exist_ok=True)
        for old in path.iterdir():  # the directory itself may be a link to another disk
            if old.is_dir() and not old.is_symlink():
                shutil.rmtree(old)
            else:
                old.unlink()
        engine = _open_engine(manifest.engine, path, manifest.language, create=True)
        (path / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return engine


def _open_engine(name: EngineName, path: Path, language: Language, *, create: bool = False) -> Engine:
    if name == "whoosh":
        from onefold.indexer.engines.whoosh_engine import WhooshEngine

        return WhooshEngine(path, language, create=create)
    from onefold.indexer.engines.tantivy_engine import TantivyEngine

    return TantivyEngine(path, language, create=create)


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
