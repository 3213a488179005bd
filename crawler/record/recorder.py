"""Turns a conclusive response into evidence, by a line of stages that each see it once."""

from dataclasses import dataclass

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.messages import Reading, Response, Yield
from onefold.crawler.record.lastmods import Lastmods
from onefold.crawler.record.links import Linker
from onefold.crawler.record.novelty import Novelty
from onefold.crawler.record.observations import Observer
from onefold.crawler.record.probes import Soft404Probes
from onefold.crawler.record.schedule import Schedule
from onefold.crawler.record.soft404 import Soft404s
from onefold.store.lmdb.table import Table
from onefold.store.records import Page


@dataclass(frozen=True, slots=True)
class Recorder:
    pages: Table[int, Page]
    dirty: Table[int, bytes]
    observer: Observer
    soft404s: Soft404s
    novelty: Novelty
    schedule: Schedule
    linker: Linker
    lastmods: Lastmods
    probes: Soft404Probes

    def record(
        self,
        number: int,
        page: Page,
        capture: int,
        response: Response,
        reading: Reading,
        *,
        again: bool = False,
    ) -> Yield:
        """`again` is for a stored capture that is read anew."""
        before = replace(page)
        self.observer.observe(page, capture, response, reading)
        self.soft404s.judge(number, page)
        copies = self.novelty.weigh(number, page, before.seen, None if again else reading)
        if not again:
            transitions.note_credentials(page, sent=response.with_credentials)
            self.schedule.note(before, page, response.time)
        self.pages.put(number, page)
        self.dirty.put(number, b"")
        new_urls = self.linker.link(number, page, reading, copies)
        if reading.link_dates and not again:
            self.lastmods.read(number, reading)
        if reading.fingerprint and not again:
            self.probes.suspect(number, page, reading.fingerprint.words)
        return Yield(page.fruitful, new_urls, copies, reading.is_sitemap, bool(reading.redirect))

    def take_back(self, number: int, page: Page) -> None:
        """Undoes the record of a URL's first answer. The caller stores the page."""
        self.linker.take_back(number)
        self.novelty.take_back(number, page)
        self.observer.take_back(number, page)
        self.dirty.put(number, b"")
