"""Makes the entries of changed clusters, in this process or in workers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from typing import NamedTuple

import msgspec

from onefold.indexer.entries import Entries, build_entries
from onefold.indexer.receipts import Receipt
from onefold.indexer.sources import Sources
from onefold.store.documents import unpack_document
from onefold.store.lmdb.blobs import Blobs

Spread = Callable[[Callable[[bytes], bytes], Iterable[bytes]], Iterator[bytes]]
"""Like `map`, but elsewhere."""


class Change(NamedTuple):
    cluster: str
    old: Receipt | None
    sources: Sources | None

    @property
    def is_void(self) -> bool:
        return (self.old and self.old.stamp) == (self.sources and self.sources.stamp)


_decode_job = msgspec.msgpack.Decoder(tuple[str, Sources, dict[bytes, bytes], str]).decode
_decode_entries = msgspec.msgpack.Decoder(Entries).decode


def prepare(
    changes: Iterable[Change], documents: Blobs, language: str, spread: Spread | None
) -> Iterator[tuple[Change, Entries | None]]:
    """No entries for a cluster that is gone or has not changed."""

    def job_of(change: Change) -> bytes:
        if change.is_void or not (sources := change.sources):
            return b""
        keys = {text.document for text in sources.texts} - {b""}
        return msgspec.msgpack.encode(
            (change.cluster, sources, {key: documents[key] for key in keys}, language)
        )

    ahead, behind = tee(changes)
    for answer, change in zip((spread or map)(build_packed, map(job_of, ahead)), behind, strict=True):
        yield change, _decode_entries(answer) if answer else None


def build_packed(job: bytes) -> bytes:
    if not job:
        return b""
    cluster, sources, documents, language = _decode_job(job)
    entries = build_entries(cluster, sources, lambda key: unpack_document(documents[key]), language)
    return msgspec.msgpack.encode(entries)
