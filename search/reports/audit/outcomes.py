"""Works out what a visitor meets at the end of a link, from the answers that the crawler got."""

import re
from functools import lru_cache

from onefold.dedup.states import destination, redirect_chain, state_of
from onefold.dedup.urls.keys import seen_key, without_route
from onefold.search.reports.audit.findings import Fault, UntestedReason
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.wording import meaning, sentence
from onefold.store.reasons import Exclusion, Failure, UrlState
from onefold.store.records import Page, Stage
from onefold.store.tables import Tables

LinkOutcome = Fault | UntestedReason | None
"""What is wrong, why nothing is known, or None for a link that works."""

_MOST_HOPS = 20
_REMEMBERED = 20_000
# These turn a crawler away, or ask who it is. They say nothing against the link.
_TURNED_AWAY = {f"http-{status}" for status in (401, 402, 403, 405, 406, 407, 418, 429, 451, 999)}
_OUR_OWN_FAILURES = (
    Failure.PARSE,
    Failure.RENDER,
)  # The link works, and it was our reader or browser that failed.
_TEMPORARY = (
    "http-408",
    "http-502",
    "http-503",
    "http-504",
    Failure.TIMEOUT,
    Failure.PROXY,
    Failure.PROTOCOL,
)
# A script replaces these in the browser: a template's placeholder, or an address that a CDN reserves.
_FOR_A_SCRIPT = re.compile(r"(?:\{|%7B){2}|(?:\$|%24)(?:\{|%7B)|(?:<|%3C)%(?:25)?=|/cdn-cgi/", re.IGNORECASE)


class LinkOutcomes:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.of_link = lru_cache(_REMEMBERED)(self._of_link)
        self.of_image = lru_cache(_REMEMBERED)(self._of_image)

    def _of_link(self, number: int) -> LinkOutcome:
        tables = self._tables
        page = tables.pages[number]
        if _FOR_A_SCRIPT.search(page.url):
            return None
        chain = chain_of(tables, page) if page.seen and page.seen.redirect else ()
        if (end := destination(tables, number)) is None:
            if any(_is_scripted(tables.pages[hop]) for hop in redirect_chain(tables, number)):
                detail = "Its redirects go round in a circle until a script has set a cookie."
                return Fault(FindingKind.NEEDS_BROWSER, page.url, detail, chain=chain)
            return Fault(
                FindingKind.REDIRECT_LOOP, page.url, "Its redirects never reach a page.", chain=chain
            )
        if page.stage == Stage.PREDICTED and not page.seen:
            return UntestedReason.PREDICTED
        last, target = end[1], end[1].url if end[0] != number else None
        fate = self._fate_of(last)
        if isinstance(fate, str):
            if _is_scripted(last):
                detail = "It ends in status 404, with a page that is empty until a script has run."
                return Fault(FindingKind.NEEDS_BROWSER, page.url, detail, target, chain)
            detail = f"It redirects to a URL that fails: {fate}." if chain else sentence(fate)
            return Fault(FindingKind.BROKEN_LINK, page.url, detail, target, chain)
        if len(chain) > 2:
            ending = ", not one" if len(chain) <= _MOST_HOPS else " or more"
            detail = f"It takes {len(chain) - 1} redirects{ending}."
            return Fault(FindingKind.REDIRECT_CHAIN, page.url, detail, target, chain)
        # A redirect to a sign-in page or to another site is what such a link is for.
        if page.seen and chain and state_of(tables, number, page)[0] == UrlState.DUPLICATE:
            means = f"status {page.seen.status}" if page.seen.status >= 300 else "a refresh or a script"
            return Fault(
                FindingKind.REDIRECTED_LINK, page.url, f"It redirects with {means}.", chain[-1], chain
            )
        return fate

    def _of_image(self, url: str) -> LinkOutcome:
        number = self._tables.number_of(seen_key(url))
        if number and self._tables.pages[number].seen:
            outcome = self.of_link(number)
            if isinstance(outcome, Fault):
                is_broken = outcome.kind in (
                    FindingKind.BROKEN_LINK,
                    FindingKind.REDIRECT_LOOP,
                    FindingKind.NEEDS_BROWSER,
                )
                return outcome._replace(kind=FindingKind.BROKEN_IMAGE) if is_broken else None
            return outcome
        fate = None if _FOR_A_SCRIPT.search(url) else self._result_of_link_check(url, UntestedReason.IMAGE)
        return Fault(FindingKind.BROKEN_IMAGE, url, sentence(fate)) if isinstance(fate, str) else fate

    def _fate_of(self, page: Page) -> str | UntestedReason | None:
        """Returns a phrase if the URL fails, an UntestedReason if nothing is known, and None if it works.

        An outage is no evidence, so the last conclusive answer stands.
        """
        if page.stage == Stage.SKIPPED and page.skipped in (Exclusion.SCOPE, Exclusion.NOFOLLOW):
            return self._result_of_link_check(without_route(page.url), UntestedReason.NOT_FOLLOWED)
        if page.stage == Stage.SKIPPED:
            return UntestedReason.NO_ANSWER if page.failure else UntestedReason.FORBIDDEN
        if page.seen and page.seen.excluded in (Exclusion.GONE, Exclusion.SOFT_404):
            return meaning(UrlState.EXCLUDED, page.seen.excluded)
        if page.seen and page.seen.excluded == Exclusion.OUTAGE:
            return UntestedReason.NO_ANSWER
        failure = page.seen.failure if page.seen else page.failure
        if failure in _TURNED_AWAY:
            return UntestedReason.TURNED_AWAY
        if failure in _OUR_OWN_FAILURES:
            return UntestedReason.UNREADABLE
        if not page.seen and (
            failure in (None, Failure.OUTAGE, Failure.UNCONFIRMED) or not page.last_capture
        ):
            return UntestedReason.NO_ANSWER if failure else UntestedReason.QUEUED
        return meaning(UrlState.FAILED, failure) if failure else None

    def _result_of_link_check(self, url: str, unchecked: UntestedReason) -> str | UntestedReason | None:
        if (check := self._tables.link_checks.get(url)) is None:
            return unchecked
        failure = check.failure or (f"http-{check.status}" if check.status >= 400 else None)
        if failure in _TURNED_AWAY:
            return UntestedReason.TURNED_AWAY
        if failure in (Failure.REFUSED, Failure.PRIVATE):
            return UntestedReason.FORBIDDEN
        if failure in (*_TEMPORARY, Failure.OUTAGE):
            return UntestedReason.NO_ANSWER
        return meaning(UrlState.FAILED, failure) if failure else None


def _is_scripted(page: Page) -> bool:
    return bool(page.seen and page.seen.scripted)


def chain_of(tables: Tables, page: Page) -> tuple[str, ...]:
    """The URL and those that it redirects through, as far as a browser would go."""
    chain = [page.url]
    while page.seen and page.seen.redirect and len(chain) <= _MOST_HOPS and page.url not in chain[:-1]:
        page = tables.pages[page.seen.redirect]
        chain.append(page.url)
    return tuple(chain)
