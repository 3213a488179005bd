"""Learns a site's noise: it asks for some URLs twice, and computes the site's keys anew
without what changed.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from onefold.crawler.messages import Reading, Response
from onefold.dedup.same import slots
from onefold.dedup.same.key import Wording, content_now, wording_of
from onefold.dedup.states import observed
from onefold.dedup.text.fingerprints import fingerprint_of
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.urls.keys import origin_of
from onefold.store.documents import unpack_document
from onefold.store.progress import Progress
from onefold.store.records import Observation, Page
from onefold.store.views import TextTables

_SECONDS_APART = 30  # With longer between the two answers, a new price could be taken for noise.
_ALIKE = 0.5
_MOST_IN_VAIN = 3  # A site gets so many probes that find nothing in one run.
_MOST_KEPT = 16  # So many probes that showed noise are kept for a site.
_MOST_COMPARED = 300  # So many pairs of a site's pages are compared in one run.
_MOST_REMEMBERED = 20_000


class _TimedLines(NamedTuple):
    time: float
    lines: slots.Lines


@dataclass
class _SiteNoise:
    suspects: list[tuple[int, list[set[int]]]] = field(default_factory=list)  # URLs, with slots to test
    asking: int = 0
    testing: set[int] = field(default_factory=set)
    first_answer: _TimedLines | None = None  # It is set if the stored answer was too old to compare with.
    steady: Counter[int] = field(default_factory=Counter)  # how often each slot did not change
    in_vain: int = 0
    compared: int = 0
    changed: list[tuple[int, Observation]] = field(default_factory=list)  # as they were before this run


def apply_slots(tables: TextTables, url: str, seen: Observation) -> None:
    """Computes a page's keys again without the site's learned noise, which a worker does not know."""
    if seen.document and slots.slots_for(tables, url):
        wording = wording_of(tables, tables.document(seen.document), url, seen.time)
        if wording.key != seen.text:
            tables.fingerprints.put(wording.key, fingerprint_of(wording))
        seen.text, seen.content_key = wording.key, wording.content


class NoiseProbes:
    """Probes one URL of a site at a time, since what one probe finds may make the next needless."""

    def __init__(self, tables: TextTables, progress: Progress) -> None:
        self._tables = tables
        self._progress = progress
        self._sites: dict[str, _SiteNoise] = defaultdict(_SiteNoise)
        self._titles: dict[tuple[str, str], int] = {}  # by origin, the latest URL with each title

    def suspect(self, number: int, page: Page, before: Observation | None) -> None:
        """Notes a page that is, but for a few tokens, what it was before or what another page is."""
        if page.role != "page" or not (page.seen and page.seen.is_readable):
            return
        origin = origin_of(page.url)
        if before is None:
            if len(self._titles) > _MOST_REMEMBERED:
                self._titles.clear()
            other = self._titles.get((origin, page.seen.title))
            self._titles[origin, page.seen.title] = number
            if other:
                self._compare(self._sites[origin], page, self._tables.pages[other], [number, other])
        elif before.is_readable and before.text != page.seen.text:
            site = self._sites[origin]
            site.changed += [(number, before)] if len(site.changed) < _MOST_REMEMBERED else []
            self._compare(site, page, Page(page.url, seen=before), [number])

    def next_to_ask(self, url: str) -> int:
        """A URL of this site to request again now, or 0."""
        site = self._sites.get(origin_of(url))
        if site is None or not site.suspects:
            return 0
        probes = slots.probes_of(self._tables, url)
        while site.suspects and not site.asking and site.in_vain < _MOST_IN_VAIN and len(probes) < _MOST_KEPT:
            number, suspected = site.suspects.pop(0)
            known = slots.slots_for(self._tables, self._tables.pages[number].url)
            # A line that rotates may come twice by chance, so a slot has two tries.
            site.testing = {slot for slot in slots.unknown(suspected, known) if site.steady[slot] < 2}
            if site.testing:
                site.asking = number
                return number
        return 0

    def is_asking(self, number: int, url: str) -> bool:
        return (site := self._sites.get(origin_of(url))) is not None and site.asking == number

    def learn(self, number: int, response: Response, reading: Reading) -> bool:
        """Takes the answer to a probe. False if the page is to be asked for once more."""
        page = self._tables.pages[number]
        site = self._sites[origin_of(page.url)]
        first, changed = site.first_answer or self._stored_answer(page), set[int]()
        if first and reading.packed_document and response.status == 200:
            document = unpack_document(reading.packed_document)
            second = _TimedLines(response.time, Wording(document, page.url, response.time).lines)
            is_earlier = page.last_capture != observed(page).capture or site.first_answer
            if is_earlier and first.time >= max(second.time - _SECONDS_APART, self._progress.started):
                known = slots.slots_for(self._tables, page.url)
                changed = slots.unknown(slots.changed_slots(first.lines, second.lines), known)
            elif not site.first_answer:
                site.first_answer = second
                return False
        site.asking, site.first_answer = 0, None
        site.steady.update(site.testing - changed)
        site.in_vain += site.testing.isdisjoint(changed)
        if changed:
            self._keep(site, number, page.url, changed)
        return True

    def _compare(self, site: _SiteNoise, page: Page, other: Page, numbers: list[int]) -> None:
        if not (page.seen and other.seen and other.seen.is_readable) or page.seen.text == other.seen.text:
            return
        if site.in_vain >= _MOST_IN_VAIN or site.compared >= _MOST_COMPARED:
            return
        sketches = (self._tables.fingerprints[seen.text].sketch for seen in (page.seen, other.seen))
        if estimate_similarity(*sketches) >= _ALIKE:
            site.compared += 1
            ours, theirs = self._stored_answer(page), self._stored_answer(other)
            if ours and theirs and (suspected := slots.changed_slots(ours.lines, theirs.lines)):
                site.suspects += [(number, suspected) for number in numbers]

    def _stored_answer(self, page: Page) -> _TimedLines | None:
        if not (page.seen and (document := self._tables.document_of(page))):
            return None
        return _TimedLines(page.seen.time, Wording(document, page.url, page.seen.time).lines)

    def _keep(self, site: _SiteNoise, number: int, url: str, changed: set[int]) -> None:
        tables = self._tables
        before = slots.probes_of(tables, url)
        probes = [*before, slots.Probe(slots.url_hash(url), sorted(changed))]
        slots.keep_probes(tables, url, probes)
        is_for_site = slots.confirmed(probes) != slots.confirmed(before)
        for each in tables.host_pages.get(origin_of(url)) if is_for_site else [number]:
            self._key_again(each)
        still_changed = [(each, old) for each, old in site.changed if self._has_changed(each, old)]
        self._progress.changed -= len(site.changed) - len(still_changed)
        self._progress.unchanged += len(site.changed) - len(still_changed)
        site.changed = still_changed

    def _key_again(self, number: int) -> None:
        tables = self._tables
        page = tables.pages[number]
        if (seen := page.seen) is None:
            return
        before = seen.content
        apply_slots(tables, page.url, seen)
        if seen.content != before:
            tables.by_content.remove(before, number)
            tables.by_content.add(seen.content, number)
            tables.pages.put(number, page)
            tables.dirty.put(number, b"")

    def _has_changed(self, number: int, before: Observation) -> bool:
        page = self._tables.pages[number]
        return page.seen is None or content_now(self._tables, page.url, before) != page.seen.content
