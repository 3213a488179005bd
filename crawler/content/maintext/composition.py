"""Make the document of a page, once each of its blocks has a role."""

import re
from itertools import accumulate, compress, count
from urllib.parse import unquote

from msgspec import Struct
from selectolax.lexbor import LexborNode

from onefold.crawler.content.maintext.headline import plain_headline
from onefold.crawler.content.maintext.notes import described
from onefold.crawler.content.maintext.outline import Box, Outline, both, clear, mark, touches, without
from onefold.store.documents import TERM, Document, Section

_LETTER = re.compile(r"\w")
_LETTER_OR_ICON = re.compile(r"[\w\u2600-\u27bf\u2b50]")  # such as stars and ticks
_FOR_SCRIPTS = re.compile(r"""[{\[]\s*+[{\["']|[!-~]{24,}$""")  # JSON, or a token
_BLANK_LINES = re.compile(r"\A\s*\n")
_BLOCKS_A_CELL = 5  # A row with more blocks than this for each cell only lays out the page.
_WRAPPERS = 3  # how far above a heading the element with its id may be


class BlockRoles(Struct, frozen=True):
    """What each block of an outline is. The arrays hold a 1 for each block that is so."""

    kept: bytearray  # main text
    details: bytearray
    visible: bytearray
    content: bytearray  # where the page's own text lies, whether it is shown or not
    comments: list[Box]
    headline: Box | None


def compose(page: Outline, roles: BlockRoles) -> tuple[Document, list[LexborNode]]:
    """The document, and the pictures that belong to its content."""
    kept = roles.kept
    blocks, shown, headings = _join_headings(page, kept)
    places = list(accumulate(shown, initial=0))  # Each block's number in the main text.
    main = list(compress(blocks, shown))
    headline = next((first for first, box in headings if box is roles.headline), None)
    names = [blocks[first] for first, _ in headings]
    if headline is not None:
        heading = blocks[headline]
    else:
        heading = names[0] if names else plain_headline(main, page.title)

    rest = without(bytearray(b"\1") * len(kept), kept)
    comments = both(rest, _written_by_readers(page, roles.comments))
    hidden = both(rest, without(roles.content, roles.visible))
    other = without(without(without(rest, comments), hidden), roles.details)
    pictures, ornaments = _sort_pictures(page, roles)
    labels = dict.fromkeys(map(described, pictures))
    asides = filter(_LETTER.search, (*page.asides, *map(described, ornaments)))
    document = Document(
        title=page.title,
        heading=heading,
        blocks=main,
        headings=names,
        other="\n".join([*_lines(page, other, roles.visible), *asides]),
        sections=_sections(page, headings, shown, places),
        code=_code(page, blocks, shown, places),
        hidden=_by_place(page, hidden, places),
        comments="\n".join(compress(page.blocks, comments)),
        labels="\n".join(label for label in labels if label and label != heading),
        details=list(filter(_LETTER_OR_ICON.search, compress(page.blocks, roles.details))),
        quoted=_quoted(page, places),
        rows=_rows(page, places),
    )
    return document, pictures


def _sort_pictures(page: Outline, roles: BlockRoles) -> tuple[list[LexborNode], list[LexborNode]]:
    """The pictures in or next to the content, and those of the furniture."""
    pictures, ornaments = list[LexborNode](), list[LexborNode]()
    for at, node in page.pictures:
        (pictures if touches(roles.content, at) else ornaments).append(node)
    return pictures, ornaments


def _join_headings(page: Outline, kept: bytearray) -> tuple[list[str], bytearray, list[tuple[int, Box]]]:
    """Make one block of each heading that has several.

    Returns the blocks, a mark for each that is left in the main text, and each heading with its block.
    """
    blocks, shown = page.blocks.copy(), kept.copy()
    headings = []
    for box in page.headings:
        first = shown.find(1, box.start, box.end)
        if first < 0:
            continue
        if box.end - first > 1:
            blocks[first] = " ".join(compress(blocks[first : box.end], shown[first : box.end]))
            clear(shown, first + 1, box.end)
        headings.append((first, box))
    return blocks, shown, headings


