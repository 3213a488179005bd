"""Leads: how a URL was come upon."""

from typing import NamedTuple

from onefold.store.records import LinkFlag, Page, Role, Standing


class Lead(NamedTuple):
    found_on: int
    found_by: str
    depth: int
    standing: Standing
    role: Role = "page"
    hops: int = 0
    unsafe: bool = False
    is_private: bool = False  # for one that was found on no page, but in a robots.txt behind a login

    @property
    def is_from_seed(self) -> bool:
        """Whether it leads to a seed, or to what a seed redirects to or is stood in for by."""
        return self.depth == 0 and self.role == "page"


SEED = Lead(0, "seed", 0, Standing.REQUIRED)


def lead_of_link(source: int, page: Page, flag: int, standing: Standing, *, obey_nofollow: bool) -> Lead:
    """`standing` is what an ordinary link on the page `source` confers."""
    depth = page.depth + 1
    if flag & LinkFlag.ASSET:
        return Lead(source, "asset", page.depth, max(standing, Standing.BARREN), "asset")
    if flag & LinkFlag.NOFOLLOW and obey_nofollow:
        role: Role = "sitemap" if flag & LinkFlag.SITEMAP else "page"
        return Lead(source, "link", depth, Standing.NOFOLLOW, role, unsafe=bool(flag & LinkFlag.UNSAFE))
    if flag & LinkFlag.SITEMAP:
        if page.seen and page.seen.document:
            return Lead(source, "link", depth, standing, "sitemap")
        return Lead(source, "sitemap", page.depth, standing, "sitemap", page.hops + 1)
    if flag & LinkFlag.LISTED:
        # A feed that a page links to may be one of thousands, so it vouches for no more than a page does.
        vouches = page.found_by != "link" or "sitemap" in page.url
        found_by = "alternate" if flag & LinkFlag.ALTERNATE and vouches else "sitemap"
        return Lead(source, found_by, depth, Standing.LISTED if vouches else standing)
    if flag & LinkFlag.ALTERNATE:
        # Only a fruitful page's alternates escape the traps, or a calendar in two languages would not end.
        escapes = standing >= Standing.FRUITFUL
        return Lead(source, "alternate", depth, Standing.REQUIRED if escapes else standing)
    return Lead(source, "link", depth, standing, unsafe=bool(flag & LinkFlag.UNSAFE))
