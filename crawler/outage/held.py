"""Holds back each answer that would replace an indexed page by something else, or may be an
outage's notice.
"""

import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import IO

import msgspec

from onefold.crawler.messages import Reading, Response
from onefold.crawler.outage.symptoms import Notices, leads_to_sign_in, plain_target
from onefold.crawler.policy.outage import NOTHING, Symptom, SymptomKind
from onefold.dedup.same.key import wording_of
from onefold.dedup.same.notices import Notice
from onefold.dedup.states import destination, holds_text, observed
from onefold.dedup.urls.keys import seen_key, site_of
from onefold.store.documents import unpack_document
from onefold.store.reasons import Exclusion
from onefold.store.records import Observation, Page, Stage
from onefold.store.views import TextTables

_SIBLINGS = 2
_SIBLINGS_WITHIN = (-1, 1, -2, 2, -3, 3, -4, 4)  # URLs that were found together have one template.
_NEW_PAGES_KEPT = 256
_TEMPORARY = (200, 302, 303, 307)
_GONE, _UNAUTHORIZED = 410, 401

SpoolPosition = tuple[int, int]

_decode = msgspec.msgpack.Decoder(tuple[Response, Reading]).decode


class Spool:
    """Keeps held answers on disk, since those of a whole site may have to wait."""

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def put(self, response: Response, reading: Reading) -> SpoolPosition:
        return self._file.seek(0, os.SEEK_END), self._file.write(msgspec.msgpack.encode((response, reading)))

    def get(self, place: SpoolPosition) -> tuple[Response, Reading]:
        self._file.seek(place[0])
        return _decode(self._file.read(place[1]))


@dataclass(slots=True)
class HeldAnswer:
    """An answer that was not recorded."""

    site: str
    capture: int
    time: float
    place: SpoolPosition
    was_indexed: bool
    well_before: int  # The host's indexed page that had last answered well.
    symptom: Symptom | None = None  # It is None for a redirect, which has that of its target.
    target: int = 0
    is_target: bool = False  # Only a held redirect led to it.
    expected: int = 0  # The page that a redirect would lead to, if it had only moved.
    asks_for_login: bool = False
    is_temporary: bool = False  # Its status is not one that is meant to last, such as 404 or 301.


@dataclass(slots=True)
class HostChecks:
    """How one host's indexed pages have answered in this run."""

    well: int = 0
    first_well: int = 0
    last_well: int = 0
    last_well_time: float = 0.0
    notices: Notices = field(default_factory=Notices)


