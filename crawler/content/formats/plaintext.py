"""Make a document of plain text: paragraphs, under the first line if that looks like a heading."""

import re

from onefold.crawler.content.formats.drafts import clean, reads_as_title
from onefold.store.documents import Document

_PARAGRAPH_LINES = 40  # more lines than this without a gap are a listing, and each is a block
_RULE = re.compile(r"[-=~*_#]{3,}")  # under a heading, or between two parts
_LETTER = re.compile(r"\w")


def document_of_text(text: str) -> Document:
    heading, blocks = paragraphs_of(text)
    document = Document(heading, heading, blocks, [heading] if heading else [], "")
    # A line such as a closing brace is no block, yet two files that differ in one are not the same.
    wordless = (clean(line) for line in text.splitlines() if not _LETTER.search(line))
    if signs := " ".join(line for line in wordless if line and not _RULE.fullmatch(line)):
        document.data = [("lines without words", signs)]
    return document


def paragraphs_of(text: str) -> tuple[str, list[str]]:
    """The heading, or "", and all the blocks."""
    lines = list(map(clean, text.splitlines()))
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
    return heading, blocks


def _is_heading(lines: list[str]) -> bool:
    if len(lines) < 2 or not reads_as_title(lines[0]):
        return False
    return not _LETTER.search(lines[1]) or len(lines[0]) < 0.7 * len(lines[1])
