"""Records where a page leads, by its links, its redirect and its rel=canonical."""

import struct
from collections.abc import Callable

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.shapes import repeats
from onefold.crawler.messages import Reading
from onefold.crawler.settings import InfiniteSpace
from onefold.dedup.states import observed
from onefold.dedup.urls.keys import seen_key
from onefold.store.reasons import FoundBy
from onefold.store.records import Links, Page, Priority, Rule
from onefold.store.views import (
    LinkTables,
)


class Linker:
    def __init__(
        self,
        tables: LinkTables,
        settings: InfiniteSpace,
        discovery: Discovery,
        trap_of: Callable[[Page], Rule | None],
    ) -> None:
        self._tables = tables
        self._settings = settings
        self._discovery = discovery
        self._trap_of = trap_of

    def link(self, number: int, page: Page, reading: Reading, copies: int) -> int:
        """Offers all that a stored page leads to, and returns how many URLs that added."""
        if page.role == "probe":
            return 0
        tables, discovery, known = self._tables, self._discovery, self._discovery.known
        priority = self._priority_of_links(page, copies)
        redirect = declared = 0
        if reading.redirect:
            onward = max(page.priority, Priority.BARREN)
            lead = Lead(number, FoundBy.REDIRECT, page.depth, onward, page.role, page.hops + 1)
            redirect = discovery.offer(reading.redirect, lead)
        if reading.link_urls:
            targets = discovery.offer_links(number, page, reading.link_urls, reading.link_flags, priority)
            packed = struct.pack(f"<{len(targets)}I", *targets)
            links = Links(packed, reading.link_flags, reading.anchor_hashes, reading.anchor_texts)
            tables.links.put(number, links)
        else:
            tables.links.delete(number)
        if reading.declared and not redirect:
            names_itself = seen_key(reading.declared) == seen_key(page.url)
            lead = Lead(number, FoundBy.CANONICAL, page.depth + 1, priority)
            declared = number if names_itself else discovery.offer(reading.declared, lead)
        if redirect or declared:
            stored = tables.pages[number]  # It is read again, since offering a URL may have changed it.
            transitions.observe(stored, replace(observed(stored), redirect=redirect, declared=declared))
            tables.pages.put(number, stored)
        return discovery.known - known

    def take_back(self, number: int) -> None:
        self._tables.links.delete(number)

    def _priority_of_links(self, page: Page, copies: int) -> Priority:
        space = self._settings
        is_one_of_many = copies >= space.identical_urls and page.depth > 0
        may_be_endless = is_one_of_many and (not space.url_check or repeats(page.url))
        if may_be_endless and (trap := self._trap_of(page)):
            trap.support = copies
            return Priority.TRAPPED
        return Priority.FRUITFUL if page.fruitful or page.role == "asset" else Priority.BARREN
