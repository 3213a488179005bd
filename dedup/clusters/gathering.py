"""Gathers the URLs of one cluster by following the evidence from one of its pages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from onefold.dedup.clusters.declarations import agreement
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.candidates import Joint, family
from onefold.dedup.near.texts import Texts
from onefold.dedup.states import holds_text, leads_to, observed, page_behind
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
    ties: dict[int, set[Tie]] = field(default_factory=lambda: defaultdict(set))  # declarations and merges
    declared: dict[int, int] = field(default_factory=dict)  # a page: the other member that it calls canonical


def gather(texts: Texts, overrides: Overrides, number: int, page: Page) -> Gathered:
    """The cluster of a page that holds text."""
    return _Walk(texts, overrides).start_at(number, page)


class _Walk:
    def __init__(self, texts: Texts, overrides: Overrides) -> None:
        self._tables = texts.tables
        self._texts = texts
        self._overrides = overrides
        self._found = Gathered()
        self._unvisited: list[tuple[int, Page]] = []
        self._families: dict[bytes, bytes] = {}  # a text: the first of its family that was met
        self._targets: dict[int, int] = {}  # of every declaration that was met, believed or not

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
            self._found.ties[source].add(Tie(target, "declared", similarity))
            self._found.ties[target].add(Tie(source, "declared", similarity))
            self._unvisited += [(source, source_page), (target, target_page)]
