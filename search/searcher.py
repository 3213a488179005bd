"""Answers a query from a folder's index and store."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from whoosh.query import And, Query, Term

from onefold.indexer.directory import state_of
from onefold.indexer.engines.interface import DamagedIndexError, Matches, Snapshot
from onefold.indexer.reader import IndexReader
from onefold.indexer.settings import Language
from onefold.search.hits.assembly import HitMaker
from onefold.search.hits.ranking import WINDOW, rerank
from onefold.search.hits.texts import Texts
from onefold.search.query.clauses import clauses_of
from onefold.search.query.expansion import Expander
from onefold.search.query.parser import MAX_LENGTH, conjuncts, parse, relax
from onefold.search.query.spelling import correction, may_be_misspelt, respelt
from onefold.search.results import Hit, HostCount, Results, Suggestions, TitleMatch
from onefold.store.store import FolderBusyError, Store
from onefold.store.tables import Tables

_LISTED_HOSTS = 12
_CORRECTED_WORDS = 3
_WALK = 1_000  # clusters fetched at a time while paging through members


class Searcher:
    """Threads may share it, and it sees each new commit. Call it outside any transaction of the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = IndexReader(store)
        self._texts = Texts()

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        host: str | None = None,
        fold: bool = True,
        count_hosts: bool = True,
        typing: bool = False,
        public_only: bool = False,
    ) -> Results:
        """Raises UsageError for a query past the limits. A lost index is made again if the folder is free."""
        query = query.encode(errors="replace").decode()
        tree = parse(f"{query}*" if typing else query)
        if tree is None:
            return Results(query)
        page = range(max(offset, 0), max(offset, 0) + max(limit, 0))

        def attempt(*, partial: bool) -> Results | None:
            with self._store.read() as tables:
                state = state_of(tables)
                if not len(tables.clusters) or (partial and not len(tables.indexed)):
                    return Results(query)
                if state is None or not (state.filled or partial):
                    return None
                with self._index.snapshot(state) as snapshot:
                    search = _Search(tables, snapshot, self._texts, state.manifest.language, host)
                    return search.run(query, tree, page, fold=fold, count_hosts=count_hosts)

        with suppress(DamagedIndexError):
            if results := attempt(partial=False):
                return results
        with suppress(FolderBusyError):  # that writer is filling the index, and what it has so far will do
            self._index.repair()
        return attempt(partial=True) or Results(query)

    def suggest(self, prefix: str, *, limit: int = 5, public_only: bool = False) -> Suggestions:
        hits = self.search(f"title:({prefix}*)", limit=limit, public_only=public_only).hits
        return Suggestions(tuple(TitleMatch(hit.title, hit.url) for hit in hits))


class _Search:
    def __init__(
        self, tables: Tables, snapshot: Snapshot, texts: Texts, language: Language, host: str | None
    ) -> None:
        self._tables = tables
        self._snapshot = snapshot
        self._texts = texts
        self._language = language
        self._host = host.encode(errors="replace").decode().strip() if host else None
        self._expander = Expander(snapshot, language)

    def run(self, query: str, typed: Query, page: range, *, fold: bool, count_hosts: bool) -> Results:
        tree = typed
        matches = self._find(tree, WINDOW)
        if not matches.total and (looser := relax(tree, self._language)) is not None:
            tree = looser
            matches = self._find(tree, WINDOW)
        suggestion = self._suggest(query, typed)
        hosts = (
            self._snapshot.count_hosts(self._expander.matching(tree), _LISTED_HOSTS) if count_hosts else []
        )
        total, hits = matches.total, []
        if total:
            filtered = self._on_host(tree)
            best = rerank(self._tables, self._with_spares(tree, matches), [*clauses_of(tree)], self._language)
            maker = HitMaker(self._tables, self._texts, filtered, self._expander, self._language)
            if fold:
                ranked = best[page.start : page.stop]
                if page.stop > WINDOW and total > WINDOW:
                    start = max(page.start, WINDOW)
                    ranked += self._find(tree, page.stop - start, start).best
                hits = [hit for each in ranked if (hit := maker.folded(*each))]
                total -= len(ranked) - len(hits)
            else:
                total, hits = self._unfolded(tree, best, maker, page)
        return Results(
            query,
            total,
            relaxed=tree is not typed and total > 0,
            suggestion=suggestion,
            hits=tuple(hits),
            hosts=tuple(HostCount(*each) for each in hosts),
        )

    def _on_host(self, tree: Query) -> Query:
        return And([Term("host", self._host), *conjuncts(tree)]) if self._host else tree

    def _find(self, tree: Query, limit: int, offset: int = 0) -> Matches:
        return self._snapshot.search(self._expander.ranking(self._on_host(tree)), limit, offset)

    def _with_spares(self, tree: Query, matches: Matches) -> list[tuple[str, float]]:
        """A cluster scores as the best of its canonicals."""
        query = self._expander.spares(tree)
        spares = dict(reversed(self._snapshot.search(query, WINDOW).best)) if query is not None else {}
        return [(cluster, max(score, spares.get(cluster, 0))) for cluster, score in matches.best]

    def _unfolded(
        self, tree: Query, best: list[tuple[str, float]], maker: HitMaker, page: range
    ) -> tuple[int, list[Hit]]:
        """The best clusters list the members that match by themselves; later ones list all."""
        sifted = [(cluster, score, *maker.matching_members(cluster)) for cluster, score in best]
        total = self._snapshot.count_members(self._expander.matching(self._on_host(tree)))
        total -= sum(left_out for *_, left_out in sifted)
        hits: list[Hit] = []
        passed = 0
        groups = chain((each[:3] for each in sifted), self._later_members(tree) if page.start < total else ())
        for cluster, score, members in groups:
            if shown := members[max(page.start - passed, 0) : page.stop - passed]:
                hits += maker.unfolded(cluster, score, shown)
            passed += len(members)
            if passed >= page.stop:
                break
        return total, hits

    def _later_members(self, tree: Query) -> Iterator[tuple[str, float, list[int]]]:
        offset = WINDOW
        while found := self._find(tree, max(_WALK, offset), offset).best:
            offset += len(found)
            for cluster_id, score in found:
                if cluster := self._tables.clusters.get(cluster_id):
                    yield cluster_id, score, cluster.members

    def _suggest(self, query: str, tree: Query) -> str | None:
        """Only for words that no page holds, and only if the new query finds something."""
        words = (word for each in clauses_of(tree) if each.in_words for word in each.words)
        unknown = (
            word
            for word in dict.fromkeys(words)
            if may_be_misspelt(word) and not self._expander.commonness(word)
        )
        corrections = {
            word: better
            for word in islice(unknown, _CORRECTED_WORDS)
            if (better := correction(word, self._snapshot))
        }
        suggestion = respelt(query, corrections) if corrections else query
        if suggestion == query or len(suggestion) > MAX_LENGTH or (mended := parse(suggestion)) is None:
            return None
        attempt = self._on_host(relax(mended, self._language) or mended)
        return suggestion if self._snapshot.search(self._expander.matching(attempt), 0).total else None
