"""Turns a response and its reading into evidence: a capture, the URL's observation, and its links."""

import struct
from typing import NamedTuple

from msgspec.structs import replace

from onefold.crawler.frontier import Frontier
from onefold.crawler.leads import Lead
from onefold.crawler.messages import Reading, Response
from onefold.crawler.observations import MISSING, content_of, has_changed, observation_of
from onefold.crawler.recrawl import note_check, note_replacement
from onefold.crawler.shapes import repeats
from onefold.crawler.soft404 import Soft404s
from onefold.dedup.fingerprint import TEXT_ID_BYTES, analyse
from onefold.dedup.phrases import PhraseMemory
from onefold.dedup.states import holds_text
from onefold.dedup.urls import origin_of, seen_key, site_of
from onefold.store.records import Capture, Links, Observation, Page, Progress, Stage, Standing, header

_PRIMING_PAGES = 500


class Yield(NamedTuple):
    """What a fetch brought the crawl."""

    fruitful: bool = False
    new_urls: int = 0
    copies: int = 0  # URLs known to have this content


def failure_of(response: Response, reading: Reading) -> str | None:
    """Names the failure of a fetch that says nothing about the page, and so replaces nothing."""
    if response.failure:
        return None if response.failure == "limit" else response.failure
    if reading.failure:
        return reading.failure
    is_whole_page = 200 <= response.status < 300 and response.status != 206
    if is_whole_page or reading.redirect or response.status in MISSING:
        return None
    return f"http-{response.status}"


