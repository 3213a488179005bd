"""The archive files that a user names: whether they can be read, and what to say when they cannot."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from onefold.crawler.warc.exchanges import ASSETS_FIELD, Exchange, read_exchanges
from onefold.crawler.warc.records import HEAD_BYTES, Damage, NotAnArchiveError, opens_record
from onefold.crawler.warc.source import GZIP_MAGIC
from onefold.store.errors import OnefoldError, UsageError

_START_BYTES = 2048
_PLACES_NAMED = 10
_CONTAINERS = {
    b"PK\x03\x04": "is a ZIP or WACZ file. Unzip it and name the WARC files inside",
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard. Decompress it first",
    b"\x5d\x2a\x4d\x18": "is compressed with Zstandard. Decompress it first",
    b"\xfd7zX": "is compressed with xz. Decompress it first",
    b"BZh9": "is compressed with bzip2. Decompress it first",
}


class UnreadableError(OnefoldError):
    """No more can be read from a file."""


def require_readable(paths: Sequence[Path]) -> None:
    """Refuses a wrong name before any work is done."""
    for path in paths:
        with reading(path):
            if path.is_dir():
                raise UsageError(f"{path} is a folder. Name the files in it, as in {path / '*.warc.gz'}.")
            if not path.is_file():
                cause = (
                    "is not a regular file. Save it to one"
                    if path.exists()
                    else "does not exist. Check its name"
                )
                raise UsageError(f"{path} {cause}.")
            with path.open("rb") as file:
                if advice := _CONTAINERS.get(file.read(4)):
                    raise UsageError(f"{path} {advice}.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableError(
            f"Cannot read {path} ({error.strerror}). Check the file and try again."
        ) from error


def is_archive(path: Path) -> bool:
    """Tells an archive from an index by how it begins, and by its name only if that is damaged."""
    start = _start_of(path)
    return ".cdx" not in path.name.lower() if start is None else opens_record(start.lstrip())


def was_crawled_with_assets(path: Path) -> bool:
    return f"\n{ASSETS_FIELD}: yes".encode() in (_start_of(path) or b"")


def _start_of(path: Path) -> bytes | None:
    with reading(path), path.open("rb") as file:
        start = file.read(HEAD_BYTES)
    if not start.startswith(GZIP_MAGIC):
        return start[:_START_BYTES]
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start, _START_BYTES)
    except zlib.error:
        return None


class DamageLog:
    """A line for each of a file's first damaged places, and a count of the rest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first: list[Damage] = []
        self._count = 0

    def add(self, damage: Damage) -> None:
        self._count += 1
        if self._count <= _PLACES_NAMED:
            self._first.append(damage)

    def lines(self) -> list[str]:
        lines = [
            f"{self._path} is damaged at {place}: {cause}. Its good records were read."
            for place, cause in self._first
        ]
        if rest := self._count - len(self._first):
            lines.append(f"{self._path} is damaged in {rest} more places.")
        return lines


def exchanges_in(path: Path, limit: int, damage: DamageLog) -> Iterator[Exchange]:
    with reading(path):
        try:
            for found in read_exchanges(path, limit):
                if isinstance(found, Damage):
                    damage.add(found)
                else:
                    yield found
        except NotAnArchiveError:
            cause = "is not a WARC or ARC file" if path.stat().st_size else "is empty"
            raise UnreadableError(f"{path} {cause}. Name an archive, such as crawl.warc.gz.") from None
