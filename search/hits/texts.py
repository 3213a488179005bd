"""Stored documents made ready for finding words in them. The large ones are kept for the next search."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from onefold.indexer.words import composed
from onefold.search.hits.finding import Section, sections_of
from onefold.store.tables import Tables

_LARGE = 50_000
_KEPT_CHARACTERS = 32_000_000


class PageText(NamedTuple):
    title: Section
    main: list[Section]
    other: list[Section]
    size: int


NO_TEXT = PageText(Section(""), [Section("")], [], 0)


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
        document = tables.document(key)
        main = document.text
        text = PageText(
            Section(composed(document.title or document.heading)),
            sections_of(main),
            sections_of(document.other),
            len(main) + len(document.other),
        )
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
