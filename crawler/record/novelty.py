"""Counts the URLs that have a page's content, and decides whether it brought its host anything new."""

from collections import Counter
from datetime import date

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.shapes import may_be_made_up, month_of, outline_of
from onefold.crawler.messages import Reading
from onefold.dedup.states import observed
from onefold.dedup.text.fingerprints import analyse
from onefold.dedup.text.phrases import PhraseMemory, figures_of, title_phrase, with_pictures
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.store.reasons import Exclusion
from onefold.store.records import Observation, Page, Priority
from onefold.store.views import TextTables

_PRIMING_PAGES = 500
_TITLES_REMEMBERED = 100_000
_WORDLESS_RUN = 1000
"""After so many pages in a row with only new figures or pictures, those stop counting.

A server can make them up without end.
"""
_NEAR_A_SEED = 2  # Pages within so many links of a seed are exempt, since they are finite.


class Novelty:
    def __init__(self, tables: TextTables, *, offline: bool) -> None:
        self._tables = tables
        self._offline = offline
        self._phrases = PhraseMemory()
        self._primed: set[str] = set()
        self._titles: set[int] = set()  # Hashes of the latest, each with its site.
        self._wordless: Counter[str] = Counter()  # each site's streak of such pages

    def weigh(self, number: int, page: Page, before: Observation | None, reading: Reading | None) -> int:
        """Returns how many URLs have the page's content. A stored page that is read anew has no `reading`."""
        copies = self._file(number, page, before) if page.role == "page" else 0
        # A copy of a fruitful page brings no new words, whatever its noise says.
        first = self._tables.by_content.get(observed(page).content, 1)[0] if copies > 1 else number
        is_copy = first != number and self._tables.pages[first].fruitful
        has_news = reading and (reading.images or not is_copy) and self._brings_news(page, reading)
        if reading and (has_news or page.depth == 0 or reading.is_sitemap):
            transitions.credit(page)
        return copies

    def take_back(self, number: int, page: Page) -> None:
        self._tables.host_pages.remove(origin_of(page.url), number)
        if content := observed(page).content:
            self._tables.by_content.remove(content, number)

    def _file(self, number: int, page: Page, before: Observation | None) -> int:
        tables = self._tables
        if before is None:
            tables.host_pages.add(origin_of(page.url), number)
        elif before.content:
            tables.by_content.remove(before.content, number)
        if not (content := observed(page).content):
            return 0
        tables.by_content.add(content, number)
        return tables.by_content.count(content)

    def _brings_news(self, page: Page, reading: Reading) -> bool:
        seen = observed(page)
        if page.role != "page" or not (seen.is_readable or seen.excluded == Exclusion.EMPTY):
            return False
        if not page.fruitful:  # For a fruitful page, the verdict changes nothing.
            self._prime(page.url)
        site = site_of(page.url)
        # An address that a server computes may have computed figures and pictures too.
        is_made_up = may_be_made_up(page.url, date.today())
        pictures = [] if is_made_up else reading.images
        news = self._phrases.news(
            site, with_pictures(reading.phrases, pictures) if pictures else reading.phrases
        )
        has_new_title = self._is_new_title(site, reading.title)
        if news.in_words:
            del self._wordless[site]
            return True
        has_news = news.at_all
        if not (has_news or is_made_up or page.fruitful):
            has_news = (has_new_title and self._is_an_item(page, reading)) or self._has_new_figures(page)
        if has_news and page.depth > _NEAR_A_SEED and page.priority < Priority.LISTED:
            self._wordless[site] += 1
            return self._wordless[site] <= _WORDLESS_RUN
        return has_news

    def _is_new_title(self, site: str, title: str) -> bool:
        if len(self._titles) > _TITLES_REMEMBERED:
            self._titles.clear()
        known = len(self._titles)
        self._titles.add(hash((site, title)))
        return len(self._titles) > known

    def _is_an_item(self, page: Page, reading: Reading) -> bool:
        """Whether a page has a title of its own and leads to no more of its kind, as a catalogue's item does.

        The days of a calendar do so too, but their addresses name a month.
        """
        title = title_phrase(reading.title, page.url)
        if month_of(page.url) or not self._phrases.news(site_of(page.url), title).at_all:
            return False
        unknown = (url for url in reading.link_urls if not self._tables.number_of(seen_key(url)))
        return outline_of(page.url) not in map(outline_of, unknown)

    def _has_new_figures(self, page: Page) -> bool:
        """Whether a page has new numbers.

        That is costly to find, so it is asked only if nothing else is new.
        """
        if (document := self._tables.document_of(page)) is None:
            return False
        figures = figures_of(document.blocks, page.url)
        return bool(figures) and self._phrases.news(site_of(page.url), figures).at_all

    def _prime(self, url: str) -> None:
        """Reminds a resumed crawl of a host's latest phrases, or its traps would look fruitful again."""
        origin = origin_of(url)
        if origin in self._primed or self._offline:
            return
        self._primed.add(origin)
        for number in self._tables.host_pages.last(origin, _PRIMING_PAGES):
            page = self._tables.pages[number]
            document = self._tables.document_of(page) if page.fruitful and page.url != url else None
            if analysis := document and analyse(document, page.url):
                self._phrases.news(site_of(url), analysis.phrases)
