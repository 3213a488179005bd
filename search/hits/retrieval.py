"""Asks the indexes for the clusters that may rank first, for their sections, and for all that follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from whoosh.query import And, ConstantScoreQuery, DisjunctionMax, NullQuery, Or, Phrase, Prefix, Query, Term

from onefold.indexer.engines.interface import Field, Role
from onefold.indexer.sections import split_key
from onefold.search.query.clauses import clause_of
from onefold.search.query.interpretation import Meant
from onefold.search.query.trees import all_of, among, maybe, tag, unscored, without
from onefold.search.query.view import View
from onefold.store.tables import Tables

WINDOW = 30
"""How many of the best pages are reordered. It is the same for every page of results, so no hit is on two."""

_SECTIONS = 150
_BY_SECTION = 12  # clusters that are in the window for their best section
_BY_TITLE = 3
_LIFT = 4096.0  # above any score, so that one search brings those clusters and the best pages
_OWN_SECTIONS = 3
_SHOWN_SECTIONS = 400
_UNSEEN_SECTION = 0.7  # what a section below the best ones is taken to score, against the last of those
_WALK = 1_000


class Candidate(NamedTuple):
    cluster: str
    page: float  # its own score, as a share of the best
    section: float  # that of its best section, likewise


class Retrieval:
    """Serves one search. `matching` decides what is a hit, and `tree` holds the words that rank it."""

    def __init__(self, tables: Tables, view: View, meant: Meant, tree: Query, matching: Query) -> None:
        self._tables = tables
        self._view = view
        self._tree = tree
        self._words = [word for term in meant.wording for word in term]
        self._ranking = maybe(matching, view.in_pages.pairs(meant.wording))
        words = view.in_sections.expand(_any_word(tree))
        self._in_sections = maybe(words, view.in_sections.pairs(meant.wording))
        self._sections: dict[int, dict[int, float]] = defaultdict(dict)  # by page and section
        self._best_page = self._best_section = 1.0
        self._is_cut = True  # more sections may match than were fetched
        self._fetched: set[str] = set()  # clusters whose best sections are known

    def candidates(self, invited: list[str]) -> tuple[int, list[Candidate]]:
        """The number of matches, and the window: the best by section and by page, and those invited."""
        by_section, invited = self._best_sections(), [*invited, *self._by_title()]
        lifted = dict.fromkeys((*islice(by_section, _BY_SECTION), *invited))
        query = maybe(self._ranking, [ConstantScoreQuery(among(lifted), _LIFT)] if lifted else [])
        total, best = self._view.pages.search(query, WINDOW + len(invited))
        scores = {cluster: max(score - _LIFT * (cluster in lifted), 0) for cluster, score in best}
        for cluster, score in self._spares():
            if cluster in scores:
                scores[cluster] = max(scores[cluster], score)
        self._best_page = max(scores.values(), default=0) or 1.0
        least = min((min(each.values()) for each in self._sections.values()), default=0)
        unseen = _UNSEEN_SECTION * least if self._is_cut else 0
        return total, [
            Candidate(cluster, score / self._best_page, by_section.get(cluster, unseen))
            for cluster, score in scores.items()
        ]

    def later(
        self, window: Iterable[str], start: int, count: int, *, by_date: bool
    ) -> list[tuple[str, float]]:
        """Some of the clusters outside the window, each with its share of the best page's score."""
        found = self._view.pages.search(without(self._ranking, among(window)), count, start, by_key=by_date)
        return [(cluster, 0.0 if by_date else score / self._best_page) for cluster, score in found.best]

    def all_later(self, window: list[str]) -> Iterator[tuple[str, float]]:
        start = 0
        while found := self.later(window, start, max(_WALK, start), by_date=False):
            start += len(found)
            yield from found

    def all(self) -> list[str]:
        pages = self._view.pages
        return [cluster for cluster, _ in pages.search(self._ranking, pages.size).best]

    def expect(self, clusters: Iterable[str]) -> None:
        """Fetches the sections of the hits to be shown in one search, which is quicker than one for each."""
        wanted = [each for each in clusters if each not in self._fetched] if self._is_cut else []
        query = all_of([self._in_sections, among(wanted)])
        found = self._view.sections.keys(query, _SHOWN_SECTIONS) if wanted else []
        self._keep(found, _OWN_SECTIONS)
        if len(found) < _SHOWN_SECTIONS:
            self._fetched.update(wanted)

    def sections(self, cluster: str, page: int) -> dict[int, float] | None:
        """The scores of a page's best sections. None if the query has no word for them."""
        if self._in_sections is NullQuery:
            return None
        if page not in self._sections:
            self.expect([cluster])
        return self._sections.get(page, {})

    def _keep(self, found: list[tuple[int, float]], most: int) -> None:
        """At most so many of each page."""
        for key, score in found:
            page, section = split_key(key)
            if len(self._sections[page]) < most:
                self._sections[page][section] = score / self._best_section

    def _best_sections(self) -> dict[str, float]:
        """By cluster, the best first."""
        found = self._view.sections.keys(self._in_sections, _SECTIONS)
        self._is_cut = len(found) == _SECTIONS
        found = [each for each in found if self._view.may_see(self._tables, split_key(each[0])[0])]
        self._best_section = found[0][1] if found and found[0][1] else 1.0
        self._keep(found, _SECTIONS)
        places = ((self._tables.memberships.get(page), own) for page, own in self._sections.items())
        best = {place.cluster: max(own.values()) for place, own in places if place}
        self._fetched.update(best)
        return best

    def _by_title(self) -> list[str]:
        """The shortest titles with all the words, one of which may be the query, however common they are."""
        words = dict.fromkeys(self._words)
        if not all(self._view.lexicon.frequency(Field.TITLE, word) for word in words):
            return []
        query = self._view.lexicon.visible(all_of([Term(Field.TITLE.value, word) for word in words]))
        return [cluster for cluster, _ in self._view.pages.search(query, _BY_TITLE).best]

    def _spares(self) -> list[tuple[str, float]]:
        """A cluster scores as the best of its canonicals."""
        view = self._view
        if view.lexicon.hides_private or not view.lexicon.frequency(Field.TAGS, Role.SPARE.value):
            return []
        return view.pages.search(
            all_of([view.in_pages.expand(self._tree), unscored(tag(Role.SPARE))]), WINDOW
        ).best


def _any_word(tree: Query) -> Query:
    """A section need not hold all that its page does, and the index of sections holds words alone."""
    if isinstance(tree, And | Or | DisjunctionMax):
        parts = [_any_word(child) for child in tree.subqueries]
        return DisjunctionMax(parts) if isinstance(tree, DisjunctionMax) else Or(parts)
    if not tree.is_leaf() or (clause := clause_of(tree)).scope != "text":
        return Or([])
    if not clause.symbols:
        return tree
    if clause.prefix:
        return Prefix("text", " ".join((*clause.wording, clause.prefix)))
    return Phrase("text", clause.wording) if clause.words else Or([])
