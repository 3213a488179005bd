"""Turns a response and its reading into evidence: a capture, the URL's observation, and its links."""

import struct
from typing import NamedTuple

from msgspec.structs import replace

from onefold.crawler.frontier import Frontier, Lead
from onefold.crawler.messages import Reading, Response
from onefold.crawler.recrawl import next_interval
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
    conclusive = 200 <= response.status < 300 or reading.redirect or response.status in (404, 410)
    return None if conclusive and response.status != 206 else f"http-{response.status}"


class Recorder:
    def __init__(self, frontier: Frontier, progress: Progress) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._settings = frontier.settings
        self._progress = progress
        self._captures = self._tables.captures.last_key() or 0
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
        if reading.body_key:
            is_page = reading.document_key and not header(response.headers, "content-encoding")
            self._tables.bodies.keep(
                reading.body_key, response.body, site_of(response.url) if is_page else ""
            )
        self._captures = (self._tables.captures.last_key() or 0) + 1 if imported else self._captures + 1
        capture = Capture(
            response.url, response.time, response.status, response.status_line, response.headers,
            reading.digest, reading.body_key, len(response.body), response.failure, response.truncated,
            imported, previous, role or response.role,
        )  # fmt: skip
        self._tables.captures.append(self._captures, capture)
        return self._captures

    def adopt(self, capture_number: int, response: Response, reading: Reading) -> None:
        """Enters an imported capture in its URL's history. Of a URL's conclusive captures, the latest counts."""
        tables, frontier = self._tables, self._frontier
        number = frontier.offer(response.url, Lead(0, "import", 1, Standing.FRUITFUL, response.role))
        page = tables.pages[number]
        capture = tables.captures[capture_number]
        if page.last_capture != capture_number:
            tables.captures.put(capture_number, replace(capture, previous=page.last_capture))
            page.last_capture = capture_number
        failure = failure_of(response, reading)
        if page.seen is None:
            page.role = response.role
        elif failure or (capture.time, capture.digest) <= (
            page.seen.time,
            tables.captures[page.seen.capture].digest,
        ):
            tables.pages.put(number, page)
            return
        page.forced |= page.stage == Stage.PREDICTED
        frontier.withdraw(number, page)
        page.stage, page.failure, page.fruitful = Stage.DONE, failure, True
        if failure:
            tables.pages.put(number, page)
        else:
            self.observe(number, page, capture_number, response, reading)

    def confirm(self, number: int, page: Page, response: Response) -> None:
        """Takes in a 304."""
        assert page.seen is not None
        page.seen.etag = header(response.headers, "etag") or page.seen.etag
        self._schedule(page, response.time, changed=False)
        self._progress.unchanged += holds_text(page) and page.role == "page"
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
        if seen.failure and before and (was_page or before.excluded == "gone"):
            seen.failure, seen.excluded, seen.detail = None, "gone", f"It now answers {response.status}."
        if reading.fingerprint and seen.document:
            tables.documents.put(seen.document, reading.packed_document)
            tables.fingerprints.put(seen.text, reading.fingerprint)
            self._judge_soft404(page)
        copies = self._count_copies(number, page, before)
        if not again:
            if page.role == "page" and seen.document and not (seen.excluded or seen.redirect):
                self._prime(page.url)
                page.fruitful |= self._phrases.brings_news(site_of(page.url), reading.phrases)
            page.fruitful |= page.depth == 0 or reading.is_sitemap
            self._schedule(page, response.time, changed=not before or _content(before) != _content(seen))
            self._count(page, before, was_page)
        fruitful, known = page.fruitful, self._frontier.known
        tables.pages.put(number, page)
        tables.dirty.put(number, b"")
        if page.role == "probe":
            self._take_probe(number, page)
        else:
            self._take_links(number, page, reading, copies)
        return Yield(fruitful, self._frontier.known - known, copies)

    def _observation(self, page: Page, capture: int, response: Response, reading: Reading) -> Observation:
        seen = Observation(capture, response.time, response.status, len(response.body), reading.media_type)
        if response.status in (404, 410):
            seen.failure = f"http-{response.status}"
        elif response.failure:
            seen.excluded, seen.detail = "limit", response.detail
        elif response.status < 300:
            seen.checksum, seen.text, seen.gist = reading.checksum, reading.text, reading.gist
            seen.document, seen.title, seen.date = reading.document_key, reading.title, reading.date
            seen.excluded, seen.detail = reading.excluded, reading.detail
            seen.etag, seen.last_modified = (
                header(response.headers, name) for name in ("etag", "last-modified")
            )
            if (
                page.role == "asset"
                and seen.document
                and self._frontier.roots
                and self._frontier.scope.refusal(page.url)
            ):
                seen.text, seen.gist, seen.document = seen.checksum[:TEXT_ID_BYTES], b"", b""
            if reading.is_sitemap:
                seen.excluded, seen.detail = (
                    seen.excluded or "type",
                    seen.detail or "It is a sitemap or a feed.",
                )
            elif reading.noindex and self._settings.obey_noindex and page.role == "page":
                seen.excluded = "noindex"
            elif not (seen.text or seen.excluded or reading.redirect):
                seen.excluded = "empty"
        return seen

    def _judge_soft404(self, page: Page) -> bool:
        seen = page.seen
        if seen is None or seen.excluded or seen.redirect or not seen.document:
            return False
        fingerprint = self._tables.fingerprints[seen.text]
        if detail := self.soft404s.verdict(page, fingerprint.words, fingerprint.heading):
            seen.excluded, seen.detail = "soft-404", detail
        return bool(detail)

    def _take_probe(self, number: int, probe: Page) -> None:
        for suspect in self.soft404s.enrol(number, probe) if probe.seen and probe.seen.document else ():
            page = self._tables.pages[suspect]
            if self._judge_soft404(page):
                self._tables.pages.put(suspect, page)
                self._tables.dirty.put(suspect, b"")

    def _count_copies(self, number: int, page: Page, before: Observation | None) -> int:
        if page.role != "page" or page.seen is None:
            return 0
        if before is None:
            self._tables.host_pages.add(origin_of(page.url), number)
        elif old := before.gist or before.checksum:
            self._tables.gists.remove(old, number)
        if not (content := page.seen.gist or page.seen.checksum):
            return 0
        self._tables.gists.add(content, number)
        return self._tables.gists.count(content)

    def _take_links(self, number: int, page: Page, reading: Reading, copies: int) -> None:
        tables, frontier = self._tables, self._frontier
        standing = Standing.FRUITFUL if page.fruitful or page.role == "asset" else Standing.BARREN
        space = self._settings.infinite_space
        if copies >= space.identical_urls and page.depth and (not space.url_check or repeats(page.url)):
            if trap := frontier.infinite_space(page):
                standing, trap.support = Standing.TRAPPED, copies
        redirect = declared = 0
        if reading.redirect:
            lead = Lead(
                number, "redirect", page.depth, max(page.standing, Standing.BARREN), page.role, page.hops + 1
            )
            redirect = frontier.offer(reading.redirect, lead)
        elif reading.declared and seen_key(reading.declared) == seen_key(page.url):
            declared = number
        if reading.link_urls:
            targets = frontier.offer_links(number, page, reading.link_urls, reading.link_flags, standing)
            packed = struct.pack(f"<{len(targets)}I", *targets)
            tables.links.put(
                number, Links(packed, reading.link_flags, reading.anchor_hashes, reading.anchors)
            )
        else:
            tables.links.delete(number)
        if reading.declared and not (redirect or declared):
            declared = frontier.offer(reading.declared, Lead(number, "canonical", page.depth + 1, standing))
        if redirect or declared:
            stored = tables.pages[number]  # offering may have improved it
            assert stored.seen is not None and page.seen is not None
            stored.seen.redirect, stored.seen.declared = page.seen.redirect, page.seen.declared = (
                redirect,
                declared,
            )
            tables.pages.put(number, stored)

    def _schedule(self, page: Page, time: float, *, changed: bool) -> None:
        page.checked, page.interval = (
            time,
            next_interval(page.interval, self._settings.recrawl, changed=changed),
        )

    def _count(self, page: Page, before: Observation | None, was_page: bool) -> None:
        if page.role != "page" or page.seen is None:
            return
        if not holds_text(page):
            self._progress.gone += was_page
        elif not (was_page and before):
            self._progress.new += 1
        elif _content(before) == _content(page.seen):
            self._progress.unchanged += 1
        else:
            self._progress.changed += 1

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


def _content(seen: Observation) -> tuple[bytes, str, int]:
    """What counts as a change: not a footer's clock, nor an ad."""
    return seen.gist or seen.checksum, seen.title, seen.status
