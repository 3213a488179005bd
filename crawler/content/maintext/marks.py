"""What only a page's markup tells, and not its words: what is struck out, ticked or pictured."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from onefold.crawler.content.maintext.notes import address_of, described
from onefold.crawler.content.maintext.outline import Element, Outline, touches
from onefold.store.documents import Document, Mark

_ALWAYS_MARKS = frozenset(("s", "del", "strike", "sup", "sub", "meter", "progress"))
_VALUES = ("aria-label", "value", "start", "title")
_SUFFIXES = "pdf doc docx xls xlsx ppt pptx odt ods odp csv epub ics zip gz tgz xz txz exe dmg mp3 mp4"
_DOWNLOADS = frozenset(_SUFFIXES.split())
_GENERATED_NAME = re.compile(r"[0-9a-f]{20}")
_MOST = 200
_LONGEST = 80
_DEPTH = 3  # how far above an element its link or its line may be


class Marked(NamedTuple):
    kind: Mark
    text: str
    near: str  # words in or beside it, which tell where on the page it is


def marks_of(page: Outline, document: Document) -> list[tuple[str, str]]:
    """The marks on what the page says of its subject. The ticked box that opens a menu is not one."""
    marked = islice(filter(_is_marked, page.notable), 10 * _MOST)
    marks = list(islice(filter(None, map(_mark_of, marked)), _MOST))
    blocks = document.blocks
    # Where a row has an empty cell, its words alone do not tell which column they are in.
    gapped = (row for row in document.rows if len(set(row)) < len(row))
    # A row that holds the main heading only lays out the page.
    gapped = (row for row in gapped if document.heading not in blocks[row[0] : row[-1]])
    rows = [" | ".join(" ".join(blocks[a:b]) for a, b in pairwise(row)) for row in islice(gapped, _MOST)]
    lines = [*blocks, *document.hidden.values(), *document.details] if marks else []
    said = _without_spaces("".join(lines))
    own = [(kind.value, text) for kind, text, near in marks if _without_spaces(near) in said]
    return own + [(Mark.ROW.value, row[: 2 * _LONGEST]) for row in rows]


def _without_spaces(lines: str) -> bytes:
    return lines.encode().translate(None, b" \n")


def pictured(page: Outline, own: bytearray) -> Iterator[tuple[str, str]]:
    """The words for the pictures beside these blocks. One in a link stands for another page, or is an ad."""
    for at, node in page.pictures[:_MOST]:
        if touches(own, at) and (text := described(node)) and not _is_linked(node):
            yield "picture", text


def file_names(page: Outline, own: bytearray) -> Iterator[str]:
    """The names of the pictures, frames and downloads beside these blocks. A copy may change their folder."""
    for at, node in page.pictures[:_MOST]:
        if touches(own, at) and not _is_linked(node):
            name = _file_name(address_of(node.attributes))
            # A cache or a build may rename a picture at any time, so then its description speaks for it.
            if not (_GENERATED_NAME.search(name) and described(node)):
                yield name
    for hyperlink in page.hyperlinks:
        is_download = hyperlink.href.rpartition(".")[2].lower() in _DOWNLOADS
        if (is_download or "href" not in hyperlink.attributes) and touches(own, hyperlink.start):
            yield _file_name(hyperlink.href)


def _file_name(address: str) -> str:
    return address.partition("?")[0].rstrip("/").rpartition("/")[2][-_LONGEST:]


def _is_marked(element: Element) -> bool:
    tag, attributes = element.tag, element.attributes
    if element.is_in_frame:
        return False
    if tag in _ALWAYS_MARKS or "line-through" in (attributes.get("style") or ""):
        return True
    if tag == "input":
        is_fixed = "readonly" in attributes or "disabled" in attributes
        return "checked" in attributes or (is_fixed and "value" in attributes)
    if tag in ("span", "i", "svg"):
        is_named = (tag != "svg" and "title" in attributes) or (tag == "i" and "class" in attributes)
        return "aria-label" in attributes or (is_named and element.node.first_child is None)
    return (tag == "option" and "selected" in attributes) or (tag == "ol" and "start" in attributes)


def _mark_of(element: Element) -> Marked | None:
    node, tag, attributes = element.node, element.tag, element.attributes
    if "checked" in attributes:
        kind, text = Mark.TICKED, _short(_label_of(node))
    elif tag in ("sup", "sub"):
        # Only after a figure does it change the reading, as in 2¹⁰ and 210. Elsewhere it is a footnote.
        before = node.prev.text()[-1:] if node.prev else ""
        kind, text = Mark.RAISED, _short(node.text()) if before.isdigit() else ""
    elif tag in ("s", "del", "strike") or "line-through" in (attributes.get("style") or ""):
        kind, text = Mark.STRUCK, _short(node.text())
    else:
        value = node.text() if tag == "option" else next(filter(None, map(attributes.get, _VALUES)), "")
        kind = Mark.ICON if tag == "i" and not value else Mark.SHOWN
        text = _short(attributes.get("class") or "" if kind is Mark.ICON else value)
        near = _words_beside(node) if text and not _is_linked(node) else ""
        return Marked(kind, text, near) if near else None
    return Marked(kind, text, text) if text else None


def _short(text: str) -> str:
    return " ".join(text[: 4 * _LONGEST].split())[:_LONGEST]


def _words_beside(node: LexborNode) -> str:
    """The first words of a list, or else the nearest ones before an element or after it."""
    if node.tag == "ol":
        return _short(node.text())[: _LONGEST // 4]
    for holder in _upwards(node.parent if node.tag == "option" else node):
        for step in ("prev", "next"):
            other = getattr(holder, step)
            other = getattr(other, step) if other is not None and not other.text().strip() else other
            if other is not None and (text := _short(other.text())):
                return text[: _LONGEST // 4]
    return ""


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    for _ in range(_DEPTH + 1):
        if node is not None:
            yield node
            node = node.parent


def _label_of(box: LexborNode) -> str:
    """The first text after a ticked box, or else that of its line or its table's row."""
    node = box.next
    while node is not None and node.tag != "input":
        if (text := node.text()).strip():
            return text
        node = node.next
    line = box.parent
    return (line.text().strip() or (line.parent or line).text()) if line else ""


def _is_linked(node: LexborNode) -> bool:
    return any(each.tag in ("a", "button") for each in _upwards(node))
