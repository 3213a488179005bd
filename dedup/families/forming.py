"""Finds the family of a cluster, puts it in order, and keeps the stored families up to date."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from msgspec.structs import replace

from onefold.dedup.families.contrasts import contrasts
from onefold.dedup.families.dating import are_editions, labels_by_time, labels_by_version, possible_editions
from onefold.dedup.near.candidates import group_of
from onefold.dedup.near.relations import views_key
from onefold.dedup.near.texts import Texts, text_id
from onefold.dedup.score.representative import Selector
from onefold.dedup.states import holds_text, observed
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.urls.keys import seen_key
from onefold.dedup.urls.versions import currency
from onefold.dedup.urls.views import view_of
from onefold.store.clusters import Family, FamilyMember
from onefold.store.records import Page

Members = dict[str, dict[int, Page]]
"""Clusters by their ids, each with the pages through which it can have variants."""


@dataclass
class _Rivals:
    """A family's representatives, as they are ranked."""

    pages: dict[int, Page]
    declared: dict[int, int]
    followers: dict[int, Page] = field(default_factory=dict)
    earlier: set[int] = field(default_factory=set)


class Families:
    def __init__(self, texts: Texts, selector: Selector) -> None:
        self._tables = texts.tables
        self._texts = texts
        self._selector = selector

    def update(self, clusters: Iterable[str], outdated: Iterable[str]) -> None:
        """Works out the families of these clusters, and of the members of these families, anew."""
        tables, unvisited, placed = self._tables, list(clusters), set[str]()
        before: dict[str, tuple[str, FamilyMember]] = {}

        def dissolve(name: str) -> None:
            if name and (family := tables.families.get(name)):
                tables.families.delete(name)
                before.update((member.cluster, (name, member)) for member in family.members)
                unvisited.extend(member.cluster for member in family.members)

        for name in outdated:
            dissolve(name)
        formed: dict[str, Family] = {}
        while unvisited:
            start = unvisited.pop()
            if start in placed or start not in tables.clusters:
                continue
            members = self.find(start)
            placed.update(members)
            name = min(members) if len(members) > 1 else ""
            for member in members:
                if (cluster := tables.clusters[member]).family != name:
                    tables.clusters.put(member, replace(cluster, family=name))
                    tables.index_log.put(member, b"")
                dissolve(cluster.family)
            if name:
                formed[name] = self.arrange(members)
        for name, family in formed.items():
            tables.families.put(name, family)
            for variant in family.members:
                if before.get(variant.cluster) != (name, variant):
                    tables.index_log.put(variant.cluster, b"")

    def find(self, start: str) -> Members:
        """The clusters that alike texts, editions and other orders lead to from this one."""
        members: Members = {start: self._pages_of(start)}
        unvisited, met = [start], set[bytes]()
        while unvisited:
            for page in members[unvisited.pop()].values():
                for name in self._neighbours(page, members, met):
                    members[name] = self._pages_of(name)
                    unvisited.append(name)
        return members

    def arrange(self, members: Members) -> Family:
        tables, texts = self._tables, self._texts
        names = {_first(tables.clusters[name].members, pages): name for name, pages in members.items()}
        pages = {number: members[name][number] for number, name in names.items()}
        declared = {
            n: to for n, page in pages.items() if (to := observed(page).declared) in pages and to != n
        }
        pages = {number: pages[number] for number in self._selector.rank(_Rivals(pages, declared))}
        labels = labels_by_version({number: list(members[names[number]].values()) for number in pages})
        if labels:
            dated = sorted(labels, key=lambda number: currency(labels[number][0]), reverse=True)
        else:
            labels = {number: [label] for number, label in labels_by_time(texts, pages).items()}
            dated = sorted(labels, key=labels.__getitem__, reverse=True)
        order = [*dated, *(number for number in pages if number not in labels)]
        ordered = [pages[number] for number in order]
        told_apart = _orders_of(ordered) or contrasts(texts.wording(texts.of_page(page)) for page in ordered)
        sketches = [texts.fingerprint(text_id(pages[number])).sketch for number in order]
        return Family(
            [
                FamilyMember(
                    names[number],
                    words,
                    labels.get(number, []),
                    round(estimate_similarity(sketches[0], sketch), 2),
                )
                for number, words, sketch in zip(order, told_apart, sketches, strict=True)
            ]
        )

    def _pages_of(self, name: str) -> dict[int, Page]:
        numbers = self._tables.clusters[name].members
        return {number: page for number in numbers if (page := self._eligible(number))}

    def _eligible(self, number: int) -> Page | None:
        """A view has its variants through its page, and a split page stands alone."""
        tables = self._tables
        ties, place = tables.filings.get(number), tables.memberships.get(number)
        if not (ties and ties.text and ties.text in tables.texts and place) or place.evidence == "view":
            return None
        page = tables.pages[number]
        return page if holds_text(page) else None

    def _neighbours(self, page: Page, members: Members, met: set[bytes]) -> Iterator[str]:
        """The clusters beside a page that are not among the members yet."""
        tables, texts = self._tables, self._texts

        def outsider(number: int) -> tuple[str, Page] | None:
            place = tables.memberships.get(number)
            other = self._eligible(number) if place and place.cluster not in members else None
            return (place.cluster, other) if place and other and other.private == page.private else None

        if text_id(page) not in met:
            met.update(group := group_of(texts, text_id(page)))
            for holder in (each for text in group if len(group) > 1 for each in tables.holders.get(text)):
                if found := outsider(holder):
                    yield found[0]
        for number in possible_editions(texts, page):
            if (found := outsider(number)) and are_editions(texts, page, found[1]):
                yield found[0]
        for number in self._other_orders(page):
            if (found := outsider(number)) and _are_orders_of_one_page(texts, page, found[1]):
                yield found[0]

    def _other_orders(self, page: Page) -> Iterator[int]:
        if url := _unsorted(page):
            yield from self._tables.related.get(views_key(url))
            yield from filter(None, [self._tables.number_of(url)])


def _unsorted(page: Page) -> str:
    """The seen key of a listing's page in its usual order. Empty for any other page."""
    view = view_of(page.url)
    if not observed(page).is_listing or (view and view.kind != "order"):
        return ""
    return seen_key(view.pages[0] if view else page.url)


def _orders_of(pages: list[Page]) -> list[str]:
    """If they are orders of one listing, their URLs tell them apart better than any of their items."""
    if len(listings := set(map(_unsorted, pages))) > 1 or "" in listings:
        return []
    return [unquote_plus(view.order) if (view := view_of(page.url)) else "usual order" for page in pages]


def _are_orders_of_one_page(texts: Texts, first: Page, second: Page) -> bool:
    """Page 2 by price holds other items than page 2 by name, but a reader wants only one of them."""
    return (
        _unsorted(first) == _unsorted(second)
        and texts.of_page(first).subject == texts.of_page(second).subject
    )


def _first(ranked: list[int], eligible: dict[int, Page]) -> int:
    return next(number for number in ranked if number in eligible)
