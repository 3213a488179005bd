"""Asks the indexes for the clusters that may rank first, for their sections, and for all that follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from whoosh.query import And, DisjunctionMax, NullQuery, Or, Phrase, Query, Term

from onefold.indexer.engines.interface import Field, Role
from onefold.indexer.sections import split_key
from onefold.search.query.clauses import clause_of
from onefold.search.query.interpretation import Meant
from onefold.search.query.trees import all_of, among, maybe, tag, unscored, without
from onefold.search.query.view import View
from onefold.store.tables import Tables

WINDOW = 30
"""How many of the best pages are reordered. It is the same for every page of results, so no hit is on two."""

_SECTIONS = 200
_BY_SECTION = 15  # clusters that join the window for their best section
_OWN_SECTIONS = 3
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
        self._ranking = maybe(matching, view.in_pages.pairs(meant.wording))
        words = view.in_sections.expand(_any_word(tree))
        self._in_sections = maybe(words, view.in_sections.pairs(meant.wording))
        self._sections: dict[int, dict[int, float]] = defaultdict(dict)  # by page and section
        self._best_page = self._best_section = 1.0

    def candidates(self, invited: Iterable[str]) -> list[Candidate]:
        """The best pages, those with the best sections, and those of `invited` that match."""
        pages = self._view.pages
        total, best = pages.search(self._ranking, WINDOW)
        scores, by_section = dict(best), self._best_sections()
        late = [each for each in (*islice(by_section, _BY_SECTION), *invited) if each not in scores]
        if late and total > WINDOW:
            scores.update(pages.search(all_of([self._ranking, among(dict.fromkeys(late))]), len(late)).best)
        for cluster, score in self._spares():
            if cluster in scores:
                scores[cluster] = max(scores[cluster], score)
        self._best_page = max(scores.values(), default=0) or 1.0
        is_cut = sum(map(len, self._sections.values())) == _SECTIONS
        unseen = (
            _UNSEEN_SECTION * min(min(each.values()) for each in self._sections.values()) if is_cut else 0
        )
        return [
            Candidate(cluster, score / self._best_page, by_section.get(cluster, unseen))
            for cluster, score in scores.items()
        ]

    def later(
        self, window: Iterable[str], start: int, count: int, *, by_date: bool
    ) -> list[tuple[str, float]]:
        """Some of the clusters outside the window, each with its share of the best page's score."""
        found = self._view.pages.search(without(self._ranking, among(window)), count, start, by_key=by_date)
        return [(cluster, 0.0 if by_date else score / self._best_page) for cluster, score in found.best]

    def all_later(self, window: list[str], *, by_date: bool) -> Iterator[tuple[str, float]]:
        start = 0
        while found := self.later(window, start, max(_WALK, start), by_date=by_date):
            start += len(found)
            yield from found

    def sections(self, cluster: str, page: int) -> dict[int, float]:
        """The scores of a page's best sections."""
        if page in self._sections or self._in_sections is NullQuery:
            return self._sections.get(page, {})
        found = self._view.sections.keys(all_of([self._in_sections, among([cluster])]), _OWN_SECTIONS)
        return {
            split_key(key)[1]: score / self._best_section for key, score in found if split_key(key)[0] == page
        }

    def _best_sections(self) -> dict[str, float]:
        """By cluster, the best first."""
        found = self._view.sections.keys(self._in_sections, _SECTIONS)
        self._best_section = found[0][1] if found and found[0][1] else 1.0
        for key, score in found:
            page, section = split_key(key)
            self._sections[page][section] = score / self._best_section
        places = ((self._tables.memberships.get(page), own) for page, own in self._sections.items())
        return {place.cluster: max(own.values()) for place, own in places if place}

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
        return (Or if isinstance(tree, And) else type(tree))([*map(_any_word, tree.subqueries)])
    if not tree.is_leaf() or (clause := clause_of(tree)).scope != "text":
        return Or([])
    if not clause.symbols:
        return tree
    words = Phrase("text", clause.wording) if clause.exact else Term("text", " ".join(clause.words))
    return words if clause.words else Or([])
