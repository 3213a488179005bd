"""Lists every known URL as a row with its state, the reason for it and its cluster."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import lru_cache, partial
from itertools import chain, islice
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from onefold.dedup.rules.fixed import FixedRules
from onefold.dedup.settings import settings_of
from onefold.dedup.states import state_of
from onefold.dedup.urls.keys import find_url, host_of, parse_url, readings_of, seen_key
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.reasons import UrlState
from onefold.store.records import Page, Rule, Stage
from onefold.store.tables import Tables

STATES: tuple[str, ...] = tuple(UrlState)


class UrlMark(StrEnum):
    """What a URL may be besides its state. `stats` counts each, and `urls --only` lists it."""

    FETCHED = "fetched"
    SAVED = "saved"
    STALE = "stale"


MARKS: dict[str, str] = {
    UrlMark.FETCHED: "that answered",
    UrlMark.SAVED: "that a rule or trap spared a fetch",
    UrlMark.STALE: "whose last request failed, so that an earlier answer stands",
}

_LONGEST_RULE_ID = 64
_CLUSTERS_KEPT = 4096
_INDEX_FILES = (
    "index.html",
    "index.htm",
    "index.php",
    "index.jsp",
    "default.htm",
    "default.asp",
    "default.aspx",
)


class UnknownError(OnefoldError):
    """The folder holds no such rule, URL or earlier state."""


class UrlFilter(Struct, frozen=True):
    state: str | None = None
    reason: str | None = None
    host: str | None = None
    exact: bool = False  # the host alone: no subdomain and no other port
    text: str | None = None  # in the URL, in any case
    rule: str | None = None  # the id of the rule or trap that spared it, or did until it was switched off
    only: str | None = None  # one of MARKS


EVERY_URL = UrlFilter()


class UrlRow(Struct):
    url: str
    state: str
    reason: str | None = None
    fetched: bool = False
    status: int | None = None
    title: str | None = None
    cluster: str | None = None
    canonical: str | None = None
    similarity: float | None = None
    inlinks: int = 0
    found_on: str | None = None
    declared_canonical: str | None = None
    detail: str | None = None
    family: str | None = None  # shared with its variants


def reported_pages(tables: Tables) -> Iterator[tuple[int, Page]]:
    """The known URLs in the order they were found, without sitemaps and probes."""
    return ((number, page) for number, page in tables.pages.items() if page.is_reported)


def matching_pages(tables: Tables, wanted: UrlFilter) -> Iterator[tuple[int, Page]]:
    """The URLs that pass a filter. Every list and every count of URLs starts here, so they agree."""
    if wanted.state and wanted.state not in STATES:
        raise UsageError(f"There is no state {wanted.state!r}. Choose from {', '.join(STATES)}.")
    is_on_host = host_test(wanted.host, exact=wanted.exact) if wanted.host else None
    text = (wanted.text or "").casefold()

    def is_wanted(number: int, page: Page) -> bool:
        if is_on_host and not is_on_host(host_of(page.url)):
            return False
        if text and text not in page.url.casefold() and text not in unquote(page.url).casefold():
            return False
        if not (wanted.state or wanted.reason or wanted.only):
            return True
        state, reason = state_of(tables, number, page)
        is_marked = not wanted.only or wanted.only in marks_of(tables, page, state)
        return is_marked and wanted.state in (None, state) and wanted.reason in (None, reason)

    pages = reported_pages(tables)
    if wanted.rule is not None:
        rule = known_rule(tables, wanted.rule)
        pages = chain(spared_by(tables, rule), released_by(tables, tables.rules[rule]))
    return (entry for entry in pages if is_wanted(*entry))


def url_rows(tables: Tables, wanted: UrlFilter = EVERY_URL, offset: int = 0) -> Iterator[UrlRow]:
    pages = islice(matching_pages(tables, wanted), offset, None)
    # A cluster's record lists its members, so reading it for each of them would take quadratic time.
    family_of = lru_cache(_CLUSTERS_KEPT)(partial(_family_of, tables))
    return (url_row(tables, number, page, family_of) for number, page in pages)


def _family_of(tables: Tables, cluster: str) -> str | None:
    return tables.clusters[cluster].family or None


def marks_of(tables: Tables, page: Page, state: str) -> Iterator[str]:
    if status_of(tables, page):
        yield UrlMark.FETCHED
    if _is_spared(page):
        yield UrlMark.SAVED
    if page.failure and page.seen and state != UrlState.FAILED:
        yield UrlMark.STALE


def _is_spared(page: Page) -> bool:
    return bool(page.rule) and (page.stage == Stage.SKIPPED or page.seen is None)


def spared_by(tables: Tables, rule: str) -> Iterator[tuple[int, Page]]:
    pages = ((number, tables.pages[number]) for number in tables.rule_urls.get(rule))
    return ((number, page) for number, page in pages if page.is_reported and _is_spared(page))


def released_by(tables: Tables, rule: Rule) -> Iterator[tuple[int, Page]]:
    """What a rule had skipped when the owner switched it off."""
    if not rule.off:
        return iter(())
    pages = (
        (number, tables.pages.get(number)) for number, (name, _) in tables.lifted.items() if name == rule.id
    )
    return ((number, page) for number, page in pages if page and page.is_reported)


def known_rule(tables: Tables, typed: str) -> str:
    if not 0 < len(typed) < _LONGEST_RULE_ID or typed not in tables.rules:
        raise UnknownError(f"There is no rule {typed!r}. `onefold rules` lists them with their ids.")
    return typed


def host_test(typed: str, *, exact: bool = False) -> Callable[[str], bool]:
    """Returns a test for a typed host. It covers its subdomains, and every port unless it names one."""
    try:
        wanted = typed if exact else host_of(parse_url(typed))
    except UsageError:
        return lambda _: False

    def covers(host: str) -> bool:
        name, _, port = host.rpartition(":")
        forms = (host, name) if port.isdigit() else (host,)
        return any(form == wanted or form.endswith(f".{wanted}") for form in forms)

    return wanted.__eq__ if exact else covers


def look_up(tables: Tables, typed: str) -> int:
    """The number of a URL as it is pasted, or 0.

    It may carry tracking parameters that the crawl never saw on it, or name a directory in another way.
    """
    if number := find_url(tables, typed):
        return number
    rules = FixedRules(replace(settings_of(tables), predict=True), switched_off=())
    twins = [url for url, _ in filter(None, map(rules.twin_of, readings_of(typed)))]
    spellings = (each for url in (*twins, *readings_of(typed)) for each in _directory_spellings(url))
    return next(filter(None, (tables.number_of(seen_key(url)) for url in (*twins, *spellings))), 0)


def _directory_spellings(url: str) -> list[str]:
    """A server gives one page at /dir, /dir/ and /dir/index.html."""
    address, mark, query = url.partition("?")
    parent, _, name = address.rpartition("/")
    directory = parent if name in ("", *_INDEX_FILES) else address
    return [
        f"{directory}{ending}{mark}{query}" for ending in ("/", *(f"/{each}" for each in _INDEX_FILES), "")
    ]


def url_row(
    tables: Tables, number: int, page: Page, family_of: Callable[[str], str | None] | None = None
) -> UrlRow:
    state, reason = state_of(tables, number, page)
    status, seen = status_of(tables, page), page.seen
    row = UrlRow(
        url=page.url,
        state=state,
        reason=reason,
        fetched=status is not None,
        status=status,
        title=title_of(page),
        inlinks=tables.signals(number).inlinks,
        found_on=url_of(tables, page.found_on),
        declared_canonical=url_of(tables, seen.declared) if seen else None,
        detail=(seen.detail if seen and not page.skipped else None) or page.detail,
    )
    membership = tables.memberships.get(number)
    if membership and state in (UrlState.CANONICAL, UrlState.DUPLICATE):
        row.cluster = membership.cluster
        row.canonical = url_of(tables, membership.representative)
        row.similarity = rounded(membership.similarity)
        row.family = family_of(row.cluster) if family_of else _family_of(tables, row.cluster)
    return row


def status_of(tables: Tables, page: Page) -> int | None:
    """A URL's latest conclusive status, or else the last that came."""
    if page.seen:
        return page.seen.status or None
    return (tables.captures[page.last_capture].status or None) if page.last_capture else None


def title_of(page: Page) -> str | None:
    return (page.seen.title or None) if page.seen else None


def url_of(tables: Tables, number: int) -> str | None:
    return tables.pages[number].url if number else None


def rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 4)
