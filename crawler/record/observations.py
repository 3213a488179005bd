"""Turns a conclusive response into its URL's observation."""

from onefold.crawler.content.formats.versions import is_version_list
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.build_dates import BuildDates, DatedTables
from onefold.crawler.record.noise import apply_slots
from onefold.crawler.record.reclaiming import note_replacement
from onefold.crawler.record.scripted import is_scripted
from onefold.dedup.states import holds_text, observed
from onefold.dedup.text.fingerprints import TEXT_ID_BYTES
from onefold.dedup.urls.keys import seen_key, site_of
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import Observation, Page, header

VERSION_LISTS = "version_lists"  # the name under which the numbers of their URLs are remembered
_MOST_VERSION_LISTS = 20
MISSING = (404, 410)
IS_SITEMAP = "It is a sitemap or a feed."


def failure_of(response: Response, reading: Reading) -> str | None:
    """Names the failure of a fetch that says nothing about the page, and so replaces nothing."""
    if response.failure:
        return None if response.failure == Failure.LIMIT else response.failure
    if reading.failure:
        return reading.failure
    is_whole_page = 200 <= response.status < 300 and response.status != 206
    if is_whole_page or reading.redirect or response.status in MISSING:
        return None
    return f"http-{response.status}"


def is_refusal(response: Response) -> bool:
    """Whether a response is a 4xx such as 403.

    That may be temporary, so only a second one in a row counts.
    """
    return (
        400 <= response.status < 500 and response.status not in (*MISSING, 408, 429) and not response.failure
    )


class Observer:
    def __init__(self, tables: DatedTables, roots: Roots, *, obey_noindex: bool) -> None:
        self._tables = tables
        self._roots = roots
        self._obey_noindex = obey_noindex
        self._build_dates = BuildDates(tables)

    def observe(self, page: Page, capture: int, response: Response, reading: Reading) -> None:
        """Gives a page its new observation, and stores the text."""
        roots = self._roots
        seen = _observation_of(
            capture, response, reading, obey_noindex=self._obey_noindex and page.role == "page"
        )
        if page.role == "asset" and seen.document and roots.urls and roots.scope.refusal(page.url):
            # A page from outside the scope that is used as an asset must not become searchable.
            seen.text, seen.content_key, seen.document = seen.checksum[:TEXT_ID_BYTES], b"", b""
        if page.seen and page.seen.capture == capture:
            seen.etag, seen.later_headers = page.seen.etag, page.seen.later_headers
        if page.seen:
            note_replacement(self._tables)
            if seen.failure and (holds_text(page) or page.seen.excluded == Exclusion.GONE):
                seen.failure, seen.excluded, seen.detail = (
                    None,
                    Exclusion.GONE,
                    f"It now answers {response.status}.",
                )
        if reading.fingerprint and seen.document:
            document, compressed = reading.packed_document, reading.compressed_document
            self._tables.documents.keep(seen.document, document, site_of(page.url), compressed)
            self._tables.fingerprints.put(seen.text, reading.fingerprint)
            apply_slots(self._tables, page.url, seen)
        number = self._tables.number_of(seen_key(page.url))
        if page.seen:
            self._build_dates.withdraw(number, page.url, page.seen)
        if reading.modified and seen.document:
            seen.date = self._build_dates.date(number, page.url, seen, reading.modified)
        if reading.is_sitemap and is_version_list(page.url):
            lists = {number, *(self._tables.recall(VERSION_LISTS, list[int]) or ())}
            self._tables.remember(VERSION_LISTS, sorted(lists)[:_MOST_VERSION_LISTS])
        transitions.observe(page, seen)

    def take_back(self, number: int, page: Page) -> None:
        self._build_dates.withdraw(number, page.url, observed(page))
        note_replacement(self._tables)
        transitions.unobserve(page)


def _observation_of(capture: int, response: Response, reading: Reading, *, obey_noindex: bool) -> Observation:
    """Makes the observation without its redirect and canonical, which have no number until
    they are offered.
    """
    seen = Observation(capture, response.time, response.status, len(response.body), reading.media_type)
    seen.with_credentials, seen.rendered = response.with_credentials, response.rendered
    seen.scripted = is_scripted(response, reading)
    if response.status >= 400:
        seen.failure = f"http-{response.status}"
    elif response.failure:
        seen.excluded, seen.detail = Exclusion.LIMIT, response.detail
    elif response.status < 300:
        seen.checksum, seen.text, seen.content_key = reading.checksum, reading.text, reading.content_key
        seen.document, seen.title, seen.date = reading.document_key, reading.title, reading.date
        seen.main_hash, seen.needs_script = reading.main_hash, reading.needs_script
        seen.is_listing, seen.is_index = reading.is_listing, reading.is_index
        seen.etag = header(response.headers, "etag")
        seen.last_modified = header(response.headers, "last-modified")
        seen.excluded, seen.detail = _exclusion(reading, obey_noindex=obey_noindex)
    return seen


def _exclusion(reading: Reading, *, obey_noindex: bool) -> tuple[Exclusion | None, str | None]:
    if reading.is_sitemap:
        return reading.excluded or Exclusion.TYPE, reading.detail or IS_SITEMAP
    if reading.noindex and obey_noindex:
        return Exclusion.NOINDEX, reading.detail
    if reading.is_sign_in and not reading.redirect:
        return Exclusion.SIGN_IN, None
    if not (reading.text or reading.excluded or reading.redirect):
        return Exclusion.EMPTY, reading.detail
    return reading.excluded, reading.detail
