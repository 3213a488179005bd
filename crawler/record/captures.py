"""Stores a capture of every request, and each distinct body once."""

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.reclaiming import note_replacement
from onefold.dedup.urls.keys import site_of
from onefold.store.lmdb.table import Table
from onefold.store.records import Capture, Page, header
from onefold.store.tables import Tables


class Captures:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._captures = tables.captures
        self._bodies = tables.bodies

    def __getitem__(self, number: int) -> Capture:
        return self._captures[number]

    def keep(
        self,
        response: Response,
        reading: Reading,
        *,
        imported: bool = False,
        role: str = "",
        previous: int = 0,
        number: int = 0,
    ) -> int:
        """Stores a capture and returns its number.

        With `number`, it replaces that capture, such as a revisit.
        """
        if reading.body_key:
            is_plain_page = reading.document_key and not header(response.headers, "content-encoding")
            site = site_of(response.url) if is_plain_page else ""
            self._bodies.keep(reading.body_key, response.body, site, reading.compressed_body)
        capture = Capture(
            url=response.url,
            time=response.time,
            status=response.status,
            status_line=response.status_line,
            headers=response.headers,
            digest=reading.digest,
            body=reading.body_key,
            size=len(response.body),
            failure=response.failure,
            truncated=response.truncated,
            imported=imported,
            previous=previous,
            role=role or response.role,
            with_credentials=response.with_credentials,
            rendered=response.rendered,
        )
        if number:
            self._captures.put(number, capture)
        else:
            number = (self._captures.last_key() or 0) + 1
            self._captures.append(number, capture)
        return number

    def keep_next(self, page: Page, response: Response, reading: Reading) -> int:
        """Adds to a page's history. An error that only repeats the last one takes its place."""
        last = self._tables.captures.get(page.last_capture)
        is_error = response.status >= 400 or response.status == 0
        if not (is_error and last and (last.status, last.failure) == (response.status, response.failure)):
            return self.keep(response, reading, previous=page.last_capture)
        if last.imported or (page.seen and page.seen.capture == page.last_capture):
            # The last capture is evidence, and must stay.
            return self.keep(response, reading, previous=page.last_capture)
        if last.body != reading.body_key:
            note_replacement(self._tables)
        return self.keep(response, reading, previous=last.previous, number=page.last_capture)

    def keep_for(self, pages: Table[int, Page], number: int, response: Response, reading: Reading) -> None:
        """Enters in a page's history a response that is not to be recorded, since its rendering is."""
        page = pages[number]
        transitions.capture(page, self.keep(response, reading, previous=page.last_capture))
        pages.put(number, page)

    def chain(self, page: Page, number: int) -> None:
        """Makes a capture the last in a page's history."""
        if page.last_capture != number:
            self._captures.put(number, replace(self._captures[number], previous=page.last_capture))
            transitions.capture(page, number)
