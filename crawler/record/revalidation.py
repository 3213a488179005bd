"""Applies a 304, which confirms the stored response and updates its headers (RFC 9111, section 3.2)."""

from dataclasses import dataclass

from msgspec.structs import replace

from onefold.crawler.content.manager import read
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.frontier import transitions
from onefold.crawler.messages import Response
from onefold.crawler.record.recorder import Recorder
from onefold.dedup.states import observed
from onefold.store.records import Headers, Page, header
from onefold.store.views import CaptureTables


@dataclass(frozen=True, slots=True)
class Revalidation:
    tables: CaptureTables
    options: ReadOptions
    recorder: Recorder

    def confirm(self, number: int, page: Page, response: Response) -> None:
        before, seen = replace(page), observed(page)
        later = _updated(seen.later_headers, _indexing_headers(response.headers))
        etag = header(response.headers, "etag") or seen.etag
        transitions.observe(page, replace(seen, etag=etag, later_headers=later))
        transitions.note_credentials(page, sent=response.with_credentials)
        self.tables.pages.put(number, page)
        if later != seen.later_headers and self._changes_indexing(later, before):
            self._read_again(number, page)
            page = self.tables.pages[number]
        self.recorder.schedule.note(before, page, response.time)
        self.tables.pages.put(number, page)

    def _changes_indexing(self, headers: Headers, page: Page) -> bool:
        stored = _indexing_headers(self.tables.captures[observed(page).capture].headers)
        return sorted(_updated(stored, headers)) != sorted(_updated(stored, observed(page).later_headers))

    def _read_again(self, number: int, page: Page) -> None:
        """Reads the stored body in the coordinator.

        That is rare, and safe, since a worker has read it before.
        """
        if (stored := stored_response(self.tables, page)) and not (
            reading := read(stored, self.options)
        ).failure:
            self.recorder.record(number, page, observed(page).capture, stored, reading, again=True)


def stored_response(tables: CaptureTables, page: Page) -> Response | None:
    """The response behind a page's observation, if that has a body to read."""
    if page.seen is None or not 200 <= page.seen.status < 300:
        return None
    capture = tables.captures[page.seen.capture]
    if not capture.body:
        return None
    headers = _updated(capture.headers, page.seen.later_headers)
    response = Response(capture.url, capture.time, capture.status, capture.status_line, headers)
    response.body, response.role = tables.body(capture.body), page.role
    response.with_credentials, response.rendered = capture.with_credentials, capture.rendered
    return response


def _indexing_headers(headers: Headers) -> Headers:
    """The headers that bear on how a page is indexed."""
    lowered = ((name.lower(), value) for name, value in headers)
    return [
        (name, value)
        for name, value in lowered
        if name in ("x-robots-tag", "content-language") or (name == "link" and "canonical" in value)
    ]


def _updated(headers: Headers, later: Headers) -> Headers:
    replaced = {name for name, _ in later}
    return [(name, value) for name, value in headers if name.lower() not in replaced] + later
