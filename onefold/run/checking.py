"""Checks that a folder's store, clusters and index agree."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from msgspec import DecodeError
from zstandard import ZstdError

from onefold.dedup.clusters.checking import cluster_problems
from onefold.dedup.urls.keys import seen_key
from onefold.indexer.checking import index_problems
from onefold.indexer.settings import IndexSettings
from onefold.store.compressed import body_key
from onefold.store.records import Stage
from onefold.store.store import Store, last_applied
from onefold.store.tables import Tables

_MOST_LISTED = 100
_DAMAGE = (KeyError, DecodeError, ZstdError)


def check(data: Path) -> list[str]:
    """The disagreements, one line each."""
    with Store(data) as store, store.read() as tables:
        # This raises if the inbox is damaged, which would stop the next writer.
        store.inbox.after(last_applied(tables))
        index = tables.recall("index", IndexSettings) or IndexSettings()
        parts: dict[str, Callable[[], Iterable[str]]] = {
            "store": lambda: chain(_url_problems(tables), _body_problems(tables)),
            "clusters": lambda: cluster_problems(tables, index.canonicals_per_cluster),
            "index": lambda: index_problems(store, tables),
        }
        problems = chain.from_iterable(_despite_damage(name, find) for name, find in parts.items())
        return list(islice(problems, _MOST_LISTED))


def _despite_damage(part: str, find: Callable[[], Iterable[str]]) -> Iterator[str]:
    try:
        yield from find()
    except _DAMAGE:
        yield f"The check of the {part} met a record that is missing or cannot be read."


def _url_problems(tables: Tables) -> Iterator[str]:
    known, queued = len(tables.pages), 0
    if len(tables.seen) != known:
        yield f"The seen set has {len(tables.seen):,} URLs, and the store {known:,}."
    for number, page in tables.pages.items():
        if tables.number_of(seen_key(page.url)) != number:
            yield f"{page.url} is not in the seen set."
        if page.stage == Stage.QUEUED:
            queued += 1
            if tables.queue.get(page.lane, 1, number) != [number]:
                yield f"{page.url} is queued, but not in the frontier."
        if page.seen and page.seen.capture not in tables.captures:
            yield f"The capture of {page.url} is missing."
        if page.seen and page.seen.document and page.seen.document not in tables.documents:
            yield f"The text of {page.url} is missing."
        if max(tables.link_targets(number), default=0) > known:
            yield f"{page.url} links to a URL that is not known."
    if queued != len(tables.queue):
        yield f"The frontier has {len(tables.queue):,} URLs, and {queued:,} are queued."


def _body_problems(tables: Tables) -> Iterator[str]:
    damaged = {key for key in tables.bodies.keys() if not _is_intact(tables, key)}  # noqa: SIM118
    for capture in tables.captures.values():
        if capture.body in damaged:
            yield f"A stored body of {capture.url} is damaged."
        elif capture.body and capture.body not in tables.bodies:
            yield f"A stored body of {capture.url} is missing."


def _is_intact(tables: Tables, key: bytes) -> bool:
    try:
        return key.endswith(body_key(b"", tables.body(key)))
    except _DAMAGE:
        return False
