"""Leads: how a URL was come upon, and what a second lead to a known URL changes."""

from typing import NamedTuple

from onefold.store.records import LinkFlag, Page, Role, Stage, Standing


class Lead(NamedTuple):
    found_on: int
    found_by: str
    depth: int
    standing: Standing
    role: Role = "page"
    hops: int = 0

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
        return Lead(source, "link", depth, Standing.NOFOLLOW, role)
    if flag & LinkFlag.SITEMAP:
        if page.seen and page.seen.document:
            return Lead(source, "link", depth, standing, "sitemap")
        return Lead(source, "sitemap", page.depth, standing, "sitemap", page.hops + 1)
    if flag & LinkFlag.LISTED:
        # A feed that a page links to may be one of thousands, so it vouches for no more than a page does.
        vouches = page.found_by != "link" or "sitemap" in page.url
        return Lead(source, "sitemap", depth, Standing.LISTED if vouches else standing)
    if flag & LinkFlag.ALTERNATE:
        # Only a fruitful page's alternates escape the traps, or a calendar in two languages would not end.
        escapes = standing >= Standing.FRUITFUL
        return Lead(source, "alternate", depth, Standing.REQUIRED if escapes else standing)
    return Lead(source, "link", depth, standing)


def new_page(url: str, lead: Lead) -> Page:
    page = Page(url, lead.depth, lead.found_on, lead.found_by, lead.role, lead.standing, hops=lead.hops)
    page.in_sitemap = lead.standing == Standing.LISTED
    page.alternate = lead.found_by == "alternate"
    return page


def is_unfetched(page: Page) -> bool:
    return page.seen is None and page.stage != Stage.DONE


def improve(page: Page, lead: Lead) -> bool:
    """Gives a known URL whatever is better about this lead than the earlier ones. False if nothing is."""
    nearer = lead.depth < page.depth and lead.standing > Standing.NOFOLLOW
    listed = lead.standing == Standing.LISTED and not page.in_sitemap
    alternate = lead.found_by == "alternate" and not page.alternate
    fewer_hops = lead.hops < page.hops and lead.role == "page" and is_unfetched(page)
    recast = page.role != lead.role and page.skipped == "scope" and is_unfetched(page)
    if not (nearer or listed or alternate or fewer_hops or recast or lead.standing > page.standing):
        return False
    if page.standing <= Standing.TRAPPED < lead.standing or lead.found_by == "seed":
        page.found_on, page.found_by = lead.found_on, lead.found_by
    if nearer:
        page.depth = lead.depth
    if fewer_hops:
        page.hops = lead.hops
    if recast:
        page.role = lead.role
    page.standing = max(page.standing, lead.standing)
    page.in_sitemap |= listed
    page.alternate |= alternate
    return True
