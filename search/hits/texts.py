"""Stored documents made ready for finding words in them. The large ones are kept for the next search."""

import threading
from collections import OrderedDict
from functools import cached_property
from urllib.parse import quote

from onefold.indexer.sections import Passage, Passages, aside_of
from onefold.indexer.words import composed
from onefold.search.hits.finding import Stretch, stretches_of
from onefold.store.documents import Document
from onefold.store.tables import Tables

_LARGE = 20_000
_KEPT_CHARACTERS = 32_000_000
_PAGE = "page="


class PageText:
    def __init__(self, document: Document) -> None:
        self.title = Stretch(composed(document.title or document.heading))
        self.passages = Passages(document)
        self._passages: dict[int, Passage] = {}
        self.size = sum(map(len, document.blocks)) + len(document.other)
        self.is_paged = self.passage(0).anchor.startswith(_PAGE)
        self.main_heading = document.heading
        self._document = document
        self._sections: dict[int, list[Stretch]] = {}

    @cached_property
    def main(self) -> list[Stretch]:
        return [stretch for number in range(len(self.passages)) for stretch in self.section(number)]

    @cached_property
    def other(self) -> list[Stretch]:
        return [*stretches_of(aside_of(self._document)), *stretches_of(self._document.other)]

    @cached_property
    def outline(self) -> list[str]:
        """Two texts with the same outline number their sections alike."""
        return [each.heading for each in self.passages]

    def passage(self, number: int) -> Passage:
        if number not in self._passages:
            self._passages[number] = self.passages[number]
        return self._passages[number]

    def section(self, number: int) -> list[Stretch]:
        if number not in self._sections:
            heading, body, _ = self.passage(number)
            if not body and number + 1 < len(self.passages):  # a bare heading is shown with what it heads
                body = "\n".join(self.passage(number + 1)[:2])
            self._sections[number] = stretches_of(f"{heading}\n{body}".strip("\n"), number)
        return self._sections[number]

    def heading(self, number: int) -> str:
        """Empty for the top of the page."""
        heading, _, anchor = self.passage(number)
        if not heading and anchor.startswith(_PAGE):
            return f"Page {anchor.removeprefix(_PAGE)}"
        return "" if heading == self.main_heading else heading

    def link(self, number: int, url: str) -> str:
        """A URL that is a route of its own keeps its fragment."""
        anchor = self.passage(number).anchor if self.heading(number) and "#" not in url else ""
        return f"{url}#{quote(anchor, safe='!$&()*+,/:;=?@')}" if anchor else url


NO_TEXT = PageText(Document("", "", [], [], ""))


class Texts:
    def __init__(self) -> None:
        self._kept: OrderedDict[bytes, PageText] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def load(self, tables: Tables, key: bytes) -> PageText:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        text = PageText(tables.document(key))
        if text.size >= _LARGE:
            self._keep(key, text)
        return text

    def _keep(self, key: bytes, text: PageText) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = text
                self._size += text.size
            while self._size > _KEPT_CHARACTERS:
                self._size -= self._kept.popitem(last=False)[1].size