def _sections(
    page: Outline, headings: list[tuple[int, Box]], shown: bytearray, places: list[int]
) -> list[Section]:
    sections = {
        at: Section(places[at], anchor, TERM)
        for at in page.terms
        if shown[at : at + 1] == b"\1" and (anchor := _permalink(page, at) or page.targets.get(at))
    }
    previous_end = 0
    for first, box in headings:
        if shown[first]:
            sections[first] = Section(places[first], _anchor(page, box, previous_end), int(box.tag[1]))
        previous_end = box.end
    return [sections[at] for at in sorted(sections)]


def _anchor(page: Outline, heading: Box, previous_end: int) -> str:
    """The fragment that opens the page at a heading, wherever the page's generator put it."""
    node = heading.node
    assert node is not None
    if anchor := node.id:
        return anchor
    for at in range(heading.start, heading.end):
        if anchor := _permalink(page, at) or page.targets.get(at):
            return anchor
    # Its wrapper may open with a line or two of its own, such as a number or a link to the source.
    above = [page.targets.get(at) for at in range(max(heading.start - 2, previous_end), heading.start)]
    for _ in range(_WRAPPERS if any(above) else 0):
        node = node.parent or node
        if node.id and node.id in above:
            return node.id
    return ""


def _permalink(page: Outline, at: int) -> str:
    return unquote(page.permalinks[at].partition("#")[2]) if at in page.permalinks else ""


def _code(page: Outline, blocks: list[str], shown: bytearray, places: list[int]) -> dict[int, str]:
    code = {}
    for box in page.code_blocks:
        pieces = [page.verbatim[at] for at in range(box.start, box.end) if at in page.verbatim and shown[at]]
        text = _BLANK_LINES.sub("", "\n".join(map(str.rstrip, pieces)))
        lines = sum(1 for line in text.splitlines() if line.strip())
        is_intact = blocks[box.start : box.end] == page.blocks[box.start : box.end]  # No heading joined them.
        if text and is_intact and lines == places[box.end] - places[box.start]:
            code[places[box.start]] = text
    return code


def _written_by_readers(page: Outline, comments: list[Box]) -> bytearray:
    marks = bytearray(len(page.blocks))
    for box in comments:
        mark(marks, box.start, box.end)
    for box in page.labelled if comments else ():
        if box.tag in ("form", "nav", "button"):
            clear(marks, box.start, box.end)
    return marks


def _rows(page: Outline, places: list[int]) -> list[list[int]]:
    rows = ([places[at] for at in row] for row in page.rows)
    return [row for row in rows if 0 < row[-1] - row[0] <= _BLOCKS_A_CELL * len(row)]


def _quoted(page: Outline, places: list[int]) -> list[int]:
    quotations = (box for box in page.boxes if box.tag == "blockquote")
    return sorted({at for box in quotations for at in range(places[box.start], places[box.end])})


def _lines(page: Outline, marks: bytearray, visible: bytearray) -> list[str]:
    """The marked blocks, but for the data that a page hides for its scripts."""
    lines = compress(zip(page.blocks, visible, strict=True), marks)
    return [text for text, is_visible in lines if is_visible or not _FOR_SCRIPTS.match(text)]


def _by_place(page: Outline, hidden: bytearray, places: list[int]) -> dict[int, str]:
    lines: dict[int, list[str]] = {}
    for at in compress(count(), hidden) if 1 in hidden else ():
        if _LETTER.search(text := page.blocks[at]) and not _FOR_SCRIPTS.match(text):
            lines.setdefault(max(places[at] - 1, 0), []).append(text)
    return {place: "\n".join(texts) for place, texts in lines.items()}
