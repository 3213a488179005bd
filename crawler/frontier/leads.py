"""Defines a lead: how a URL was found, and the depth and priority that it gets from that."""

from typing import NamedTuple

from onefold.store.reasons import FoundBy
from onefold.store.records import LinkFlag, Page, Priority, Role


class Lead(NamedTuple):
    found_on: int
    found_by: FoundBy
    depth: int
    priority: Priority
    role: Role = "page"
    hops: int = 0
    unsafe: bool = False
    is_private: bool = False  # It was found in a robots.txt behind a login.

    @property
    def is_from_seed(self) -> bool:
        """Whether it leads to a seed, or to a seed's redirect target or twin."""
        return self.depth == 0 and self.role == "page"


SEED = Lead(0, FoundBy.SEED, 0, Priority.REQUIRED)


def lead_of_link(source: int, page: Page, flag: int, priority: Priority, *, obey_nofollow: bool) -> Lead:
    """The lead that a link gives. `priority` is that of an ordinary link on the page `source`."""
    depth = page.depth + 1
    if flag & LinkFlag.ASSET:
        return Lead(source, FoundBy.ASSET, page.depth, max(priority, Priority.BARREN), "asset")
    if flag & LinkFlag.NOFOLLOW and obey_nofollow:
        role: Role = "sitemap" if flag & LinkFlag.SITEMAP else "page"
        return Lead(source, FoundBy.LINK, depth, Priority.NOFOLLOW, role, unsafe=bool(flag & LinkFlag.UNSAFE))
    if flag & LinkFlag.SITEMAP:
        if page.seen and page.seen.document:
            return Lead(source, FoundBy.LINK, depth, priority, "sitemap")
        return Lead(source, FoundBy.SITEMAP, page.depth, priority, "sitemap", page.hops + 1)
    if flag & LinkFlag.LISTED:
        # A linked feed may be one of thousands, so its entries get no higher priority than a page's links.
        vouches = page.found_by != FoundBy.LINK or "sitemap" in page.url
        found_by = FoundBy.ALTERNATE if flag & LinkFlag.ALTERNATE and vouches else FoundBy.SITEMAP
        return Lead(source, found_by, depth, Priority.LISTED if vouches else priority)
    if flag & LinkFlag.ALTERNATE:
        # Only a fruitful page's alternates escape the traps, or a calendar in two languages would not end.
        escapes = priority >= Priority.FRUITFUL
        return Lead(source, FoundBy.ALTERNATE, depth, Priority.REQUIRED if escapes else priority)
    return Lead(source, FoundBy.LINK, depth, priority, unsafe=bool(flag & LinkFlag.UNSAFE))
