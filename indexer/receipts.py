"""What the store keeps of each indexed cluster, in its `indexed` table."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import msgspec

from onefold.indexer.addresses import split_address
from onefold.store.lmdb.packing import pack, unpack
from onefold.store.records import Record
from onefold.store.tables import Tables

_MAX_KINDS = 200  # in a profile, which must fit in a term


class Ledger(Record):
    """Which member brought what to an entry. Both texts are folded, with a line for each of `members`."""

    members: list[int]
    added: bytes
    addresses: bytes


class Row(NamedTuple):
    """What filters and facets know of a member."""

    number: int
    url: str
    type: str
    language: str
    day: int = 0  # as 20240131
    private: bool = False

    @property
    def site(self) -> str:
        return split_address(self.url)[0]

    @property
    def tags(self) -> list[str]:
        return [f"type:{self.type}", f"lang:{self.language}", *([f"day:{self.day}"] if self.day else [])]


Kinds = tuple[tuple[Row, int], ...]
"""A row for each kind of member of a cluster, with their number."""


class Receipt(Record):
    stamp: bytes  # empty while a commit is under way: the index may then hold old entries, new ones or none
    entries: int = 0
    ledger: bytes = b""  # packed; empty for a cluster of one
    roster: list[Row] = msgspec.field(default_factory=list)


_decode_receipt = msgspec.msgpack.Decoder(Receipt).decode
_decode_ledger = msgspec.msgpack.Decoder(Ledger).decode


def receipt_of(tables: Tables, cluster: str) -> Receipt | None:
    raw = tables.indexed.get(cluster)
    return None if raw is None else _decode_receipt(raw)


def keep_receipt(tables: Tables, cluster: str, receipt: Receipt) -> None:
    tables.indexed.put(cluster, msgspec.msgpack.encode(receipt))


def roster_of(tables: Tables, cluster: str) -> list[Row]:
    receipt = receipt_of(tables, cluster)
    return receipt.roster if receipt else []


def profile_of(roster: list[Row]) -> str:
    """How many members a cluster has of each site, type and language. Many clusters share a profile."""
    kinds = Counter((row.site, row.type, row.language) for row in roster)
    return msgspec.json.encode(sorted(kinds.most_common(_MAX_KINDS))).decode()


@lru_cache(maxsize=2**14)
def rows_of(profile: str) -> Kinds:
    return tuple((Row(0, *kind), count) for kind, count in msgspec.json.decode(profile))


def pack_ledger(ledger: Ledger) -> bytes:
    return pack(msgspec.msgpack.encode(ledger)) if ledger.members else b""


def ledger_of(tables: Tables, cluster: str) -> Ledger | None:
    receipt = receipt_of(tables, cluster)
    return _decode_ledger(unpack(receipt.ledger)) if receipt and receipt.ledger else None
