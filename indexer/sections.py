"""Cuts a document into the sections that are ranked, embedded and linked to."""

from collections.abc import Iterator
from typing import NamedTuple

from onefold.store.documents import UNTITLED, Document, Section

MAX_SECTIONS = 2**16
"""Of one document. The last takes the rest."""


class Passage(NamedTuple):
    """A section's text."""

    heading: str  # empty for the opening, and for a page of a PDF
    body: str  # with what a click reveals there; the first also has the page's details
    anchor: str


class Passages:
    """At least one, and together the whole main text. Each is put together only when it is asked for."""

    def __init__(self, document: Document) -> None:
        self._blocks, self._sections = document.blocks, document.sections[: MAX_SECTIONS - 1]
        self._details = document.details
        if not self._sections or self._sections[0].start:
            self._sections = [Section(0, "", UNTITLED), *self._sections]
        if document.hidden:
            self._blocks = list(self._blocks) or [""]
            for before, lines in document.hidden.items():
                self._blocks[min(max(before, 0), len(self._blocks) - 1)] += f"\n{lines}"

    def __len__(self) -> int:
        return len(self._sections)

    def __iter__(self) -> Iterator[Passage]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, number: int) -> Passage:
        section, *following = self._sections[number : number + 2]
        text = "\n".join(self._blocks[section.start : following[0].start if following else None])
        heading, _, body = text.partition("\n") if section.level != UNTITLED else ("", "", text)
        if not number and self._details:
            body = "\n".join(filter(None, (body, *self._details)))
        return Passage(heading, body, section.anchor)


def aside_of(document: Document) -> str:
    """What is said of a page outside its main text, and is no menu."""
    values = dict.fromkeys(value for _, value in document.data)
    return "\n".join(filter(None, (document.description, document.labels, document.comments, *values)))


def section_key(page: int, section: int) -> int:
    return page * MAX_SECTIONS + section


def split_key(key: int) -> tuple[int, int]:
    """The page's number and the section's."""
    return divmod(key, MAX_SECTIONS)
