"""How close pages are to a query in meaning."""

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from onefold.indexer.meaning.loading import NoMeaningError, needing_the_extra
from onefold.indexer.sections import MAX_SECTIONS
from onefold.indexer.settings import IndexSettings
from onefold.indexer.sources import searchable_content
from onefold.search.hits.catalog import Catalog
from onefold.search.query.lexicon import Lexicon

if TYPE_CHECKING:
    from onefold.indexer.meaning.model import Model
    from onefold.indexer.meaning.vectors import VectorReader

MEANING_WEIGHT = 4.0
_NEAREST_SECTIONS = 100
_NEAREST_PAGES = 20
_LEAST_CLOSENESS = 0.35  # of a page that is a hit by its meaning alone


class Closeness:
    """Serves one search."""

    def __init__(self, catalog: Catalog, model: "Model", vectors: "VectorReader", text: str) -> None:
        self._catalog, self._model, self._vectors = catalog, model, vectors
        self._query = model.embed_query(text)
        self.sections = cache(self._sections)

    def of(self, page: int) -> float:
        return max([0.0, *self.sections(page)])

    def is_close(self, page: int) -> bool:
        return self.of(page) >= _LEAST_CLOSENESS

    def nearest(self, words: list[str], lexicon: Lexicon) -> list[int]:
        """The pages that are close enough to be hits.

        A model finds something close to any string, so most words must be known to it or to a page.
        """
        significant = (each for each in words if not lexicon.is_stop_word(each))
        known = [lexicon.is_known(each) or self._model.knows(each) for each in significant]
        if 2 * sum(known) <= len(known):
            return []
        keys = self._vectors.nearest(self._query, _NEAREST_SECTIONS)
        pages = list(dict.fromkeys(key // MAX_SECTIONS for key in keys))
        return list(filter(self.is_close, pages[:_NEAREST_PAGES]))

    def _sections(self, page: int) -> list[float]:
        """The closeness of each section, or none if the page has changed since it was embedded.

        Some models give unrelated texts a cosine of 0.7, so it is scaled to be 0 at what chance gives.
        """
        tables, chance = self._catalog.tables, self._model.chance
        document, hashes = tables.embedded.get(page) or (b"", [])
        seen = searchable_content(tables.pages[page]) if document else None
        is_hidden = self._catalog.public_only and page in tables.pages.private
        if not seen or seen.document != document or is_hidden:
            return []
        return [(each - chance) / (1 - chance) for each in self._vectors.cosines(tables, hashes, self._query)]


class ModelCache:
    """Loads a folder's model when it is first needed. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._loaded: tuple[Model, VectorReader] | None = None

    def closeness(self, catalog: Catalog, text: str) -> Closeness | None:
        """None if the folder is searched by words alone. Raises NoMeaningError if that is not by choice."""
        settings = catalog.tables.recall("index", IndexSettings)
        if not (settings and settings.semantic and text):
            return None
        with self._lock:
            if self._loaded is None or self._loaded[0].name != settings.model:
                with needing_the_extra():
                    from onefold.indexer.meaning.model import Model
                    from onefold.indexer.meaning.vectors import VectorReader

                self._loaded = Model(settings.model, download=False), VectorReader(self._folder)
            model, vectors = self._loaded
        if catalog.tables.recall("embedded-with", str) != model.identity or not len(catalog.tables.embedded):
            raise NoMeaningError("No page is embedded yet. Run `onefold crawl` to go on with that.")
        return Closeness(catalog, model, vectors, text)
