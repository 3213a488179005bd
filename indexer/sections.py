"""Cuts a document into the sections that are ranked, embedded and linked to."""

from itertools import pairwise
from typing import NamedTuple

from onefold.store.documents import UNTITLED, Document, Section

MAX_SECTIONS = 2**16
"""Of one document. The last takes the rest."""


class Passage(NamedTuple):
    """A section's text."""

    heading: str  # empty for the opening, and for a page of a PDF
    body: str  # with what a click reveals there
    anchor: str


def passages_of(document: Document) -> list[Passage]:
    """At least one, and together the whole main text."""
    blocks, sections = document.blocks, document.sections[: MAX_SECTIONS - 1]
    if not sections or sections[0].start:
        sections = [Section(0, "", UNTITLED), *sections]
    if document.hidden:
        blocks = list(blocks) or [""]
        for before, lines in document.hidden.items():
            blocks[min(max(before, 0), len(blocks) - 1)] += f"\n{lines}"
    passages = []
    for section, following in pairwise([*sections, Section(len(blocks), "", UNTITLED)]):
        text = "\n".join(blocks[section.start : following.start])
        heading, _, body = text.partition("\n") if section.level != UNTITLED else ("", "", text)
        passages.append(Passage(heading, body, section.anchor))
    return passages


def aside_of(document: Document) -> str:
    """What is said of a page outside its main text, and is no menu."""
    return "\n".join(filter(None, (document.description, document.labels, document.comments)))


def section_key(page: int, section: int) -> int:
    return page * MAX_SECTIONS + section


def split_key(key: int) -> tuple[int, int]:
    """The page's number and the section's."""
    return divmod(key, MAX_SECTIONS)
