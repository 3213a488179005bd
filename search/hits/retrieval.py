"""Asks the index for the results that may rank first, for their full scores, and for all that follow."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from onefold.indexer.engines import queries as engine
from onefold.indexer.engines.interface import Match
from onefold.indexer.engines.queries import GROUP, Field, Query, Words, all_of, among, constant, with_bonus
from onefold.indexer.records import IndexedMember
from onefold.indexer.tags import DEEPEST
from onefold.search.hits.catalog import Catalog, FoundCluster
from onefold.search.hits.meaning import Closeness
from onefold.search.query.clauses import AllOf, Node, Not, Qualifier, clause_of, clauses_of
from onefold.search.query.context import ReaderContext
from onefold.search.query.expansion import MATCHING, RANKING, Expander, Weights
from onefold.search.query.filters import passes, passing
from onefold.search.query.interpretation import Intent
from onefold.search.query.lexicon import Lexicon

WINDOW = 24
"""How many results are reordered. It is the same for every page of results, so no hit is on two."""

_BY_TITLE = 3  # results that are in the window for their titles
_CONTEXT_BONUS = 4096.0  # It is above any score, so one pass brings the pages of the reader's context first.
_GROWTH = 8
_MENU_WORDS, _MENU_SLACK = 16, 3  # the most words of a query, and the most others between two of them
_MOST_SITES = 10
_FRONT_PAGES = 20  # Of so many at one depth, that with the shortest URL is taken.


class Search(NamedTuple):
    """What all steps of one search share."""

    lexicon: Lexicon
    expander: Expander
    catalog: Catalog
    context: ReaderContext
    filters: Sequence[Node]
    closeness: Closeness | None = None

    def passing(self, members: Iterable[IndexedMember]) -> list[IndexedMember]:
        return [member for member in members if all(passes(member, each) for each in self.filters)]

    def matching(self, cluster: FoundCluster, entries: Container[int]) -> list[IndexedMember]:
        """The members that are in some entries and pass the filters."""
        return self.passing(each for each in cluster.members if each.entry in entries)

    def nearest_to_reader(self, members: Sequence[IndexedMember]) -> IndexedMember:
        return max(members, key=self.context.fit) if any(self.context) else members[0]

    def filtered(self, query: Query) -> Query:
        return all_of(query, passing(self.filters, self.lexicon.urls_per_entry)) if self.filters else query

    def context_first(self, query: Query) -> Query:
        """Filters the query too."""
        own = self.context.filters
        inside = passing([*self.filters, *own], self.lexicon.urls_per_entry) if own else engine.NOTHING
        return with_bonus(self.filtered(query), constant(inside, _CONTEXT_BONUS))


class Criteria(NamedTuple):
    """What makes a page a hit, short of the filters."""

    intent: Intent
    words: AllOf  # one of the intent's trees
    by_meaning: Sequence[int] = ()  # groups that need only match the strict part of the query
    pinned: Sequence[int] = ()  # groups that match unless they are excluded

    def query(self, expander: Expander, weights: Weights = MATCHING, language: str = "") -> Query:
        exempt = [(self.by_meaning, self.intent.strict), (self.pinned, self.intent.exclusions)]
        others = (all_of(among(GROUP, ids), constant(expander.expand(rest))) for ids, rest in exempt if ids)
        return engine.any_of([expander.expand(self.words, weights, language), *others])


class Retrieval:
    """Serves one search. One pass over few fields picks the candidates, and only they are scored in full."""

    def __init__(self, search: Search, criteria: Criteria) -> None:
        self._search, self._words = search, criteria.intent.words
        expander, intent = search.expander, criteria.intent
        heading = expander.in_a_heading(intent.words, intent.language)
        matching = criteria.query(expander, MATCHING, intent.language)
        self._picking = search.context_first(with_bonus(matching, heading))
        pairs = expander.pairs(intent.words, intent.language)
        self._scoring = with_bonus(criteria.query(expander, RANKING), heading, *pairs)
        self._best_score = 1.0
        self.is_context_full = False  # The reader's context has more results than the window takes.

    def candidates(self) -> list[int]:
        """The groups that are best as a whole and by their titles. Some may not match."""
        best = self._best_groups(self._picking, WINDOW)
        self.is_context_full = len(best) == WINDOW and best[-1].score >= _CONTEXT_BONUS
        self._best_score = max((each.score % _CONTEXT_BONUS for each in best), default=0) or 1.0
        if len(best) == WINDOW:
            # Short titles with all the words in their order come first here, and one may be the query.
            in_title = all_of(*(Words(Field.TITLE, (word,)) for word in dict.fromkeys(self._words)))
            in_order = (Words(Field.TITLE, pair) for pair in dict.fromkeys(pairwise(self._words)))
            best += self._best_groups(with_bonus(self._search.filtered(in_title), *in_order), _BY_TITLE)
        return [each.group for each in best]

    def matches(self, groups: list[int]) -> dict[int, list[Match]]:
        """The entries of some groups that match and pass the filters, with their full scores."""
        found = defaultdict(list)
        for match in all_entries(self._search, among(GROUP, groups), self._scoring):
            found[match.group].append(match)
        return found

    def later(self, window: Iterable[int], count: int) -> dict[int, float]:
        """The first groups outside the window, each with its share of the best score."""
        outside = engine.without(self._picking, among(GROUP, window))
        found = self._best_groups(outside, count) if count > 0 else []
        return {each.group: each.score % _CONTEXT_BONUS / self._best_score for each in found}

    def latest(self, count: int, *, fold: bool) -> list[Match]:
        """The latest entries. A family goes by its latest variant, and a cluster by its best member."""
        matching = cache(lambda group: {each.key for each in self.matches([group])[group]})

        def is_shown(match: Match) -> bool:
            cluster = self._search.catalog.cluster_of(match.key)
            keys = (each.entry for each in (cluster.members if cluster else ()))
            best = next((key for key in keys if key == match.key or key in matching(match.group)), None)
            return best == match.key

        if fold:
            return self._best_groups(self._picking, count, is_shown, by_day=True)
        return self._search.lexicon.search(self._picking, count, by_day=True)

    def _best_groups(
        self, query: Query, count: int, is_wanted: Callable[[Match], bool] = bool, *, by_day: bool = False
    ) -> list[Match]:
        """The best entry of each of the best groups."""
        limit = 2 * count
        while True:
            found = self._search.lexicon.search(query, limit, by_day=by_day)
            firsts: dict[int, Match] = {}
            for each in found:
                if each.group not in firsts and is_wanted(each):
                    firsts[each.group] = each
            if len(firsts) >= count or len(found) < limit:
                return list(firsts.values())[:count]
            limit *= _GROWTH


def all_entries(search: Search, *conditions: Query) -> list[Match]:
    """Those that pass the filters too."""
    query, limit = search.filtered(all_of(*conditions)), 16 * WINDOW
    while len(found := search.lexicon.search(query, limit)) == limit:
        limit *= _GROWTH
    return found


def front_pages(search: Search, intent: Intent) -> list[int]:
    """A group for each site whose menus have the words together, if no page has them all in its own right.

    So a site's address or phone number finds one page, and not all or none.
    """
    lexicon, words = search.lexicon, intent.words
    if not 0 < len(words) <= _MENU_WORDS or not all(lexicon.frequency(Field.MENUS, word) for word in words):
        return []
    # `all_words` leaves out a word that stands only in menus, so each is asked for again.
    left_out = (clause_of(word) for word in words if not lexicon.commonness(word))
    is_titled = any(clause.qualifier is Qualifier.TITLE for clause in clauses_of(intent.all_words))
    if is_titled or search.expander.count(AllOf((intent.all_words, *left_out, *search.filters))):
        return []
    shallow = (constant(engine.tag(f"depth:{depth}"), DEEPEST - depth) for depth in range(DEEPEST))
    query = with_bonus(constant(engine.sequence(Field.MENUS, words, _MENU_SLACK)), *shallow)
    groups = []
    for _ in range(_MOST_SITES):
        found = lexicon.search(search.context_first(query), _FRONT_PAGES)
        best = (search.catalog.cluster_of(each.key) for each in found if each.score == found[0].score)
        front = min(filter(None, best), key=lambda cluster: len(cluster.members[0].url), default=None)
        if front is None:
            break
        groups.append(front.group)
        answered = (Not(clause_of(site, Qualifier.HOST)) for site in {each.site for each in front.members})
        search = search._replace(filters=[*search.filters, *answered])
    return groups
