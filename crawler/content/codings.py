"""Undo a response's Content-Encoding without ever holding much more than a limit."""

import zlib
from collections.abc import Callable, Generator, Iterator
from typing import Any

import brotli
import zstandard

from onefold.store.records import Headers

GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 20
_INPUT_STEP = 1 << 14
_ZSTD_INPUT_STEP = 1 << 8  # its decoder has no output limit, and a byte can stand for 32 kB
_MOST_CODINGS = 5


class CodingError(Exception):
    """The body is not what its Content-Encoding says."""


class TooLargeError(Exception):
    """The decoded body is larger than the limit."""


def decode_content(body: bytes, headers: Headers, limit: int) -> bytes:
    """The body without its content codings. As in a browser, an unknown label such as "utf-8" is ignored."""
    codings = [
        coding
        for name, value in headers
        if name.lower() == "content-encoding"
        for label in value.lower().split(",")
        if (coding := label.strip()) in _DECODERS
    ]
    if len(codings) > _MOST_CODINGS:
        raise CodingError(f"The body is compressed {len(codings)} times over.")
    for coding in reversed(codings):
        body = decompress(body, coding, limit)
    if len(body) > limit:
        raise TooLargeError
    return body


def decompress(data: bytes, coding: str, limit: int) -> bytes:
    if not data:
        return data
    chunks, size = [], 0
    try:
        for chunk in _DECODERS[coding](data):
            size += len(chunk)
            if size > limit:
                raise TooLargeError
            chunks.append(chunk)
    except (zlib.error, brotli.error, zstandard.ZstdError):
        raise CodingError(f"The body is not valid {coding} data.") from None
    except EOFError:
        raise CodingError(f"The body's {coding} data is cut short.") from None
    return b"".join(chunks)


def _one_stream(decoder: Any, data: bytes, position: int, step_bytes: int) -> Generator[bytes, None, int]:
    """Feeds a decoder a step at a time until its stream ends, and returns where in the data that was."""
    while not decoder.eof:
        step = data[position : position + step_bytes]
        if not step:
            raise EOFError
        yield decoder.decompress(step)
        position += len(step) - len(decoder.unused_data)
    return position


def _inflate(data: bytes, window_bits: int) -> Iterator[bytes]:
    position = 0
    while True:
        position = yield from _one_stream(zlib.decompressobj(window_bits), data, position, _INPUT_STEP)
        # A gzip file may hold several members; anything else after the end is padding.
        if not data.startswith(GZIP_MAGIC, position):
            return


def _gzip(data: bytes) -> Iterator[bytes]:
    return _inflate(data, 16 + zlib.MAX_WBITS)


def _deflate(data: bytes) -> Iterator[bytes]:
    has_zlib_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _inflate(data, zlib.MAX_WBITS if has_zlib_header else -zlib.MAX_WBITS)


def _brotli(data: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    yield decoder.process(data, output_buffer_limit=_CHUNK)
    while not decoder.is_finished():
        chunk = decoder.process(b"", output_buffer_limit=_CHUNK)
        if not chunk and not decoder.is_finished():
            raise EOFError
        yield chunk


def _zstd(data: bytes) -> Iterator[bytes]:
    context = zstandard.ZstdDecompressor()
    position = 0
    while position < len(data):
        position = yield from _one_stream(context.decompressobj(), data, position, _ZSTD_INPUT_STEP)


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}


def gzip_start(data: bytes, size: int) -> bytes:
    """The first bytes of a gzipped file, to tell what it is."""
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(data[:size], size)
    except zlib.error:
        return b""
