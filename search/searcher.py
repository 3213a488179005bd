"""Answers a query from a folder's index and store."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, TypeVar

import msgspec
from whoosh.query import Term

from onefold.dedup.urls.keys import find_url
from onefold.indexer.directory import state_of
from onefold.indexer.engines.interface import DamagedIndexError
from onefold.indexer.languages import code_of
from onefold.indexer.meaning.loading import NoMeaningError
from onefold.indexer.reader import IndexReader
from onefold.search.hits.answering import Answer, Asked
from onefold.search.hits.catalog import Catalog, Memory, newly_private
from onefold.search.hits.finding import Finder, Sought
from onefold.search.hits.meaning import Meaning
from onefold.search.hits.snippets import highlights
from onefold.search.hits.suggesting import suggestions
from onefold.search.hits.texts import Texts
from onefold.search.query.owner import OwnersWord
from onefold.search.query.parser import MAX_LENGTH, tidied
from onefold.search.query.scope import path_filters, scope_of
from onefold.search.query.view import View
from onefold.search.results import Results, Span, Suggestions
from onefold.search.settings import SearchSettings
from onefold.store.store import FolderBusyError, Store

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
        self._settings = None if settings == SearchSettings() else settings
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
        query = query.encode(errors="replace").decode()
        text = tidied(query)
        page = range(max(offset, 0), max(offset, 0) + max(limit, 0))
        facets = {"host": _given(host), "type": _given(type), "lang": _given(lang)}
        chosen = {facet: Term(facet, value) for facet, value in facets.items() if value}
        explain = (explain or bool(_given(expected))) and not public_only

        def answer(catalog: Catalog, view: View) -> Results:
            tables, owner = catalog.tables, self._owner_of(catalog)
            scope = scope_of(tables, _given(context), public_only=public_only)
            meant = view.interpreter.read(text, owner, literal=literal, typing=typing, locale=scope.locale)
            if meant is None:
                return Results(query)
            bets = [find_url(tables, url) for url in owner.best_bets(meant.words, view.lexicon)]
            filters = [*meant.filters, *path_filters(_given(path))]
            asked = Asked(page, chosen, filters, scope, fold, sort == "date", bets, explain, _given(expected))
            try:
                closeness = self._meaning.closeness(tables, meant.text, public_only=public_only)
                return Answer(view, catalog, self._texts, meant, asked, closeness).results(query)
            except NoMeaningError as error:
                results = Answer(view, catalog, self._texts, meant, asked, None).results(query)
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
        def answer(catalog: Catalog, view: View) -> Suggestions:
            scope = scope_of(catalog.tables, _given(context), public_only=public_only)
            return suggestions(view, catalog, typed, limit, path_filters(_given(path)), scope)

        typed = tidied(prefix)
        return self._ask(answer, public_only) or Suggestions()

    def highlighter(self, query: str) -> Callable[[str], tuple[Span, ...]]:
        """Finds a query's words in any text whose letters are composed."""

        def finders(catalog: Catalog, view: View) -> list[Finder]:
            meant = view.interpreter.read(text, self._owner_of(catalog))
            return Sought(meant, meant.all_words, view.lexicon).marks.finders if meant else []

        text = tidied(query)
        return partial(highlights, finders=(text and self._ask(finders, public_only=False)) or [])

    def _owner_of(self, catalog: Catalog) -> OwnersWord:
        def read() -> OwnersWord:
            written = catalog.tables.recall("config", dict[str, Any]) or {}
            settings = self._settings or msgspec.convert(written.get("search", {}), SearchSettings)
            return OwnersWord(settings.with_decisions(catalog.tables))

        return catalog.recall(("owner",), read)

    def _ask(self, answer: Callable[[Catalog, View], T], public_only: bool) -> T | None:
        """None if the folder has nothing to search."""
        for is_last in (False, True):
            with suppress(*() if is_last else (DamagedIndexError,)), self._store.read() as tables:
                state = state_of(tables)
                if not len(tables.clusters) or (is_last and not len(tables.indexed)):
                    return None
                if state and (state.filled or is_last):
                    with self._index.snapshot(state) as snapshots:
                        if not (memory := self._memory).serves(tables):
                            memory = self._memory = Memory(tables.version)
                        withheld: frozenset[int] = frozenset()
                        if public_only:
                            withheld = memory.recall(("newly private",), partial(newly_private, tables))
                        view = self._views.get(public_only)
                        if view is None or (view.snapshots, view.withheld) != (snapshots, withheld):
                            language = code_of(state.manifest.language)
                            view = View(snapshots, language, public_only=public_only, withheld=withheld)
                            self._views[public_only] = view
                        return answer(Catalog(tables, memory, public_only=public_only), view)
            if not is_last:
                # If the folder is busy, its writer is filling the index, and what that has so far will do.
                with suppress(FolderBusyError):
                    self._index.repair()
        return None


def _given(text: str | None) -> str:
    """An address or a filter's value. No URL is stored that is longer than a query may be."""
    return (text or "").strip()[:MAX_LENGTH].encode(errors="replace").decode()
