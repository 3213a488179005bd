"""Keeps another search engine's index equal to the canonicals, by replaying the change log.

The index itself holds how far it has come, in its mapping's `_meta`. That is moved on after each batch,
and a page is always written under one id, so a batch that is cut short is simply sent again.
"""

import hashlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from onefold.dedup.clusters.changes import changed_after, log_span
from onefold.export.feed import Removed, row_of
from onefold.export.remote import Action, RemoteIndex
from onefold.store.errors import OnefoldError
from onefold.store.store import Store

BATCH_PAGES = 500
_BATCH_BYTES = 5 * 2**20
_TEXT, _DATE = {"type": "text"}, {"type": "date"}
_KEYWORD = {"type": "keyword", "ignore_above": 8191}  # a longer one could pass Lucene's limit on a term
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


class _Change(NamedTuple):
    time: int
    action: Action
    removes: bool


def publish(store: Store, index: RemoteIndex, on_progress: Callable[[int, int], None]) -> Published:
    with store.read() as tables:
        folder, latest = log_span(tables)
    if not folder:
        raise OnefoldError(f"{store.path} holds no pages to publish. Run `onefold crawl URL` first.")
    since = _resume(index, folder, latest)
    with store.read() as tables:
        logged = changed_after(tables, since)
    summary = Published(index.url)
    for batch in _batches(store, logged):
        failures, reached = index.bulk([change.action for change in batch]), since
        for when, action, removes in batch:
            if action.url in failures:
                summary.failed[action.url] = failures[action.url]
                continue
            summary.written += not removes
            summary.removed += removes
            since = since if summary.failed else when  # the next run starts with what failed
        if since != reached:
            index.call("PUT", "/_mapping", _mark(folder, since))
        on_progress(summary.written + summary.removed, len(logged))
    if logged:
        index.call("POST", "/_refresh")
    return summary


def _resume(index: RemoteIndex, folder: int, latest: int) -> int:
    """The time up to which the index has every change. It is made if it is not there."""
    reply = index.call("GET", "/_mapping", allow=404)
    if reply.status == 404:
        index.call("PUT", body={"mappings": MAPPING | _mark(folder, 0)})
        return 0
    mappings = [each.get("mappings", {}) for each in reply.body.values() if isinstance(each, dict)]
    mark = mappings[0].get("_meta", {}).get("onefold") if mappings else None
    if mark is None and not index.call("GET", "/_count").body.get("count"):
        index.call("PUT", "/_mapping", MAPPING | _mark(folder, 0))  # made by its owner, for its settings
        return 0
    if mark is None or int(mark["folder"]) != folder or int(mark["until"]) > latest:
        raise OnefoldError(
            f"{index.url} holds documents that this folder did not publish. Delete it, or name another."
        )
    return int(mark["until"])


def _mark(folder: int, until: int) -> dict[str, object]:
    return {"_meta": {"onefold": {"folder": folder, "until": until}}}


def _batches(store: Store, logged: list[tuple[int, int]]) -> Iterator[list[_Change]]:
    batch: list[_Change] = []
    size = 0
    for when, number in logged:
        row = row_of(store, number)
        name = {"_id": hashlib.sha256(row.url.encode()).hexdigest()}  # an id ends at 512 bytes
        lines = [{"delete": name}] if isinstance(row, Removed) else [{"index": name}, row]
        action = Action(row.url, msgspec.json.Encoder().encode_lines(lines))
        batch.append(_Change(when, action, isinstance(row, Removed)))
        size += len(action.lines)
        if len(batch) >= BATCH_PAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
