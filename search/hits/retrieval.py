"""Asks the indexes for the results that may rank first, for their full scores, and for all that follow."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from whoosh.query import ConstantScoreQuery, NullQuery, Or, Query, Term

from onefold.indexer.engines.interface import CLUSTER, GROUP, KEY, Field, Match
from onefold.indexer.sections import section_key, split_key
from onefold.search.hits.catalog import Catalog
from onefold.search.query.expansion import Expander
from onefold.search.query.filters import passing
from onefold.search.query.interpretation import Meant
from onefold.search.query.scope import Scope
from onefold.search.query.trees import all_of, among, any_of, maybe, unscored, without
from onefold.search.query.view import View

WINDOW = 24
"""How many results are reordered. It is the same for every page of results, so no hit is on two."""

_SECTIONS = 150
_BY_SECTION = 10  # results that are in the window for their best section
_LONGEST_NAME = 3  # terms
_COMMON = 20_000  # sections
_BY_TITLE = 3
_LIFT = 4096.0  # above any score, so that one pass brings the pages of the reader's scope first
_OWN_SECTIONS = 3
_FETCHED_SECTIONS = 400
_GROWTH = 8
_BATCH = 300  # groups that one search asks for


class Selection(NamedTuple):
    """What makes a page a hit, short of the filters."""

    meant: Meant
    tree: Query
    admitted: Sequence[int] = ()  # groups that match by their meaning, but not against the rest of the query
    pinned: Sequence[int] = ()  # groups that match unless they are excluded

    def query(self, view: View, expander: Expander, language: str = "") -> Query:
        exempt = [(self.admitted, self.meant.strict), (self.pinned, self.meant.exclusions)]
        others = [
            all_of([among(GROUP, groups), unscored(expander.expand(rest))])
            for groups, rest in exempt
            if groups
        ]
        return view.lexicon.visible(any_of([expander.expand(self.tree, language), *others]))


class Retrieval:
    """Serves one search. One pass over few fields picks the candidates, and only they are scored in full."""

    def __init__(
        self, view: View, catalog: Catalog, selection: Selection, filters: Sequence[Query], scope: Scope
    ) -> None:
        self._view = view
        self._catalog = catalog
        self._meant = meant = selection.meant
        slots = view.lexicon.slots
        self._passing = [passing(filters, slots)] if filters else []
        lift = (
            [ConstantScoreQuery(passing([*filters, *scope.filters], slots), _LIFT)] if scope.filters else []
        )
        self._picking = maybe(
            all_of([selection.query(view, view.matching, meant.language), *self._passing]), lift
        )
        self._scoring = maybe(selection.query(view, view.ranking), view.ranking.pairs(meant.wording))
        in_sections = maybe(view.in_sections.any_word(selection.tree), view.in_sections.pairs(meant.wording))
        self._in_sections = view.lexicon.visible(in_sections)
        self._sections: dict[int, dict[int, float]] = defaultdict(dict)  # by page and section
        self._has_all_sections = self._in_sections is NullQuery
        self._best = 1.0
        self.best_section = 0.0
        self.is_scope_full = False  # the reader's scope has more results than the window takes

    def candidates(self) -> list[int]:
        """The groups that are best by their sections, by their titles and as a whole. Some may not match."""
        best = self._distinct(self._picking, WINDOW)
        self.is_scope_full = len(best) == WINDOW and best[-1].score >= _LIFT
        self._best = max((each.score % _LIFT for each in best), default=0) or 1.0
        if len(best) < WINDOW:
            return [each.group for each in best]
        clusters = map(self._catalog.cluster_of, self._by_section())
        groups = dict.fromkeys([*(each.group for each in clusters if each), *self._by_title()])
        return list(groups | dict.fromkeys(each.group for each in best[: WINDOW - len(groups) // 2]))

    def matches(self, groups: Iterable[int]) -> dict[int, list[Match]]:
        """The entries of some groups that match and pass the filters, with their full scores."""
        found = defaultdict(list)
        wanted = list(groups)
        for start in range(0, len(wanted), _BATCH):
            some = among(GROUP, wanted[start : start + _BATCH])
            for match in self._all(all_of([some, self._scoring, *self._passing])):
                found[match.group].append(match)
        return found

    def passing_entries(self, group: int) -> list[int]:
        """Whether or not they have the words."""
        return [each.key for each in self._all(all_of([among(GROUP, [group]), *self._passing]))]

    def later(self, window: Iterable[int], count: int) -> list[tuple[int, float]]:
        """The first groups outside the window, each with its share of the best score."""
        found = self._distinct(without(self._picking, among(GROUP, window)), count) if count > 0 else []
        return [(each.group, each.score % _LIFT / self._best) for each in found]

    def latest(self, count: int) -> list[Match]:
        return self._view.pages.search(self._picking, count, by_day=True)

    def expect(self, clusters: Iterable[tuple[str, int]]) -> None:
        """Fetches the sections of some clusters, each given with its representative, in one search."""
        wanted = {name: page for name, page in clusters if page not in self._sections}
        if wanted and not self._has_all_sections:
            found = self._fetch_sections(
                all_of([among(CLUSTER, wanted), self._in_sections]), _FETCHED_SECTIONS
            )
            for page in wanted.values() if len(found) < _FETCHED_SECTIONS else ():
                self._sections.setdefault(page, {})

    def sections(self, page: int) -> dict[int, float]:
        """The scores of a page's best sections, as far as they were fetched."""
        return self._sections.get(page, {})

    def headed(self, pages: Iterable[int]) -> dict[int, float]:
        """Of some pages, the score of the best section whose heading has all the words."""
        scores = {section_key(page, at): score for page in pages for at, score in self.sections(page).items()}
        query = (
            NullQuery
            if not scores
            else all_of([among(KEY, scores), self._view.in_sections.in_heading(self._meant.wording)])
        )
        found = self._view.sections.search(query, len(scores)) if query is not NullQuery else []
        return {
            split_key(key)[0]: scores[key]
            for key in sorted((each.key for each in found), key=scores.__getitem__)
        }

    def _fetch_sections(self, query: Query, limit: int) -> list[Match]:
        found = self._view.sections.search(query, limit) if query is not NullQuery else []
        self.best_section = max([self.best_section, *(each.score for each in found[:1])])
        for key, _, score in found:
            page, section = split_key(key)
            if len(self._sections[page]) < _OWN_SECTIONS:
                self._sections[page][section] = score
        return found

    def _distinct(self, query: Query, count: int) -> list[Match]:
        """The best entry of each of the best groups."""
        limit = 2 * count
        while True:
            found = self._view.pages.search(query, limit)
            firsts: dict[int, Match] = {}
            for each in found:
                firsts.setdefault(each.group, each)
            if len(firsts) >= count or len(found) < limit:
                return list(firsts.values())[:count]
            limit *= _GROWTH

    def _all(self, query: Query) -> list[Match]:
        limit = 16 * WINDOW
        while len(found := self._view.pages.search(query, limit)) == limit:
            limit *= _GROWTH
        return found

    def _by_section(self) -> list[int]:
        """The pages with the best sections on a name. Common words and long queries only cost time."""
        view = self._view
        parts = [part for _, part in self._meant.required]
        if len(parts) > _LONGEST_NAME:
            return []
        rare = [part for part in parts if not view.in_sections.is_common(part, _COMMON)]
        if len(rare) == len(parts):  # the scores are the full ones, and need not be fetched again
            found = self._fetch_sections(self._in_sections, _SECTIONS)
            self._has_all_sections = len(found) < _SECTIONS
        else:
            query = view.lexicon.visible(view.in_sections.any_word(Or(rare)))
            found = [] if query is NullQuery else view.sections.search(query, _SECTIONS)
        return list(dict.fromkeys(split_key(each.key)[0] for each in found))[:_BY_SECTION]

    def _by_title(self) -> list[int]:
        """The shortest titles with all the words, one of which may be the query, however common they are."""
        lexicon, words = self._view.lexicon, dict.fromkeys(self._meant.words)
        if not words or not all(lexicon.frequency(Field.TITLE, word) for word in words):
            return []
        query = lexicon.visible(all_of([*(Term(Field.TITLE.value, word) for word in words), *self._passing]))
        return [each.group for each in self._distinct(query, _BY_TITLE)]
