"""Decides which duplicates may safely point to which page. Both the audit and the fixes use it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.rules.fixed import FixedRules
from onefold.dedup.same.outcomes import Outcome
from onefold.dedup.settings import settings_of
from onefold.dedup.states import holds_text, observed, redirect_chain
from onefold.dedup.urls.clues import language_of, part_of
from onefold.dedup.urls.keys import path_of, route_of, site_of
from onefold.dedup.urls.parameters import has_params
from onefold.store.clusters import Cluster
from onefold.store.records import Page
from onefold.store.tables import Tables

_INDEX_FILE = r"/(?:index|default)\.(?:s?html?|php|aspx?|jsp)"
_IGNORED_IN_A_PATH = re.compile(rf"/(?=/)|(?:{_INDEX_FILE}|\.html?|/)$")


class FixAction(StrEnum):
    REDIRECT = "redirect"
    CANONICAL = "canonical"


class Fix(Struct):
    url: str
    action: FixAction
    target: str
    reason: str | None  # the evidence that makes the two one page


def best_of_each_site(tables: Tables, cluster: Cluster) -> Iterator[tuple[int, Page]]:
    """Yields the best member of a cluster on each site.

    An owner must see their page, even if another site's copy represents it.
    """
    sites = set()
    for number in cluster.members if cluster.searchable else ():
        page = tables.pages[number]
        if holds_text(page) and site_of(page.url) not in sites:
            sites.add(site_of(page.url))
            yield number, page


def is_own_part(tables: Tables, number: int, page: Page, best: Page) -> bool:
    """Whether a duplicate is a later page of comments or of a list.

    It is one result with the first page, but rightly its own canonical.
    """
    seen = page.seen
    if (
        not (seen and seen.document and best.seen and best.seen.document)
        or seen.document == best.seen.document
    ):
        return False
    if part_of(page.url) != part_of(best.url) and seen.text != best.seen.text:
        return True
    if seen.declared not in (0, number):
        return False
    ours, theirs = (tables.document(each.document).comments.splitlines() for each in (seen, best.seen))
    return not set(ours) <= set(theirs)


class Duplicates:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._rules = FixedRules(replace(settings_of(tables), predict=True), switched_off=())

    def fixes(self) -> Iterator[Fix]:
        """Yields the fixes, those of the largest cluster first."""
        tables = self._tables
        for summary in tables.clusters_by_size.values():
            cluster, by_owner = tables.clusters[summary.cluster], defaultdict[str, list[int]](list)
            for number in cluster.members if cluster.searchable else ():
                page = tables.pages[number]
                # Neither a server nor a search engine sees what follows a "#".
                if holds_text(page) and not (page.private or page.failure or route_of(page.url)):
                    by_owner[self._owner_of(page.url)].append(number)
            for owner, members in by_owner.items():
                if len(members) > 1:
                    yield from self._fixes_among(members, owner)

    def _owner_of(self, url: str) -> str:
        """A URL's site, or the site that `duplicate_hosts` or `address_pairs` says it is a copy of."""
        twin = self._rules.twin_of(url)
        return site_of(twin[0] if twin else url)

    def _fixes_among(self, members: list[int], owner: str) -> Iterator[Fix]:
        """Points the members at one of them.

        A page that has a canonical, or that one names, is left alone, since search engines ignore canonicals
        that conflict.
        """
        tables = self._tables
        declared = {number: observed(tables.pages[number]).declared for number in members}
        named = {redirect_chain(tables, each)[-1] for each in declared.values() if each}
        if (best := self._target_among(members, owner, named)) is None:
            return
        if declared[best] and redirect_chain(tables, declared[best])[-1] != best:
            return
        target = tables.pages[best]
        for number in members:
            page = tables.pages[number]
            if number != best and not (declared[number] or number in named) and self._may_point(number, best):
                action = FixAction.REDIRECT if self._may_redirect(number, best) else FixAction.CANONICAL
                reason = tables.memberships[number].evidence or tables.memberships[best].evidence
                yield Fix(page.url, action, target.url, reason)

    def _target_among(self, members: list[int], owner: str, named: set[int]) -> int | None:
        """Picks the page that the site names as canonical, or else the best.

        A directory's URL beats its index file.
        """
        pages = self._tables.pages
        own = [number for number in members if site_of(pages[number].url) == owner]
        own = [number for number in own if number in named] or own
        if not own:
            return None
        best = pages[own[0]].url
        shorter = (number for number in own if _is_above(pages[number].url, best))
        return next(shorter, own[0])

    def _may_point(self, number: int, best: int) -> bool:
        tables = self._tables
        page, target = tables.pages[number], tables.pages[best]
        is_downgrade = page.url.startswith("https:") and not target.url.startswith("https:")
        # A page that awaits its translation would be hidden once it has one.
        if (
            is_downgrade
            or _is_above(page.url, target.url)
            or language_of(page.url) != language_of(target.url)
        ):
            return False
        if is_own_part(tables, number, page, target):
            return False
        is_one_text = observed(page).text == observed(target).text
        return is_one_text or compare(tables, number, best).outcome == Outcome.SAME

    def _may_redirect(self, number: int, best: int) -> bool:
        """Whether a URL only spells the target's differently.

        At another address, even the same bytes may show another picture, or have a script load other words.
        """
        page, target = self._tables.pages[number], self._tables.pages[best]
        if has_params(page.url):
            return False  # A parameter may mean something to the site: a campaign, a session, a download.
        if page.url.partition(":")[2] == target.url.partition(":")[2]:
            return False  # Behind a proxy, a server cannot tell http from https.
        return self._comparable_parts(number, page) == self._comparable_parts(best, target)

    def _comparable_parts(self, number: int, page: Page) -> tuple[object, ...]:
        """What two pages must share for one to redirect to the other: path, words, type and links."""
        tables, seen = self._tables, observed(page)
        links = {_normalised_url(tables.pages[each].url) for each in (number, *tables.link_targets(number))}
        words = replace(tables.document(seen.document), markup=b"") if seen.document else seen.checksum
        return _normalised_url(page.url), words, seen.media_type, links


def _is_above(url: str, other: str) -> bool:
    """Whether `url` is the home page, or the directory whose index file is `other`."""
    if path_of(url) == "/" != path_of(other):
        return True
    is_index_file = re.search(f"{_INDEX_FILE}$", other, re.IGNORECASE)
    return bool(is_index_file) and url.endswith("/") and _normalised_url(url) == _normalised_url(other)


def _normalised_url(url: str) -> str:
    """The URL without what servers commonly ignore."""
    path, mark, query = path_of(url).partition("?")
    return site_of(url) + _IGNORED_IN_A_PATH.sub("", path.lower()) + mark + query
