"""A page's text, and how it is keyed and packed."""

import msgspec
import xxhash

from onefold.store.lmdb.packing import pack, unpack
from onefold.store.records import Record


class Document(Record):
    """The text of a page."""

    title: str
    heading: str  # the main heading, which is also one of the blocks; empty when there is none
    blocks: list[str]  # the main text: paragraphs, items, cells and headings, white space collapsed
    headings: list[str]  # every heading of the main text
    other: str  # visible text outside the main text

    @property
    def text(self) -> str:
        return "\n".join(self.blocks)


_decode_document = msgspec.msgpack.Decoder(Document).decode


def pack_document(document: Document) -> tuple[bytes, bytes]:
    """A document's key and its packed form."""
    encoded = msgspec.msgpack.encode(document)
    return xxhash.xxh3_128_digest(encoded), pack(encoded)


def unpack_document(packed: bytes) -> Document:
    return _decode_document(unpack(packed))
