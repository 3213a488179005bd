"""Gathers the URLs of a cluster by following the evidence from one of its pages.

Each set of copies starts as a cluster. A view, a rel=canonical or the user's merge may then join two.
"""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from onefold.dedup.clusters.claims import claims_between, viewed_by
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.copies import Copies
from onefold.dedup.near.relations import views_key
from onefold.dedup.near.texts import TextReader, text_id
from onefold.dedup.same.compare import Claim, are_same
from onefold.dedup.states import canonical_of, has_words, holds_text, leads_to
from onefold.store.reasons import FoldReason
from onefold.store.records import Page

_MOST_COMPARED = 4096  # pairs of texts, for one claim
_ORDER = (FoldReason.VIEW, FoldReason.DECLARED, FoldReason.MANUAL)


class Join(NamedTuple):
    """A page, and another that the site or the user says it is."""

    source: int
    target: int
    reason: FoldReason
    claim: Claim


@dataclass(eq=False)
class Gathered:
    pages: dict[int, Page]  # those that serve the page themselves
    copies: list[list[int]]  # the same, in their sets of copies
    own_pages: dict[int, Page]  # those that can have variants: all but views, assets and split pages
    own_texts: list[bytes]
    followers: dict[int, Page] = field(default_factory=dict)  # redirects and predicted URLs
    joins: list[Join] = field(default_factory=list)


class Gatherer:
    def __init__(self, texts: TextReader, overrides: Overrides) -> None:
        self._tables = texts.tables
        self._texts = texts
        self._overrides = overrides
        self._copies = Copies(texts.tables)
        self._cluster_of: dict[int, Gathered] = {}
        self._unvisited: list[int] = []
        self._tested: set[tuple[int, int]] = set()

    def cluster_of(self, number: int, page: Page) -> Gathered:
        """It finds all joins in reach before it makes any, so the result is the same from any start."""
        self._reach(number, page)
        joins: list[Join] = []
        while self._unvisited:
            joins += self._visit(self._unvisited.pop())
        for join in sorted(joins, key=lambda join: (_ORDER.index(join.reason), *map(self._url, join[:2]))):
            self._make(join)
        return self._cluster_of[number]

    def _url(self, number: int) -> str:
        return self._cluster_of[number].pages[number].url

    def _reach(self, number: int, page: Page) -> None:
        """Takes in a page with all its copies."""
        if number in self._cluster_of:
            return
        tables, is_split = self._tables, number in self._overrides.splits
        texts = [] if is_split else self._copies.of(text_id(page))
        copies = (each for text in texts for each in tables.by_key.get(text) if each != number)
        pages = {number: page} | {each: tables.pages[each] for each in copies}
        own_pages = {**pages} if has_words(page) and not is_split else {}
        self._cluster_of |= dict.fromkeys(pages, Gathered(pages, [[*pages]], own_pages, texts))
        self._unvisited += pages

    def _visit(self, number: int) -> list[Join]:
        """Collects the URLs that lead to a page, and returns the joins that it is part of."""
        tables, cluster = self._tables, self._cluster_of[number]
        page = cluster.pages[number]
        pairs = [(number, target) for target in (*viewed_by(tables, page), canonical_of(tables, page))]
        pairs += [(view, number) for view in tables.by_key.get(views_key(page.url))]
        leading_here = [(number, True)]
        for target, is_member in leading_here:
            for alias in tables.aliases.get(target):
                other = tables.pages[alias]
                if leads_to(other) != target:  # Then it names the target as canonical.
                    pairs.append((alias, number))
                    continue
                follows = is_member and other.private == page.private
                leading_here.append((alias, follows))
                if follows:
                    cluster.followers[alias] = other

        joins = [
            Join(*pair, FoldReason.DECLARED if claim is Claim.CANONICAL else FoldReason.VIEW, claim)
            for pair in filter(self._is_to_be_tested, pairs)
            for claim in claims_between(self._texts, *pair)
        ]
        for merged in self._overrides.merges.get(number, ()):
            if holds_text(other := tables.pages[merged]) and other.private == page.private:
                joins.append(Join(number, merged, FoldReason.MANUAL, Claim.NONE))
        for end in {end for join in joins for end in join[:2]}:
            self._reach(end, tables.pages[end])
        return joins

    def _is_to_be_tested(self, pair: tuple[int, int]) -> bool:
        is_new = all(pair) and pair not in self._tested and self._overrides.splits.isdisjoint(pair)
        self._tested.add(pair)
        return is_new and self._cluster_of.get(pair[0]) is not self._cluster_of.get(pair[1])

    def _make(self, join: Join) -> None:
        ours, theirs = self._cluster_of[join.source], self._cluster_of[join.target]
        if ours is not theirs:
            if join.reason != FoldReason.MANUAL and not self._all_agree(ours, theirs, join):
                return
            theirs.pages |= ours.pages
            theirs.copies += ours.copies
            theirs.followers |= ours.followers
            theirs.joins += ours.joins
            if join.reason != FoldReason.VIEW:
                theirs.own_pages |= ours.own_pages
                theirs.own_texts += ours.own_texts
            self._cluster_of |= dict.fromkeys(ours.pages, theirs)
        theirs.joins.append(join)

    def _all_agree(self, ours: Gathered, theirs: Gathered, join: Join) -> bool:
        """Whether the claim makes every text of one cluster the same as every text of the other."""
        if join.reason == FoldReason.VIEW and join.source not in ours.own_pages:
            return False  # It is another page's view already.
        texts = self._texts
        tested = text_id(ours.pages[join.source]), text_id(theirs.pages[join.target])
        return len(ours.own_texts) * len(theirs.own_texts) <= _MOST_COMPARED and all(
            (first, second) == tested or are_same(texts.of_id(first), texts.of_id(second), join.claim)
            for first, second in product(ours.own_texts, theirs.own_texts)
        )
