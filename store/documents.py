"""A page's text, and how it is keyed and packed."""

from enum import StrEnum

import msgspec
import xxhash

from onefold.store.records import Record


class Section(Record):
    """A part of the main text, which lasts until the next begins. Its first block is its heading."""

    start: int  # index of its first block
    anchor: str  # the fragment that opens the page there, unescaped: "intro", "page=3"; empty if none
    level: int  # 1 to 6 for a heading, TERM for a defined term, UNTITLED where no heading opens it


TERM = 7
UNTITLED = 0


class Mark(StrEnum):
    """Names in `Document.data` for what the markup says of a run of the text."""

    STRUCK = "struck out"
    TICKED = "ticked"
    RAISED = "raised or lowered"
    SHOWN = "shown"  # by an icon, a meter, a field or the numbers of a list
    ICON = "icon"  # known only by its class, so it is among the surroundings
    ROW = "row"  # of a table, with an empty cell


class Markup(msgspec.Struct, array_like=True, gc=False):
    """What the audit checks in a page's HTML. Addresses are as written: resolve them against `base`."""

    base: str = ""  # the href of <base>, itself relative to the page's URL
    ids: list[str] = []  # every id and <a name>, which a fragment can lead to
    fragment_links: list[str] = []  # the distinct hrefs that have a fragment
    images: list[str] = []
    images_without_alt: list[str] = []  # an empty alt is one: it marks an ornament
    h1_count: int = 0
    alternates: list[tuple[str, str]] = []  # each hreflang with its href
    asks_for_account: bool = False  # its content has a password field, or posts an email address


class Document(msgspec.Struct, array_like=True, gc=False):
    """The text of a page. As in any record, a field may only be added at the end, with a default."""

    title: str
    heading: str  # the main heading, which is also one of the blocks; empty when there is none
    blocks: list[str]  # the main text: paragraphs, items, cells and headings, white space collapsed
    headings: list[str]  # every heading of the main text
    other: str  # text outside the main text: menus, footers, teasers
    sections: list[Section] = []  # in order; the blocks before the first belong to none
    language: str = ""  # of the text, in lower case, such as "de" or "pt-br"; empty if unknown
    code: dict[int, str] = {}  # each code block verbatim, by its first block; every line with text is a block
    hidden: dict[int, str] = {}  # lines of the content that a click or script reveals, by the block before
    comments: str = ""  # what readers wrote under the text, a line for each paragraph
    description: str = ""  # the meta description
    labels: str = ""  # keywords, and what describes the pictures, a line each
    details: list[str] = []  # what else it says of its subject: date lines, bylines, captions, asides
    data: list[tuple[str, str]] = []  # its subject's structured data, such as ("location.name", "Leeds")
    quoted: list[int] = []  # the blocks that quote someone else
    markup: bytes = b""  # an encoded Markup, which few readers need; empty unless the page is HTML
    rows: list[list[int]] = []  # of tables: the first block of each cell, then the block after the row
    surroundings: list[str] = []  # sidebars, banners, buttons, icons and file names; only folding reads them

    @property
    def text(self) -> str:
        return "\n".join(self.blocks)

    @property
    def hidden_text(self) -> str:
        return "\n".join(self.hidden.values())


_decode_document = msgspec.msgpack.Decoder(Document).decode
_decode_markup = msgspec.msgpack.Decoder(Markup).decode


def pack_document(document: Document) -> tuple[bytes, bytes]:
    """A document's key, and the document in MessagePack."""
    packed = msgspec.msgpack.encode(document)
    return xxhash.xxh3_128_digest(packed), packed


def main_hash_of(document: Document) -> bytes:
    """Identifies all of a document but its menus and footers."""
    bare = msgspec.structs.replace(document, other="", markup=b"", surroundings=[])
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode(bare))


def markup_of(document: Document) -> Markup | None:
    return _decode_markup(document.markup) if document.markup else None


def unpack_document(packed: bytes) -> Document:
    return _decode_document(packed)
