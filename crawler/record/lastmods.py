"""Rechecks the pages whose date in a sitemap or a feed has moved."""

from dataclasses import dataclass

from onefold import clock
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.messages import Reading
from onefold.store.records import Stage
from onefold.store.views import LinkTables

_DAY = 86_400
_IDLE_MOVES = 2
"""After a date has moved so often in a row with no change to its page, it is not believed."""


@dataclass(frozen=True, slots=True)
class Lastmods:
    tables: LinkTables
    admission: Admission
    started: float

    def read(self, sitemap: int, reading: Reading) -> None:
        if self.admission.offline:  # An import fetches nothing.
            return
        pages = self.tables.pages
        dates = list(zip(self.tables.link_targets(sitemap), reading.link_dates, strict=False))
        has_any_moved = any(0 < pages[number].lastmod < date for number, date in dates)
        for number, date in dates:
            page = pages[number]
            # A date in the future would hide every later one.
            if not date or page.role != "page" or not page.lastmod <= date <= clock.now() + _DAY:
                continue
            if date == page.lastmod:
                # A date is trusted again once it stands still while others move, which today's date or a
                # build's never does.
                if page.idle_lastmods and has_any_moved and page.checked < self.started:
                    transitions.note_lastmod(page, date, idle=0)
                    pages.put(number, page)
                continue
            # A first date can only be set against the time of the fetch.
            is_newer = page.lastmod > 0 or date > page.checked
            is_unchecked = page.checked < self.started and page.stage == Stage.DONE
            is_wanted = is_newer and is_unchecked and page.idle_lastmods < _IDLE_MOVES
            transitions.note_lastmod(page, date, idle=page.idle_lastmods + is_wanted)
            if is_wanted:
                self.admission.requeue(number, page)
            else:
                pages.put(number, page)
