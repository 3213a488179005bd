"""Compresses values with Zstandard. Each thread has its own compressor, since one cannot be shared."""

import threading

import zstandard


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack(data: bytes) -> bytes:
    return _codecs.compress(data)


def unpacked_size(packed: bytes) -> int:
    return zstandard.frame_content_size(packed)


def unpack(packed: bytes) -> bytes:
    return _codecs.decompress(packed)
