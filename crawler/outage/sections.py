"""Tells a section that is down from pages that have expired: both turn into one notice.

A site takes what has expired out of its listings or its sitemap, and leaves in what is only down.
"""

from onefold.crawler.outage.held import HeldAnswers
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


def is_still_listed(tables: OutageTables, answers: HeldAnswers, alike: set[int]) -> bool:
    """Whether most of these pages are still linked from others, and in a sitemap, as far as they were."""
    pages, site = tables.pages, site_of(tables.pages[min(alike)].url)
    linked: set[int] = set()
    in_sitemaps: set[int] = set()
    has_sitemap = False  # One that is down itself has dropped nothing.
    for source, links in tables.links.items():
        if links.flags and links.flags[0] & LinkFlag.LISTED:
            targets = tables.link_targets(source)
            in_sitemaps |= alike.intersection(targets)
            has_sitemap |= pages[source].found_by != FoundBy.LINK and site_of(pages[targets[0]].url) == site
        elif source not in alike and (answer := answers.held.get(source)):
            urls = answers.spool.get(answer.place)[1].link_urls
            linked |= alike.intersection(tables.number_of(seen_key(url)) for url in urls)
        elif source not in alike:
            linked |= alike.intersection(tables.link_targets(source))
    # A section's own index may have turned into the notice too, and then it has dropped nothing either.
    for number in sorted(alike):
        if number in linked or pages[number].found_on in linked or not pages[number].depth:
            linked.add(number)
            if len(behind := alike.intersection(tables.link_targets(number))) > len(alike) / 2:
                linked |= behind

    def is_dropped(number: int) -> bool:
        was_linked = pages[number].found_by == FoundBy.LINK or tables.signals(number).inlinks > 0
        was_in_sitemap = has_sitemap and pages[number].in_sitemap
        return (was_linked and number not in linked) or (was_in_sitemap and number not in in_sitemaps)

    return 2 * sum(map(is_dropped, alike)) < len(alike)
