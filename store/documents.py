"""How a page's text is keyed and packed."""

import msgspec
import xxhash

from onefold.store.lmdb.packing import pack, unpack
from onefold.store.records import Document

_decode_document = msgspec.msgpack.Decoder(Document).decode


def pack_document(document: Document) -> tuple[bytes, bytes]:
    """A document's key and its packed form."""
    encoded = msgspec.msgpack.encode(document)
    return xxhash.xxh3_128_digest(encoded), pack(encoded)


def unpack_document(packed: bytes) -> Document:
    return _decode_document(unpack(packed))
