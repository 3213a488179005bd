"""Tells pages that are down from pages that have expired: both turn into one notice or error.

A site takes what has expired out of its listings or its sitemap, and leaves in what is only down.
"""

from collections import Counter

from onefold.crawler.frontier.shapes import outline_of
from onefold.crawler.outage.held import HeldAnswers
from onefold.crawler.policy.outage import Loss
from onefold.dedup.states import holds_text
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.store.reasons import FoundBy
from onefold.store.records import LinkFlag, Stage
from onefold.store.views import OutageTables


def unchecked_neighbour(tables: OutageTables, number: int, since: float) -> int:
    """An indexed page of the same directory that this run has not asked for, or 0."""
    url = tables.pages[number].url
    directory = url.partition("?")[0].rstrip("/").rpartition("/")[0] + "/"
    for other in sorted(tables.host_pages.get(origin_of(url)), key=lambda other: abs(other - number)):
        page = tables.pages[other]
        is_unchecked = page.checked < since and page.stage == Stage.DONE and not page.failure
        if is_unchecked and holds_text(page) and page.url.startswith(directory) and page.url != directory:
            return other
    return 0


class Listings:
    """What a site's pages and sitemaps now say of some pages that fail."""

    def __init__(self, tables: OutageTables, answers: HeldAnswers, losses: list[Loss]) -> None:
        self._tables = tables
        self._answers = answers
        numbers = {loss.number for loss in losses}
        # The page that the others redirect to shares their symptom, but may be their listing.
        self._failing = failing = numbers - {answers.held[number].target for number in numbers} or numbers
        self._outlines = {outline_of(tables.pages[number].url) for number in failing}
        linked = Counter(target for number in failing for target in tables.link_targets(number))
        self._menu = {target for target, times in linked.items() if 2 * times > len(failing)}

    def others_work(self, since: float) -> bool:
        """Whether more pages of their kind worked in this run than failed, of those that are still listed."""
        pages, held = self._tables.pages, self._answers.held
        sources = {pages[number].found_on for number in self._failing} - {0}
        listed = {number for source in sources for number in self._listed_by(source)} - {0}
        asked = [n for n in listed if n in held or pages[n].checked >= since]
        return 2 * sum(n not in held and holds_text(pages[n]) for n in asked) > len(asked)

    def down_with_them(self) -> set[int]:
        """The held pages on the way to them that now lead nowhere. Recording these would unlist them."""
        pages, held = self._tables.pages, self._answers.held
        down = set(self._failing)
        for source in sorted(held.keys() - down, reverse=True):
            led_to = {n for n in self._tables.link_targets(source) if n in down}
            was_listing = 2 * len(led_to) > len(down) or any(pages[n].found_on == source for n in led_to)
            is_cut_off = was_listing and led_to.isdisjoint(self._links_of(source).values())
            if is_cut_off and not self._listed_by(source):
                down.add(source)
        return down

    def dropped(self) -> set[int]:
        """Those that were linked or in a sitemap, and are no longer."""
        tables, pages, failing = self._tables, self._tables.pages, self._failing
        site = site_of(pages[min(failing)].url)
        # A listing or a sitemap that is down itself, in whatever way, has dropped nothing.
        down = {number for number in self._answers.held if not self._listed_by(number)}
        has_sitemap, linked, in_sitemaps = False, set[int](), set[int]()
        for source, links in tables.links.items():
            if links.flags and links.flags[0] & LinkFlag.LISTED:
                targets = tables.link_targets(source)
                in_sitemaps |= failing.intersection(targets)
                is_own = site_of(pages[targets[0]].url) == site
                has_sitemap |= is_own and pages[source].found_by != FoundBy.LINK
            elif source not in self._answers.held:
                linked |= down.intersection(tables.link_targets(source))
        for source in self._answers.held.keys() - failing:
            linked |= down.intersection(self._links_of(source).values())
        for number in sorted(down):
            if number in linked or pages[number].found_on in linked or not pages[number].depth:
                linked.add(number)
                if len(behind := failing.intersection(tables.link_targets(number))) > len(failing) / 2:
                    linked |= behind

        def is_dropped(number: int) -> bool:
            was_linked = pages[number].found_by == FoundBy.LINK or tables.signals(number).inlinks > 0
            was_in_sitemap = has_sitemap and pages[number].in_sitemap
            return (was_linked and number not in linked) or (was_in_sitemap and number not in in_sitemaps)

        return set(filter(is_dropped, failing))

    def _listed_by(self, source: int) -> set[int]:
        """The pages of their kind that a page now links to, beyond the menu that a notice would show too."""
        links = {} if source in self._failing else self._links_of(source)
        return {number for url, number in links.items() if outline_of(url) in self._outlines} - self._menu

    def _links_of(self, source: int) -> dict[str, int]:
        """The links of a page's latest answer, each with its URL's number, or 0 if it is not yet known."""
        if answer := self._answers.held.get(source):
            urls = self._answers.spool.get(answer.place)[1].link_urls
            return {url: self._tables.number_of(seen_key(url)) for url in urls}
        return {self._tables.pages[number].url: number for number in self._tables.link_targets(source)}
