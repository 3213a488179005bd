"""Finds the changes to pages and clusters since the baseline."""

from collections import defaultdict
from collections.abc import Iterator

from onefold.dedup.same.key import content_now
from onefold.dedup.states import holds_text, observed
from onefold.search.reports.history.kinds import ChangeKind
from onefold.search.reports.wording import meaning, sentence
from onefold.store.findings import Event
from onefold.store.reasons import UrlState
from onefold.store.records import Observation, Page, Stage
from onefold.store.tables import Tables

_Groups = dict[str, list[int]]  # a cluster's URLs, by their cluster at the other time


def serves_a_page(page: Page) -> bool:
    return page.role == "page" and holds_text(page)


def page_events(tables: Tables) -> Iterator[tuple[ChangeKind, Event, bytes]]:
    """Yields each new, changed or gone page, with the key of its earlier document if it had one."""
    earlier = tables.at_baseline().pages
    for number in tables.pages.changed_keys():
        before, page = earlier.get(number), tables.pages[number]
        if before and serves_a_page(before):
            if found := _change_of(tables, number, observed(before), page):
                yield *found, observed(before).document
        elif serves_a_page(page) and not (before and _was_only_verified(tables, before, page)):
            yield ChangeKind.NEW, Event(number), b""


def _change_of(
    tables: Tables, number: int, before: Observation, page: Page
) -> tuple[ChangeKind, Event] | None:
    if not serves_a_page(page):
        return ChangeKind.GONE, Event(number, _fate(tables, page), before.title)
    now = observed(page)
    # The same bytes are no change, even if a rebuild read them differently.
    if before.checksum == now.checksum:
        return None
    if before.title != now.title:
        return ChangeKind.CHANGED, Event(number, f"Its title was “{before.title}”.")
    is_same = now.content in (before.content, content_now(tables, page.url, before))
    return None if is_same else (ChangeKind.CHANGED, Event(number))


def _was_only_verified(tables: Tables, before: Page, page: Page) -> bool:
    """Whether it was predicted, and its fetch showed the duplicate that it was taken for."""
    twin = tables.pages[before.twin].seen if before.stage == Stage.PREDICTED else None
    return twin is not None and twin.text == observed(page).text


def _fate(tables: Tables, page: Page) -> str:
    if page.stage == Stage.PREDICTED:
        return f"A URL rule now takes it for {tables.pages[page.twin].url}."
    if page.seen and page.seen.redirect:
        return f"It now redirects to {tables.pages[page.seen.redirect].url}."
    if excluded := page.skipped or (page.seen and page.seen.excluded):
        return sentence(meaning(UrlState.EXCLUDED, excluded))
    return sentence(meaning(UrlState.FAILED, page.seen.failure if page.seen else page.failure))


def cluster_events(tables: Tables) -> Iterator[tuple[ChangeKind, Event]]:
    """Yields an event for each cluster that new URLs made or joined, and for each merge and split."""
    earlier = tables.at_baseline()
    grown: set[str] = set()
    touched: set[str] = set()
    moved: set[int] = set()
    for number in tables.memberships.changed_keys():
        before, now = earlier.memberships.get(number), tables.memberships.get(number)
        if now and before:
            moved.add(number)
            touched |= {before.cluster, now.cluster}
        elif now and (now.representative != number or len(tables.clusters[now.cluster].members) > 1):
            grown.add(now.cluster)
    for name in sorted(grown):
        first, *others = tables.clusters[name].members
        joined = [number for number in others if number not in earlier.memberships]
        # A new representative makes a cluster even of URLs that were all known.
        yield ChangeKind.CLUSTER_MADE, Event(first, others=tuple(joined or others))
    moved = moved.union(*(each.members for each in map(tables.clusters.get, touched) if each))
    yield from _merges_and_splits(tables, earlier, sorted(moved))


def _merges_and_splits(
    tables: Tables, earlier: Tables, numbers: list[int]
) -> Iterator[tuple[ChangeKind, Event]]:
    sources: dict[str, _Groups] = defaultdict(lambda: defaultdict(list))
    ends: dict[str, _Groups] = defaultdict(lambda: defaultdict(list))
    were_first, are_first = set(), set()
    for number in numbers:
        if (before := earlier.memberships.get(number)) and (now := tables.memberships.get(number)):
            sources[now.cluster][before.cluster].append(number)
            ends[before.cluster][now.cluster].append(number)
            are_first.add(now.representative)
            if before.representative == number:
                were_first.add(number)
    yield from ((ChangeKind.CLUSTER_MERGED, event) for event in _moves(sources, are_first))
    yield from ((ChangeKind.CLUSTER_BROKEN, event) for event in _moves(ends, were_first))


def _moves(clusters: dict[str, _Groups], representatives: set[int]) -> Iterator[Event]:
    """Yields an event for each group of URLs that moved.

    The group with the representative counts as staying.
    """
    for groups in clusters.values():
        if len(groups) > 1:
            stayed, *moved = sorted(groups.values(), key=representatives.isdisjoint)
            first = next(filter(representatives.__contains__, stayed), stayed[0])
            yield from (Event(first, others=tuple(group)) for group in moved)
