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


class Anchor(Struct, gc=False):
    """A link, which lies in block `start` or holds the blocks from `start` up to `end`."""

    href: str
    text: str
    start: int
    end: int  # -1 when its text is in no block
    attributes: Attributes


class Outline(Struct):
    title: str = ""
    blocks: list[str] = []
    boxes: list[Box] = []  # in the order of their end tags, so inner ones come first
    labelled: list[Box] = []  # those with hints
    headings: list[Box] = []
    anchors: list[Anchor] = []
    asides: list[str] = []  # visible text that is in no block: skimmed furniture, and ruby annotations
    skimmed_links: list[LexborNode] = []
    was_skimmed: bool = False
    metas: list[LexborNode] = []  # meta, link and base elements
    head_metas: int = 0  # how many of those are in the head
    noscript_metas: set[int] = set()  # which of them are inside <noscript>
    scripts: list[LexborNode] = []
    times: list[tuple[int, LexborNode]] = []  # with their block
    has_vacancy: bool = False  # an element meant for the content is empty


def holds(outer: Box, inner: Box | None) -> bool:
    return inner is not None and outer.start <= inner.start and inner.end <= outer.end


def clear(marks: bytearray, start: int, end: int) -> None:
    """Unmark a range of blocks."""
    if start < end:
        marks[start:end] = bytes(end - start)
