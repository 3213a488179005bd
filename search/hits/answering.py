"""One search, from what was meant to a page of hits."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from whoosh.query import Query

from onefold.dedup.urls.keys import find_url
from onefold.search.hits.assembly import HitMaker
from onefold.search.hits.meaning import Closeness
from onefold.search.hits.ranking import SECTION_SHARE, Standings, rank
from onefold.search.hits.retrieval import Candidate, Retrieval
from onefold.search.hits.selection import Selection, Sieve
from onefold.search.hits.texts import Texts
from onefold.search.hits.titles import told_apart
from onefold.search.query.interpretation import Meant
from onefold.search.query.trees import all_of, among, any_of, unscored
from onefold.search.query.view import View
from onefold.search.results import Hit, HostCount, Results
from onefold.store.tables import Tables


class Asked(NamedTuple):
    """What is asked besides the words."""

    page: range
    chosen: Mapping[str, str]  # a value by facet
    fold: bool
    by_date: bool
    best_bets: list[str]  # URLs


class _Found(NamedTuple):
    tree: Query
    selection: Selection
    retrieval: Retrieval
    matches: int  # clusters
    window: list[tuple[str, float]]  # the first of them, in order


class Answer:
    """Serves one search."""

    def __init__(
        self,
        tables: Tables,
        view: View,
        meant: Meant,
        asked: Asked,
        closeness: Closeness | None,
        standings: Standings,
    ) -> None:
        self._tables = tables
        self._view = view
        self._meant = meant
        self._asked = asked
        self._closeness = closeness
        self._standings = standings
        self._sieve = Sieve(tables, view, meant.filters, asked.chosen)
        places = (tables.memberships.get(find_url(tables, url)) for url in asked.best_bets)
        self._bets = [place.cluster for place in places if place]

    def results(self, query: str, texts: Texts) -> Results:
        meant, sieve = self._meant, self._sieve
        nearest = self._nearest()
        admitted = nearest if meant.is_sentence else []
        # Unless more than all the words may do, the search itself tells whether a page has them.
        is_wider = meant.any_rare_word is not None or bool(admitted or self._bets)
        found = None if is_wider else self._find(meant.all_words, nearest)
        is_relaxed = not (found.matches if found else self._is_held(meant.all_words))
        if found is None or (is_relaxed and (meant.any_word is not None or nearest)):
            looser = meant.any_word if is_relaxed else meant.any_rare_word
            tree = meant.all_words if looser is None else looser
            found = self._find(tree, nearest, nearest if is_relaxed else admitted)
        tree, selection, retrieval, matches, window = found

        maker = HitMaker(
            self._tables, texts, self._view, tree, sieve, retrieval, self._closeness, self._standings.editions
        )
        is_sifted = not (self._asked.fold and sieve.is_open)
        sifted = {cluster: maker.sift(cluster) for cluster, _ in window} if is_sifted else {}
        groups = [
            *sieve.groups(selection, matches, fold=self._asked.fold),
            *(group for each in sifted.values() for group in each.corrections),
        ]
        total, facets = sieve.count(groups, fold=self._asked.fold)
        listed = {cluster: each.members for cluster, each in sifted.items()}
        if self._asked.fold:
            hits, gone = self._folded(window, listed, total, retrieval, maker)
        else:
            hits, gone = self._unfolded(window, listed, retrieval, maker) if total else [], 0
        return Results(
            query,
            total - gone,
            relaxed=is_relaxed and total > len(self._bets),
            suggestion=meant.suggestion if total or self._would_find(meant.suggestion) else None,
            hits=tuple(hits),
            hosts=tuple(HostCount(each.value, each.count) for each in facets.host),
            corrected=meant.corrected if total else None,
            excluded=meant.excluded,
            facets=facets,
        )

    def _would_find(self, query: str | None) -> bool:
        return query is not None and not self._asked.chosen and self._view.interpreter.finds(query)

    def _select(self, tree: Query, admitted: Iterable[str] = (), bets: Iterable[str] = ()) -> Selection:
        """`admitted` and `bets` match without the words, but not against the rest of the query."""
        expand = self._view.in_pages.expand
        exempt = [(among(admitted), self._meant.strict), (among(bets), self._meant.exclusions)]
        others = [all_of([clusters, unscored(expand(rest))]) for clusters, rest in exempt if clusters]
        return self._sieve.select(self._view.lexicon.visible(any_of([expand(tree), *others])))

    def _is_held(self, tree: Query) -> bool:
        """Titles and main texts are tried first, since they are quicker to search than all fields."""
        view = self._view
        queries = (view.lexicon.visible(view.in_pages.expand(tree, narrow=each)) for each in (True, False))
        return any(view.pages.count(self._sieve.select(query).query) for query in queries)

    def _nearest(self) -> list[str]:
        """A model finds something close to any string, so most words must be known to it or to a page."""
        lexicon, closeness = self._view.lexicon, self._closeness
        if closeness is None:
            return []
        words = [word for term in self._meant.wording for word in term if not lexicon.is_stop_word(word)]
        known = sum(1 for word in words if lexicon.commonness(word) or closeness.knows(word))
        return closeness.nearest() if 2 * known > len(words) else []

    def _find(self, tree: Query, nearest: list[str], admitted: Iterable[str] = ()) -> _Found:
        selection = self._select(tree, admitted, self._bets)
        retrieval = Retrieval(self._tables, self._view, self._meant, tree, selection.query)
        if self._asked.by_date:
            return _Found(tree, selection, retrieval, self._view.pages.count(selection.query), [])
        matches, candidates = retrieval.candidates([*nearest, *self._bets])
        return _Found(tree, selection, retrieval, matches, self._ranked(candidates))

    def _ranked(self, candidates: list[Candidate]) -> list[tuple[str, float]]:
        cosine = self._closeness.of if self._closeness else lambda _: 0.0
        root = self._view.lexicon.root
        ranked = rank(candidates, self._meant.wording, self._standings, root=root, cosine=cosine)
        scores = dict(ranked)
        bets = {cluster: ranked[0][1] for cluster in self._bets if cluster in scores}
        return [*bets.items(), *(hit for hit in ranked if hit[0] not in bets)]

    def _folded(
        self,
        window: list[tuple[str, float]],
        listed: Mapping[str, list[int]],
        total: int,
        retrieval: Retrieval,
        maker: HitMaker,
    ) -> tuple[list[Hit], int]:
        """Also tells how many of them have gone from the store."""
        page = self._asked.page
        first = [hit for hit in window if listed.get(hit[0], True)]
        ranked = first[page.start : page.stop]
        start = max(page.start, len(first))
        if start < min(page.stop, total):
            later = retrieval.later(
                dict(window), start - len(first), page.stop - start, by_date=self._asked.by_date
            )
            ranked += _after(window, later)
        hits = [
            hit for cluster, score in ranked if (hit := maker.folded(cluster, score, listed.get(cluster)))
        ]
        return told_apart(self._tables, hits), len(ranked) - len(hits)

    def _unfolded(
        self,
        window: list[tuple[str, float]],
        listed: Mapping[str, list[int]],
        retrieval: Retrieval,
        maker: HitMaker,
    ) -> list[Hit]:
        """The window's clusters list the members that match by themselves; later ones, all that pass."""
        page = self._asked.page
        hits: list[Hit] = []
        passed = 0
        later = retrieval.all_later(list(listed), by_date=self._asked.by_date)
        for cluster, score in chain(window, _after(window, later)):
            members = listed[cluster] if cluster in listed else maker.passing(cluster)
            if shown := members[max(page.start - passed, 0) : page.stop - passed]:
                hits += maker.unfolded(cluster, score, shown)
            passed += len(members)
            if passed >= page.stop:
                break
        return hits


def _after(
    window: list[tuple[str, float]], later: Iterable[tuple[str, float]]
) -> Iterable[tuple[str, float]]:
    """With scores that go on from the window's."""
    last = window[-1][1] if window else 0.0
    return ((cluster, min((1 - SECTION_SHARE) * share, last)) for cluster, share in later)
