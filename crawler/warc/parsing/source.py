"""Reads an archive's bytes, gzipped or not, keeps track of their position, and skips broken gzip data."""

import zlib
from collections.abc import Callable
from typing import IO, Any, NamedTuple

GZIP_MAGIC = b"\x1f\x8b\x08"
GZIP_CUT_SHORT = "the gzip data is cut short"
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_CHUNK = 32 * 1024
_FREE_REREAD = 256 * 2**20
_MEMBER_COST = 1024  # Opening a gzip member counts as reading this many bytes.


class BrokenGzipError(Exception):
    """A gzip member cannot be read to its end. The stream has moved on to the next good one."""

    def __init__(self, *, cut_short: bool) -> None:
        super().__init__(GZIP_CUT_SHORT if cut_short else "the gzip data is corrupt")
        self.cut_short = cut_short


class FilePosition(NamedTuple):
    offset: int  # In the file. For gzip, it is where the member begins.
    inner: int = 0  # in the unzipped member

    def __str__(self) -> str:
        inside = f"byte {self.inner} of the data unzipped from " if self.inner else ""
        return f"{inside}byte {self.offset}"


class SavedState(NamedTuple):
    """What `rewind` needs in order to go back."""

    file_position: int
    state: tuple[Any, ...]


class ArchiveStream:
    def __init__(self, file: IO[bytes], *, gzipped: bool, opens_record: Callable[[bytes], bool]) -> None:
        self.gzipped = gzipped
        self._file = file
        self._opens_record = opens_record
        self._buffer = b""  # It never spans two gzip members.
        self._at = 0
        self._zipped = b""  # read from the file and not yet inflated
        self._inflater: Any = None  # None between members
        self._member = 0
        self._member_bytes = 0  # How many bytes the current member has given so far.
        self._all_bytes = 0
        self._reread = 0

    @property
    def place(self) -> FilePosition:
        inner = self._member_bytes - (len(self._buffer) - self._at)
        return FilePosition(self._member, inner) if self.gzipped else FilePosition(inner)

    def read(self, most: int) -> bytes:
        """Returns at most so many bytes, and none only at the end of the file."""
        if not self._fill():
            return b""
        piece = self._buffer[self._at : self._at + most]
        self._at += len(piece)
        return piece

    def readline(self, most: int) -> bytes:
        line = b""
        while len(line) < most and not line.endswith(b"\n") and self._fill():
            end = self._buffer.find(b"\n", self._at) + 1 or len(self._buffer)
            line += self.read(min(end - self._at, most - len(line)))
        return line

    def skip_newlines(self, *, within_member: bool = False) -> int:
        """Returns how many bytes it passed. Reaching a member's end checks its CRC."""
        skipped = 0
        while self._fill(within_member=within_member) and self._buffer[self._at] in b"\r\n":
            self._at += 1
            skipped += 1
        return skipped

    def at_end(self, *, within_member: bool = False) -> bool:
        return not self._fill(within_member=within_member)

    def mark(self) -> SavedState:
        inflater = self._inflater and self._inflater.copy()
        counts = (self._member, self._member_bytes, self._all_bytes)
        return SavedState(self._file.tell(), (self._buffer, self._at, self._zipped, inflater, *counts))

    def rewind(self, mark: SavedState) -> None:
        """Goes back, within a budget that keeps a file full of false lengths from taking for ever."""
        if self._reread > _FREE_REREAD + 4 * self._all_bytes:
            return
        reached = self._all_bytes
        self._file.seek(mark.file_position)
        self._buffer, self._at, self._zipped, self._inflater, *counts = mark.state
        self._member, self._member_bytes, self._all_bytes = counts
        self._reread += reached - self._all_bytes

    def _fill(self, *, within_member: bool = False) -> bool:
        while self._at == len(self._buffer):
            if not self.gzipped:
                if not (data := self._file.read(_CHUNK)):
                    return False
            elif self._inflater or (not within_member and self._open_member()):
                data = self._inflate()
            else:
                return False
            self._buffer, self._at = data, 0
            self._member_bytes += len(data)
            self._all_bytes += len(data)
        return True

    def _open_member(self) -> bool:
        self._zipped = self._zipped or self._file.read(_CHUNK)
        if not self._zipped:
            return False
        self._inflater = zlib.decompressobj(_GZIP_WINDOW)
        self._member, self._member_bytes = self._file.tell() - len(self._zipped), 0
        self._all_bytes += _MEMBER_COST
        return True

    def _inflate(self) -> bytes:
        zipped = self._zipped or self._file.read(_CHUNK)
        try:
            data: bytes = self._inflater.decompress(zipped, _CHUNK)
        except zlib.error:
            self._seek_next_member()
            raise BrokenGzipError(cut_short=False) from None
        if self._inflater.eof:
            self._zipped, self._inflater = self._inflater.unused_data, None
        elif zipped or data:
            self._zipped = self._inflater.unconsumed_tail
        else:
            raise BrokenGzipError(cut_short=not self._seek_next_member())
        return data

    def _seek_next_member(self) -> bool:
        """Finds the next member that begins with a record, since a payload may be gzip data too."""
        self._zipped, self._inflater = b"", None
        position = self._member + 1
        while True:
            self._file.seek(position)
            window = self._file.read(2 * _CHUNK)
            if not window:
                return False
            found = -1
            while 0 <= (found := window.find(GZIP_MAGIC, found + 1)) < _CHUNK:
                if self._begins_with_record(window[found : found + _CHUNK]):
                    self._file.seek(position + found)
                    return True
            position += _CHUNK

    def _begins_with_record(self, zipped: bytes) -> bool:
        inflater = zlib.decompressobj(_GZIP_WINDOW)
        try:
            start = inflater.decompress(zipped, 10)
            if not self._opens_record(start):  # The first line of an ARC record needs more than ten bytes.
                start += inflater.decompress(inflater.unconsumed_tail, 4096)
        except zlib.error:
            return False
        return self._opens_record(start)
