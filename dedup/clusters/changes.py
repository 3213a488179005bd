"""When each canonical page last changed or left: the log that exports and other indexes follow.

It is kept by cluster, as the indexer's own log is, and outlives any rebuilding of the index.
"""

import time

import msgspec
import xxhash

from onefold.store.records import LinkFlag, Page, Record
from onefold.store.tables import Tables

_SPAN = "changes_span"


class _Version(Record):
    url: int
    time: int  # microseconds since 1970; no two are equal
    stamp: bytes = b""  # empty once the page is no canonical of this cluster


_decode = msgspec.msgpack.Decoder(list[_Version]).decode


def note_changes(tables: Tables, cluster_id: str) -> None:
    """Call it for each cluster that may have changed or gone."""
    before = {version.url: version for version in _versions(tables, cluster_id)}
    after = {url: _Version(url, version.time) for url, version in before.items()}
    cluster = tables.clusters.get(cluster_id)
    if cluster and cluster.searchable:
        folded = sorted(cluster.members[cluster.canonicals :])
        for rank, number in enumerate(cluster.members[: cluster.canonicals]):
            after.setdefault(number, _Version(number, 0)).stamp = _stamp(
                tables, number, [] if rank else folded
            )
    for number, version in after.items():
        if version.stamp != (before[number].stamp if number in before else b""):
            version.time = _next_time(tables)
    if after != before:
        tables.changes.put(cluster_id, msgspec.msgpack.encode(list(after.values())))


def changed_after(tables: Tables, since: int) -> list[tuple[int, int]]:
    """The time and number of each URL that changed or left since then, oldest first."""
    latest: dict[int, int] = {}
    for raw in tables.changes.values():
        for version in _decode(raw):
            if version.time > latest.get(version.url, since):
                latest[version.url] = version.time
    return sorted((when, number) for number, when in latest.items())


def last_change(tables: Tables, cluster_id: str, number: int) -> int | None:
    return next((version.time for version in _versions(tables, cluster_id) if version.url == number), None)


def log_span(tables: Tables) -> tuple[int, int]:
    """The times of the folder's first change, which tells it from any other folder, and of its last."""
    return tables.recall(_SPAN, tuple[int, int]) or (0, 0)


def note_gap(tables: Tables) -> None:
    """Call it as a run begins. It notes that this copy of the folder has not changed since its last run."""
    tables.change_gaps.put(str(log_span(tables)[1]), time.time_ns() // 1000)


def has_reached(tables: Tables, when: int) -> bool:
    """False for a change that was made after the backup from which this folder was restored."""
    is_in_a_gap = any(int(start) < when < end for start, end in tables.change_gaps.items())
    return when <= log_span(tables)[1] and not is_in_a_gap


def _versions(tables: Tables, cluster_id: str) -> list[_Version]:
    raw = tables.changes.get(cluster_id)
    return _decode(raw) if raw else []


def _stamp(tables: Tables, number: int, folded: list[int]) -> bytes:
    """A hash of all that an export shows of a canonical and its duplicates; empty if it has no text."""
    page, links = tables.pages[number], tables.links.get(number)
    if not (seen := page.seen) or not seen.document:
        return b""
    rows = zip(tables.link_targets(number), links.flags if links else b"", strict=True)
    main_links = [target for target, flags in rows if flags & LinkFlag.POSITION]
    own = _said(page), seen.media_type, seen.date, main_links
    duplicates = [(_said(tables.pages[each]), tables.memberships[each].reason) for each in folded]
    return xxhash.xxh3_64_digest(msgspec.msgpack.encode((own, duplicates)))


def _said(page: Page) -> object:
    return page.url, page.seen and (page.seen.main_hash, page.private)


def _next_time(tables: Tables) -> int:
    """Later than every one before it, even if the clock was set back."""
    first, last = log_span(tables)
    now = max(time.time_ns() // 1000, last + 1)
    tables.remember(_SPAN, (first or now, now))
    return now
