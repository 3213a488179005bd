"""What the store keeps of each indexed cluster, in its `indexed` table."""

from typing import NamedTuple

import msgspec

from onefold.indexer.addresses import split_address
from onefold.store.records import Record
from onefold.store.tables import Tables


class Row(NamedTuple):
    """What filters and scopes know of a member."""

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


class Blocks(Record):
    """Hashes of the representative's blocks, by which a page that gathers others is known."""

    heading: bytes = b""
    long: bytes = b""  # in the order of the hashes, so that the first few are a fair sample
    short: bytes = b""


class Receipt(Record):
    stamp: bytes  # empty while a commit is under way: the index may then hold old entries, new ones or none
    canonicals: int = 0
    group: int = 0
    rows: list[Row] = msgspec.field(default_factory=list)
    blocks: Blocks = msgspec.field(default_factory=Blocks)
    private: bool = False


_decode_receipt = msgspec.msgpack.Decoder(Receipt).decode


def receipt_of(tables: Tables, cluster: str) -> Receipt | None:
    raw = tables.indexed.get(cluster)
    return None if raw is None else _decode_receipt(raw)


def keep_receipt(tables: Tables, cluster: str, receipt: Receipt) -> None:
    tables.indexed.put(cluster, msgspec.msgpack.encode(receipt))
