"""Splits a WARC or ARC file into records, saying where it is damaged and carrying on after that.

warcio's reader is silent about a file that is cut short and stops at the first fault, so it is not used here.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from onefold.crawler.warc.parsing.fields import parse_date, parse_digest
from onefold.crawler.warc.parsing.source import (
    GZIP_CUT_SHORT,
    GZIP_MAGIC,
    ArchiveStream,
    BrokenGzipError,
    FilePosition,
)

HEAD_BYTES = 256 * 1024
"""The most that the WARC headers of a record may take, and likewise its HTTP headers."""

_VERSION = re.compile(rb"WARC/\d\.\d\d?\r?\n")
_SCHEME = re.compile(rb"[A-Za-z][A-Za-z0-9+.-]*:")
_ADDRESS = re.compile(rb"[0-9A-Fa-f.:]+|-")
_VERSION_BYTES = len(b"WARC/0.18\r\n")


class ArchiveRecord(NamedTuple):
    place: FilePosition
    fields: dict[str, str]  # The names are in lower case. An ARC record is given WARC's names.
    block: bytes  # only its first HEAD_BYTES if it is longer than the limit
    length: int
    verified: bool  # Its block digest or gzip's CRC showed it to be whole.

    @property
    def kind(self) -> str:
        return self.fields.get("warc-type", "").lower()


class Damage(NamedTuple):
    place: FilePosition
    cause: str


_FILE_CUT_SHORT = "the file is cut short"


class NotAnArchiveError(Exception):
    """The file holds no trace of a record."""


class _BadRecordError(Exception):
    pass


def opens_record(start: bytes) -> bool:
    return bool(_VERSION.match(start) or _arc_fields(start[: start.find(b"\n") + 1]))


def read_records(file: IO[bytes], limit: int) -> Iterator[ArchiveRecord | Damage]:
    """Yields the records and the damaged places. It keeps at most `limit` bytes of one payload in memory."""
    start = file.read(HEAD_BYTES)
    file.seek(0)
    # A gzip file whose first bytes are damaged is recognised by its later members.
    gzipped = start.startswith(GZIP_MAGIC[:2]) or (
        GZIP_MAGIC in start and not opens_record(start) and not _VERSION.search(start)
    )
    return _RecordReader(ArchiveStream(file, gzipped=gzipped, opens_record=opens_record), limit).read()


class _RecordReader:
    def __init__(self, source: ArchiveStream, limit: int) -> None:
        self._source = source
        self._limit = limit + HEAD_BYTES
        self._format: str | None = None
        self._searching = False  # Damage was reported, and the next good record is being looked for.
        self._damage: list[Damage] = []

    def read(self) -> Iterator[ArchiveRecord | Damage]:
        while True:
            try:
                self._source.skip_newlines()
                if self._source.at_end():
                    break
            except BrokenGzipError as error:
                self._note_damage(self._source.place, str(error))
                continue
            record = self._next_record()
            if self._format:
                yield from self._damage
                self._damage.clear()
            if record:
                yield record
        is_cut_short = any(damage.cause in (_FILE_CUT_SHORT, GZIP_CUT_SHORT) for damage in self._damage)
        if not self._format and not is_cut_short:
            raise NotAnArchiveError
        yield from self._damage

    def _note_damage(self, place: FilePosition, cause: str) -> None:
        if not self._searching:
            self._damage.append(Damage(place, cause))
        self._searching = True

    def _next_record(self) -> ArchiveRecord | None:
        place = self._source.place
        try:
            line = self._source.readline(HEAD_BYTES)
            if _VERSION.search(line[-_VERSION_BYTES:]):
                if not _VERSION.fullmatch(line):
                    self._note_damage(place, "no record starts there")
                    place = self._source.place
                self._format, self._searching = "warc", False
                return self._warc_record(place)
            if self._format != "warc" and (fields := _arc_fields(line)):
                self._format, self._searching = "arc", False
                return self._arc_record(place, fields)
            self._note_damage(place, _FILE_CUT_SHORT if self._is_cut(line) else "no record starts there")
        except (BrokenGzipError, _BadRecordError) as error:
            self._note_damage(place, str(error))
        return None

    def _is_cut(self, line: bytes) -> bool:
        return b"WARC/1.".startswith(line[:7]) and not line.endswith(b"\n")

    def _warc_record(self, place: FilePosition) -> ArchiveRecord:
        mark = self._source.mark()
        try:
            return self._record(place, self._warc_fields())
        except _BadRecordError:
            self._source.rewind(mark)  # A false length may have swallowed good records.
            raise

    def _arc_record(self, place: FilePosition, fields: dict[str, str]) -> ArchiveRecord | None:
        if fields["warc-target-uri"].startswith("filedesc:"):
            # Writers disagree on the length of this first record, so it is skipped like damage.
            self._searching = True
            return None
        mark = self._source.mark()
        try:
            return self._record(place, fields)
        except _BadRecordError:
            self._source.rewind(mark)
            raise

    def _warc_fields(self) -> dict[str, str]:
        fields: dict[str, str] = {}
        name, room = "", HEAD_BYTES
        while (raw := self._source.readline(room)) not in (b"\r\n", b"\n"):
            room -= len(raw)
            if not raw.endswith(b"\n"):
                raise _BadRecordError(_FILE_CUT_SHORT if room else "a record's headers never end")
            line = raw.decode(errors="replace")
            if line[0] in " \t" and name:
                fields[name] = f"{fields[name]} {line.strip()}".strip()
            elif ":" in line and not _VERSION.search(raw[-_VERSION_BYTES:]):
                name, _, value = line.partition(":")
                name = name.strip().lower()
                fields[name] = value.strip()
            else:
                raise _BadRecordError("a record's headers are garbled")
        return fields

    def _record(self, place: FilePosition, fields: dict[str, str]) -> ArchiveRecord:
        stated = fields.get("content-length", "")
        if not (stated.isascii() and stated.isdigit() and len(stated) < 20 and "warc-type" in fields):
            raise _BadRecordError("a record has no type or no length")
        length = int(stated)
        block, digest_agrees = self._block(fields, length)
        ends_at_boundary = self._ends_at_boundary(place)
        if not (digest_agrees or ends_at_boundary):
            raise _BadRecordError("a record does not end where its length says")
        # Some writers give a revisit the block digest of the response that it replaces.
        if digest_agrees is False and fields["warc-type"].lower() != "revisit":
            raise _BadRecordError("a record does not match its digest")
        return ArchiveRecord(place, fields, block, length, bool(digest_agrees) or self._source.gzipped)

    def _block(self, fields: dict[str, str], length: int) -> tuple[bytes, bool | None]:
        digest = parse_digest(fields.get("warc-block-digest", ""))
        hasher = hashlib.new(digest.algorithm, usedforsecurity=False) if digest else None
        keep = length if length <= self._limit else HEAD_BYTES
        pieces: list[bytes] = []
        done = 0
        while done < length:
            piece = self._source.read(length - done)
            if not piece:
                raise _BadRecordError("the file ends inside a record")
            if done < keep:
                pieces.append(piece[: keep - done])
            if hasher:
                hasher.update(piece)
            done += len(piece)
        return b"".join(pieces), hasher.digest() == digest.value if hasher and digest else None

    def _ends_at_boundary(self, place: FilePosition) -> bool:
        source = self._source
        try:
            newlines = source.skip_newlines(within_member=True)
            if newlines >= 4 or source.at_end(within_member=True):
                return True
        except BrokenGzipError as error:
            if not error.cut_short:
                raise
            self._note_damage(place, str(error))  # The damage comes after the block, so the record is whole.
            return True
        mark = source.mark()
        line = source.readline(HEAD_BYTES)
        source.rewind(mark)
        return opens_record(line) or (newlines > 0 and not line.endswith(b"\n"))


def _arc_fields(line: bytes) -> dict[str, str] | None:
    """Reads `URL address date type ... length`, in which the URL and the type may have spaces."""
    if not (line.endswith(b"\n") and _SCHEME.match(line)):
        return None
    words = line.split()
    if not words[-1].isdigit():
        return None
    for at, word in enumerate(words[2:-1], 2):
        if word.isdigit() and _ADDRESS.fullmatch(words[at - 1]) and parse_date(word.decode()) is not None:
            return {
                "warc-type": "response",
                "warc-target-uri": b" ".join(words[: at - 1]).decode(errors="replace"),
                "warc-date": word.decode(),
                "content-type": words[at + 1].decode(errors="replace"),
                "content-length": words[-1].decode(),
            }
    return None
