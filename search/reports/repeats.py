"""Lists the captures behind each figure of the report on repeated payloads."""

from msgspec import Struct

from onefold.store.archive.payloads import UrlMatch
from onefold.store.archive.repeats import media_type_of, own_payloads
from onefold.store.tables import Tables

_MATCHES = tuple(UrlMatch)
CLASSES: dict[str, tuple[str | None, ...]] = {
    "payloads": (None, *_MATCHES),
    "repeated": _MATCHES,
    **{url_match: (url_match,) for url_match in _MATCHES},
    "beyond_exact_url": (UrlMatch.CANONICAL_URL, UrlMatch.DIGEST_ONLY),
}
"""The kinds of match that each figure of the report counts."""


class PayloadRow(Struct, gc=False):
    url: str
    size: int
    media_type: str
    url_match: UrlMatch | None  # None for a payload that was new


def payload_rows(
    tables: Tables, counted_as: str, media_type: str, window: slice
) -> tuple[list[PayloadRow], int]:
    """A window of the payloads that a figure counts, the oldest first, and their total."""
    rows, total = [], 0
    for capture, url_match in own_payloads(tables):
        if url_match in CLASSES[counted_as] and media_type in ("", media_type_of(capture)):
            if window.start <= total < window.stop:
                rows.append(PayloadRow(capture.url, capture.size, media_type_of(capture), url_match))
            total += 1
    return rows, total
