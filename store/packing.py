"""How documents and bodies are keyed and compressed."""

import threading

import msgspec
import xxhash
import zstandard

from onefold.store.records import Document


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()
_decode_document = msgspec.msgpack.Decoder(Document).decode


def pack(data: bytes) -> bytes:
    return _codecs.compress(data)


def unpack(packed: bytes) -> bytes:
    return _codecs.decompress(packed)


def body_key(digest: bytes, payload: bytes) -> bytes:
    """SHA-1 leads, so that a WARC revisit finds its body; a second hash tells SHA-1 collisions apart."""
    return digest + xxhash.xxh3_64_digest(payload)


def pack_document(document: Document) -> tuple[bytes, bytes]:
    """A document's key and its packed form."""
    encoded = msgspec.msgpack.encode(document)
    return xxhash.xxh3_128_digest(encoded), pack(encoded)


def unpack_document(packed: bytes) -> Document:
    return _decode_document(unpack(packed))