class HeldAnswers:
    def __init__(self, tables: TextTables) -> None:
        self._tables = tables
        self.spool = Spool()
        self.held: dict[int, HeldAnswer] = {}
        self.hosts: dict[str, HostChecks] = defaultdict(HostChecks)
        self.moved: list[int] = []
        """Held redirects whose target has turned out to be the page."""
        self.new_pages: deque[int] = deque(maxlen=_NEW_PAGES_KEPT)
        """The latest new pages. One may have been an outage's notice, before any indexed page showed it."""
        self._sources: dict[int, int] = {}  # The held redirect to each URL.
        self._earlier: dict[int, Observation] = {}  # What each page was before this run changed it.

    def weigh(self, number: int, page: Page, response: Response, reading: Reading) -> HeldAnswer | None:
        """Holds an answer, unless it may be recorded at once."""
        self.held.pop(number, None)
        if response.status == _GONE:
            return None  # No broken server answers 410, so the owner meant it.
        if page.seen is None and not self.hosts:  # Nothing was rechecked.
            self.new_pages.append(number)
            return None
        source = None if page.seen else self.held.get(self._sources.get(number, 0))
        site = source.site if source else site_of(page.url)
        checks = self.hosts[site]
        was_indexed = page.role == "page" and holds_text(page)
        expected = source.expected if source else number if was_indexed else 0
        if expected and self._is_still(expected, response, reading):
            self._note_well(number, checks, response.time, was_indexed=was_indexed)
            return None
        if not (expected or source or self._may_be_outage_notice(page, checks, response, reading)):
            if page.seen is None:
                self.new_pages.append(number)
            return None
        place = self.spool.put(response, reading)
        answer = HeldAnswer(site, page.last_capture, response.time, place, was_indexed, checks.last_well)
        answer.is_target = source is not None
        answer.is_temporary = response.status in _TEMPORARY
        to_sign_in = bool(reading.redirect and leads_to_sign_in(reading.redirect, page.url))
        answer.asks_for_login = response.status == _UNAUTHORIZED or reading.is_sign_in or to_sign_in
        if reading.redirect:
            answer.expected = expected
        elif reading.document_key:
            title = observed(self._tables.pages[expected]).title if expected else ""
            answer.symptom = checks.notices.symptom_of(notice_in(reading, page.url, title), page.url)
        else:
            answer.symptom = NOTHING
        self.held[number] = answer
        return answer

    def follow(self, number: int, target: int) -> None:
        self.held[number].target = target
        self._sources.setdefault(target, number)

    def drop_orphans(self) -> list[int]:
        """Drops the held targets of redirects that are no longer held, and returns them."""
        reached = set()
        for number in (number for number, answer in self.held.items() if not answer.is_target):
            while number in self.held and number not in reached:
                reached.add(number)
                number = self.held[number].target
        orphans = [number for number in self.held if number not in reached]
        self.held = {number: answer for number, answer in self.held.items() if number in reached}
        return orphans

    def symptom_of(self, number: int) -> Symptom:
        """A held answer's symptom. A redirect has the symptom of where it ends."""
        answer, visited = self.held[number], {number}
        while answer.symptom is None and answer.target in self.held and answer.target not in visited:
            visited.add(answer.target)
            answer = self.held[answer.target]
        if answer.symptom:
            return answer.symptom
        end = None if answer.target in visited else destination(self._tables, answer.target)
        if end is None:
            return NOTHING
        if end[1].seen is None and end[1].stage == Stage.DONE:
            return NOTHING
        url = end[1].url
        return Symptom(
            SymptomKind.REDIRECT,
            url if holds_text(end[1]) else plain_target(url, self._tables.pages[number].url),
        )

    def asks_for_login(self, number: int) -> bool:
        """Whether a held answer asks for a login, or redirects to one that does."""
        visited = set()
        while number in self.held and number not in visited and not self.held[number].asks_for_login:
            visited.add(number)
            number = self.held[number].target
        if number in self.held:
            return number not in visited
        end = destination(self._tables, number) if number else None
        return bool(end and end[1].seen and end[1].seen.excluded == Exclusion.SIGN_IN)

    def symptoms_shown_by(self, number: int, site: str) -> set[Symptom]:
        """The symptoms that a recorded page matches: by its text, or as the target of a redirect."""
        page = self._tables.pages[number]
        document = self._tables.document_of(page) if site_of(page.url) == site else None
        notice = self.hosts[site].notices.find(Notice.of(document, page.url)) if document else None
        return set(filter(None, (notice, Symptom(SymptomKind.REDIRECT, page.url))))

    def _is_still(self, expected: int, response: Response, reading: Reading) -> bool:
        """Whether an answer is the page that was known, perhaps edited."""
        known = self._tables.pages[expected]
        seen = observed(known)
        if response.status == 304 or response.failure or reading.content_key == seen.content_key:
            return True  # The only failure that comes this far is that of a page which grew past a limit.
        if not (reading.content_key and seen.document):
            return False
        now = unpack_document(reading.packed_document)
        if wording_of(self._tables, now, known.url, response.time).content == seen.content:
            return True  # It differs only in what the site has shown to be noise.
        self._earlier.setdefault(expected, seen)
        before = Notice.of(self._tables.document(seen.document), known.url)
        siblings = list(islice(self._siblings_of(expected, seen.content), _SIBLINGS))
        return Notice.of(now, known.url).is_edit_of(before, siblings)

    def _siblings_of(self, number: int, content: bytes) -> Iterator[Notice]:
        """Pages of the same template, as they were before this run, so that the order of answers has no
        effect.
        """
        for other in (number + step for step in _SIBLINGS_WITHIN if number + step > 0):
            page = self._tables.pages.get(other)
            if page and page.seen and page.seen.is_readable:
                earlier = self._earlier.get(other, page.seen)
                if earlier.content != content:
                    yield Notice.of(self._tables.document(earlier.document), page.url)

    def _note_well(self, number: int, checks: HostChecks, time: float, *, was_indexed: bool) -> None:
        if was_indexed:
            checks.well += 1
            checks.first_well, checks.last_well = checks.first_well or number, number
            checks.last_well_time = max(checks.last_well_time, time)
            return
        while (number := self._sources.pop(number, 0)) in self.held:
            self.moved.append(number)
            checks.well += self.held[number].was_indexed

    def _may_be_outage_notice(
        self, page: Page, checks: HostChecks, response: Response, reading: Reading
    ) -> bool:
        """Whether to hold the answer of a URL that is not indexed: an asset, a redirect, a rule's sample or a
        new page.
        """
        if page.seen is None:
            if page.forced:
                return not (reading.content_key and self._tables.by_content.count(reading.content_key))
            return bool(
                checks.notices and reading.document_key and checks.notices.find(notice_in(reading, page.url))
            )
        if reading.redirect:
            return self._tables.number_of(seen_key(reading.redirect)) != page.seen.redirect
        if response.status >= 400:
            return bool(page.seen.redirect) or holds_text(page)
        is_new_text = reading.content_key != page.seen.content_key or page.seen.excluded == Exclusion.OUTAGE
        return bool(reading.document_key) and is_new_text


def notice_in(reading: Reading, url: str, earlier_title: str = "") -> Notice:
    if not reading.packed_document:
        return Notice()
    return Notice.of(unpack_document(reading.packed_document), url, earlier_title)
