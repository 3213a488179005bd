"""One search, from what was meant to a page of hits."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from whoosh.query import Query

from onefold.dedup.clusters.editions import Edition
from onefold.dedup.urls.keys import find_url
from onefold.search.hits.assembly import HitMaker
from onefold.search.hits.meaning import Closeness
from onefold.search.hits.ranking import SECTION_SHARE, rank
from onefold.search.hits.retrieval import Retrieval
from onefold.search.hits.selection import Selection, Sieve
from onefold.search.hits.texts import Texts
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


class Answer:
    def __init__(
        self,
        tables: Tables,
        view: View,
        meant: Meant,
        asked: Asked,
        closeness: Closeness | None,
        editions: Callable[[int], list[Edition]],
    ) -> None:
        self._tables = tables
        self._view = view
        self._meant = meant
        self._asked = asked
        self._closeness = closeness
        self._editions = editions
        self._sieve = Sieve(tables, view, meant.filters, asked.chosen)
        places = (tables.memberships.get(find_url(tables, url)) for url in asked.best_bets)
        self._bets = [place.cluster for place in places if place]

    def results(self, query: str, texts: Texts) -> Results:
        meant, sieve = self._meant, self._sieve
        tree, selection = meant.all_words, self._select(meant.all_words)
        is_relaxed = selection.is_empty
        nearest = self._nearest()
        admitted = nearest if is_relaxed or meant.is_sentence else []
        if meant.any_word is not None and (is_relaxed or meant.is_long):
            tree = meant.any_word
        if tree is not meant.all_words or admitted or self._bets:
            selection = self._select(tree, admitted, self._bets)

        retrieval = Retrieval(self._tables, self._view, meant, tree, selection.query)
        window = [] if selection.is_empty or self._asked.by_date else self._window(retrieval, nearest)
        maker = HitMaker(
            self._tables, texts, self._view, tree, sieve, retrieval, self._closeness, self._editions
        )
        is_sifted = not (self._asked.fold and sieve.is_open)
        sifted = {cluster: maker.sift(cluster) for cluster, _ in window} if is_sifted else {}
        groups = [*selection.groups, *(group for each in sifted.values() for group in each.corrections)]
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

    def _nearest(self) -> list[str]:
        """A model finds something close to any string, so most words must be known to it or to a page."""
        lexicon, closeness = self._view.lexicon, self._closeness
        if closeness is None:
            return []
        words = [word for term in self._meant.wording for word in term if not lexicon.is_stop_word(word)]
        known = sum(1 for word in words if lexicon.commonness(word) or closeness.knows(word))
        return closeness.nearest() if 2 * known > len(words) else []

    def _window(self, retrieval: Retrieval, nearest: list[str]) -> list[tuple[str, float]]:
        ranked = rank(
            self._tables,
            retrieval.candidates([*nearest, *self._bets]),
            self._meant.wording,
            self._view.lexicon,
            cosine=self._closeness.of if self._closeness else lambda _: 0.0,
            editions=self._editions,
        )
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
        return hits, len(ranked) - len(hits)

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
