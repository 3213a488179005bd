"""How close pages are to a query in meaning."""

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from onefold.indexer.meaning.loading import NoMeaningError, needing_the_extra
from onefold.indexer.sections import split_key
from onefold.indexer.settings import IndexSettings
from onefold.indexer.sources import searchable_content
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
        self._query = model.embed([text])[0]
        self.knows = model.knows
        self.sections = cache(self._sections)

    def of(self, page: int) -> float:
        return max([0.0, *self.sections(page)])

    def is_close(self, page: int) -> bool:
        return self.of(page) >= _LEAST_COSINE

    def nearest(self) -> list[str]:
        """The clusters that are close enough to be hits."""
        pages = dict.fromkeys(
            split_key(key)[0] for key in self._vectors.nearest(self._query, _NEAREST_SECTIONS)
        )
        close = [page for page in list(pages)[:_NEAREST_PAGES] if self.is_close(page)]
        return [place.cluster for page in close if (place := self._tables.memberships.get(page))]

    def _sections(self, page: int) -> list[float]:
        """The cosine of each section, or none if the page has changed since it was embedded."""
        embedded = self._tables.embedded.get(page)
        seen = embedded and searchable_content(self._tables.pages[page])
        if (
            not (embedded and seen)
            or seen.document != embedded[0]
            or (seen.with_credentials and self._public_only)
        ):
            return []
        return self._vectors.cosines(self._tables, embedded[1], self._query)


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
        if tables.recall("embedded-with", str) != settings.model or not len(tables.embedded):
            raise NoMeaningError("No page is embedded yet. Run `onefold crawl` to go on with that.")
        return Closeness(tables, model, vectors, text, public_only)
