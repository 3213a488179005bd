"""The folder as it is now, against its baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from onefold.dedup.states import observed, state_of
from onefold.search.reports.audit import KINDS, audit
from onefold.search.reports.diff import Diff, diff_blocks
from onefold.search.reports.history.baseline import baseline_time, serves_a_page
from onefold.search.reports.urls import UnknownError, look_up
from onefold.search.reports.wording import meaning, sentence
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

CHANGE_KINDS = {
    "new": "New pages",
    "changed": "Changed pages",
    "gone": "Pages that are gone",
    "cluster-made": "Clusters made or grown",
    "cluster-broken": "Clusters broken",
    "finding-new": "New findings",
    "finding-fixed": "Fixed findings",
}
PAGE_KINDS = ("new", "changed", "gone")
NO_BASELINE = "No crawl has noted an earlier state yet. The next `onefold crawl --refresh` will."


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
    found = chain(page_changes(tables), _cluster_changes(tables), _finding_changes(tables))
    return sorted(found, key=lambda change: order[change.kind])


def count_changes(found: Iterable[Change]) -> dict[str, int]:
    return dict(Counter(change.kind for change in found))


def page_changes(tables: Tables) -> Iterator[Change]:
    return filter(None, (_change_of(tables, number, page) for number, page in tables.pages.items()))


def page_change(tables: Tables, typed: str, page: int | None = 1) -> PageChange:
    """One URL's change with a page of its diff. Its kind is "unchanged" if there is none."""
    if not (number := look_up(tables, typed)):
        raise UnknownError(f"{typed} is not a known URL. `onefold changes` lists those that changed.")
    if baseline_time(tables) is None:
        raise UnknownError(NO_BASELINE)
    now = tables.pages[number]
    if (change := _change_of(tables, number, now)) is None:
        return PageChange("unchanged", now.url, detail="The latest run did not change it.")
    before, after = (
        tables.document(seen.document).blocks if seen and seen.document else []
        for seen in (_seen_before(tables, number), now.seen if serves_a_page(now) else None)
    )
    return PageChange(
        change.kind, change.url, change.title, change.detail, diff=diff_blocks(before, after, page)
    )


def _seen_before(tables: Tables, number: int) -> Observation | None:
    baseline = tables.baseline.get(number)
    return baseline.seen if baseline else None


def _change_of(tables: Tables, number: int, page: Page) -> Change | None:
    before = _seen_before(tables, number) if page.seen else None
    if not serves_a_page(page):
        return Change("gone", page.url, before.title or None, _fate(tables, number, page)) if before else None
    now = observed(page)
    if before is None:
        return (
            None if _was_only_verified(tables, number, page) else Change("new", page.url, now.title or None)
        )
    if before.checksum == now.checksum:  # a rebuild may read the same bytes differently
        return None
    if before.title != now.title:
        return Change("changed", page.url, now.title or None, f"Its title was “{before.title}”.")
    return Change("changed", page.url, now.title or None) if before.content != now.content else None


def _was_only_verified(tables: Tables, number: int, page: Page) -> bool:
    """Whether it was predicted, and its first fetch showed the duplicate that it was taken for."""
    if number not in tables.baseline or tables.captures[page.last_capture].previous:
        return False
    return state_of(tables, number, page)[0] == "duplicate"


def _fate(tables: Tables, number: int, page: Page) -> str:
    if page.seen and page.seen.redirect:
        return f"It now redirects to {tables.pages[page.seen.redirect].url}."
    return sentence(meaning(*state_of(tables, number, page)))


def _cluster_changes(tables: Tables) -> Iterator[Change]:
    before: dict[str, list[int]] = defaultdict(list)
    for number, baseline in tables.baseline.items():
        before[baseline.cluster].append(number)
    was_in = {number: name for name, members in before.items() for number in members}
    for summary in tables.folded.values():
        members = tables.clusters[summary.cluster].members
        if joined := _strangers(members, was_in):
            yield _cluster_change(tables, "cluster-made", members[0], joined, "now one page with it")
    for members in before.values():
        places = {number: place for number in members if (place := tables.memberships.get(number))}
        members.sort(
            key=lambda number: bool(places[number].reason) if number in places else 2
        )  # canonicals first
        if left := _strangers(members, {number: place.cluster for number, place in places.items()}):
            yield _cluster_change(tables, "cluster-broken", members[0], left, "no longer one page with it")


def _strangers(members: list[int], cluster_of: dict[int, str]) -> list[int]:
    """The members that, at the other time, are not with the first."""
    first, *others = members
    return [
        number for number in others if number not in cluster_of or cluster_of[number] != cluster_of.get(first)
    ]


def _cluster_change(tables: Tables, kind: str, first: int, moved: list[int], how: str) -> Change:
    page = tables.pages[first]
    detail = f"{len(moved):,} {'URL is' if len(moved) == 1 else 'URLs are'} {how}."
    title = page.seen.title if page.seen else None
    return Change(kind, page.url, title or None, detail, [tables.pages[number].url for number in moved])


def _finding_changes(tables: Tables) -> Iterator[Change]:
    before = {(kind, url): detail for kind, url, detail in tables.baseline_findings.values()}
    now = {(finding.kind, finding.url): finding.detail for finding in audit(tables)}
    # While URLs wait to be asked again, a finding that is missing may only be untested.
    fixed = {} if len(tables.queue) else before
    for change, these, others in (("finding-new", now, before), ("finding-fixed", fixed, now)):
        for (kind, url), detail in these.items():
            if (kind, url) not in others:
                yield Change(change, url, KINDS[kind].heading, detail, finding=kind)
