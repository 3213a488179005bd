"""One search, from what was meant to a page of hits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from onefold.search.hits.assembly import HitMaker
from onefold.search.hits.choosing import Pin, Result, choose
from onefold.search.hits.counting import ResultCounts, commonest, count_results
from onefold.search.hits.explaining import Explainer
from onefold.search.hits.ranking import REPEAT_WEIGHT, SECTION_SHARE, each_passage_once, rank
from onefold.search.hits.retrieval import Criteria, Retrieval, Search, front_pages
from onefold.search.hits.sections import LargeTexts, SectionReader
from onefold.search.query.clauses import Node
from onefold.search.query.interpretation import Intent
from onefold.search.results import Facets, Hit, Results

_SEARCHED_FOR_EXPECTED = range(1_000)  # results


class SearchOptions(NamedTuple):
    page: range
    chosen: Mapping[str, Node]  # those of the filters that a facet's value stands for, by facet
    fold: bool
    by_date: bool
    best_bets: list[int]  # URLs
    explain: bool
    expected: str


class Answerer:
    """Serves one search."""

    def __init__(self, search: Search, intent: Intent, options: SearchOptions, cache: LargeTexts) -> None:
        self._search, self._intent, self._options = search, intent, options
        self._pinned = dict.fromkeys(self._groups(options.best_bets), Pin.BEST_BET)
        closeness = search.closeness
        self._nearest = self._groups(closeness.nearest(intent.words, search.lexicon) if closeness else [])
        self._is_relaxed, self._counts = self._relax_if_needed(search.filters)
        # A word that stands only in menus is not required, so hits may lack it though nothing was relaxed.
        may_lack_words = self._is_relaxed or not all(map(search.lexicon.commonness, intent.words))
        if may_lack_words and (fronts := front_pages(search, intent)):
            self._pinned = dict.fromkeys(fronts, Pin.FRONT_PAGE) | self._pinned
            self._is_relaxed, self._counts = False, self._count(self._criteria(False), search.filters)
        criteria = self._criteria(self._is_relaxed)
        self._retrieval = Retrieval(search, criteria)
        self._reader = SectionReader(search, criteria, cache)
        self._explainer = Explainer(search, criteria)
        self._gone: set[int] = set()  # groups that the index still holds, and the store no longer shows

    def results(self, query: str) -> Results:
        intent, options, counts, explainer = self._intent, self._options, self._counts, self._explainer
        most = 2 * counts.total if counts.is_approximate else counts.total
        page = range(options.page.start, min(options.page.stop, most))
        hits, ranked = self._hits(page) if page else ([], [])
        explanation: list[str] = []
        if options.explain:
            hits = list(map(explainer.explained, hits, ranked))
            explanation = explainer.query(is_relaxed=self._is_relaxed, by_date=options.by_date)
            if options.expected:
                explanation += explainer.expected(options.expected, self._ranked(_SEARCHED_FOR_EXPECTED))
        total = counts.total - len(self._gone)
        is_relaxed = self._is_relaxed and total > len(self._pinned)
        is_filtered_out = self._search.filters and not counts.total and intent.required
        return Results(
            query,
            total,
            relaxed=is_relaxed,
            hits=tuple(hits),
            corrected=intent.corrected if total else None,
            excluded=intent.excluded,
            facets=Facets(**{facet: commonest(self._facet(facet)) for facet in Facets.__struct_fields__}),
            approximate=counts.is_approximate,
            dropped=explainer.lacking(ranked[0].matched) if is_relaxed and ranked else (),
            filtered_out=self._relax_if_needed([])[1].total if is_filtered_out else 0,
            explanation=tuple(explanation),
        )

    def _groups(self, pages: Sequence[int]) -> list[int]:
        return [cluster.group for cluster in map(self._search.catalog.cluster_of, pages) if cluster]

    def _criteria(self, is_relaxed: bool) -> Criteria:
        intent = self._intent
        by_meaning = self._nearest if is_relaxed or intent.is_sentence else []
        words = intent.relaxed if is_relaxed else intent.usual
        return Criteria(intent, words, by_meaning, list(self._pinned))

    def _count(self, criteria: Criteria, filters: Sequence[Node]) -> ResultCounts:
        return count_results(self._search._replace(filters=filters), criteria, fold=self._options.fold)

    def _relax_if_needed(self, filters: Sequence[Node]) -> tuple[bool, ResultCounts]:
        """The query is relaxed if no page that passes the filters holds all the words."""
        search, usual = self._search._replace(filters=filters), self._criteria(False)
        if usual == Criteria(self._intent, self._intent.all_words, [], []):  # Then one pass answers both.
            if (counts := self._count(usual, filters)).total:
                return False, counts
        elif search.lexicon.count(search.filtered(search.expander.expand(self._intent.all_words))):
            return False, self._count(usual, filters)
        return True, self._count(self._criteria(True), filters)

    def _facet(self, facet: str) -> dict[str, int]:
        """For each value, the total that choosing it would give."""
        if facet not in self._options.chosen:
            return self._counts.facets[facet]
        others = list(self._search.filters)
        others.remove(self._options.chosen[facet])
        counts = self._count(self._criteria(self._is_relaxed), others).facets[facet]
        if self._is_relaxed:  # Under another value a page may have all the words, and nothing be relaxed.
            held = self._count(Criteria(self._intent, self._intent.all_words), others).facets[facet]
            usual = self._count(self._criteria(False), others).facets[facet] if held else {}
            counts |= {value: usual[value] for value in held.keys() & usual.keys()}
        return counts

    def _hits(self, page: range) -> tuple[list[Hit], list[Result]]:
        maker = HitMaker(self._search, self._reader)
        if self._options.fold:
            ranked = self._ranked(page)
            return maker.folded(ranked), ranked
        every_url = (
            replace(each, cluster=cluster, shown=member, matched=member)
            for each in self._ranked(range(page.stop))
            for cluster in filter(None, map(self._search.catalog.cluster, each.scores))
            for member in self._search.matching(cluster, each.scores[cluster.name])
        )
        ranked = list(islice(every_url, page.start, page.stop))
        return list(map(maker.unfolded, ranked)), ranked

    def _ranked(self, page: range) -> list[Result]:
        """Some of the results, by their places."""
        search, retrieval, fold = self._search, self._retrieval, self._options.fold
        if self._options.by_date:
            latest = retrieval.latest(page.stop, fold=fold)[page.start :]
            results = (choose(search, self._intent, [each], by_day=True) for each in latest)
            return [replace(each, page=0.0) for each in results if each]
        window = self._chosen(list(dict.fromkeys([*self._pinned, *self._nearest, *retrieval.candidates()])))
        if retrieval.is_context_full:
            window = [each for each in window if each.in_context or each.pin]
        rank(window, search, self._intent, self._reader)
        in_order = each_passage_once(window, self._reader) if fold else window
        ranked = list(islice(in_order, page.start, page.stop)) if page.start < len(window) else []
        taken = [*self._gone, *(each.cluster.group for each in window)]
        shares = retrieval.later(taken, page.stop - len(window))
        last = REPEAT_WEIGHT * min((each.score for each in window), default=0)
        for each in self._chosen(list(shares)[max(page.start - len(window), 0) :]):
            each.page = shares.get(each.cluster.group, 0)
            each.score = min((1 - SECTION_SHARE) * each.page, last)
            ranked.append(each)
        return ranked

    def _chosen(self, groups: list[int]) -> list[Result]:
        """Those of some groups that match."""
        matches, results = self._retrieval.matches(groups), []
        for group in filter(matches.__contains__, groups):
            if result := choose(self._search, self._intent, matches[group]):
                result.pin = self._pinned.get(group)
                results.append(result)
            else:
                self._gone.add(group)
        return results
