"""Keeps another search engine's index equal to the canonical pages, by replaying the change log.

The index stores how far it has come in its mapping's `_meta`, which is updated after each batch. A page
always has the same id, so a batch that was cut short is simply sent again.
"""

import hashlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onefold.dedup.clusters.changes import changed_after, has_reached, log_span
from onefold.dedup.urls.keys import seen_key
from onefold.export.feed import Removed, row_of
from onefold.export.pages import PageText
from onefold.export.remote import BulkAction, RemoteIndex
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.store import Store
from onefold.store.tables import Tables

BATCH_PAGES = 500
_BATCH_BYTES = 5 * 2**20
_TEXT, _DATE = {"type": "text"}, {"type": "date"}
_KEYWORD = {"type": "keyword", "ignore_above": 8191}  # A longer value could exceed Lucene's limit on a term.
MAPPING = {
    "dynamic": False,  # other fields, such as `markdown`, are stored and not searched
    "properties": {
        **dict.fromkeys(("title", "text", "description", "comments"), _TEXT),
        **dict.fromkeys(("url", "cluster", "language", "type", "content_hash"), _KEYWORD),
        **dict.fromkeys(("date", "fetched", "changed"), _DATE),
        "private": {"type": "boolean"},
        "sections": {"properties": {"heading": _TEXT}},
        "passages": {"properties": {"text": _TEXT}},
        "duplicates": {"properties": {"url": _KEYWORD}},
    },
}


class Published(Struct):
    index: str
    written: int = 0
    removed: int = 0
    failed: dict[str, str] = {}  # why, by URL


class _PendingWrite(NamedTuple):
    time: int
    action: BulkAction
    removes: bool


class _Bookmark(Struct):
    folder: int  # The time of the folder's first change, which identifies the folder.
    until: int  # the index has every change up to then
    public: bool = False


def publish(
    store: Store, index: RemoteIndex, on_progress: Callable[[int, int], None], *, public: bool | None = None
) -> Published:
    """`public` says whether private pages are left out. It must be given if the folder holds any."""
    with store.read() as tables:
        folder, _ = log_span(tables)
        if public is None and tables.holds_private:
            raise UsageError(
                f"{store.path} holds private pages. Give --public to leave them out of the index, "
                "or --private if all who can search it may read them."
            )
    if not folder:
        raise OnefoldError(f"{store.path} holds no pages to publish. Run `onefold crawl URL` first.")
    summary = Published(index.url)
    bookmark = _resume(store, index, _Bookmark(folder, 0, bool(public)), summary)
    since = bookmark.until
    with store.read() as tables:
        logged = changed_after(tables, since)
    for batch in _batches(store, logged, public=public is not False):
        failures, reached = index.bulk([change.action for change in batch]), since
        for when, action, removes in batch:
            if action.url in failures:
                summary.failed[action.url] = failures[action.url]
                continue
            summary.written += not removes
            summary.removed += removes
            since = since if summary.failed else when  # The next run must start with what failed.
        if since != reached:
            index.call("PUT", "/_mapping", _meta(replace(bookmark, until=since)))
        on_progress(summary.written + summary.removed, len(logged))
    if logged or summary.removed:
        index.call("POST", "/_refresh")
    return summary


def _resume(store: Store, index: RemoteIndex, start: _Bookmark, summary: Published) -> _Bookmark:
    """Reads how far the index has come. It creates the index if there is none."""
    reply = index.call("GET", "/_mapping", allow=404)
    if reply.status == 404:
        index.call("PUT", body={"mappings": MAPPING | _meta(start)})
        return start
    mappings = [each.get("mappings", {}) for each in reply.body.values() if isinstance(each, dict)]
    stored = mappings[0].get("_meta", {}).get("onefold") if mappings else None
    if stored is None and not index.call("GET", "/_count").body.get("count"):
        # The owner made it empty, to give it settings of their own.
        index.call("PUT", "/_mapping", MAPPING | _meta(start))
        return start
    if (
        stored is None
        or (bookmark := msgspec.convert(stored, _Bookmark, strict=False)).folder != start.folder
    ):
        raise OnefoldError(
            f"{index.url} holds documents that this folder did not publish. Delete it, or name another."
        )
    with store.read() as tables:
        is_our_past = has_reached(tables, bookmark.until)
    if is_our_past and bookmark.public == start.public:
        return bookmark
    if not is_our_past:
        _remove_unknown(store, index, summary)
    index.call("PUT", "/_mapping", _meta(start))
    return start


def _remove_unknown(store: Store, index: RemoteIndex, summary: Published) -> None:
    """Removes the pages that the folder does not have.

    After a restore from a backup, its log lacks those published since.
    """
    index.call("POST", "/_refresh")
    query: dict[str, object] = {"size": BATCH_PAGES, "sort": ["url"], "_source": ["url"]}
    while hits := index.call("POST", "/_search", query).body["hits"]["hits"]:
        urls = [hit["_source"]["url"] for hit in hits]
        with store.read() as tables:
            unknown = [url for url in urls if not _is_canonical(tables, url)]
        if unknown and (failures := index.bulk([_action(Removed(url)) for url in unknown])):
            url, cause = failures.popitem()
            raise OnefoldError(f"{index.url} did not remove {url} ({cause}). Mend that, and publish again.")
        summary.removed += len(unknown)
        query["search_after"] = hits[-1]["sort"]


def _is_canonical(tables: Tables, url: str) -> bool:
    number = tables.number_of(seen_key(url))
    membership = tables.memberships.get(number)
    return membership is not None and not membership.reason and tables.pages[number].url == url


def _meta(bookmark: _Bookmark) -> dict[str, object]:
    return {"_meta": {"onefold": bookmark}}


def _action(row: PageText | Removed) -> BulkAction:
    # The URL is hashed, since an id may have at most 512 bytes.
    name = {"_id": hashlib.sha256(row.url.encode()).hexdigest()}
    lines = [{"delete": name}] if isinstance(row, Removed) else [{"index": name}, row]
    return BulkAction(row.url, msgspec.json.Encoder().encode_lines(lines))


def _batches(store: Store, logged: list[tuple[int, int]], *, public: bool) -> Iterator[list[_PendingWrite]]:
    batch: list[_PendingWrite] = []
    size = 0
    for when, number in logged:
        row = row_of(store, number)
        if public and isinstance(row, PageText) and row.private:
            row = Removed(row.url)  # Only a hash of the URL is sent.
        action = _action(row)
        batch.append(_PendingWrite(when, action, isinstance(row, Removed)))
        size += len(action.lines)
        if len(batch) >= BATCH_PAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
