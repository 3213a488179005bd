"""Notes whether a page changed, which sets when it is due again, and counts it in the run's figures."""

from onefold.crawler.frontier import transitions
from onefold.crawler.settings import Recrawl
from onefold.dedup.states import holds_text, observed
from onefold.store.progress import Progress
from onefold.store.records import Observation, Page


class Schedule:
    def __init__(self, settings: Recrawl, progress: Progress) -> None:
        self._settings = settings
        self._progress = progress

    def note(self, before: Page, page: Page, time: float) -> None:
        changed = before.seen is None or _has_changed(before.seen, observed(page))
        transitions.note_check(page, time, self._settings, changed=changed)
        if changed:
            transitions.note_lastmod(page, page.lastmod, idle=0)
        is_counted = self._progress.started <= before.checked <= time and holds_text(before) == holds_text(
            page
        )
        if page.role != "page" or is_counted:
            return
        if not holds_text(page):
            self._progress.gone += holds_text(before)
        elif not holds_text(before):
            self._progress.new += 1
        elif changed:
            self._progress.changed += 1
        else:
            self._progress.unchanged += 1


def _has_changed(before: Observation, now: Observation) -> bool:
    return (before.content, before.title, before.status) != (now.content, now.title, now.status)
