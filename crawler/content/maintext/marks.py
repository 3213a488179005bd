"""What the markup says of a text and its words do not: what is struck out, ticked, raised or pictured."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext.notes import described
from onefold.crawler.content.maintext.outline import Outline, touches
from onefold.store.documents import Document, Mark

_MARKED = 's,del,strike,[style*="line-through"],input[type=checkbox][checked],sup,sub'
_MOST = 200
_LONGEST = 80
_PICTURE_DEPTH = 3  # how far above a picture its link may be


def marks_in(tree: LexborHTMLParser) -> list[tuple[str, str]]:
    """Each kind of mark with the text that bears it, anywhere on the page."""
    return list(islice(filter(None, map(_mark_of, tree.css(_MARKED))), _MOST))


def own_marks(marks: list[tuple[str, str]], document: Document) -> list[tuple[str, str]]:
    """Those on what the page says of its subject, unlike the ticked box that opens a menu."""
    if not marks:
        return []
    said = "".join(f"{document.text}{document.hidden_text}{''.join(document.details)}".split())
    return [(kind, text) for kind, text in marks if text.replace(" ", "") in said]


def pictured(page: Outline, own: bytearray) -> Iterator[tuple[str, str]]:
    """The words for the pictures beside these blocks. One in a link stands for another page, or is an ad."""
    for at, node in page.pictures[:_MOST]:
        if touches(own, at) and (text := described(node)) and not _is_linked(node):
            yield "picture", text


def _mark_of(node: LexborNode) -> tuple[str, str] | None:
    if node.tag == "input":
        kind, text = Mark.TICKED, _label_of(node)
    elif node.tag in ("sup", "sub"):
        # Only after a figure does it change the reading, as in 2¹⁰ and 210. Elsewhere it is a footnote.
        before = node.prev.text()[-1:] if node.prev else ""
        kind, text = Mark.RAISED, node.text() if before.isdigit() else ""
    else:
        kind, text = Mark.STRUCK, node.text()
    words = " ".join(text[: 4 * _LONGEST].split())[:_LONGEST]
    return (kind.value, words) if words else None


def _label_of(box: LexborNode) -> str:
    """The first text after it, or else that of its line or its table's row."""
    node = box.next
    while node is not None and node.tag != "input":
        if (text := node.text()).strip():
            return text
        node = node.next
    line = box.parent
    return (line.text().strip() or (line.parent or line).text()) if line else ""


def _is_linked(picture: LexborNode) -> bool:
    node: LexborNode | None = picture
    for _ in range(_PICTURE_DEPTH):
        node = node.parent if node else None
        if node is not None and node.tag == "a":
            return True
    return False
