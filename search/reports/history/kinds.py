"""Lists the kinds of change, and makes the key that orders the history."""

import struct
from enum import StrEnum

from onefold.store.errors import UsageError


class ChangeKind(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    GONE = "gone"
    CLUSTER_MADE = "cluster-made"
    CLUSTER_MERGED = "cluster-merged"
    CLUSTER_BROKEN = "cluster-broken"
    FINDING_NEW = "finding-new"
    FINDING_FIXED = "finding-fixed"


CHANGE_KINDS = {
    ChangeKind.NEW: "New pages",
    ChangeKind.CHANGED: "Changed pages",
    ChangeKind.GONE: "Pages that are gone",
    ChangeKind.CLUSTER_MADE: "Clusters made or grown",
    ChangeKind.CLUSTER_MERGED: "Clusters merged",
    ChangeKind.CLUSTER_BROKEN: "Clusters split",
    ChangeKind.FINDING_NEW: "New findings",
    ChangeKind.FINDING_FIXED: "Fixed findings",
}
PAGE_KINDS = (ChangeKind.NEW, ChangeKind.CHANGED, ChangeKind.GONE)

# The rank is stored, so a new kind must go last.
_RANK = {kind: rank for rank, kind in enumerate(ChangeKind)}
_KEY = struct.Struct(">BQI")


def event_key(kind: ChangeKind, microseconds: int, serial: int = 0) -> bytes:
    return _KEY.pack(_RANK[kind], microseconds, serial)


def time_of(key: bytes) -> int:
    return int(_KEY.unpack(key)[1])


def change_kind(typed: str | None) -> ChangeKind | None:
    if typed and typed not in CHANGE_KINDS:
        raise UsageError(f"There is no kind {typed!r}. Choose from {', '.join(CHANGE_KINDS)}.")
    return ChangeKind(typed) if typed else None
