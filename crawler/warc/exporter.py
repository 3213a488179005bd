"""Decides, capture by capture, whether an archive gets the payload or a revisit, and counts the repeats."""

from msgspec import Struct
from msgspec.structs import replace

from onefold.crawler.warc.parsing.fields import digest_of
from onefold.crawler.warc.settings import ArchiveSettings
from onefold.crawler.warc.writer import ArchiveWriter
from onefold.dedup.urls.keys import seen_key
from onefold.store.archive.payloads import Original, PayloadLedger, UrlMatch, has_payload
from onefold.store.archive.repeats import Repeats, confirmed_by, media_type_of
from onefold.store.reasons import Failure
from onefold.store.records import Capture
from onefold.store.tables import Tables


class ExportSummary(Struct):
    file: str
    responses: int = 0  # records that hold their payload
    revisits: int = 0
    bytes: int = 0  # the size of the file
    predicted: int = 0  # URLs that are missing because a rule saved their fetch
    warnings: list[str] = []
    repeats: Repeats | None = None  # when exported against earlier crawls


class Exporter:
    def __init__(
        self,
        writer: ArchiveWriter,
        summary: ExportSummary,
        settings: ArchiveSettings,
        ledger: PayloadLedger,
        written: PayloadLedger,
        algorithms: set[str],
    ) -> None:
        """`ledger` holds the payloads that a revisit may refer to.

        `written` starts empty, and takes this export's own payloads when `within_crawl` is off, since a 304
        must still find its original.
        """
        self.repeats = Repeats()
        self.reclaimed = 0  # responses whose payload the folder no longer has
        self.unresolved = 0  # imported revisits whose original never came
        self._writer = writer
        self._summary = summary
        self._settings = settings
        self._ledger = ledger
        self._written = written
        self._algorithms = sorted(algorithms)

    def add(self, tables: Tables, capture: Capture) -> None:
        is_private = (
            capture.with_credentials or tables.number_of(seen_key(capture.url)) in tables.pages.private
        )
        capture = replace(capture, role=_role_of(tables, capture), with_credentials=is_private)
        if capture.rendered:
            if capture.body:
                self._writer.rendering(capture, tables.body(capture.body))
        elif capture.status == 304:
            self._add_not_modified(tables, capture)
        elif capture.failure == Failure.NO_ORIGINAL:
            self._add_unresolved(capture)
        elif has_payload(capture):
            self._add_payload(tables, capture)
        elif capture.status:
            self._writer.response(capture, b"")
            self._summary.responses += 1

    def _add_payload(self, tables: Tables, capture: Capture) -> None:
        digest, url = capture.digest, capture.url
        # A body that was reclaimed may have been fetched and stored again since.
        body = capture.body or next(tables.bodies.keys(prefix=digest), b"")
        stored = bool(body) and body in tables.bodies
        original = self._original(tables, capture) if self._may_repeat(capture) or not stored else None
        self.repeats.add(capture, self._ledger.url_match(digest, url, original) if original else None)
        if original:
            self._writer.revisit(capture, original)
            self._summary.revisits += 1
            if self._settings.within_crawl:
                self._ledger.note_repeat(digest, url)
            return
        original = self._writer.response(capture, tables.body(body) if stored else b"")
        self._summary.responses += 1
        if not stored:
            self.reclaimed += 1
        elif self._settings.within_crawl:
            self._ledger.note_original(digest, body, original)
        else:
            self._written.note_original(digest, body, original)

    def _add_not_modified(self, tables: Tables, capture: Capture) -> None:
        confirmed = confirmed_by(tables, capture)
        original = None
        if confirmed and has_payload(confirmed):
            original = self._original(tables, confirmed) or self._written.original(
                confirmed.digest, confirmed.body
            )
            self.repeats.add(confirmed, UrlMatch.EXACT_URL)
        self._writer.not_modified(capture, original)
        self._summary.revisits += 1

    def _add_unresolved(self, capture: Capture) -> None:
        """Writes an imported revisit whose original the folder never got."""
        original = self._ledger.original(capture.digest, b"")
        self.unresolved += original is None
        if capture.digest:
            self._writer.revisit(capture, original)
            self._summary.revisits += 1

    def _may_repeat(self, capture: Capture) -> bool:
        return self._settings.media_types == "all" or not media_type_of(capture).startswith("text/")

    def _original(self, tables: Tables, capture: Capture) -> Original | None:
        """Finds the record that holds a capture's payload, under any digest that the ledger uses."""
        original = self._ledger.original(capture.digest, capture.body)
        if original is None and self._algorithms and capture.body and capture.body in tables.bodies:
            payload = tables.body(capture.body)
            for algorithm in self._algorithms:
                self._ledger.note_alias(digest_of(payload, algorithm).value, capture.digest)
            self._ledger.merge_aliases()
            original = self._ledger.original(capture.digest, capture.body)
        return original


def _role_of(tables: Tables, capture: Capture) -> str:
    """The role that an import must give the URL in order to arrive at the same clusters."""
    page = tables.pages.get(tables.number_of(seen_key(capture.url)))
    if page is None or capture.role == "robots":
        return capture.role
    if page.role == "page" and page.seen and page.seen.text and not page.seen.document:
        return "asset"  # It was linked like a page, and only --assets kept it.
    return "seed" if page.role == "page" and page.depth == 0 else page.role
