"""One search, from what was meant to a page of hits."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace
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
from onefold.search.results import Count, Facets, Hit, Results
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


class _Tally(NamedTuple):
    found: _Found
    is_relaxed: bool
    maker: HitMaker
    sifted: dict[str, list[int]]  # of some clusters, the members that pass and match by themselves
    total: int
    facets: Facets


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
        texts: Texts,
    ) -> None:
        self._tables = tables
        self._view = view
        self._meant = meant
        self._asked = asked
        self._closeness = closeness
        self._standings = standings
        self._texts = texts
        self._sieve = Sieve(tables, view, meant.filters, asked.chosen)
        places = (tables.memberships.get(find_url(tables, url)) for url in asked.best_bets)
        self._bets = [place.cluster for place in places if place]

    def results(self, query: str) -> Results:
        meant, asked = self._meant, self._asked
        tally = self._tally()
        if asked.by_date and not (asked.fold and self._sieve.is_open):
            hits, gone = self._by_shown_date(tally), 0
        elif asked.fold:
            hits, gone = self._folded(tally)
        else:
            hits, gone = self._unfolded(tally) if tally.total else [], 0
        facets = self._recounted(tally.facets) if tally.is_relaxed else tally.facets
        return Results(
            query,
            tally.total - gone,
            relaxed=tally.is_relaxed and tally.total > len(self._bets),
            suggestion=meant.suggestion if tally.total or self._would_find(meant.suggestion) else None,
            hits=tuple(told_apart(self._tables, hits) if asked.fold else hits),
            corrected=meant.corrected if tally.total else None,
            excluded=meant.excluded,
            facets=facets,
        )

    def _tally(self) -> _Tally:
        meant, sieve, fold = self._meant, self._sieve, self._asked.fold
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

        editions = self._standings.editions
        maker = HitMaker(
            self._tables, self._texts, self._view, tree, sieve, retrieval, self._closeness, editions
        )
        groups = sieve.groups(selection, matches, dict(window), fold=fold)
        sifted = {cluster: maker.sift(cluster) for cluster in sieve.doubtful(selection, groups, fold=fold)}
        corrections = [group for each in sifted.values() for group in each.corrections]
        # With no filter, a folded hit shows the representative, whichever member has the words.
        members = {} if fold and sieve.is_open else {name: each.members for name, each in sifted.items()}
        return _Tally(found, is_relaxed, maker, members, *sieve.count(groups + corrections, fold=fold))

    def _recounted(self, facets: Facets) -> Facets:
        """Under another value of a chosen facet a page may have all the words, and nothing be relaxed."""

        def recount(facet: str, value: str) -> Count:
            asked = self._asked._replace(chosen={**self._asked.chosen, facet: value})
            other = Answer(
                self._tables, self._view, self._meant, asked, self._closeness, self._standings, self._texts
            )
            return Count(value, other._tally().total)

        counts = {
            facet: [recount(facet, each.value) for each in getattr(facets, facet)]
            for facet in self._asked.chosen
        }
        return replace(facets, **{facet: tuple(c for c in own if c.count) for facet, own in counts.items()})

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

    def _folded(self, tally: _Tally) -> tuple[list[Hit], int]:
        """Also tells how many of them have gone from the store."""
        page, window, sifted = self._asked.page, tally.found.window, tally.sifted
        emptied = [cluster for cluster, members in sifted.items() if not members]
        first = [hit for hit in window if hit[0] not in emptied]
        ranked = first[page.start : page.stop]
        start = max(page.start, len(first))
        if start < min(page.stop, tally.total):
            later = tally.found.retrieval.later(
                [*dict(window), *emptied], start - len(first), page.stop - start, by_date=self._asked.by_date
            )
            ranked += _after(window, later)
        tally.found.retrieval.expect(cluster for cluster, _ in ranked)
        made = (tally.maker.folded(cluster, score, sifted.get(cluster)) for cluster, score in ranked)
        hits = [hit for hit in made if hit]
        return hits, len(ranked) - len(hits)

    def _unfolded(self, tally: _Tally) -> list[Hit]:
        page, window, sifted, maker = self._asked.page, tally.found.window, tally.sifted, tally.maker
        hits: list[Hit] = []
        passed = 0
        later = tally.found.retrieval.all_later([cluster for cluster, _ in window])
        for cluster, score in chain(window, _after(window, later)):
            members = sifted[cluster] if cluster in sifted else [row.number for row in maker.passing(cluster)]
            if shown := members[max(page.start - passed, 0) : page.stop - passed]:
                hits += maker.unfolded(cluster, score, shown)
            passed += len(members)
            if passed >= page.stop:
                break
        return hits

    def _by_shown_date(self, tally: _Tally) -> list[Hit]:
        """The index knows one date of a cluster, and the members that are shown may have others."""
        page, fold, maker = self._asked.page, self._asked.fold, tally.maker
        shown = sorted(
            (-row.day, row.number, cluster)
            for cluster in tally.found.retrieval.all()
            for row in maker.passing(cluster, tally.sifted.get(cluster))[: 1 if fold else None]
        )[page.start : page.stop]
        if fold:
            return [hit for *_, name in shown if (hit := maker.folded(name, 0, tally.sifted.get(name)))]
        return [hit for _, number, cluster in shown for hit in maker.unfolded(cluster, 0, [number])]


def _after(
    window: list[tuple[str, float]], later: Iterable[tuple[str, float]]
) -> Iterable[tuple[str, float]]:
    """With scores that go on from the window's."""
    last = window[-1][1] if window else 0.0
    return ((cluster, min((1 - SECTION_SHARE) * share, last)) for cluster, share in later)
