"""Compresses values with Zstandard. Each thread has its own compressor, since one cannot be shared."""

import threading
from collections.abc import Callable
from functools import lru_cache

import zstandard

_CACHED_DICTIONARIES = 64


def _decompress_with(dictionary: bytes) -> Callable[[bytes], bytes]:
    loaded = zstandard.ZstdCompressionDict(dictionary) if dictionary else None
    return zstandard.ZstdDecompressor(loaded).decompress


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress_with = lru_cache(_CACHED_DICTIONARIES)(_decompress_with)


_codecs = _Codecs()


def pack(data: bytes) -> bytes:
    return _codecs.compress(data)


def unpacked_size(packed: bytes) -> int:
    return zstandard.frame_content_size(packed)


def unpack(packed: bytes, dictionary: bytes = b"") -> bytes:
    return _codecs.decompress_with(dictionary)(packed)
