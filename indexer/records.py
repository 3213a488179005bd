"""What the store keeps of each indexed cluster, in its `indexed` table."""

from typing import NamedTuple

import msgspec

from onefold.indexer.addresses import split_address
from onefold.store.records import Record
from onefold.store.tables import Tables


class IndexedMember(NamedTuple):
    """What filters and the reader's context know of a URL."""

    number: int
    url: str
    entry: int  # the key of the entry that holds its text
    type: str
    language: str  # of its text
    day: int  # as 20240131
    locale: str  # the language that its address names, or else that of its text
    version: str  # that its address names, if any

    @property
    def site(self) -> str:
        return split_address(self.url)[0]


class IndexedCluster(Record):
    source_hash: bytes  # It is empty during a commit, when the index may hold old entries, new ones or none.
    canonicals: int
    group: int
    members: list[IndexedMember]
    private: bool


_decode = msgspec.msgpack.Decoder(IndexedCluster).decode


def record_of(tables: Tables, cluster: str) -> IndexedCluster | None:
    raw = tables.indexed.get(cluster)
    return None if raw is None else _decode(raw)


def keep_record(tables: Tables, cluster: str, record: IndexedCluster) -> None:
    tables.indexed.put(cluster, msgspec.msgpack.encode(record))
