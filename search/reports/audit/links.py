"""Finds faults in where links and sitemap entries lead."""

from collections.abc import Iterator
from functools import lru_cache

from onefold.dedup.states import observed, state_of
from onefold.dedup.urls.keys import seen_key, site_of
from onefold.search.reports.audit.duplicates import is_own_part
from onefold.search.reports.audit.findings import Fault, Untested, UntestedReason
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.audit.markup import WebPage
from onefold.search.reports.audit.outcomes import LinkOutcomes, chain_of
from onefold.search.reports.evidence import folded_because
from onefold.search.reports.sites import seed_numbers
from onefold.search.reports.wording import meaning
from onefold.store.lmdb.packing import unpack
from onefold.store.reasons import Exclusion, FoundBy, UrlState
from onefold.store.records import LinkFlag, Page
from onefold.store.tables import Tables

_DEAD_ENDS = (FindingKind.BROKEN_LINK, FindingKind.REDIRECT_LOOP, FindingKind.NEEDS_BROWSER)
_UNKNOWN, _WORKS, _TO_REPORT = range(3)


class LinkSurvey:
    """Checks each page's links in turn, since the store keeps them by source.

    It holds two bytes for each URL.
    """

    def __init__(self, tables: Tables, outcomes: LinkOutcomes) -> None:
        self._tables, self._outcomes = tables, outcomes
        self._verdicts = bytearray(len(tables.pages) + 1)
        self._is_linked = bytearray(len(tables.pages) + 1)
        self._sitemaps: list[int] = []
        self._url_of = lru_cache(20_000)(lambda number: tables.pages[number].url)

    def of_page(self, number: int, page: Page, web_page: WebPage | None) -> Iterator[Fault | Untested]:
        tables, verdicts = self._tables, self._verdicts
        if not (links := tables.links.get(number)):
            return
        is_list = bool(links.flags[0] & (LinkFlag.LISTED | LinkFlag.SITEMAP) and not observed(page).document)
        # It is a sitemap, and not a feed.
        if is_list and (page.found_by != FoundBy.LINK or "sitemap" in page.url):
            self._sitemaps.append(number)
            return
        texts: list[str] = []
        for at, target in enumerate(tables.link_targets(number)):
            self._is_linked[target] |= page.role != "sitemap"
            # Links to feeds and version lists are skipped: no visitor follows them, and some are our own
            # guess.
            if verdicts[target] == _WORKS or links.flags[at] & LinkFlag.SITEMAP:
                continue
            outcome = self._outcomes.of_link(target)
            verdicts[target] = _TO_REPORT if outcome else _WORKS
            if isinstance(outcome, UntestedReason):
                yield Untested(outcome, self._url_of(target), page.url)
            elif outcome and (kind := self._kind_of(outcome, target, links.flags[at], page, web_page)):
                texts = texts or unpack(links.anchor_texts).decode(errors="replace").split("\n")
                yield outcome._replace(kind=kind, source=page.url, anchor=texts[at])

    def _kind_of(
        self, fault: Fault, target: int, flags: int, page: Page, web_page: WebPage | None
    ) -> FindingKind | None:
        """The kind of finding for a faulty link. It is None for an image, which `MarkupSurvey` reports."""
        if web_page and flags & LinkFlag.ASSET and fault.url in web_page.images:
            return None
        if fault.kind != FindingKind.BROKEN_LINK:
            return fault.kind
        if web_page and seen_key(fault.url) in map(seen_key, web_page.alternates):
            return FindingKind.HREFLANG_BROKEN
        is_outgoing = self._tables.pages[target].skipped and site_of(fault.url) != site_of(page.url)
        return FindingKind.BROKEN_OUTGOING if is_outgoing else FindingKind.BROKEN_LINK

    def of_the_rest(self, *, is_finished: bool) -> Iterator[Fault | Untested]:
        """The faults of the seeds and the sitemaps. Call it once every page's links are known."""
        for seed in seed_numbers(self._tables):
            self._is_linked[seed] = True
            outcome = self._outcomes.of_link(seed)
            if isinstance(outcome, Fault) and outcome.kind in (
                FindingKind.REDIRECT_LOOP,
                FindingKind.REDIRECT_CHAIN,
            ):
                yield outcome
        for number in self._sitemaps:
            sitemap = self._tables.pages[number].url
            for entry in self._tables.link_targets(number):
                if isinstance(found := self._of_entry(entry, is_finished=is_finished), UntestedReason):
                    yield Untested(found, self._url_of(entry), sitemap)
                elif found:
                    yield found._replace(source=sitemap)

    def _of_entry(self, number: int, *, is_finished: bool) -> Fault | UntestedReason | None:
        tables, outcome = self._tables, self._outcomes.of_link(number)
        page = tables.pages[number]
        state, reason = state_of(tables, number, page)
        # Crawlers read a sitemap, so needing a browser is a failure too.
        if isinstance(outcome, Fault) and outcome.kind in _DEAD_ENDS:
            return outcome._replace(kind=FindingKind.SITEMAP_BROKEN)
        if not page.is_reported:
            return None
        if page.seen and page.seen.redirect:
            chain = chain_of(tables, page)
            return Fault(
                FindingKind.SITEMAP_REDIRECT, page.url, "It is listed, but redirects.", chain[-1], chain
            )
        if reason in (Exclusion.NOINDEX, Exclusion.ROBOTS):
            return Fault(
                FindingKind.SITEMAP_EXCLUDED, page.url, f"It is listed, but {meaning(state, reason)}."
            )
        if isinstance(outcome, UntestedReason) or (member := tables.memberships.get(number)) is None:
            return outcome if isinstance(outcome, UntestedReason) else None
        best = self._url_of(member.representative)
        if state == UrlState.DUPLICATE and site_of(best) == site_of(page.url):
            detail = f"It is listed, but is a duplicate ({folded_because(tables, member)})."
            is_part = is_own_part(tables, number, page, tables.pages[member.representative])
            return None if is_part else Fault(FindingKind.SITEMAP_DUPLICATE, page.url, detail, best)
        is_orphan = is_finished and not self._is_linked[number]
        if is_orphan and not any(self._is_linked[each] for each in tables.clusters[member.cluster].members):
            return Fault(FindingKind.ORPHAN, page.url, "No crawled page links to it.")
        return None
