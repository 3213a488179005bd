"""Notices a firewall's challenge page, which answers 200 in the place of pages that were never fetched.

Alone it looks like a soft 404. Only a control can tell: a page that worked, and now gives that text too.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from onefold.crawler.frontier.queues import TAKEN
from onefold.crawler.record.soft404 import SHORT_WORDS
from onefold.crawler.spider.intake import Intake
from onefold.dedup.same.notices import Notice
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import origin_of
from onefold.store.reasons import Exclusion
from onefold.store.records import Page
from onefold.store.views import TextTables

_FIRST_STREAK = 5  # So many answers in a row with one text call for a control.
_LAST_STREAK = 2  # So many do when a crawl ends on them.
_RECENT_PAGES = 200


@dataclass(slots=True)
class _Streak:
    """An origin's latest new pages, as far as they are short, bring nothing and have one text."""

    last: Page | None = None
    length: int = 0
    time: float = 0.0
    news_at: float = 0.0  # When a page last brought something new.
    limit: int = _FIRST_STREAK
    cleared: Notice | None = None  # The last text that a control did not give.
    challenge: Notice | None = None  # The last text that a control gave too.


@dataclass(slots=True)
class Challenges:
    tables: TextTables
    intake: Intake
    _streaks: dict[str, _Streak] = field(default_factory=lambda: defaultdict(_Streak))
    _first_answers: set[int] = field(default_factory=set)  # Those of this run that were short.

    def note(self, number: int, *, is_given_up: bool) -> None:
        """Takes in a URL's first answer, once it is recorded."""
        page = self.tables.pages[number]
        streak = self._streaks[origin_of(page.url)]
        if page.fruitful:
            streak.news_at = max(streak.news_at, page.checked)
        if not self._may_be_one(page):
            return
        if is_given_up and streak.challenge and streak.challenge.is_like(self._text_of(page)):
            self.intake.take_back(number, page)  # It was under way when the host was left.
            return
        self._first_answers.add(number)
        # Answers are recorded out of order, so a good page only puts off the control of a streak.
        if not page.fruitful:
            streak.length = streak.length + 1 if streak.last and self._are_alike(page, streak.last) else 1
            streak.last, streak.time = page, max(streak.time, page.checked)

    def take_suspect(self, origin: str, *, is_last: bool) -> Notice | None:
        """The text that calls for a control, if one does."""
        streak = self._streaks[origin]
        is_long = streak.length >= (_LAST_STREAK if is_last else streak.limit)
        if not (streak.last and is_long and streak.time >= streak.news_at):
            return None
        streak.length, text = 0, self._text_of(streak.last)
        return None if streak.cleared and text.is_like(streak.cleared) else text

    def clear(self, origin: str, text: Notice) -> None:
        """Notes a false alarm.

        Each doubles the streak that calls for a control, so a site of many copies pays for few.
        """
        streak = self._streaks[origin]
        streak.cleared, streak.limit = text, 2 * streak.limit

    def control_for(self, origin: str, text: Notice) -> str:
        """A page with another text that worked in this run, or else a seed. Older pages may have expired."""
        numbers, started = self.tables.host_pages, self.intake.progress.started
        for number in (*numbers.last(origin, _RECENT_PAGES), *numbers.get(origin, _RECENT_PAGES)):
            page = self.tables.pages[number]
            has_worked = holds_text(page) and not page.failure and (page.checked >= started or not page.depth)
            if has_worked and not observed(page).rendered and not text.is_like(self._text_of(page)):
                return page.url
        return ""

    def take_back(self, origin: str, text: Notice) -> None:
        """Queues the URLs that gave a challenge as if they had never been asked for."""
        self._streaks[origin].challenge, self._streaks[origin].length = text, 0
        for number in sorted(self._first_answers):
            page = self.tables.pages[number]
            is_candidate = origin_of(page.url) == origin and self._may_be_one(page)
            if is_candidate and text.is_like(self._text_of(page)):
                self._first_answers.remove(number)
                self.intake.take_back(number, page)

    def _may_be_one(self, page: Page) -> bool:
        seen = page.seen
        if seen is None or page.lane == TAKEN or seen.status >= 300 or seen.redirect or seen.rendered:
            return False
        if seen.excluded not in (None, Exclusion.EMPTY, Exclusion.NOINDEX, Exclusion.SOFT_404):
            return False
        return not (seen.document and seen.text) or self.tables.fingerprints[seen.text].words <= SHORT_WORDS

    def _are_alike(self, page: Page, other: Page) -> bool:
        """The titles are compared first, since they spare reading most pages."""
        has_its_title = observed(page).title == observed(other).title
        return has_its_title and self._text_of(page).is_like(self._text_of(other))

    def _text_of(self, page: Page) -> Notice:
        document = self.tables.document_of(page)
        return Notice.of(document, page.url) if document else Notice()
