"""How close pages are to a query in meaning."""

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from onefold.indexer.meaning.loading import NoMeaningError, needing_the_extra
from onefold.indexer.sections import split_key
from onefold.indexer.settings import IndexSettings
from onefold.indexer.sources import searchable_content
from onefold.search.query.lexicon import Lexicon
from onefold.store.tables import Tables

if TYPE_CHECKING:
    from onefold.indexer.meaning.model import Model
    from onefold.indexer.meaning.vectors import VectorReader

_NEAREST_SECTIONS = 100
_NEAREST_PAGES = 20
_LEAST_COSINE = 0.35  # of a page that is a hit by its meaning alone


class Closeness:
    """Serves one search."""

    def __init__(
        self, tables: Tables, model: "Model", vectors: "VectorReader", text: str, public: bool
    ) -> None:
        self._tables = tables
        self._vectors = vectors
        self._public_only = public
        self._query = model.embed_query(text)
        self._model = model
        self.sections = cache(self._sections)

    def of(self, page: int) -> float:
        return max([0.0, *self.sections(page)])

    def is_close(self, page: int) -> bool:
        return self.of(page) >= _LEAST_COSINE

    def nearest(self, words: list[str], lexicon: Lexicon) -> list[int]:
        """The pages that are close enough to be hits.

        A model finds something close to any string, so most words must be known to it or to a page.
        """
        telling = [word for word in words if not lexicon.is_stop_word(word)]
        if 2 * sum(1 for word in telling if lexicon.is_known(word) or self._model.knows(word)) <= len(
            telling
        ):
            return []
        pages = dict.fromkeys(
            split_key(key)[0] for key in self._vectors.nearest(self._query, _NEAREST_SECTIONS)
        )
        return [page for page in list(pages)[:_NEAREST_PAGES] if self.is_close(page)]

    def _sections(self, page: int) -> list[float]:
        """The cosine of each section, or none if the page has changed since it was embedded.

        Some models give unrelated texts 0.7, so it is scaled to be 0 at what the model gives by chance.
        """
        embedded = self._tables.embedded.get(page)
        seen = embedded and searchable_content(self._tables.pages[page])
        if (
            not (embedded and seen)
            or seen.document != embedded[0]
            or (self._public_only and page in self._tables.pages.private)
        ):
            return []
        chance = self._model.chance
        return [
            (each - chance) / (1 - chance)
            for each in self._vectors.cosines(self._tables, embedded[1], self._query)
        ]


class Meaning:
    """Loads a folder's model when it is first needed. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._loaded: tuple[Model, VectorReader] | None = None

    def closeness(self, tables: Tables, text: str, *, public_only: bool) -> Closeness | None:
        """None if the folder is searched by words alone. Raises NoMeaningError if that is not by choice."""
        settings = tables.recall("index", IndexSettings)
        if not (settings and settings.semantic and text):
            return None
        with self._lock:
            if self._loaded is None or self._loaded[0].name != settings.model:
                with needing_the_extra():
                    from onefold.indexer.meaning.model import Model
                    from onefold.indexer.meaning.vectors import VectorReader

                self._loaded = Model(settings.model, download=False), VectorReader(self._folder)
            model, vectors = self._loaded
        if tables.recall("embedded-with", str) != model.identity or not len(tables.embedded):
            raise NoMeaningError("No page is embedded yet. Run `onefold crawl` to go on with that.")
        return Closeness(tables, model, vectors, text, public_only)
