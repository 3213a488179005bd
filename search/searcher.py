"""Answers a query from a folder's index and store."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, TypeVar

import msgspec

from onefold.indexer.directory import state_of
from onefold.indexer.engines.interface import DamagedIndexError
from onefold.indexer.meaning.loading import NoMeaningError
from onefold.indexer.reader import IndexReader
from onefold.search.hits.answering import Answer, Asked
from onefold.search.hits.assembly import marks_of
from onefold.search.hits.finding import Finder
from onefold.search.hits.meaning import Meaning
from onefold.search.hits.members import Sought
from onefold.search.hits.ranking import Memory, Standings
from onefold.search.hits.snippets import highlights
from onefold.search.hits.suggesting import suggestions
from onefold.search.hits.texts import Texts
from onefold.search.query.owner import OwnersWord
from onefold.search.query.parser import tidied
from onefold.search.query.view import View
from onefold.search.results import Results, Span, Suggestions
from onefold.search.settings import SearchSettings
from onefold.store.store import FolderBusyError, Store
from onefold.store.tables import Tables

T = TypeVar("T")


class Searcher:
    """Threads may share it, and it sees each new commit. Call it outside any transaction of the store.

    Without `settings`, those of the config file that the folder was last written with apply.
    """

    def __init__(self, store: Store, settings: SearchSettings | None = None) -> None:
        self._store = store
        self._index = IndexReader(store)
        self._texts = Texts()
        self._meaning = Meaning(store.path)
        self._owner = OwnersWord(settings) if settings and settings != SearchSettings() else None
        self._views: dict[bool, View] = {}
        self._memory = Memory(0)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        host: str | None = None,
        type: str | None = None,
        lang: str | None = None,
        sort: Literal["relevance", "date"] = "relevance",
        fold: bool = True,
        literal: bool = False,
        typing: bool = False,
        public_only: bool = False,
        context: str | None = None,
        path: str | None = None,
        explain: bool = False,
        expected: str | None = None,
    ) -> Results:
        """Raises UsageError for a query past the limits. A lost index is made again if the folder is free.

        `literal` corrects and completes nothing, and `typing` always takes the last word as unfinished.
        `context` is the URL that the reader is on, and `path` a path or URL that every hit must start with.
        `expected` is a URL whose place among the hits, or absence, is explained.
        """
        query = _encodable(query)
        text = tidied(query)
        page = range(max(offset, 0), max(offset, 0) + max(limit, 0))
        facets = {"host": host, "type": type, "lang": lang}
        chosen = {
            facet: _encodable(value).strip() for facet, value in facets.items() if value and value.strip()
        }

        def answer(tables: Tables, view: View) -> Results:
            owner = self._owner_of(tables)
            meant = view.interpreter.read(text, owner, literal=literal, typing=typing)
            if meant is None:
                return Results(query)
            bets = owner.best_bets([word for term in meant.wording for word in term], view.lexicon)
            asked = Asked(page, chosen, fold, sort == "date", bets)
            known = self._standings(tables)
            try:
                closeness = self._meaning.closeness(tables, meant.text, public_only=public_only)
                return Answer(tables, view, meant, asked, closeness, known, self._texts).results(query)
            except NoMeaningError as error:
                results = Answer(tables, view, meant, asked, None, known, self._texts).results(query)
                return msgspec.structs.replace(results, notice=None if public_only else str(error))

        return self._ask(answer, public_only) or Results(query)

    def suggest(
        self,
        prefix: str,
        *,
        limit: int = 5,
        public_only: bool = False,
        context: str | None = None,
        path: str | None = None,
    ) -> Suggestions:
        typed = tidied(_encodable(prefix))
        return (
            self._ask(lambda tables, view: suggestions(tables, view, typed, limit), public_only)
            or Suggestions()
        )

    def highlighter(self, query: str) -> Callable[[str], tuple[Span, ...]]:
        """Finds a query's words in any text whose letters are composed."""

        def finders(tables: Tables, view: View) -> list[Finder]:
            meant = view.interpreter.read(text, self._owner_of(tables), literal=False, typing=False)
            return marks_of(Sought(meant.all_words, view.lexicon), view.lexicon).finders if meant else []

        text = tidied(_encodable(query))
        return partial(highlights, finders=(text and self._ask(finders, public_only=False)) or [])

    def _owner_of(self, tables: Tables) -> OwnersWord:
        if self._owner:
            return self._owner
        written = tables.recall("config", dict[str, Any]) or {}
        return OwnersWord(msgspec.convert(written.get("search", {}), SearchSettings))

    def _ask(self, answer: Callable[[Tables, View], T], public_only: bool) -> T | None:
        """None if the folder has nothing to search."""
        for is_last in (False, True):
            with suppress(*() if is_last else (DamagedIndexError,)), self._store.read() as tables:
                state = state_of(tables)
                if not len(tables.clusters) or (is_last and not len(tables.indexed)):
                    return None
                if state and (state.filled or is_last):
                    with self._index.snapshot(state) as snapshots:
                        view = self._views.get(public_only)
                        if view is None or view.snapshots != snapshots:
                            view = self._views[public_only] = View(snapshots, public_only=public_only)
                        return answer(tables, view)
            if not is_last:
                with suppress(
                    FolderBusyError
                ):  # that writer is filling the index; what it has so far will do
                    self._index.repair()
        return None

    def _standings(self, tables: Tables) -> Standings:
        memory = self._memory
        if not memory.serves(tables):
            memory = self._memory = Memory(tables.version)
        return Standings(tables, memory)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
