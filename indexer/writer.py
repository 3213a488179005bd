"""Makes the entries of clusters and hands them to the engine, in this process or in one of its own.

A writer reads no table. It is given all that it needs, and its receipts are kept by the indexer.
"""

import gc
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from onefold import system
from onefold.indexer.directory import Manifest, held_by_this_process, open_index, writing
from onefold.indexer.engines.pair import Indexes
from onefold.indexer.entries import build_entries
from onefold.indexer.languages import code_of
from onefold.indexer.receipts import Receipt
from onefold.indexer.sources import Sources
from onefold.store.documents import unpack_document
from onefold.store.errors import OnefoldError

T = TypeVar("T")

_LENGTH_BYTES = 8
_PIPE_BYTES = 1 << 20


class Rewrite(Struct, array_like=True, tag=True):
    """Replaces a cluster's entries."""

    cluster: str
    is_indexed: bool
    sources: Sources | None  # None for a cluster that is gone
    documents: dict[bytes, bytes]  # packed, by key


class Written(NamedTuple):
    receipt: Receipt | None
    seconds: float


class Writer:
    cpu_elsewhere = 0.0

    def __init__(self, path: Path, manifest: Manifest, engine: Indexes) -> None:
        self._path = path
        self._language = code_of(manifest.language)
        self._engine = engine
        self._written: list[Written] = []

    def write(self, rewrite: Rewrite) -> None:
        started = time.monotonic()
        entries = rewrite.sources and build_entries(
            rewrite.cluster,
            rewrite.sources,
            lambda key: unpack_document(rewrite.documents[key]),
            self._language,
        )
        with writing(self._path):
            if rewrite.is_indexed:
                self._engine.remove(rewrite.cluster)
            if entries:
                self._engine.add(entries.pages, entries.sections)
        self._written.append(Written(entries.receipt if entries else None, time.monotonic() - started))

    def take_written(self) -> list[Written]:
        """One for each rewrite since the last call, in their order."""
        written, self._written = self._written, []
        return written

    def commit(self) -> int:
        """Returns the engine's generation."""
        with writing(self._path):
            self._engine.commit()
            return self._engine.generation()

    def close(self) -> None:
        """Drops what was not committed."""
        # All that can fail here is a merge of segments, which loses nothing.
        with suppress(OnefoldError), writing(self._path):
            self._engine.close()


class _Open(Struct, array_like=True):
    path: bytes
    manifest: Manifest


class _TakeWritten(Struct, array_like=True, tag=True): ...


class _Commit(Struct, array_like=True, tag=True): ...


class _Close(Struct, array_like=True, tag=True): ...


class ProcessEndedError(Exception):
    """It was killed or met an error. Whoever does its work again meets the same error, if it lasts."""


class WriterProcess:
    """A `Writer` in a child process. `write` does not wait for it, unless the pipe is full."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.cpu_elsewhere = 0.0
        try:
            self._process = subprocess.Popen(
                system.module_command(__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=system.child_environment(),
                **system.ignoring_ctrl_c(),
            )
        except OSError as error:
            raise ProcessEndedError from error
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        system.widen_pipe(self._requests.fileno(), _PIPE_BYTES)
        try:
            self._ask(_Open(os.fsencode(path), manifest), bool)  # It holds the index before it is given work.
        except BaseException:
            self.close()
            raise

    def write(self, rewrite: Rewrite) -> None:
        _send(self._requests, rewrite)

    def take_written(self) -> list[Written]:
        return self._ask(_TakeWritten(), list[Written])

    def commit(self) -> int:
        return self._ask(_Commit(), int)

    def close(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessEndedError):
                _send(self._requests, _Close())
            with suppress(OSError):
                self._requests.close()
            self._answers.close()
            self._process.wait()

    def _ask(self, request: Struct, kind: type[T]) -> T:
        _send(self._requests, request)
        answer = msgspec.msgpack.decode(_receive(self._answers), type=kind)
        self.cpu_elsewhere = msgspec.msgpack.decode(_receive(self._answers), type=float)
        return answer


def _send(pipe: IO[bytes], message: object) -> None:
    encoded = msgspec.msgpack.encode(message)
    try:
        pipe.write(len(encoded).to_bytes(_LENGTH_BYTES) + encoded)
        pipe.flush()
    except OSError as error:
        raise ProcessEndedError from error


def _receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(_LENGTH_BYTES))
    if not size or len(message := pipe.read(size)) < size:
        raise ProcessEndedError
    return message


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    def answer(value: object) -> None:
        _send(answers, value)
        _send(answers, time.process_time())

    opening = msgspec.msgpack.decode(_receive(requests), type=_Open)
    path = Path(os.fsdecode(opening.path))
    writer = Writer(path, opening.manifest, open_index(path, opening.manifest))
    decode = msgspec.msgpack.Decoder(Rewrite | _TakeWritten | _Commit | _Close).decode
    with held_by_this_process(path):
        try:
            answer(True)
            while not isinstance(request := decode(_receive(requests)), _Close):
                if isinstance(request, Rewrite):
                    writer.write(request)
                else:
                    answer(writer.commit() if isinstance(request, _Commit) else writer.take_written())
            writer.close()
        finally:
            os._exit(0)  # The engine's threads must end before the index is let go.


if __name__ == "__main__":
    gc.freeze()
    gc.set_threshold(50_000)
    _serve(sys.stdin.buffer, sys.stdout.buffer)
