"""What the store keeps of each indexed cluster, in its `indexed` table."""

import msgspec

from onefold.store.lmdb.packing import pack, unpack
from onefold.store.records import Record
from onefold.store.tables import Tables


class Ledger(Record):
    """Which member brought what to an entry. Both texts are folded, with a line for each of `members`."""

    members: list[int]
    added: bytes
    addresses: bytes


class Receipt(Record):
    stamp: bytes  # empty while a commit is under way: the index may then hold old entries, new ones or none
    entries: int = 0
    ledger: bytes = b""  # packed; empty for a cluster of one


_decode_receipt = msgspec.msgpack.Decoder(Receipt).decode
_decode_ledger = msgspec.msgpack.Decoder(Ledger).decode


def receipt_of(tables: Tables, cluster: str) -> Receipt | None:
    raw = tables.indexed.get(cluster)
    return None if raw is None else _decode_receipt(raw)


def keep_receipt(tables: Tables, cluster: str, receipt: Receipt) -> None:
    tables.indexed.put(cluster, msgspec.msgpack.encode(receipt))


def pack_ledger(ledger: Ledger) -> bytes:
    return pack(msgspec.msgpack.encode(ledger)) if ledger.members else b""


def ledger_of(tables: Tables, cluster: str) -> Ledger | None:
    receipt = receipt_of(tables, cluster)
    return _decode_ledger(unpack(receipt.ledger)) if receipt and receipt.ledger else None
