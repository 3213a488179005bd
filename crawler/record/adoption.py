"""Enters an imported capture in its URL's history. Of the conclusive ones, the latest counts."""

from dataclasses import dataclass

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.captures import Captures
from onefold.crawler.record.observations import failure_of
from onefold.crawler.record.recorder import Recorder
from onefold.store.lmdb.table import Table
from onefold.store.reasons import FoundBy
from onefold.store.records import Capture, Observation, Page, Priority, Stage


@dataclass(frozen=True, slots=True)
class Adoption:
    pages: Table[int, Page]
    captures: Captures
    discovery: Discovery
    admission: Admission
    recorder: Recorder

    def adopt(self, capture: int, response: Response, reading: Reading, *, is_seed: bool = False) -> None:
        if is_seed:
            self.discovery.offer(response.url, Lead(0, FoundBy.IMPORT, 0, Priority.FRUITFUL, "page"))
        number = self.discovery.offer(
            response.url, Lead(0, FoundBy.IMPORT, 1, Priority.FRUITFUL, response.role)
        )
        page, failure = self.pages[number], failure_of(response, reading)
        self.captures.chain(page, capture)
        if page.seen is None:
            transitions.recast(page, response.role)
        elif failure or not self._is_later(self.captures[capture], page.seen):
            self.pages.put(number, page)
            return
        if page.stage == Stage.PREDICTED:
            transitions.force(page)
        self.admission.finish(number, page, failure)
        transitions.credit(page)
        if failure:
            self.pages.put(number, page)
        else:
            self.recorder.record(number, page, capture, response, reading)

    def _is_later(self, capture: Capture, seen: Observation) -> bool:
        """Whether a capture is newer.

        The digest breaks a tie, so that any order of archives gives one result.
        """
        return (capture.time, capture.digest) > (seen.time, self.captures[seen.capture].digest)
