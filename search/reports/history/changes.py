"""The folder as it is now, against its baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from onefold.dedup.states import observed, state_of
from onefold.search.reports.audit import KINDS, audit
from onefold.search.reports.diff import Diff, diff_blocks
from onefold.search.reports.history.baseline import baseline_time, earlier_findings, serves_a_page
from onefold.search.reports.urls import UnknownError, look_up
from onefold.search.reports.wording import meaning, sentence
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

CHANGE_KINDS = {
    "new": "New pages",
    "changed": "Changed pages",
    "gone": "Pages that are gone",
    "cluster-made": "Clusters made or grown",
    "cluster-merged": "Clusters merged",
    "cluster-broken": "Clusters split",
    "finding-new": "New findings",
    "finding-fixed": "Fixed findings",
}
PAGE_KINDS = ("new", "changed", "gone")
NO_BASELINE = "No crawl has noted an earlier state yet. The next `onefold crawl --refresh` will."

_Groups = dict[str, list[int]]  # a cluster's URLs, by their cluster at the other time


class Change(Struct):
    kind: str
    url: str  # of a cluster, its representative or the member that stayed
    title: str | None = None
    detail: str | None = None
    urls: list[str] = []  # those that joined or left a cluster
    finding: str | None = None  # its kind


class PageChange(Change):
    diff: Diff | None = None  # from the earlier main text to the present one


def changes(tables: Tables) -> list[Change]:
    """In the order of `CHANGE_KINDS`. It reads every URL, so cache it by `tables.version`."""
    if baseline_time(tables) is None:
        return []
    order = {kind: at for at, kind in enumerate(CHANGE_KINDS)}
    found = chain(page_changes(tables), _growth(tables), merges_and_splits(tables), _finding_changes(tables))
    return sorted(found, key=lambda change: order[change.kind])


def count_changes(found: Iterable[Change]) -> dict[str, int]:
    return dict(Counter(change.kind for change in found))


def page_changes(tables: Tables) -> Iterator[Change]:
    earlier, numbers = tables.at_baseline(), tables.pages.changed_keys()
    return filter(None, (_change_of(tables, earlier, number, tables.pages[number]) for number in numbers))


def page_change(tables: Tables, typed: str, page: int | None = 1) -> PageChange:
    """One URL's change with a page of its diff. Its kind is "unchanged" if there is none."""
    if not (number := look_up(tables, typed)):
        raise UnknownError(f"{typed} is not a known URL. `onefold changes` lists those that changed.")
    if baseline_time(tables) is None:
        raise UnknownError(NO_BASELINE)
    earlier, now = tables.at_baseline(), tables.pages[number]
    if (change := _change_of(tables, earlier, number, now)) is None:
        return PageChange("unchanged", now.url, detail="The latest run did not change it.")
    before, after = (
        tables.document(seen.document).blocks if seen and seen.document else []
        for seen in (_seen_before(earlier, number), now.seen if serves_a_page(now) else None)
    )
    return PageChange(
        change.kind, change.url, change.title, change.detail, diff=diff_blocks(before, after, page)
    )


def _seen_before(earlier: Tables, number: int) -> Observation | None:
    page = earlier.pages.get(number)
    return page.seen if page and serves_a_page(page) and number in earlier.memberships else None


def _change_of(tables: Tables, earlier: Tables, number: int, page: Page) -> Change | None:
    before = _seen_before(earlier, number) if page.seen else None
    if not serves_a_page(page):
        return Change("gone", page.url, before.title or None, _fate(tables, number, page)) if before else None
    now = observed(page)
    if before is None:
        is_known = number in earlier.memberships and _was_only_verified(tables, number, page)
        return None if is_known else Change("new", page.url, now.title or None)
    if before.checksum == now.checksum:  # a rebuild may read the same bytes differently
        return None
    if before.title != now.title:
        return Change("changed", page.url, now.title or None, f"Its title was “{before.title}”.")
    return Change("changed", page.url, now.title or None) if before.content != now.content else None


def _was_only_verified(tables: Tables, number: int, page: Page) -> bool:
    """Whether it was predicted, and its first fetch showed the duplicate that it was taken for."""
    if tables.captures[page.last_capture].previous:
        return False
    return state_of(tables, number, page)[0] == "duplicate"


def _fate(tables: Tables, number: int, page: Page) -> str:
    if page.seen and page.seen.redirect:
        return f"It now redirects to {tables.pages[page.seen.redirect].url}."
    return sentence(meaning(*state_of(tables, number, page)))


def _growth(tables: Tables) -> Iterator[Change]:
    before = tables.at_baseline().memberships
    for summary in tables.folded.values():
        first, *others = tables.clusters[summary.cluster].members
        # A new representative makes a cluster even of URLs that were all known.
        joined = [number for number in others if number not in before]
        if joined or first not in before:
            yield _cluster_change(tables, "cluster-made", first, joined or others, "now one page with it")


def merges_and_splits(tables: Tables) -> Iterator[Change]:
    """A change for each group of URLs that came to another's cluster, and each that left one."""
    sources: dict[str, _Groups] = defaultdict(lambda: defaultdict(list))
    ends: dict[str, _Groups] = defaultdict(lambda: defaultdict(list))
    were_first, are_first = set(), set()
    earlier = tables.at_baseline()
    for number in _members_of_changed_clusters(tables, earlier):
        if (before := earlier.memberships.get(number)) and (now := tables.memberships.get(number)):
            sources[now.cluster][before.cluster].append(number)
            ends[before.cluster][now.cluster].append(number)
            are_first.add(now.representative)
            if before.representative == number:
                were_first.add(number)
    yield from _moves(tables, sources, are_first, "cluster-merged", "now one page with it")
    yield from _moves(tables, ends, were_first, "cluster-broken", "no longer one page with it")


def _members_of_changed_clusters(tables: Tables, earlier: Tables) -> list[int]:
    """Now or at the baseline."""
    numbers, names = set(), set()
    for number in tables.memberships.changed_keys():
        before = earlier.memberships.get(number)
        if before and (now := tables.memberships.get(number)):
            numbers.add(number)
            names |= {before.cluster, now.cluster}
    return sorted(numbers.union(*(each.members for each in map(tables.clusters.get, names) if each)))


def _moves(
    tables: Tables, clusters: dict[str, _Groups], representatives: set[int], kind: str, how: str
) -> Iterator[Change]:
    """The group with the cluster's representative counts as the one that stayed."""
    for groups in clusters.values():
        if len(groups) > 1:
            stayed, *moved = sorted(groups.values(), key=representatives.isdisjoint)
            first = next(filter(representatives.__contains__, stayed), stayed[0])
            yield from (_cluster_change(tables, kind, first, group, how) for group in moved)


def _cluster_change(tables: Tables, kind: str, first: int, moved: list[int], how: str) -> Change:
    page = tables.pages[first]
    detail = f"{len(moved):,} {'URL is' if len(moved) == 1 else 'URLs are'} {how}."
    title = page.seen.title if page.seen else None
    return Change(kind, page.url, title or None, detail, [tables.pages[number].url for number in moved])


def _finding_changes(tables: Tables) -> Iterator[Change]:
    before = earlier_findings(tables)
    now = {(finding.kind, finding.url): finding.detail for finding in audit(tables)}
    # While URLs wait to be asked again, a finding that is missing may only be untested.
    fixed = {} if len(tables.queue) else before
    for change, these, others in (("finding-new", now, before), ("finding-fixed", fixed, now)):
        for (kind, url), detail in these.items():
            if (kind, url) not in others:
                yield Change(change, url, KINDS[kind].heading, detail, finding=kind)
