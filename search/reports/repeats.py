"""The captures behind the report on repeated payloads."""

from typing import get_args

from msgspec import Struct

from onefold.store.archive.payloads import Kinship
from onefold.store.archive.repeats import media_type_of, own_payloads
from onefold.store.tables import Tables

_KINSHIPS = get_args(Kinship)
CLASSES: dict[str, tuple[str | None, ...]] = {
    "payloads": (None, *_KINSHIPS),
    "repeated": _KINSHIPS,
    **{kinship: (kinship,) for kinship in _KINSHIPS},
    "beyond_exact_url": ("canonical_url", "digest_only"),
}
"""The kinships that each figure of the report counts."""


class PayloadRow(Struct, gc=False):
    url: str
    size: int
    media_type: str
    kinship: str | None  # None for a payload that was new


def payload_rows(
    tables: Tables, counted_as: str, media_type: str, window: slice
) -> tuple[list[PayloadRow], int]:
    """Some of those that a figure counts, the oldest first, and how many it counts."""
    rows, total = [], 0
    for capture, kinship in own_payloads(tables):
        if kinship in CLASSES[counted_as] and media_type in ("", media_type_of(capture)):
            if window.start <= total < window.stop:
                rows.append(PayloadRow(capture.url, capture.size, media_type_of(capture), kinship))
            total += 1
    return rows, total