class Recorder:
    def __init__(self, frontier: Frontier, progress: Progress) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._settings = frontier.settings
        self._progress = progress
        self._phrases = PhraseMemory()
        self._primed: set[str] = set()
        self.soft404s = Soft404s(frontier)

    def keep(
        self,
        response: Response,
        reading: Reading,
        *,
        imported: bool = False,
        role: str = "",
        previous: int = 0,
    ) -> int:
        """Appends a capture, stores its body, and returns the capture's number."""
        tables = self._tables
        if reading.body_key:
            is_plain_page = reading.document_key and not header(response.headers, "content-encoding")
            tables.bodies.keep(
                reading.body_key, response.body, site_of(response.url) if is_plain_page else ""
            )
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
        )
        number = (tables.captures.last_key() or 0) + 1
        tables.captures.append(number, capture)
        return number

    def adopt(self, capture_number: int, response: Response, reading: Reading) -> None:
        """Enters an imported capture in its URL's history. Of the conclusive ones, the latest counts."""
        tables, frontier = self._tables, self._frontier
        number = frontier.offer(response.url, Lead(0, "import", 1, Standing.FRUITFUL, response.role))
        page, capture = tables.pages[number], tables.captures[capture_number]
        if page.last_capture != capture_number:
            tables.captures.put(capture_number, replace(capture, previous=page.last_capture))
            page.last_capture = capture_number
        failure = failure_of(response, reading)
        if page.seen is None:
            page.role = response.role
        elif failure or not self._is_later(capture, page.seen):
            tables.pages.put(number, page)
            return
        page.forced |= page.stage == Stage.PREDICTED
        frontier.withdraw(number, page)
        page.stage, page.failure, page.fruitful = Stage.DONE, failure, True
        if failure:
            tables.pages.put(number, page)
        else:
            self.observe(number, page, capture_number, response, reading)

    def _is_later(self, capture: Capture, seen: Observation) -> bool:
        """The digest breaks a tie, so that any order of archives gives one result."""
        return (capture.time, capture.digest) > (seen.time, self._tables.captures[seen.capture].digest)

    def confirm(self, number: int, page: Page, response: Response) -> None:
        """Takes in a 304."""
        assert page.seen is not None
        page.seen.etag = header(response.headers, "etag") or page.seen.etag
        note_check(page, response.time, self._settings.recrawl, changed=False)
        self._progress.unchanged += page.role == "page" and holds_text(page)
        self._tables.pages.put(number, page)

    def observe(
        self,
        number: int,
        page: Page,
        capture: int,
        response: Response,
        reading: Reading,
        *,
        again: bool = False,
    ) -> Yield:
        """Makes a conclusive capture the URL's observation. `again` is for a stored one that is read anew."""
        tables, before, was_page = self._tables, page.seen, holds_text(page)
        seen = page.seen = self._observation(page, capture, response, reading)
        if before:
            note_replacement(tables)
            if seen.failure and (was_page or before.excluded == "gone"):
                seen.failure, seen.excluded, seen.detail = None, "gone", f"It now answers {response.status}."
        if reading.fingerprint and seen.document:
            tables.documents.put(seen.document, reading.packed_document)
            tables.fingerprints.put(seen.text, reading.fingerprint)
            self._judge_soft404(page)
        copies = self._count_copies(number, page, before, seen) if page.role == "page" else 0
        if not again:
            changed = before is None or has_changed(before, seen)
            page.fruitful |= self._brings_news(page, seen, reading) or page.depth == 0 or reading.is_sitemap
            note_check(page, response.time, self._settings.recrawl, changed=changed)
            if page.role == "page":
                self._count(was_page=was_page, is_page=holds_text(page), changed=changed)
        tables.pages.put(number, page)
        tables.dirty.put(number, b"")
        known = self._frontier.known
        if page.role != "probe":
            self._take_links(number, page, reading, self._standing_of_links(page, copies))
        elif seen.document:
            self._take_probe(number, page)
        return Yield(page.fruitful, self._frontier.known - known, copies)

    def _observation(self, page: Page, capture: int, response: Response, reading: Reading) -> Observation:
        frontier = self._frontier
        obey_noindex = self._settings.obey_noindex and page.role == "page"
        seen = observation_of(capture, response, reading, obey_noindex=obey_noindex)
        if page.role == "asset" and seen.document and frontier.roots and frontier.scope.refusal(page.url):
            # A page from outside the scope that is used as an asset must not become searchable.
            seen.text, seen.gist, seen.document = seen.checksum[:TEXT_ID_BYTES], b"", b""
        return seen

    def _count(self, *, was_page: bool, is_page: bool, changed: bool) -> None:
        if not is_page:
            self._progress.gone += was_page
        elif not was_page:
            self._progress.new += 1
        elif changed:
            self._progress.changed += 1
        else:
            self._progress.unchanged += 1

    # What a page is worth.

    def _judge_soft404(self, page: Page) -> bool:
        seen = page.seen
        if seen is None or not _is_readable(seen):
            return False
        fingerprint = self._tables.fingerprints[seen.text]
        if detail := self.soft404s.verdict(page, fingerprint.words, fingerprint.heading):
            seen.excluded, seen.detail = "soft-404", detail
        return bool(detail)

    def _take_probe(self, number: int, probe: Page) -> None:
        for suspect in self.soft404s.enrol(number, probe):
            page = self._tables.pages[suspect]
            if self._judge_soft404(page):
                self._tables.pages.put(suspect, page)
                self._tables.dirty.put(suspect, b"")

    def _count_copies(self, number: int, page: Page, before: Observation | None, seen: Observation) -> int:
        """Files a page under its content, and says how many are filed there."""
        tables = self._tables
        if before is None:
            tables.host_pages.add(origin_of(page.url), number)
        elif earlier := content_of(before):
            tables.gists.remove(earlier, number)
        if not (content := content_of(seen)):
            return 0
        tables.gists.add(content, number)
        return tables.gists.count(content)

    def _brings_news(self, page: Page, seen: Observation, reading: Reading) -> bool:
        if page.role != "page" or not _is_readable(seen):
            return False
        self._prime(page.url)
        return self._phrases.brings_news(site_of(page.url), reading.phrases)

    def _prime(self, url: str) -> None:
        """Reminds a resumed crawl of a host's latest phrases, or its traps would look fruitful again."""
        origin = origin_of(url)
        if origin in self._primed or self._frontier.offline:
            return
        self._primed.add(origin)
        for number in self._tables.host_pages.last(origin, _PRIMING_PAGES):
            page = self._tables.pages[number]
            document = self._tables.document_of(page) if page.fruitful and page.url != url else None
            if analysis := document and analyse(document, page.url):
                self._phrases.brings_news(site_of(url), analysis.phrases)

    # Where a page leads.

    def _standing_of_links(self, page: Page, copies: int) -> Standing:
        space = self._settings.infinite_space
        is_one_of_many = copies >= space.identical_urls and page.depth > 0
        may_be_endless = is_one_of_many and (not space.url_check or repeats(page.url))
        if may_be_endless and (trap := self._frontier.infinite_space(page)):
            trap.support = copies
            return Standing.TRAPPED
        return Standing.FRUITFUL if page.fruitful or page.role == "asset" else Standing.BARREN

    def _take_links(self, number: int, page: Page, reading: Reading, standing: Standing) -> None:
        tables, frontier = self._tables, self._frontier
        redirect = declared = 0
        if reading.redirect:
            onward = max(page.standing, Standing.BARREN)
            lead = Lead(number, "redirect", page.depth, onward, page.role, page.hops + 1)
            redirect = frontier.offer(reading.redirect, lead)
        if reading.link_urls:
            targets = frontier.offer_links(number, page, reading.link_urls, reading.link_flags, standing)
            packed = struct.pack(f"<{len(targets)}I", *targets)
            links = Links(packed, reading.link_flags, reading.anchor_hashes, reading.anchors)
            tables.links.put(number, links)
        else:
            tables.links.delete(number)
        if reading.declared and not redirect:
            names_itself = seen_key(reading.declared) == seen_key(page.url)
            lead = Lead(number, "canonical", page.depth + 1, standing)
            declared = number if names_itself else frontier.offer(reading.declared, lead)
        if redirect or declared:
            stored = tables.pages[number]  # offering may have improved it
            assert stored.seen is not None
            stored.seen.redirect, stored.seen.declared = redirect, declared
            tables.pages.put(number, stored)


def _is_readable(seen: Observation) -> bool:
    return bool(seen.document) and not (seen.excluded or seen.redirect)
