"""Answers a query from a folder's index and store."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, TypeVar

import msgspec

from onefold.dedup.urls.keys import find_url
from onefold.indexer.directory import state_of
from onefold.indexer.engines.interface import DamagedIndexError, Snapshot
from onefold.indexer.languages import code_of
from onefold.indexer.meaning.loading import NoMeaningError
from onefold.indexer.reader import IndexReader
from onefold.search.hits.answering import Answerer, SearchOptions
from onefold.search.hits.catalog import Catalog, Memory
from onefold.search.hits.finding import QueryFinder, WordPattern
from onefold.search.hits.meaning import ModelCache
from onefold.search.hits.retrieval import Search
from onefold.search.hits.sections import LargeTexts
from onefold.search.hits.snippets import highlights
from onefold.search.hits.suggesting import suggestions
from onefold.search.query.clauses import Node, Qualifier, clause_of
from onefold.search.query.context import context_of
from onefold.search.query.filters import path_filters
from onefold.search.query.interpretation import Interpreter
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.owner import OwnerRules
from onefold.search.query.parser import MAX_LENGTH, tidied
from onefold.search.results import Results, Span, Suggestions
from onefold.search.settings import SearchSettings
from onefold.store.store import FolderBusyError, Store

T = TypeVar("T")
_REMEMBERED = 50_000  # answers of the store


class Searcher:
    """Threads may share it, and it sees each new commit. Call it outside any transaction of the store.

    Without `settings`, those of the config file that the folder was last written with apply.
    """

    def __init__(self, store: Store, settings: SearchSettings | None = None) -> None:
        self._store = store
        self._index = IndexReader(store)
        self._texts = LargeTexts()
        self._model = ModelCache(store.path)
        self._settings = None if settings == SearchSettings() else settings
        self._interpreters: dict[bool, Interpreter] = {}  # for visitors, and for the owner
        self._memory: tuple[int, Memory] = 0, {}  # with the version of the store that it holds for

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
        facets = {Qualifier.HOST: _given(host), Qualifier.TYPE: _given(type), Qualifier.LANG: _given(lang)}
        chosen: dict[str, Node] = {facet: clause_of(value, facet) for facet, value in facets.items() if value}
        explain = (explain or bool(_given(expected))) and not public_only

        def answer(catalog: Catalog, interpreter: Interpreter) -> Results:
            reader = context_of(_given(context), lambda url: catalog.look_up(url)[2])
            owner = self._owner_rules(catalog, interpreter.lexicon)
            intent = interpreter.read(text, owner, literal=literal, typing=typing, locale=reader.locale)
            if intent is None:
                return Results(query)
            bets = [find_url(catalog.tables, url) for url in owner.best_bets(intent.words)]
            filters = [*intent.filters, *path_filters(_given(path)), *chosen.values()]
            search = Search(interpreter.lexicon, interpreter.expander, catalog, reader, filters)
            options = SearchOptions(page, chosen, fold, sort == "date", bets, explain, _given(expected))
            notice = None
            try:
                with_meaning = search._replace(closeness=self._model.closeness(catalog, intent.text))
                answerer = Answerer(with_meaning, intent, options, self._texts)
            except NoMeaningError as error:
                answerer = Answerer(search, intent, options, self._texts)
                notice = None if public_only else str(error)
            results = answerer.results(query)
            would_find = results.total or (not chosen and interpreter.finds(intent.suggestion or ""))
            suggestion = intent.suggestion if would_find else None
            return msgspec.structs.replace(results, suggestion=suggestion, notice=notice)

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
        def answer(catalog: Catalog, interpreter: Interpreter) -> Suggestions:
            reader = context_of(_given(context), lambda url: catalog.look_up(url)[2])
            search = Search(
                interpreter.lexicon, interpreter.expander, catalog, reader, path_filters(_given(path))
            )
            return suggestions(search, typed, limit)

        typed = tidied(prefix)
        return self._ask(answer, public_only) or Suggestions()

    def highlighter(self, query: str) -> Callable[[str], tuple[Span, ...]]:
        """Finds a query's words in any text whose letters are composed."""

        def patterns(catalog: Catalog, interpreter: Interpreter) -> list[WordPattern]:
            intent = interpreter.read(text, self._owner_rules(catalog, interpreter.lexicon))
            return QueryFinder(intent.all_words, interpreter.lexicon).patterns if intent else []

        text = tidied(query)
        return partial(highlights, patterns=(text and self._ask(patterns, public_only=False)) or [])

    def _owner_rules(self, catalog: Catalog, lexicon: Lexicon) -> OwnerRules:
        def read() -> OwnerRules:
            written = catalog.tables.recall("config", dict[str, Any]) or {}
            settings = self._settings or msgspec.convert(written.get("search", {}), SearchSettings)
            return OwnerRules(settings.with_decisions(catalog.tables), lexicon)

        return catalog.recall(("owner", *lexicon.languages), read)

    def _interpreter(self, catalog: Catalog, snapshot: Snapshot, language: str) -> Interpreter:
        """It keeps what searches have learned of a commit for as long as that is the latest."""
        public_only, withheld = catalog.public_only, catalog.withheld()
        known = self._interpreters.get(public_only)
        if known is None or (known.lexicon.snapshot, known.lexicon.withheld) != (snapshot, withheld):
            lexicon = Lexicon(snapshot, code_of(language), public_only=public_only, withheld=withheld)
            known = self._interpreters[public_only] = Interpreter(lexicon)
        return known

    def _ask(self, answer: Callable[[Catalog, Interpreter], T], public_only: bool) -> T | None:
        """None if the folder has nothing to search."""
        for is_last in (False, True):
            with suppress(*() if is_last else (DamagedIndexError,)), self._store.read() as tables:
                state = state_of(tables)
                if not len(tables.clusters) or (is_last and not len(tables.indexed)):
                    return None
                if state and (state.filled or is_last):
                    version, memory = self._memory
                    if version != tables.version or len(memory) > _REMEMBERED:
                        memory = {}
                        self._memory = tables.version, memory
                    catalog = Catalog(tables, memory, public_only=public_only)
                    with self._index.snapshot(state) as snapshot:
                        return answer(catalog, self._interpreter(catalog, snapshot, state.manifest.language))
            if not is_last:
                # If the folder is busy, its writer is filling the index, and what that has so far will do.
                with suppress(FolderBusyError):
                    self._index.repair()
        return None


def _given(text: str | None) -> str:
    """An address or a filter's value. No URL is stored that is longer than a query may be."""
    return (text or "").strip()[:MAX_LENGTH].encode(errors="replace").decode()
