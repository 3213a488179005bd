"""A page's text, and how it is keyed and packed."""

import msgspec
import xxhash

from onefold.store.lmdb.packing import pack, unpack
from onefold.store.records import Record


class Section(Record):
    """A part of the main text, which lasts until the next begins. Its first block is its heading."""

    start: int  # index of its first block
    anchor: str  # the fragment that opens the page there, unescaped: "intro", "page=3"; empty if none
    level: int  # 1 to 6 for a heading, TERM for a defined term, UNTITLED where no heading opens it


TERM = 7
UNTITLED = 0


class Document(msgspec.Struct, array_like=True, gc=False):
    """The text of a page. As in any record, a field may only be added at the end, with a default."""

    title: str
    heading: str  # the main heading, which is also one of the blocks; empty when there is none
    blocks: list[str]  # the main text: paragraphs, items, cells and headings, white space collapsed
    headings: list[str]  # every heading of the main text
    other: str  # text outside the main text: menus, footers, teasers
    sections: list[Section] = []  # in order; the blocks before the first belong to none
    language: str = ""  # as declared, in lower case, such as "de" or "pt-br"
    code: dict[int, str] = {}  # each listing verbatim, by its first block; every line with text is a block
    hidden: dict[int, str] = {}  # lines of the content that a click or script reveals, by the block before
    comments: str = ""  # what readers wrote under the text, a line for each paragraph
    description: str = ""  # the meta description
    labels: str = ""  # keywords, and what describes the pictures, a line each

    @property
    def text(self) -> str:
        return "\n".join(self.blocks)

    @property
    def hidden_text(self) -> str:
        return "\n".join(self.hidden.values())


_decode_document = msgspec.msgpack.Decoder(Document).decode


def pack_document(document: Document) -> tuple[bytes, bytes]:
    """A document's key and its packed form."""
    encoded = msgspec.msgpack.encode(document)
    return xxhash.xxh3_128_digest(encoded), pack(encoded)


def substance_of(document: Document) -> bytes:
    """Identifies all of a document but its menus and footers."""
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode(msgspec.structs.replace(document, other="")))


def unpack_document(packed: bytes) -> Document:
    return _decode_document(unpack(packed))
