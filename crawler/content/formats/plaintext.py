"""Make a document of plain text: paragraphs, under the first line if that looks like a heading."""

import re

from onefold.store.documents import Document

_HEADING_CHARACTERS = 100
_PARAGRAPH_LINES = 40  # more lines than this without a gap are a listing, and each is a block
_LETTER = re.compile(r"\w")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")


def document_of_text(text: str, title: str = "") -> Document:
    lines = [" ".join(line.split()) for line in _CONTROLS.sub("", text).splitlines()]
    first = next((number for number, line in enumerate(lines) if _LETTER.search(line)), len(lines))
    heading = ""
    if _is_heading(lines[first : first + 2]) and any(map(_LETTER.search, lines[first + 1 :])):
        heading = lines[first].strip("#= ")
        lines = lines[first + 1 :]
    blocks = [heading] if heading else []
    paragraph: list[str] = []
    for line in (*lines, ""):
        if _LETTER.search(line):
            paragraph.append(line)
        elif paragraph:
            blocks += paragraph if len(paragraph) > _PARAGRAPH_LINES else [" ".join(paragraph)]
            paragraph = []
    return Document(title or heading, heading, blocks, [heading] if heading else [], "")


def _is_heading(lines: list[str]) -> bool:
    if len(lines) < 2 or len(lines[0]) > _HEADING_CHARACTERS or lines[0].endswith((".", ",", ";", "。")):
        return False
    return not _LETTER.search(lines[1]) or len(lines[0]) < 0.7 * len(lines[1])
