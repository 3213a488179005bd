"""Finds faults in a page's HTML: its links to fragments, its images and its hreflang links."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from urllib.parse import unquote

from onefold.dedup.states import holds_text, redirect_chain
from onefold.dedup.urls.keys import resolve, seen_key
from onefold.search.reports.audit.findings import Fault, Untested, UntestedReason
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.audit.outcomes import LinkOutcomes
from onefold.store.documents import Document, Markup, markup_of
from onefold.store.reasons import Exclusion
from onefold.store.records import LinkFlag, Page, Stage
from onefold.store.tables import Tables

# These fragments need no id: the top, a route, a script's parameters, or a range of lines.
_NAMES_NO_ID = re.compile(r"top$|[/!?]|.*=|L?\d+-L?\d+$", re.IGNORECASE)
_IDS_KEPT = 500_000


class WebPage:
    """An HTML page that was read."""

    def __init__(self, number: int, page: Page, document: Document, markup: Markup) -> None:
        self.number, self.page, self.url = number, page, page.url
        self.document, self.markup = document, markup
        self.base = resolve(page.url, self.markup.base) or page.url

    @cached_property
    def images(self) -> set[str]:
        return self.resolved(self.markup.images)

    @cached_property
    def alternates(self) -> set[str]:
        return self.resolved([href for _, href in self.markup.alternates])

    def resolved(self, hrefs: list[str]) -> set[str]:
        return set(filter(None, (resolve(self.base, href) for href in hrefs)))


def web_page_of(tables: Tables, number: int, page: Page) -> WebPage | None:
    seen = page.seen
    if not seen or page.role != "page" or page.stage in (Stage.SKIPPED, Stage.PREDICTED):
        return None
    if not seen.document or seen.redirect or seen.excluded not in (None, Exclusion.NOINDEX):
        return None
    document = tables.document(seen.document)
    markup = markup_of(document)
    return WebPage(number, page, document, markup) if markup else None


class MarkupSurvey:
    def __init__(self, tables: Tables, outcomes: LinkOutcomes) -> None:
        self._tables, self._outcomes = tables, outcomes
        self._ids: dict[int, frozenset[str] | None] = {}
        self._ids_kept = 0
        self._end_of = lru_cache(20_000)(self._find_end)

    def of_page(self, page: WebPage) -> Iterator[Fault | Untested]:
        yield from self._anchors(page)
        for url in page.images:
            if isinstance(outcome := self._outcomes.of_image(url), UntestedReason):
                yield Untested(outcome, url, page.url)
            elif outcome:
                yield outcome._replace(source=page.url)
        for url in page.resolved(page.markup.images_without_alt):
            # A counter or a thumbnail has another query on every page.
            cause = url.partition("?")[0]
            yield Fault(
                FindingKind.MISSING_ALT, url, "Its <img> has no alt attribute.", source=page.url, cause=cause
            )
        yield from self._unreturned(page)

    def _anchors(self, page: WebPage) -> Iterator[Fault]:
        targets: dict[str, str | None] = {}
        for href in page.markup.fragment_links:
            path, _, fragment = href.strip().partition("#")
            fragment = fragment.partition(":~:")[0]
            if path not in targets:
                targets[path] = resolve(page.base, path)
            if not (fragment and (url := targets[path]) and (number := self._end_of(url))):
                continue
            ids = self._ids_of(number)
            if ids is None or fragment in ids or unquote(fragment) in ids or _NAMES_NO_ID.match(fragment):
                continue
            # A template's link to a part of its own page is one finding, on however many pages.
            cause = f"#{fragment}" if number == page.number else ""
            detail = f"The page has no element with the id “{unquote(fragment)}”."
            yield Fault(FindingKind.BROKEN_ANCHOR, f"{url}#{fragment}", detail, source=page.url, cause=cause)

    def _find_end(self, url: str) -> int:
        number = self._tables.number_of(seen_key(url))
        return number and redirect_chain(self._tables, number)[-1]

    def _ids_of(self, number: int) -> frozenset[str] | None:
        if number not in self._ids:
            if self._ids_kept > _IDS_KEPT:
                self._ids, self._ids_kept = {}, 0
            target = web_page_of(self._tables, number, self._tables.pages[number])
            ids = self._ids[number] = frozenset(target.markup.ids) if target else None
            self._ids_kept += len(ids or ()) + 4
        return self._ids[number]

    def _unreturned(self, page: WebPage) -> Iterator[Fault]:
        """Finds hreflang links that are not returned. A link back to any of the page's duplicates will do."""
        tables = self._tables
        if not page.markup.alternates or (place := tables.memberships.get(page.number)) is None:
            return
        for url in page.alternates:
            number = self._end_of(url)
            if not number or number == page.number or not holds_text(tables.pages[number]):
                continue
            links = tables.links.get(number)
            rows = zip(tables.link_targets(number), links.flags if links else b"", strict=True)
            named = (tables.memberships.get(target) for target, flags in rows if flags & LinkFlag.ALTERNATE)
            is_same = (theirs := tables.memberships.get(number)) and theirs.cluster == place.cluster
            if not (is_same or any(each and each.cluster == place.cluster for each in named)):
                yield Fault(
                    FindingKind.HREFLANG_NOT_RETURNED, url, "It has no hreflang link back.", source=page.url
                )
