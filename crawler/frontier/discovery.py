"""Takes in URLs: it numbers the new ones, and upgrades a known one when a better lead to it turns up."""

from collections import deque

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.leads import SEED, Lead, lead_of_link
from onefold.crawler.frontier.privacy import is_public_lead, note_public_leads
from onefold.crawler.frontier.queues import TAKEN
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.states import redirect_chain
from onefold.dedup.urls.keys import seen_key
from onefold.store.reasons import Exclusion, FoundBy
from onefold.store.records import (
    LinkFlag,
    Page,
    Priority,
)
from onefold.store.seen import SeenSet
from onefold.store.views import (
    DiscoveryTables,
)

_CACHED_LINKS = 200_000
_SPECIAL = LinkFlag.ASSET | LinkFlag.ALTERNATE | LinkFlag.LISTED | LinkFlag.SITEMAP | LinkFlag.UNSAFE
_ANY_DEPTH = 1 << 30


class Discovery:
    def __init__(
        self,
        tables: DiscoveryTables,
        settings: CrawlSettings,
        roots: Roots,
        rulebook: Rulebook,
        admission: Admission,
    ) -> None:
        self._tables = tables
        self._settings = settings
        self._roots = roots
        self._rulebook = rulebook
        self._admission = admission
        self.known = tables.pages.last_key() or 0
        """How many URLs there are, which is also the number of the newest."""
        self._seen = SeenSet(tables.seen)
        # By URL: its number, priority, depth and flags.
        self._offered: dict[str, tuple[int, int, int, int]] = {}
        self._follow_ups: deque[tuple[int, Lead]] = deque()

    def add_seeds(self, urls: list[str]) -> None:
        self._roots.add_seeds(urls)
        for url in urls:
            self.offer(url, SEED)

    def drop_seed(self, url: str) -> None:
        """Forgets a seed. What was fetched below it stays, but is no longer refreshed."""
        number = self._tables.number_of(seen_key(url))
        chain = {each: self._tables.pages[each] for each in redirect_chain(self._tables, number)}
        self._roots.drop(url, {seen_key(page.url) for page in chain.values()})
        for number, page in chain.items():
            if page.url not in self._roots.urls:
                transitions.unseed(page)
                self._tables.pages.put(number, page)
                if not (page.seen and page.seen.text):
                    self._admission.shelve_until_linked(number, page, Exclusion.DROPPED)

    def offer(self, url: str, lead: Lead) -> int:
        """A URL's number. It is entered if new, and reconsidered if this is its best lead so far."""
        number = self.enter(url, lead)
        self._follow_up()
        return number

    def offer_links(
        self, source: int, page: Page, urls: list[str], flags: bytes, priority: Priority
    ) -> list[int]:
        """Offers a page's links, and returns their numbers.

        A cache skips those that were offered before with no worse priority and depth, which most were.
        """
        numbers = []
        offered, depth = self._offered, page.depth + 1
        needed_depth = _ANY_DEPTH if self._settings.max_depth is None else depth
        if page.private:
            # A link on a private page must stay out of the cache, since the same link on a public page makes
            # its target public.
            offered = {}
        elif len(offered) > _CACHED_LINKS:
            offered.clear()
        for url, flag in zip(urls, flags, strict=True):
            earlier_flags = 0
            if earlier := offered.get(url):
                number, earlier_priority, earlier_depth, earlier_flags = earlier
                is_no_better = earlier_priority >= priority and earlier_depth <= needed_depth
                if is_no_better and not flag & _SPECIAL & ~earlier_flags:
                    numbers.append(number)
                    continue
            lead = lead_of_link(source, page, flag, priority, obey_nofollow=self._settings.obey_nofollow)
            number = self.offer(url, lead)
            offered[url] = (number, lead.priority, depth, flag | earlier_flags)
            numbers.append(number)
        return numbers

    def offer_stored_links(self, source: int, page: Page) -> None:
        """Offers a fetched page's links again, now that it is fruitful."""
        self._follow_up_links(source, page)
        self._follow_up()

    def _follow_up(self) -> None:
        while self._follow_ups:
            self._reconsider(*self._follow_ups.popleft())

    def _follow_up_links(self, source: int, page: Page) -> None:
        if links := self._tables.links.get(source):
            priority = Priority.FRUITFUL if page.fruitful else Priority.BARREN
            for target, flag in zip(self._tables.link_targets(source), links.flags, strict=True):
                lead = lead_of_link(source, page, flag, priority, obey_nofollow=self._settings.obey_nofollow)
                self._follow_ups.append((target, lead))

    def enter(self, url: str, lead: Lead) -> int:
        """Like `offer`, but the effects on the URLs behind this one wait for the next offer."""
        if lead.is_from_seed and not self._admission.offline:
            self._roots.add(url)
        number = self._seen.number_or_enter(seen_key(url), self.known + 1)
        if number <= self.known:
            self._reconsider(number, lead)
            return number
        self.known = number
        page = transitions.discover(url, lead)
        if not is_public_lead(self._tables, lead):
            transitions.hide(page)
        if self._rulebook.fixed.may_rewrite(url):
            # Placing it may enter its twin, and `append` needs this URL to come first.
            self._tables.pages.append(number, page)
            self._admission.place(number, page)
            self._tables.pages.put(number, page)
        else:
            self._admission.place(number, page)
            self._tables.pages.append(number, page)
        return number

    def _reconsider(self, number: int, lead: Lead) -> None:
        """Takes in another lead to a known URL, and passes what it gains on to the URLs behind it."""
        page = self._tables.pages[number]
        # That an archive holds a URL does not say who may know of it.
        if page.no_public_lead and lead.found_by != FoundBy.IMPORT and is_public_lead(self._tables, lead):
            note_public_leads(self._tables, [number])
            page = self._tables.pages[number]
        if lead.is_from_seed and not self._admission.offline:
            self._roots.add(page.url)
        depth, was_listed = page.depth, page.in_sitemap
        if not transitions.improve(page, lead):
            return
        if page.seen and page.in_sitemap != was_listed:
            self._tables.to_recluster.put(number, b"")
        is_open = transitions.is_unfetched(page) or transitions.awaits_a_lead(page) or page.lapsed
        if is_open and page.lane != TAKEN:
            self._admission.requeue(number, page)
            return
        self._tables.pages.put(number, page)
        if page.seen and page.seen.redirect:
            onward = Lead(number, FoundBy.REDIRECT, page.depth, page.priority, page.role, page.hops + 1)
            self._follow_ups.append((page.seen.redirect, onward))
        elif page.depth < depth and self._settings.max_depth is not None:
            self._follow_up_links(number, page)
