"""Lets one user search a tantivy index that another writes.

tantivy saves its list of segments for the owner's eyes only, and even a reader must write to a lock file.
"""

import errno
import os
import stat
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from tantivy import IndexWriter

from onefold.indexer.engines.tantivy_engine import TantivyEngine, TantivySnapshot

_SEGMENT_LIST = "meta.json"
_PRIVATE = (_SEGMENT_LIST, ".managed.json")
_LOCK = ".tantivy-meta.lock"
_PAUSE_SECONDS = 0.05
_ATTEMPTS = 20


def open_tantivy(path: Path, model: Path, *, create: bool) -> TantivyEngine:
    """`model` is a file with the mode that all should have."""
    needed = {path: os.W_OK, path / _LOCK: os.W_OK, **{path / name: os.R_OK for name in _PRIVATE}}
    if create or all(os.access(file, right) or not file.exists() for file, right in needed.items()):
        return _SharingEngine(path, stat.S_IMODE(model.stat().st_mode), create=create)
    return _GuestEngine(path)


class _SharingEngine(TantivyEngine):
    def __init__(self, path: Path, mode: int, *, create: bool) -> None:
        super().__init__(path, create=create)
        self._mode = mode
        self._stop_watching: threading.Event | None = None
        if create:
            self._share()

    def commit(self) -> None:
        super().commit()
        self._share()
        if self._stop_watching is None:
            self._stop_watching = threading.Event()
            threading.Thread(target=self._watch, args=(self._stop_watching,), daemon=True).start()

    def close(self) -> None:
        if self._stop_watching:
            self._stop_watching.set()
            self._stop_watching = None
        try:
            super().close()
        finally:
            self._share()

    def _writing(self) -> IndexWriter:
        """A child that is just ending may let go of tantivy's lock a moment after ours."""
        for _ in range(_ATTEMPTS):
            with suppress(ValueError):
                return super()._writing()
            time.sleep(_PAUSE_SECONDS)
        return super()._writing()

    def _watch(self, stop: threading.Event) -> None:
        """A merge in the background saves the list again at any time."""
        while not stop.wait(_PAUSE_SECONDS * 4):
            self._share()

    def _share(self) -> None:
        for name in _PRIVATE:
            with suppress(OSError):
                (self._path / name).chmod(self._mode)


class _GuestEngine(TantivyEngine):
    """Reads through links in a folder of its own, where it may lock."""

    def __init__(self, path: Path) -> None:
        self._source = path
        self._scratch = TemporaryDirectory(prefix="onefold-")
        self._linked = self._segment_list()
        links = Path(self._scratch.name)
        (links / _SEGMENT_LIST).write_bytes(self._linked)
        self._link(links)
        super().__init__(links, create=False)

    def snapshot(self) -> TantivySnapshot:
        while True:
            if (latest := self._segment_list()) != self._linked:
                (self._path / _SEGMENT_LIST).write_bytes(latest)
                self._link(self._path)
                self._linked = latest
            try:
                return super().snapshot()
            except ValueError:
                if self._segment_list() == self._linked:  # Otherwise a merge has just removed a segment.
                    raise

    def _writing(self) -> NoReturn:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    def _segment_list(self) -> bytes:
        for _ in range(_ATTEMPTS):
            with suppress(PermissionError):  # The writer is about to share it.
                return (self._source / _SEGMENT_LIST).read_bytes()
            time.sleep(_PAUSE_SECONDS)
        return (self._source / _SEGMENT_LIST).read_bytes()

    def _link(self, links: Path) -> None:
        for link in filter(Path.is_symlink, links.iterdir()):
            link.unlink()
        for file in self._source.iterdir():
            if file.name != _SEGMENT_LIST and not file.name.startswith("."):
                (links / file.name).symlink_to(file.absolute())
