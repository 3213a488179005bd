"""One search, from what was meant to a page of hits."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace
from whoosh.query import Query

from onefold.indexer.engines.interface import Match
from onefold.indexer.receipts import Row
from onefold.search.hits.assembly import REPEAT_WEIGHT, HitMaker
from onefold.search.hits.catalog import Catalog, Indexed
from onefold.search.hits.choosing import Chooser
from onefold.search.hits.counting import Tally, commonest, count_results
from onefold.search.hits.explaining import Explainer
from onefold.search.hits.finding import Sought
from onefold.search.hits.meaning import Closeness
from onefold.search.hits.menus import front_pages
from onefold.search.hits.ranking import HEADED_SHARE, SECTION_SHARE, Pin, Ranked, rank
from onefold.search.hits.retrieval import Retrieval, Selection
from onefold.search.hits.texts import Texts
from onefold.search.hits.titles import told_apart
from onefold.search.query.filters import passing
from onefold.search.query.interpretation import Meant
from onefold.search.query.scope import Scope
from onefold.search.query.trees import all_of
from onefold.search.query.view import View
from onefold.search.results import Facets, Hit, Results

_EXPECTED_HITS = 200
_SEARCHED_FOR_EXPECTED = 1_000  # results


class Asked(NamedTuple):
    """What is asked besides the words."""

    page: range
    chosen: Mapping[str, Query]  # a filter by facet, which that facet's own counts ignore
    filters: list[Query]  # the typed ones and the path
    scope: Scope
    fold: bool
    by_date: bool
    best_bets: list[int]  # URLs
    explain: bool
    expected: str


class Answer:
    """Serves one search."""

    def __init__(
        self,
        view: View,
        catalog: Catalog,
        texts: Texts,
        meant: Meant,
        asked: Asked,
        closeness: Closeness | None,
    ) -> None:
        self._view = view
        self._catalog = catalog
        self._meant = meant
        self._asked = asked
        self._closeness = closeness
        self._filters = [*asked.filters, *asked.chosen.values()]
        self._pinned = dict.fromkeys(self._groups(asked.best_bets), Pin.BEST_BET)
        self._nearest = self._groups(closeness.nearest(meant.words, view.lexicon) if closeness else [])
        self._selection, self._is_relaxed, self._tally = self._select(self._filters)
        # A word that stands only in menus is not required, so hits may lack it though nothing was relaxed.
        may_lack_words = self._is_relaxed or not all(map(view.lexicon.commonness, meant.words))
        if may_lack_words and (fronts := front_pages(view, catalog, meant, self._filters, asked.scope)):
            self._pinned = dict.fromkeys(fronts, Pin.FRONT_PAGE) | self._pinned
            self._selection, self._is_relaxed = self._selection_of(is_relaxed=False), False
            self._tally = self._count(self._selection, self._filters)
        self._retrieval = Retrieval(view, catalog, self._selection, self._filters, asked.scope)
        self._chooser = Chooser(catalog, meant, self._filters, asked.scope)
        sought = Sought(meant, self._selection.tree, view.lexicon)
        self._maker = HitMaker(view, catalog, texts, sought, self._retrieval, self._chooser, closeness)
        self._gone: set[int] = set()  # groups that the index still holds, and the store no longer shows

    def results(self, query: str) -> Results:
        meant, asked, total = self._meant, self._asked, self._tally.total
        most = 2 * total if self._tally.is_approximate else total
        page = range(asked.page.start, min(asked.page.stop, most))
        made = [] if not page else self._folded(page) if asked.fold else self._unfolded(page)
        explainer = Explainer(self._view, self._catalog, self._selection, self._filters, asked.scope)
        hits = (
            told_apart(self._catalog, [(hit, each.choice) for hit, each in made])
            if asked.fold
            else [hit for hit, _ in made]
        )
        explanation: list[str] = []
        if asked.explain:
            hits = [
                replace(hit, explanation=explainer.hit(each))
                for hit, (_, each) in zip(hits, made, strict=True)
            ]
            explanation = explainer.query(is_relaxed=self._is_relaxed, by_date=asked.by_date)
            if asked.expected:
                explanation += explainer.expected(asked.expected, self._ranked(range(_SEARCHED_FOR_EXPECTED)))
        total -= len(self._gone)
        is_relaxed = self._is_relaxed and total > len(self._pinned)
        would_find = meant.suggestion and (
            total or (not asked.chosen and self._view.interpreter.finds(meant.suggestion))
        )
        return Results(
            query,
            total,
            relaxed=is_relaxed,
            suggestion=meant.suggestion if would_find else None,
            hits=tuple(hits),
            corrected=meant.corrected if total else None,
            excluded=meant.excluded,
            facets=self._facets(),
            approximate=self._tally.is_approximate,
            dropped=explainer.lacking(made[0][1].choice.matched) if is_relaxed and made else (),
            filtered_out=self._select([])[2].total
            if self._filters and not self._tally.total and meant.required
            else 0,
            explanation=tuple(explanation),
        )

    def _groups(self, pages: Sequence[int]) -> list[int]:
        return [cluster.group for cluster in map(self._catalog.cluster_of, pages) if cluster]

    def _count(self, selection: Selection, filters: Sequence[Query]) -> Tally:
        words = selection.query(self._view, self._view.matching, self._meant.language)
        return count_results(self._view, self._catalog, words, filters, fold=self._asked.fold)

    def _selection_of(self, *, is_relaxed: bool) -> Selection:
        meant = self._meant
        looser = meant.any_word if is_relaxed else meant.any_rare_word
        admitted = self._nearest if is_relaxed or meant.is_sentence else []
        return Selection(meant, meant.all_words if looser is None else looser, admitted, list(self._pinned))

    def _select(self, filters: Sequence[Query]) -> tuple[Selection, bool, Tally]:
        """If no page that passes the filters holds all the words, the query is relaxed."""
        view, meant = self._view, self._meant
        selection = self._selection_of(is_relaxed=False)
        if selection.tree is meant.all_words and not selection.admitted and not selection.pinned:
            if (tally := self._count(selection, filters)).total:
                return selection, False, tally
        else:
            passes = [passing(filters, view.lexicon.slots)] if filters else []
            all_words = all_of([view.matching.expand(meant.all_words, meant.language), *passes])
            if view.lexicon.count(all_words):
                return selection, False, self._count(selection, filters)
        selection = self._selection_of(is_relaxed=True)
        return selection, True, self._count(selection, filters)

    def _facets(self) -> Facets:
        asked = self._asked
        counts = {facet: self._tally.of(facet) for facet in Facets.__struct_fields__}
        for facet in asked.chosen:
            others = [*asked.filters, *(each for name, each in asked.chosen.items() if name != facet)]
            counts[facet] = self._count(self._selection, others).of(facet)
            if self._is_relaxed:  # under another value a page may have all the words, and nothing be relaxed
                held = self._count(Selection(self._meant, self._meant.all_words), others).of(facet)
                strict = self._count(self._selection_of(is_relaxed=False), others).of(facet) if held else {}
                counts[facet] |= {value: strict[value] for value in held.keys() & strict.keys()}
        return Facets(**{facet: commonest(each) for facet, each in counts.items()})

    def _folded(self, page: range) -> list[tuple[Hit, Ranked]]:
        is_filtered = bool(self._filters)
        return [
            (self._maker.folded(each.choice, each.score, is_filtered=is_filtered), each)
            for each in self._ranked(page)
        ]

    def _unfolded(self, page: range) -> list[tuple[Hit, Ranked]]:
        def rows(each: Ranked) -> Iterator[tuple[Indexed, Row]]:
            for name, entries in each.choice.members.items():
                if cluster := self._catalog.cluster(name):
                    yield from ((cluster, row) for row in self._chooser.matching_rows(cluster, entries))

        every = ((each, *row) for each in self._ranked(range(page.stop)) for row in rows(each))
        shown = islice(every, page.start, page.stop)
        return [(self._maker.unfolded(cluster, row, each.score), each) for each, cluster, row in shown]

    def _ranked(self, page: range) -> list[Ranked]:
        """Some of the results, by their places."""
        if self._asked.by_date:
            choices = (
                self._chooser.choose([each], by_day=True) for each in self._latest(page.stop)[page.start :]
            )
            return [Ranked(choice) for choice in choices if choice]
        window = self._window()
        in_order = self._maker.each_passage_once(window) if self._asked.fold else window
        ranked = list(islice(in_order, page.start, page.stop)) if page.start < len(window) else []
        taken = [*self._gone, *(each.choice.cluster.group for each in window)]
        later = self._retrieval.later(taken, page.stop - len(window))[max(page.start - len(window), 0) :]
        last = REPEAT_WEIGHT * min((each.score for each in window), default=0)
        shares = dict(later)
        for each in self._chosen(list(shares)):
            each.page = shares.get(each.choice.cluster.group, 0)
            each.score = min((1 - SECTION_SHARE) * each.page, last)
            ranked.append(each)
        return ranked

    def _chosen(self, groups: list[int]) -> list[Ranked]:
        """Those of some groups that match, with their sections fetched."""
        matches = self._retrieval.matches(groups) if groups else {}
        choices = {group: self._chooser.choose(matches[group]) for group in groups if group in matches}
        self._gone.update(group for group, choice in choices.items() if choice is None)
        found = [
            Ranked(choice, pin=self._pinned.get(group), in_scope=self._asked.scope.holds(choice.shown))
            for group, choice in choices.items()
            if choice
        ]
        if len(found) <= _EXPECTED_HITS:  # more are only passed over, on the way to a late page of results
            clusters = (each.choice.cluster for each in found)
            self._retrieval.expect((each.name, each.rows[0].entry) for each in clusters)
        return found

    def _window(self) -> list[Ranked]:
        retrieval = self._retrieval
        window = self._chosen(list(dict.fromkeys([*self._pinned, *self._nearest, *retrieval.candidates()])))
        if retrieval.is_scope_full:
            window = [each for each in window if each.in_scope or each.pin]
        pages = [each.choice.cluster.rows[0].entry for each in window]
        sections = [max(retrieval.sections(page).values(), default=0) for page in pages]
        # Scores are shares of the best in the scope, so that pages elsewhere leave its order alone.
        leading = [at for at, each in enumerate(window) if each.in_scope] or range(len(window))
        best_page = max((window[at].choice.score for at in leading), default=0) or 1.0
        best_section = max((sections[at] for at in leading), default=0) or 1.0
        for each, section in zip(window, sections, strict=True):
            each.page, each.section = each.choice.score / best_page, section / best_section
        # A page that has a section on the very subject loses little by whatever else it holds.
        may_gain = {
            page: each
            for page, each in zip(pages, window, strict=True)
            if each.page < HEADED_SHARE * each.section
        }
        for page, score in retrieval.headed(may_gain).items():
            may_gain[page].page = max(may_gain[page].page, HEADED_SHARE * score / best_section)
        rank(window, self._meant, self._catalog, self._closeness.of if self._closeness else lambda _: 0.0)
        return window

    def _latest(self, count: int) -> list[Match]:
        """The first entries by date. A family goes by its latest member, and a cluster by its best."""
        if not self._asked.fold:
            return self._retrieval.latest(count)[:count]
        limit = count
        while True:
            limit *= 4
            found = self._retrieval.latest(limit)
            clusters = {each.key: self._catalog.cluster_of(each.key) for each in found}
            doubled = {each.group for key, each in clusters.items() if each and each.rows[0].entry != key}
            matching = {each.key for group in self._retrieval.matches(doubled).values() for each in group}
            firsts: dict[int, Match] = {}
            for each in found:
                rows = cluster.rows if (cluster := clusters[each.key]) else []
                if each.key == next(
                    (row.entry for row in rows if row.entry in matching or row.entry == each.key), 0
                ):
                    firsts.setdefault(each.group, each)
            if len(firsts) >= count or len(found) < limit:
                return list(firsts.values())[:count]
