"""Cuts a document into the sections that are scored, embedded and linked to."""

from onefold.store.documents import UNTITLED, Document, Section

MAX_SECTIONS = 2**16
"""Of one document. The last takes the rest."""
NO_DOCUMENT = Document("", "", [], [], "")


def outline_of(document: Document) -> tuple[list[str], list[Section]]:
    """The blocks of the main text, and sections that cover them all. There is at least one of each.

    What a click reveals is added to the block before it, and the page's details to the first section.
    """
    blocks = list(document.blocks) or [""]
    sections = [each for each in document.sections[: MAX_SECTIONS - 1] if each.start < len(blocks)]
    if not sections or sections[0].start:
        sections.insert(0, Section(0, "", UNTITLED))
    last_of_first = (sections[1].start if len(sections) > 1 else len(blocks)) - 1
    for before, lines in (*document.hidden.items(), *((last_of_first, each) for each in document.details)):
        blocks[min(max(before, 0), len(blocks) - 1)] += f"\n{lines}"
    return blocks, sections


def headings_of(document: Document) -> str:
    """A line for each distinct heading and defined term."""
    starts = (each.start for each in document.sections if each.level != UNTITLED)
    terms = (block for start in starts for block in document.blocks[start : start + 1])
    return "\n".join(dict.fromkeys([*document.headings, *terms]))


def side_text_of(document: Document) -> str:
    """What is said of a page outside its main text, and is no menu."""
    values = dict.fromkeys(value for _, value in document.data)
    return "\n".join(filter(None, (document.description, document.labels, document.comments, *values)))
