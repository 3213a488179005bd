"""Finds the page that answers for what a site says only in its menus and footers, such as its address."""

from collections.abc import Sequence

from whoosh.query import And, ConstantScoreQuery, Not, Query, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.tags import DEEPEST, depth_tag
from onefold.search.hits.catalog import Catalog
from onefold.search.query.clauses import clause_of, leaves_of
from onefold.search.query.filters import passing
from onefold.search.query.interpretation import Meant
from onefold.search.query.scope import Scope
from onefold.search.query.trees import all_of, maybe, sequence, tag, unscored
from onefold.search.query.view import View

_SLACK = 3  # other words between two of the query's
_MOST_WORDS = 16
_MOST_SITES = 10
_LOOKED_AT = 20  # pages, of which the one with the shortest URL is taken


def front_pages(
    view: View, catalog: Catalog, meant: Meant, filters: Sequence[Query], scope: Scope
) -> list[int]:
    """A group for each site whose menus have the words together, if no page has them all in its own right."""
    lexicon, words = view.lexicon, meant.words
    if not 0 < len(words) <= _MOST_WORDS or not all(lexicon.may_hold(word, Field.MENUS) for word in words):
        return []
    if any(clause_of(leaf).scope == "title" for leaf in leaves_of(meant.all_words)):
        return []
    in_menus = unscored(sequence(Field.MENUS, words, _SLACK, 1.0))
    # `all_words` leaves out a word that stands only in menus, so each is asked for again.
    each_word = [Term("text", word) for word in words if not lexicon.commonness(word)]
    if view.count(And([meant.all_words, *each_word, *filters])):
        return []
    lifts = [ConstantScoreQuery(tag(depth_tag(depth)), DEEPEST - depth) for depth in range(DEEPEST)]
    if scope.filters:
        lifts.append(ConstantScoreQuery(passing(scope.filters, lexicon.slots), DEEPEST + 1))
    groups, conditions = [], list(filters)
    for _ in range(_MOST_SITES):
        query = all_of([in_menus, passing(conditions, lexicon.slots)]) if conditions else in_menus
        found = view.pages.search(lexicon.visible(maybe(query, lifts)), _LOOKED_AT)
        best = [
            cluster
            for each in found
            if each.score == found[0].score and (cluster := catalog.cluster_of(each.key))
        ]
        if not best:
            break
        front = min(best, key=lambda cluster: len(cluster.rows[0].url))
        groups.append(front.group)
        conditions += [Not(Term("host", site)) for site in {row.site for row in front.rows}]
    return list(dict.fromkeys(groups))
