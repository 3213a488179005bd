"""A page flattened into blocks of text, with the elements that matter as ranges of block numbers."""

from msgspec import Struct
from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]


class Box(Struct, gc=False):
    """An element that holds the blocks from `start` up to `end`."""

    start: int
    end: int
    tag: str
    hints: int
    node: LexborNode | None = None  # kept for headings alone


class Hyperlink(Struct, gc=False):
    """A link, which lies in block `start` or holds the blocks from `start` up to `end`."""

    href: str
    text: str
    start: int
    end: int  # -1 when its text is in no block
    attributes: Attributes


class Script(Struct, gc=False):
    type: str  # in lower case
    code: str


class Element(Struct, gc=False):
    node: LexborNode
    tag: str
    attributes: Attributes
    is_in_frame: bool = False  # It lies in the site's navigation, header or footer.


class Outline(Struct):
    title: str = ""
    language: str = ""
    blocks: list[str] = []
    boxes: list[Box] = []  # in the order of their end tags, so inner ones come first
    labelled: list[Box] = []  # those with hints
    headings: list[Box] = []
    teaser_headings: list[Box] = []  # those that announce other pages, as "You may also like" does
    rows: list[list[int]] = []  # the rows of tables, as in a Document
    terms: list[int] = []  # the blocks that open a defined term
    targets: dict[int, str] = {}  # by block, the last id or name that stands before or in it
    permalinks: dict[int, str] = {}  # by block, the href of its permalink mark
    code_blocks: list[Box] = []
    verbatim: dict[int, str] = {}  # the text of the code blocks as written, by its first block
    pictures: list[tuple[int, LexborNode]] = []  # with the block that they stand before or in
    passwords: list[tuple[int, LexborNode]] = []  # password fields, likewise
    hyperlinks: list[Hyperlink] = []
    ids: list[str] = []  # every id and <a name>, in the furniture too
    notable: list[Element] = []  # whatever may be a control, a mark or an image, in the furniture too
    asides: list[str] = []  # visible text that is in no block: skimmed furniture, and ruby annotations
    skimmed_lines: list[str] = []  # lines of that furniture that may be about the page's subject
    skimmed_links: list[LexborNode] = []
    unread_links: list[LexborNode] = []  # in the parts that the owner wants left out
    was_skimmed: bool = False
    metas: list[Attributes] = []  # of the meta and link elements
    base: str | None = None  # the href of the first <base> that has one
    head_metas: int = 0  # how many of those are in the head
    noscript_metas: set[int] = set()  # which of them are inside <noscript>
    scripts: list[Script] = []
    onload: str = ""  # the body's handler
    times: list[tuple[int, LexborNode]] = []  # with their block
    has_empty_container: bool = False  # an element meant for the content is empty
    has_mount_point: bool = False  # one of those is named as the place of a script's application


def holds(outer: Box, inner: Box | None) -> bool:
    return inner is not None and outer.start <= inner.start and inner.end <= outer.end


def both(first: bytearray, second: bytearray) -> bytearray:
    """The blocks that are marked in each."""
    return bytearray((int.from_bytes(first) & int.from_bytes(second)).to_bytes(len(first)))


def either(first: bytearray, second: bytearray) -> bytearray:
    return bytearray((int.from_bytes(first) | int.from_bytes(second)).to_bytes(len(first)))


def without(first: bytearray, second: bytearray) -> bytearray:
    return bytearray((int.from_bytes(first) & ~int.from_bytes(second)).to_bytes(len(first)))


def touches(marks: bytearray, at: int) -> bool:
    """Whether this block or the one before it is marked, or no block is."""
    return marks.find(1, max(at - 1, 0), at + 1) >= 0 or 1 not in marks


def mark(marks: bytearray, start: int, end: int) -> None:
    marks[start:end] = b"\1" * (end - start)


def clear(marks: bytearray, start: int, end: int) -> None:
    """Unmark a range of blocks."""
    if start < end:
        marks[start:end] = bytes(end - start)
