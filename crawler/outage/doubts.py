"""Holds back each answer that would replace an indexed page by something else, or stand in for one."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from onefold.crawler.messages import Reading, Response
from onefold.crawler.outage.spool import Place, Spool
from onefold.crawler.outage.symptoms import NOTHING, Symptom, Texts, Wording, place_of, redirect_to
from onefold.dedup.states import destination, holds_text
from onefold.dedup.text.fingerprints import estimate_similarity
from onefold.dedup.urls.keys import seen_key, site_of
from onefold.store.documents import unpack_document
from onefold.store.records import Observation, Page, Stage
from onefold.store.views import TextTables

_EDITED = 0.5  # the similarity from which a new text is the old one, edited
_NEW_PAGES_KEPT = 256


@dataclass(slots=True)
class Doubt:
    """An answer that was not recorded."""

    site: str
    capture: int
    time: float
    place: Place
    was_indexed: bool
    symptom: Symptom | None = None  # None for a redirect, which has that of its target
    target: int = 0
    is_target: bool = False  # only a held redirect led to it
    expected: Observation | None = None  # the page that a redirect would lead to, had it only moved


@dataclass(slots=True)
class Checks:
    """How one host's indexed pages have answered in this run."""

    well: int = 0
    first_well: int = 0
    last_well: int = 0
    last_well_time: float = 0.0
    texts: Texts = field(default_factory=Texts)
    stand_ins: dict[bytes, Symptom] = field(default_factory=dict)  # by gist


class Doubts:
    def __init__(self, tables: TextTables) -> None:
        self._tables = tables
        self.spool = Spool()
        self.held: dict[int, Doubt] = {}
        self.hosts: dict[str, Checks] = defaultdict(Checks)
        self.moved: list[int] = []
        """Held redirects whose target has turned out to be the page."""
        self.new_pages: deque[tuple[int, bytes]] = deque(maxlen=_NEW_PAGES_KEPT)
        """With their gists: one may have given the stand-in just before any indexed page did."""
        self._sources: dict[int, int] = {}  # by the target of a held redirect

    def weigh(self, number: int, page: Page, response: Response, reading: Reading) -> Doubt | None:
        """Holds an answer, unless it may be recorded at once."""
        self.held.pop(number, None)
        if page.seen is None and not self.hosts:  # nothing was rechecked
            self.new_pages.append((number, reading.gist))
            return None
        source = None if page.seen else self.held.get(self._sources.get(number, 0))
        site = source.site if source else site_of(page.url)
        was_indexed = page.role == "page" and holds_text(page)
        expected = source.expected if source else page.seen if was_indexed else None
        if expected and self._is_still(expected, response, reading):
            self._note_well(number, self.hosts[site], response.time, was_indexed=was_indexed)
            return None
        if not (expected or source or self._may_stand_in(page, self.hosts[site], reading)):
            if page.seen is None:
                self.new_pages.append((number, reading.gist))
            return None
        doubt = Doubt(site, page.last_capture, response.time, self.spool.put(response, reading), was_indexed)
        doubt.is_target = source is not None
        if reading.redirect:
            doubt.expected = expected
        else:
            doubt.symptom = self._symptom_in(reading, self.hosts[site], page, expected)
        self.held[number] = doubt
        return doubt

    def follow(self, number: int, target: int) -> None:
        self.held[number].target = target
        self._sources.setdefault(target, number)

    def drop_orphans(self) -> list[int]:
        """Lets go of the targets of redirects that did not last, and returns them."""
        reached = set()
        for number in (number for number, doubt in self.held.items() if not doubt.is_target):
            while number in self.held and number not in reached:
                reached.add(number)
                number = self.held[number].target
        orphans = [number for number in self.held if number not in reached]
        self.held = {number: doubt for number, doubt in self.held.items() if number in reached}
        return orphans

    def symptom_of(self, number: int) -> Symptom:
        """That of a held answer. A redirect is judged by where it ends."""
        doubt, visited = self.held[number], {number}
        while doubt.symptom is None and doubt.target in self.held and doubt.target not in visited:
            visited.add(doubt.target)
            doubt = self.held[doubt.target]
        if doubt.symptom:
            return doubt.symptom
        end = None if doubt.target in visited else destination(self._tables, doubt.target)
        if end is None:
            return NOTHING
        if end[1].seen is None and end[1].stage == Stage.DONE:
            return NOTHING
        url = end[1].url
        return redirect_to(url if holds_text(end[1]) else place_of(url, self._tables.pages[number].url))

    def _is_still(self, expected: Observation, response: Response, reading: Reading) -> bool:
        """Whether an answer is the page that was known, perhaps edited."""
        if response.status == 304 or response.failure or reading.gist == expected.gist:
            return True  # the only failure that comes this far is a page grown past a limit
        if reading.fingerprint is None or not expected.document:
            return False
        before = self._tables.fingerprints[expected.text]
        if estimate_similarity(before.sketch, reading.fingerprint.sketch) >= _EDITED:
            return True
        now = Wording.of(unpack_document(reading.packed_document))
        return now.has_words_of(Wording.of(self._tables.document(expected.document)))

    def _note_well(self, number: int, checks: Checks, time: float, *, was_indexed: bool) -> None:
        if was_indexed:
            checks.well += 1
            checks.first_well, checks.last_well = checks.first_well or number, number
            checks.last_well_time = max(checks.last_well_time, time)
            return
        while (number := self._sources.pop(number, 0)) in self.held:
            self.moved.append(number)
            checks.well += self.held[number].was_indexed

    def _may_stand_in(self, page: Page, checks: Checks, reading: Reading) -> bool:
        """For a URL that is not indexed, and so has nothing to lose."""
        if page.seen is None:
            return reading.gist in checks.stand_ins
        if reading.redirect:
            return self._tables.number_of(seen_key(reading.redirect)) != page.seen.redirect
        is_new_text = reading.gist != page.seen.gist or page.seen.excluded == "outage"
        return bool(reading.document_key) and is_new_text

    def _symptom_in(
        self, reading: Reading, checks: Checks, page: Page, expected: Observation | None
    ) -> Symptom:
        if not reading.document_key:
            return NOTHING
        if reading.gist not in checks.stand_ins:
            echo = f"{page.url} {expected.title if expected else ''}"
            wording = Wording.of(unpack_document(reading.packed_document), echo)
            checks.stand_ins[reading.gist] = checks.texts.symptom_of(wording, page.url)
        return checks.stand_ins[reading.gist]
