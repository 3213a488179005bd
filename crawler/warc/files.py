"""Opens the archive files that a user names, and says what is wrong with those that cannot be read."""

import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, TypeVar
from zipfile import BadZipFile, ZipFile

from onefold.crawler.warc.parsing.exchanges import ASSETS_FIELD, Exchange, read_exchanges
from onefold.crawler.warc.parsing.records import HEAD_BYTES, Damage, NotAnArchiveError, opens_record
from onefold.crawler.warc.parsing.source import GZIP_MAGIC, FilePosition
from onefold.store.errors import OnefoldError, UsageError

T = TypeVar("T")

_START_BYTES = 2048
_PLACES_NAMED = 10
_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError)
_ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz")
_CONTAINERS = {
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
        if advice := _CONTAINERS.get(_head_of(path)[:4]):
            raise UsageError(f"{path} {advice}.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the errors of reading a file into ones that name it."""
    try:
        yield
    except OSError as error:
        raise UnreadableError(
            f"Cannot read {path} ({error.strerror}). Check the file and try again."
        ) from error
    except _ZIP_DAMAGE as error:
        raise UsageError(f"{path} is a damaged WACZ or ZIP file. Copy it again.") from error


def _archives_in(path: Path) -> Generator[tuple[str, IO[bytes]]]:
    """Yields the file itself, or each archive inside a WACZ or other ZIP file, with its name there."""
    with path.open("rb") as file:
        is_zip = file.read(len(_ZIP_MAGIC)) == _ZIP_MAGIC
        file.seek(0)
        if not is_zip:
            yield "", file
            return
        is_empty = True
        for archive in _members_of(path, file, ""):
            is_empty = False
            yield archive
        if is_empty:
            raise UsageError(f"{path} is a ZIP file with no WARC file in it. Name a WACZ or WARC file.")


def _members_of(path: Path, file: IO[bytes], within: str) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields the archives in a ZIP file. A WACZ may hold further WACZ files, one level deep."""
    suffixes = _ARCHIVE_SUFFIXES if within else (*_ARCHIVE_SUFFIXES, ".wacz")
    with ZipFile(file) as package:
        members = [member for member in package.infolist() if _is_named(member.filename, suffixes)]
        if any(member.flag_bits & 1 for member in members):
            raise UsageError(f"{path} needs a password. Unzip it and name the WARC files inside.")
        for member in sorted(members, key=lambda member: member.filename):
            name = within + member.filename
            with package.open(member) as archive:
                if not _is_named(name, (".wacz",)):
                    yield name, archive
                    continue
                # The inner file is copied out, since reading a ZIP file seeks backwards, and each such seek
                # in a member would decompress it again.
                with TemporaryFile() as copy:
                    try:
                        copyfileobj(archive, copy)
                        yield from _members_of(path, copy, f"{name}/")
                    except _ZIP_DAMAGE:
                        # An empty file is reported as no archive, and the other members are still read.
                        yield name, BytesIO()


def _is_named(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith("__MACOSX/")


def is_archive(path: Path) -> bool:
    """Tells an archive from a CDX index by its first bytes, or by its name if those are damaged."""
    start = _start_of(path)
    return ".cdx" not in path.name.lower() if start is None else opens_record(start.lstrip())


def was_crawled_with_assets(path: Path) -> bool:
    return f"\n{ASSETS_FIELD}: yes".encode() in (_start_of(path) or b"")


def _head_of(path: Path) -> bytes:
    with reading(path), closing(_archives_in(path)) as archives:
        first = next(archives)[1]
        try:
            return first.read(HEAD_BYTES)
        except _ZIP_DAMAGE:
            return b""  # The other members may be whole, so this is no error yet.


def _start_of(path: Path) -> bytes | None:
    start = _head_of(path)
    if not start.startswith(GZIP_MAGIC):
        return start[:_START_BYTES]
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start, _START_BYTES)
    except zlib.error:
        return None


class DamageLog:
    """Reports a file's first damaged places, one line each, and counts the rest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first: list[tuple[str, Damage]] = []
        self._count = 0

    def add(self, member: str, damage: Damage) -> None:
        self._count += 1
        if self._count <= _PLACES_NAMED:
            self._first.append((member and f" of {member!r}", damage))

    def lines(self) -> list[str]:
        lines = [
            f"{self._path} is damaged at {place}{member}: {cause}. Its good records were read."
            for member, (place, cause) in self._first
        ]
        if rest := self._count - len(self._first):
            lines.append(f"{self._path} is damaged in {rest} more places.")
        return lines


def exchanges_in(path: Path, limit: int, damage: DamageLog) -> Iterator[Exchange]:
    return read_all(path, partial(read_exchanges, limit=limit), damage)


def read_all(path: Path, read: Callable[[IO[bytes]], Iterator[T | Damage]], damage: DamageLog) -> Iterator[T]:
    """Applies `read` to each archive in a file."""
    with reading(path):
        for member, file in _archives_in(path):
            try:
                for found in read(file):
                    if isinstance(found, Damage):
                        damage.add(member, found)
                    else:
                        yield found
            except _ZIP_DAMAGE:
                damage.add(member, Damage(FilePosition(file.tell()), "the ZIP data is corrupt"))
            except NotAnArchiveError:
                if member:
                    damage.add(member, Damage(FilePosition(0), "it is not a WARC or ARC file"))
                    continue
                cause = "is not a WARC or ARC file" if path.stat().st_size else "is empty"
                raise UnreadableError(f"{path} {cause}. Name an archive, such as crawl.warc.gz.") from None
