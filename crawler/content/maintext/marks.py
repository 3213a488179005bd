"""What the markup says of a text and its words do not: what is struck out, ticked or pictured."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext.notes import address_of, described
from onefold.crawler.content.maintext.outline import Outline, touches
from onefold.store.documents import Document, Mark

# Each item is tried on every element, from its left, so the rarest condition leads.
_MARKED = """s, del, strike, [style*="line-through"], sup, sub, option[selected], meter, progress, ol[start],
    input:is([checked], [value][readonly], [value][disabled]), [aria-label]:is(span, i, svg),
    [title]:empty:is(span, i), i[class]:empty"""
_VALUES = ("aria-label", "value", "start", "title")
_DOWNLOAD = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|epub|ics|zip|[tgx]+z|exe|dmg|mp[34])$", re.I)
_GENERATED_NAME = re.compile(r"[0-9a-f]{20}")
_MOST = 200
_LONGEST = 80
_DEPTH = 3  # how far above an element its link or its line may be


class Marked(NamedTuple):
    kind: Mark
    text: str
    near: str  # words in or beside it, which tell where on the page it is


def marks_in(tree: LexborHTMLParser) -> list[Marked]:
    return list(islice(filter(None, map(_mark_of, tree.css(_MARKED)[: 10 * _MOST])), _MOST))


def own_marks(marks: list[Marked], document: Document) -> list[tuple[str, str]]:
    """Those on what the page says of its subject, unlike the ticked box that opens a menu."""
    blocks = document.blocks
    # Where a row has an empty cell, its words alone do not tell which column they are in.
    gapped = (row for row in document.rows if len(set(row)) < len(row))
    gapped = (row for row in gapped if document.heading not in blocks[row[0] : row[-1]])  # that is a layout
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
    """Of the pictures, frames and downloads beside these blocks. A copy may keep them in another folder."""
    for at, node in page.pictures[:_MOST]:
        if touches(own, at) and not _is_linked(node):
            name = _file_name(address_of(node.attributes))
            # A cache or a build may rename a picture at any time, so then its description speaks for it.
            if not (_GENERATED_NAME.search(name) and described(node)):
                yield name
    for hyperlink in page.hyperlinks:
        is_file = "href" not in hyperlink.attributes or _DOWNLOAD.search(hyperlink.href[-6:])
        if is_file and touches(own, hyperlink.start):
            yield _file_name(hyperlink.href)


def _file_name(address: str) -> str:
    return address.partition("?")[0].rstrip("/").rpartition("/")[2][-_LONGEST:]


def _mark_of(node: LexborNode) -> Marked | None:
    attributes = node.attributes
    if "checked" in attributes:
        kind, text = Mark.TICKED, _short(_label_of(node))
    elif node.tag in ("sup", "sub"):
        # Only after a figure does it change the reading, as in 2¹⁰ and 210. Elsewhere it is a footnote.
        before = node.prev.text()[-1:] if node.prev else ""
        kind, text = Mark.RAISED, _short(node.text()) if before.isdigit() else ""
    elif node.tag in ("s", "del", "strike") or "line-through" in (attributes.get("style") or ""):
        kind, text = Mark.STRUCK, _short(node.text())
    else:
        value = node.text() if node.tag == "option" else next(filter(None, map(attributes.get, _VALUES)), "")
        kind = Mark.ICON if node.tag == "i" and not value else Mark.SHOWN
        text = _short(node.attrs.get("class") or "" if kind is Mark.ICON else value)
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
    """The first text after it, or else that of its line or its table's row."""
    node = box.next
    while node is not None and node.tag != "input":
        if (text := node.text()).strip():
            return text
        node = node.next
    line = box.parent
    return (line.text().strip() or (line.parent or line).text()) if line else ""


def _is_linked(node: LexborNode) -> bool:
    return any(each.tag in ("a", "button") for each in _upwards(node))
