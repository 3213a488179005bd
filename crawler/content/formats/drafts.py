"""What every reader of a document file fills in, and the reasons why it may be unable to."""

import re
from dataclasses import dataclass, field

from onefold.store.documents import Document, Section

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_LETTER = re.compile(r"\w")
_NO_TITLE = re.compile(
    r"untitled(?: \w+)?|(?:word )?document\d*|(?:powerpoint )?presentation\d*|slide 1"
    r"|.*\.(?:doc[xm]?|xls[xm]?|ppt[xm]?|od[tsp]|dvi|tex|rtf|indd|pdf|ps)",
    re.IGNORECASE,
)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8})*")
_TITLE_CHARACTERS = 100


class BadFileError(Exception):
    """The file is damaged, or locked with a password."""


class ScannedError(Exception):
    """The file has pictures of its text, and no text."""


@dataclass(slots=True)
class Draft:
    title: str = ""  # from the file's properties
    language: str = ""
    description: str = ""
    dates: list[str] = field(default_factory=list)  # the most telling first
    links: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    code: dict[int, str] = field(default_factory=dict)
    margins: list[str] = field(default_factory=list)  # running heads and feet
    labels: list[str] = field(default_factory=list)
    rows: list[list[int]] = field(default_factory=list)
    _cells: list[int] = field(default_factory=list)

    def add(self, text: str, level: int = 0) -> None:
        """A paragraph, an item or a cell; or a heading, if it has a level."""
        if not _LETTER.search(text):
            return
        block = clean(text)
        if level:
            self.sections.append(Section(len(self.blocks), "", min(level, 6)))
            self.headings.append(block)
        self.blocks.append(block)

    def begin_cell(self) -> None:
        self._cells.append(len(self.blocks))

    def end_row(self) -> None:
        while self._cells[-1:] == [len(self.blocks)]:
            self._cells.pop()
        if len(self._cells) > 1:
            self.rows.append([*self._cells, len(self.blocks)])
        self._cells.clear()

    def add_code(self, listing: str) -> None:
        if lines := list(filter(None, map(clean, listing.splitlines()))):
            self.code[len(self.blocks)] = _CONTROLS.sub("", listing).strip("\n")
            self.blocks += lines

    def document(self) -> Document:
        heading = self._heading()
        title, language = clean(self.title), self.language.strip().lower().replace("_", "-")
        return Document(
            heading if not title or _NO_TITLE.fullmatch(title) else title,
            heading,
            self.blocks,
            self.headings,
            _lines(self.margins),
            sections=self.sections,
            language=language if _LANGUAGE.fullmatch(language) else "",
            code=self.code,
            description=clean(self.description),
            labels=_lines(self.labels),
            rows=self.rows,
        )

    def _heading(self) -> str:
        """The first block, if it is a heading or reads like one: authors often just make a title bold."""
        if not self.blocks or 0 in self.code:
            return ""
        first = self.blocks[0]
        return first if self.headings[:1] == [first] or (self.blocks[1:] and reads_as_title(first)) else ""


def reads_as_title(line: str) -> bool:
    return len(line) <= _TITLE_CHARACTERS and not line.endswith((".", ",", ";", "。"))


def clean(text: str) -> str:
    return " ".join(_CONTROLS.sub("", text).split())


def _lines(texts: list[str]) -> str:
    return "\n".join(filter(None, dict.fromkeys(map(clean, texts))))
