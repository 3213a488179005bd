"""Gathers the URLs of a cluster by following the evidence from one of its pages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, Self

from onefold.dedup.clusters import claims
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.families.dating import earlier_editions
from onefold.dedup.near.copies import copies_of
from onefold.dedup.near.texts import Texts, text_id
from onefold.dedup.same.compare import Claim, are_same
from onefold.dedup.states import holds_text, leads_to, observed, page_behind
from onefold.dedup.urls.views import view_of
from onefold.store.reasons import FoldReason
from onefold.store.records import Page

_MOST_COMPARED = 4096  # pairs of texts, for one claim


class Tie(NamedTuple):
    """The evidence that ties a page to another."""

    other: int
    evidence: FoldReason
    similarity: float | None


@dataclass(eq=False)
class Gathered:
    pages: dict[int, Page] = field(default_factory=dict)  # those that serve the page themselves
    followers: dict[int, Page] = field(default_factory=dict)  # redirects and predicted URLs
    holders: dict[bytes, list[int]] = field(default_factory=dict)  # the pages with each text
    copies: dict[bytes, list[tuple[bytes, FoldReason, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    ties: dict[int, set[Tie]] = field(default_factory=lambda: defaultdict(set))  # all but by text
    declared: dict[int, int] = field(default_factory=dict)  # a page: the other member that it calls canonical
    own_texts: list[bytes] = field(default_factory=list)  # all but those that joined as views
    earlier: set[int] = field(
        default_factory=set
    )  # older editions, which the user merged with the current one

    def tie(self, first: int, second: int, evidence: FoldReason, similarity: float | None) -> None:
        self.ties[first].add(Tie(second, evidence, similarity))
        self.ties[second].add(Tie(first, evidence, similarity))

    def absorb(self, other: Self) -> None:
        """Takes in a cluster that shares no page with this one."""
        self.pages |= other.pages
        self.followers |= other.followers
        self.holders |= other.holders
        self.copies |= other.copies
        self.ties |= other.ties
        self.declared |= other.declared


class _Claimed(NamedTuple):
    """A page, and another that the site or the user says it is."""

    rank: int  # claims are weighed by this, and then by their URLs
    urls: tuple[str, str]
    source: int
    target: int
    evidence: FoldReason
    claim: Claim


def gather(texts: Texts, overrides: Overrides, number: int, page: Page) -> list[Gathered]:
    """The cluster of a page with text, and then those that would have joined it but for a difference."""
    found = _Walk(texts, overrides).start_at(number, page)
    for cluster in found:
        if not overrides.merges.keys().isdisjoint(cluster.pages):
            cluster.earlier = earlier_editions(
                texts, {n: p for n, p in cluster.pages.items() if claims.has_words(p)}
            )
    return found


class _Walk:
    """Finds each set of copies that any claim leads to, and then weighs the claims in a fixed order."""

    def __init__(self, texts: Texts, overrides: Overrides) -> None:
        self._tables = texts.tables
        self._texts = texts
        self._overrides = overrides
        self._cluster_of: dict[int, Gathered] = {}
        self._unvisited: list[int] = []
        self._claimed: list[_Claimed] = []
        self._targets: dict[int, int] = {}  # of every declaration that was met, believed or not
        self._views: set[tuple[int, int]] = set()  # likewise, each view with its page

    def start_at(self, start: int, first: Page) -> list[Gathered]:
        self._reach(start, first)
        while self._unvisited:
            number = self._unvisited.pop()
            page = self._cluster_of[number].pages[number]
            self._take_merges(number, page)
            self._take_pointers(number, page)
            self._take_views(number, page)
        for claimed in sorted(self._claimed, key=lambda each: each[:2]):
            self._weigh(claimed)
        for source, target in self._targets.items():
            if (cluster := self._cluster_of.get(source)) and target in cluster.pages:
                cluster.declared[source] = target
        return list(dict.fromkeys(self._cluster_of.values()))

    def _reach(self, number: int, page: Page) -> None:
        """Takes in a page with all its copies."""
        if number in self._cluster_of:
            return
        found, text = Gathered({number: page}), text_id(page)
        if number not in self._overrides.splits:
            # An asset has no record as a text, and folds by its bytes alone.
            found.own_texts = copies_of(self._texts, text) if text in self._tables.texts else [text]
            self._add_copies(found)
        self._cluster_of |= dict.fromkeys(found.pages, found)
        self._unvisited += found.pages

    def _add_copies(self, found: Gathered) -> None:
        leader, *others = found.own_texts
        for text in found.own_texts:
            holders = found.holders[text] = self._tables.holders.get(text)
            found.pages |= {each: self._tables.pages[each] for each in holders if each not in found.pages}
        for text in others:
            ours, theirs = self._texts[text], self._texts[leader]
            reason: FoldReason = (
                FoldReason.TEXT
                if ours.similarity == 1 and ours.subject == theirs.subject
                else FoldReason.NEAR
            )
            found.copies[text].append((leader, reason, ours.similarity))
            found.copies[leader].append((text, reason, ours.similarity))

    def _note(
        self, source: tuple[int, Page], target: tuple[int, Page], evidence: FoldReason, claim: Claim
    ) -> None:
        rank = (FoldReason.VIEW, FoldReason.DECLARED, FoldReason.MANUAL).index(evidence)
        self._claimed.append(
            _Claimed(rank, (source[1].url, target[1].url), source[0], target[0], evidence, claim)
        )
        self._reach(*source)
        self._reach(*target)

    def _take_merges(self, number: int, page: Page) -> None:
        for other in self._overrides.merges.get(number, ()):
            if holds_text(partner := self._tables.pages[other]) and partner.private == page.private:
                self._note((number, page), (other, partner), FoldReason.MANUAL, Claim.NONE)

    def _take_views(self, number: int, page: Page) -> None:
        for pair in claims.proposed_views(self._tables, number, page):
            if pair not in self._views and self._overrides.splits.isdisjoint(pair):
                self._views.add(pair)
                source, target = (self._tables.pages[each] for each in pair)
                if (view := view_of(source.url)) and claims.is_view_of(self._texts, source, target):
                    self._note((pair[0], source), (pair[1], target), FoldReason.VIEW, claims.claim_of(view))

    def _take_pointers(self, number: int, page: Page) -> None:
        """Follows rel=canonical both ways, and collects the URLs that lead to the page."""
        declared = observed(page).declared
        if declared not in (0, number) and (target := page_behind(self._tables, declared)):
            self._take_declaration((number, page), target)
        for pointer, pointing, is_follower in self._pointers_to(number, page):
            if is_follower:
                self._cluster_of[number].followers[pointer] = pointing
            elif holds_text(pointing):
                self._take_declaration((pointer, pointing), (number, page))

    def _pointers_to(self, number: int, page: Page) -> Iterator[tuple[int, Page, bool]]:
        """The URLs that lead to this one, in any number of hops, and those that name any of them."""
        aliases = [(number, True)]
        while aliases:
            alias, is_member = aliases.pop()
            for pointer in self._tables.pointers.get(alias):
                pointing = self._tables.pages[pointer]
                leads_there = leads_to(pointing) == alias
                is_follower = leads_there and is_member and pointing.private == page.private
                if leads_there:
                    aliases.append((pointer, is_follower))
                yield pointer, pointing, is_follower

    def _take_declaration(self, source: tuple[int, Page], target: tuple[int, Page]) -> None:
        pair = source[0], target[0]
        if pair[0] == pair[1] or pair[0] in self._targets or not self._overrides.splits.isdisjoint(pair):
            return
        self._targets[pair[0]] = pair[1]
        are_copies = self._cluster_of.get(pair[0]) is self._cluster_of.get(pair[1])
        if not are_copies and claims.agrees_with_canonical(self._texts, source[1], target[1]):
            self._note(source, target, FoldReason.DECLARED, Claim.CANONICAL)

    def _weigh(self, claimed: _Claimed) -> None:
        """Joins two clusters if the claim makes every text of one the same as every text of the other."""
        ours, theirs = self._cluster_of[claimed.source], self._cluster_of[claimed.target]
        if ours is not theirs:
            if claimed.evidence != FoldReason.MANUAL and not self._all_agree(ours, theirs, claimed):
                return
            if claimed.evidence == FoldReason.DECLARED:
                theirs.own_texts += ours.own_texts
            theirs.absorb(ours)
            self._cluster_of |= dict.fromkeys(ours.pages, theirs)
        pages = theirs.pages[claimed.source], theirs.pages[claimed.target]
        similarity = (
            None
            if claimed.evidence == FoldReason.MANUAL
            else self._texts.overlap(*map(self._texts.of_page, pages))
        )
        evidence = claimed.evidence
        if evidence == FoldReason.MANUAL and text_id(pages[0]) == text_id(
            pages[1]
        ):  # as after a split of copies
            evidence = (
                FoldReason.CHECKSUM
                if observed(pages[0]).checksum == observed(pages[1]).checksum
                else FoldReason.TEXT
            )
            similarity = 1.0
        theirs.tie(claimed.source, claimed.target, evidence, similarity)

    def _all_agree(self, ours: Gathered, theirs: Gathered, claimed: _Claimed) -> bool:
        texts = self._texts
        own, other = text_id(ours.pages[claimed.source]), text_id(theirs.pages[claimed.target])
        if claimed.evidence == FoldReason.VIEW and own not in ours.own_texts:
            return False  # It is another page's view already.
        return len(ours.own_texts) * len(theirs.own_texts) <= _MOST_COMPARED and all(
            pair == (own, other)
            or are_same(texts.side(texts[pair[0]]), texts.side(texts[pair[1]]), claimed.claim)
            for pair in product(ours.own_texts, theirs.own_texts)
        )
