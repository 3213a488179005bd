"""Gathers the URLs of one cluster by following the evidence from one of its pages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

from onefold.dedup.clusters.declarations import agreement
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.clusters.views import confirmed_view, other_orders, proposed_views, resorted_subject
from onefold.dedup.near.candidates import Joint, family
from onefold.dedup.near.texts import Texts
from onefold.dedup.states import holds_text, leads_to, observed, page_behind
from onefold.dedup.urls.views import view_of
from onefold.store.records import Page, Reason


class Tie(NamedTuple):
    """The evidence that ties a page to another."""

    other: int
    evidence: Reason
    similarity: float | None


@dataclass
class Gathered:
    pages: dict[int, Page] = field(default_factory=dict)  # those that serve the page themselves
    followers: dict[int, Page] = field(default_factory=dict)  # redirects and predicted URLs
    holders: dict[bytes, list[int]] = field(default_factory=dict)  # the pages with each text
    near: dict[bytes, list[tuple[bytes, float]]] = field(default_factory=lambda: defaultdict(list))
    ties: dict[int, set[Tie]] = field(default_factory=lambda: defaultdict(set))  # all but by text
    declared: dict[int, int] = field(default_factory=dict)  # a page: the other member that it calls canonical

    def tie(self, first: int, second: int, evidence: Reason, similarity: float | None) -> None:
        self.ties[first].add(Tie(second, evidence, similarity))
        self.ties[second].add(Tie(first, evidence, similarity))

    def tie_all(self, numbers: list[int], evidence: Reason) -> None:
        first, *others = sorted(numbers, key=lambda number: self.pages[number].url) or [0]
        for other in others:
            self.tie(first, other, evidence, None)

    def absorb(self, other: Self) -> None:
        """Takes in a cluster that shares no page with this one."""
        for part in fields(self):
            getattr(self, part.name).update(getattr(other, part.name))


def gather(texts: Texts, overrides: Overrides, number: int, page: Page) -> Gathered:
    """The cluster of a page that holds text."""
    found = _Walk(texts, overrides).start_at(number, page)
    if (
        overrides.splits.isdisjoint(found.pages)
        and (subject := resorted_subject(texts, found.pages)) is not None
    ):
        _add_other_orders(texts, overrides, found, subject)
    return found


def _add_other_orders(texts: Texts, overrides: Overrides, found: Gathered, subject: str) -> None:
    """The re-sorted pages of a listing that equal none of its own pages are one result between them."""
    clusters, met, pools = [found], set(found.pages), set()
    for cluster in clusters:
        for page in list(cluster.pages.values()):
            view = view_of(page.url)
            if view is None or view.listing in pools:
                continue
            pools.add(view.listing)
            pool = other_orders(texts.tables, view)
            for number in pool:
                if number not in met and holds_text(other_page := texts.tables.pages[number]):
                    other = _Walk(texts, overrides).start_at(number, other_page)
                    met.update(other.pages)
                    if (
                        overrides.splits.isdisjoint(other.pages)
                        and resorted_subject(texts, other.pages) == subject
                    ):
                        clusters.append(other)
                        found.absorb(other)
            found.tie_all([number for number in pool if number in found.pages], "view")


class _Walk:
    def __init__(self, texts: Texts, overrides: Overrides) -> None:
        self._tables = texts.tables
        self._texts = texts
        self._overrides = overrides
        self._found = Gathered()
        self._unvisited: list[tuple[int, Page]] = []
        self._families: dict[bytes, bytes] = {}  # a text: the first of its family that was met
        self._targets: dict[int, int] = {}  # of every declaration that was met, believed or not
        self._views: set[tuple[int, int]] = set()  # likewise, each view with its page

    def start_at(self, number: int, page: Page) -> Gathered:
        found = self._found
        self._unvisited.append((number, page))
        while self._unvisited:
            number, page = self._unvisited.pop()
            if number not in found.pages:
                found.pages[number] = page
                self._take_family(number, observed(page).text)
                self._take_merges(number)
                self._take_pointers(number, page)
                self._take_views(number, page)
        found.declared = {
            source: target
            for source, target in self._targets.items()
            if source in found.pages and target in found.pages
        }
        return found

    def _take_family(self, number: int, text: bytes) -> None:
        if text in self._families or number in self._overrides.splits:
            return
        tables, found = self._tables, self._found
        # An asset has no record as a text, and folds by its bytes alone.
        members = family(self._texts, text) if text in tables.texts else {text: Joint(text, 1.0)}
        for member, (anchor, similarity) in members.items():
            self._families[member] = text
            holders = found.holders[member] = tables.holders.get(member)
            self._unvisited += ((holder, tables.pages[holder]) for holder in holders if holder != number)
            if anchor != member:
                found.near[member].append((anchor, similarity))
                found.near[anchor].append((member, similarity))

    def _take_merges(self, number: int) -> None:
        for other in self._overrides.merges.get(number, ()):
            if holds_text(partner := self._tables.pages[other]):
                self._found.ties[number].add(Tie(other, "manual", None))
                self._unvisited.append((other, partner))

    def _take_views(self, number: int, page: Page) -> None:
        for pair in proposed_views(self._tables, number, page):
            if pair not in self._views and self._overrides.splits.isdisjoint(pair):
                self._views.add(pair)
                view, viewed = (self._tables.pages[each] for each in pair)
                if (similarity := confirmed_view(self._texts, view, viewed)) is not None:
                    self._found.tie(*pair, "view", similarity)
                    self._unvisited += zip(pair, (view, viewed), strict=True)

    def _take_pointers(self, number: int, page: Page) -> None:
        """Follows rel=canonical both ways, and collects the URLs that lead to the page."""
        declared = observed(page).declared
        if declared not in (0, number) and (target := page_behind(self._tables, declared)):
            self._weigh(number, page, *target)
        for pointer, pointing, is_follower in self._pointers_to(number):
            if is_follower:
                self._found.followers[pointer] = pointing
            elif holds_text(pointing):
                self._weigh(pointer, pointing, number, page)

    def _pointers_to(self, number: int) -> Iterator[tuple[int, Page, bool]]:
        """The URLs that lead to this one, in any number of hops, and those that name any of them."""
        aliases = [number]
        while aliases:
            alias = aliases.pop()
            for pointer in self._tables.pointers.get(alias):
                pointing = self._tables.pages[pointer]
                is_follower = leads_to(pointing) == alias
                if is_follower:
                    aliases.append(pointer)
                yield pointer, pointing, is_follower

    def _weigh(self, source: int, source_page: Page, target: int, target_page: Page) -> None:
        """Ties a page to the canonical that it names, if that is to be believed."""
        is_split = not self._overrides.splits.isdisjoint((source, target))
        if source == target or source in self._targets or is_split:
            return
        self._targets[source] = target
        ours, theirs = (self._families.get(observed(page).text) for page in (source_page, target_page))
        if ours == theirs:
            return  # their texts fold anyway
        if (similarity := agreement(self._texts, source_page, target_page)) is not None:
            self._found.tie(source, target, "declared", similarity)
            self._unvisited += [(source, source_page), (target, target_page)]
