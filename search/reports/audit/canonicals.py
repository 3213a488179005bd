"""Finds faults in which of a page's URLs the site names as canonical."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import takewhile
from operator import eq

from onefold.dedup.clusters.explanations import choices
from onefold.dedup.states import holds_text, observed, redirect_chain, state_of
from onefold.dedup.urls.keys import host_of, origin_of, path_of, site_of
from onefold.search.reports.audit.duplicates import Duplicates, is_own_part
from onefold.search.reports.audit.findings import Fault
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.wording import CHOSEN_BY, meaning
from onefold.store.reasons import UrlState
from onefold.store.records import Page
from onefold.store.tables import Tables


class CanonicalSurvey:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._serving: dict[str, str] = {}  # a page of each host
        self._chosen_by = lru_cache(256)(partial(choices, tables))  # `choices` is slow for a large cluster.

    def of_page(self, number: int, page: Page) -> Iterator[Fault]:
        if holds_text(page) and observed(page).document and number in self._tables.memberships:
            self._serving.setdefault(host_of(page.url), page.url)
            if (declared := observed(page).declared) and (fault := self._overruled(number, page, declared)):
                yield fault

    def of_the_rest(self) -> Iterator[Fault]:
        """The faults that show only once every page has been seen."""
        for host, url in self._serving.items():
            if other := self._serving.get(f"www.{host}"):
                yield Fault(
                    FindingKind.WWW_AND_BARE,
                    url,
                    f"Both {host} and www.{host} serve pages.",
                    other,
                    cause=host,
                )
        for fix in Duplicates(self._tables).fixes():
            detail = "It is a duplicate, and names no canonical."
            yield Fault(
                FindingKind.NO_CANONICAL, fix.url, detail, fix.target, cause=_pattern(fix.url, fix.target)
            )

    def _overruled(self, number: int, page: Page, declared: int) -> Fault | None:
        tables = self._tables
        ours, named = tables.memberships[number], redirect_chain(tables, declared)[-1]
        if named == ours.representative:
            return None
        best, theirs, url = (
            tables.pages[ours.representative],
            tables.memberships.get(named),
            tables.pages[declared].url,
        )
        state, why_not = state_of(tables, named, tables.pages[named])
        if theirs and theirs.cluster == ours.cluster:
            if site_of(best.url) != site_of(page.url) or is_own_part(tables, number, page, best):
                return None
            because = CHOSEN_BY[self._chosen_by(ours.cluster)[named]]
            detail, pattern = f"{best.url} represents the page instead: {because}.", _pattern(url, best.url)
            return Fault(FindingKind.CANONICAL_OVERRULED, page.url, detail, url, cause=f"chosen {pattern}")
        if state == UrlState.QUEUED:
            return None
        if site_of(url) != site_of(page.url):
            fate = "another page there" if theirs else f"a URL that is not indexed: {meaning(state, why_not)}"
            detail, cause = f"Its canonical names the host {host_of(url)}, and {fate}.", origin_of(url)
        elif theirs:
            detail, cause = (
                "The canonical that it names is another page, so both are kept.",
                _pattern(page.url, url),
            )
        else:
            detail = f"The canonical that it names is not indexed: {meaning(state, why_not)}."
            cause = _pattern(page.url, url)
        return Fault(FindingKind.CANONICAL_OVERRULED, page.url, detail, url, cause=f"{bool(theirs)} {cause}")


def _pattern(url: str, named: str) -> str:
    """How a template gets from a page's URL to another, so that the pages that share it are one finding.

    It is "/1.0 /latest" for /1.0/a and /latest/a, "print/" for /a/print/ and /a/, and "?" for two URLs that
    differ only in their parameters. Else it is `named`.
    """
    if url != named and url.partition("?")[0] == named.partition("?")[0]:
        return "?"
    added = url.removeprefix(named)
    if added != url and path_of(named) != "/" and (named.endswith("/") or added[:1] in "/?&"):
        return added
    ours, theirs = (each.rstrip("/").split("/") for each in (url, named))
    shared = sum(takewhile(bool, map(eq, ours[:2:-1], theirs[:2:-1])))
    return f"{'/'.join(ours[:-shared])} {'/'.join(theirs[:-shared])}" if shared else named
