"""Counts repeated payloads, by how the URLs that shared them were related."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from onefold.store.archive.payloads import Original, PayloadLedger, UrlMatch, has_payload
from onefold.store.records import Capture, header
from onefold.store.tables import Tables

KEPT_AS = "repeats"
"""The name under which a folder keeps the report of its last `export --against`."""


class Repeated(Struct):
    """Captures whose payload had been seen before. Shares are of all repeats in the same row, from 0 to 1."""

    urls: int = 0
    bytes: int = 0
    url_share: float = 0.0
    byte_share: float = 0.0


class RepeatCounts(Struct):
    """The repeats of each `UrlMatch`."""

    exact_url: Repeated = field(default_factory=Repeated)
    canonical_url: Repeated = field(default_factory=Repeated)
    digest_only: Repeated = field(default_factory=Repeated)
    # The sum of the last two, which is what matching by digest alone saves.
    beyond_exact_url: Repeated = field(default_factory=Repeated)

    def count(self, url_match: UrlMatch, size: int) -> None:
        grown: list[Repeated] = [getattr(self, url_match)]
        if url_match != UrlMatch.EXACT_URL:
            grown.append(self.beyond_exact_url)
        for repeated in grown:
            repeated.urls += 1
            repeated.bytes += size

    @property
    def repeated_urls(self) -> int:
        return self.exact_url.urls + self.beyond_exact_url.urls

    @property
    def repeated_bytes(self) -> int:
        return self.exact_url.bytes + self.beyond_exact_url.bytes

    def work_out_shares(self) -> None:
        for repeated in (self.exact_url, self.canonical_url, self.digest_only, self.beyond_exact_url):
            repeated.url_share = round(repeated.urls / (self.repeated_urls or 1), 4)
            repeated.byte_share = round(repeated.bytes / (self.repeated_bytes or 1), 4)


class Repeats(RepeatCounts):
    baseline: Literal["earlier crawls", "own captures"] = "own captures"
    against: list[str] = []  # the files that held the earlier crawls
    payloads: int = 0  # captures with a payload, repeated or not
    payload_bytes: int = 0
    media_types: dict[str, RepeatCounts] = {}  # most repeated bytes first

    @property
    def baseline_words(self) -> str:
        return ", ".join(self.against) or "this folder's own earlier captures"

    def add(self, capture: Capture, url_match: UrlMatch | None) -> None:
        """Counts a payload; `url_match` is None for a new one."""
        self.payloads += 1
        self.payload_bytes += capture.size
        if url_match:
            self.count(url_match, capture.size)
            self.media_types.setdefault(media_type_of(capture), RepeatCounts()).count(url_match, capture.size)

    def finish(self) -> None:
        self.media_types = dict(sorted(self.media_types.items(), key=lambda row: -row[1].repeated_bytes))
        for classes in (self, *self.media_types.values()):
            classes.work_out_shares()


def media_type_of(capture: Capture) -> str:
    return (header(capture.headers, "content-type") or "").partition(";")[0].strip().lower() or "unknown"


def confirmed_by(tables: Tables, capture: Capture) -> Capture | None:
    """The earlier capture that a 304 says is still current."""
    number = capture.previous
    while number:
        earlier: Capture = tables.captures[number]
        if 200 <= earlier.status < 300 and earlier.time <= capture.time:
            return earlier
        number = earlier.previous
    return None


def repeats_of(tables: Tables) -> Repeats:
    """The report that `export --against` kept, else one that compares each capture with those before it."""
    if kept := tables.recall(KEPT_AS, Repeats):
        return kept
    repeats = Repeats()
    for capture, url_match in own_payloads(tables):
        repeats.add(capture, url_match)
    repeats.finish()
    return repeats


def own_payloads(tables: Tables) -> Iterator[tuple[Capture, UrlMatch | None]]:
    """Each payload that the folder received, with how it repeats an earlier one, if it does."""
    with PayloadLedger() as ledger:
        for capture in tables.captures.values():
            holder = confirmed_by(tables, capture) if capture.status == 304 else capture
            if holder and has_payload(holder):
                original = ledger.original(holder.digest, holder.body)
                yield holder, ledger.url_match(holder.digest, holder.url, original) if original else None
                ledger.note_original(holder.digest, holder.body, Original(holder.url))
