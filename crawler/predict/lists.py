"""Which URLs belong to a space that is visibly finite, because one page lists it."""

from collections import Counter
from functools import lru_cache

from onefold.crawler.frontier.shapes import month_of, outline_of
from onefold.store.records import Page, Priority
from onefold.store.views import LinkTables

_LIST = 12  # So many URLs of one outline are a list. Fewer are a page's own views and actions.
_PAGES_REMEMBERED = 4096


class Lists:
    def __init__(self, tables: LinkTables) -> None:
        self._tables = tables
        self._found_on = lru_cache(_PAGES_REMEMBERED)(self._count_found_on)

    def holds(self, page: Page) -> bool:
        """Whether a URL is in such a list.

        The listing page must be fruitful or linked from one that is, so lists cannot lead on for ever.
        """
        source = self._tables.pages.get(page.found_on)
        if source is None or page.role != "page" or source.role != "page":  # A feed has only the latest.
            return False
        if not source.fruitful and (source.priority < Priority.FRUITFUL or month_of(page.url)):
            return False
        is_listed = self._found_on(page.found_on)[outline_of(page.url)] >= _LIST
        return is_listed and (source.fruitful or not self._lists_its_own_kind(source, page))

    def _lists_its_own_kind(self, source: Page, page: Page) -> bool:
        """Whether one of a list only lists more of its kind, as a facet or a catch-all server's page does."""
        place, _, names = outline_of(source.url).partition("?")
        own_place, _, own_names = outline_of(page.url).partition("?")
        is_alike = place == own_place and set(names.split("&")) <= set(own_names.split("&"))
        return is_alike and self._found_on(source.found_on)[outline_of(source.url)] >= _LIST

    def _count_found_on(self, source: int) -> Counter[str]:
        linked = (self._tables.pages[target] for target in self._tables.link_targets(source))
        return Counter(outline_of(page.url) for page in linked if page.found_on == source)
