"""Explains what happened to one URL, and why."""

import heapq
from itertools import islice

from msgspec import Struct, field, structs

from onefold.dedup.clusters.explanations import choices, evidence, identities
from onefold.dedup.states import destination, editions, leads_to
from onefold.dedup.urls.keys import find_url, host_of, parse_url, site_of
from onefold.search.reports.clusters import DuplicateRow, duplicates_among
from onefold.search.reports.evidence import (
    Hop,
    Score,
    Step,
    folded_because,
    hops_from,
    score_of,
    scorer_of,
    steps_to_representative,
)
from onefold.search.reports.families import FamilyRow, family_row, first_of
from onefold.search.reports.overrides import OverrideRow, overrides
from onefold.search.reports.rules import RuleRow, rule_row
from onefold.search.reports.times import plain_time
from onefold.search.reports.urls import UrlMark, UrlRow, look_up, marks_of, reported_pages, url_row
from onefold.search.reports.wording import REMEDIES, meaning, sentence
from onefold.search.results import LISTED_DUPLICATES
from onefold.store.reasons import Exclusion, Failure, UrlState
from onefold.store.records import REFUSED_HEADER, Page
from onefold.store.tables import Tables

CAPTURES_SHOWN = 20
_VARIANTS_SHOWN = 10
_TRAIL_SHOWN = 20
_NEARBY_SHOWN = 5
_NEARBY_SEARCHED = 100_000


class CaptureRow(Struct):
    time: str  # ISO 8601, UTC
    status: int | None
    size: int
    digest: str | None  # SHA-1 of the payload
    failure: str | None
    imported: bool


class Why(UrlRow):
    """The URL's row and its story. The state of a URL that the crawl never met is "unknown"."""

    summary: str = ""
    advice: str | None = None
    found_by: str | None = None
    depth: int | None = None
    trail: list[str] = field(default_factory=list)  # the pages that led to it, the seed first
    redirect_chain: list[Hop] = field(default_factory=list)
    checksum_id: str | None = None
    target_id: str | None = None
    predictive_id: str | None = None
    cluster_size: int = 0
    duplicates: list[DuplicateRow] = field(default_factory=list)  # the first few, for a representative
    evidence: list[Step] = field(default_factory=list)  # from this URL to the representative
    chosen_by: str | None = None  # what put the representative ahead of it; a key of CHOSEN_BY
    chosen_because: str | None = None  # the evidence that put it ahead of the runner-up
    score: Score | None = None
    representative_score: Score | None = None
    rule: RuleRow | None = None
    overrides: list[OverrideRow] = field(default_factory=list)
    captures: list[CaptureRow] = field(default_factory=list)  # the latest first
    listing: bool = False  # It is a list whose items all have pages of their own.
    editions: list[str] = field(default_factory=list)  # The editions of its document, the current one first.
    variants: FamilyRow | None = None  # its family, with the first few members
    capture_count: int = 0
    refused: list[str] = field(default_factory=list)  # the requests that its scripts were not allowed
    nearby: list[str] = field(default_factory=list)  # for an unknown URL, the known ones most like it


def why(tables: Tables, typed: str) -> Why:
    """Raises UsageError if `typed` is no URL."""
    number = look_up(tables, typed)
    if not number:
        return _unknown(tables, parse_url(typed))
    page = tables.pages[number]
    ids = identities(tables, number)
    rule = tables.rules.get(page.rule) if page.rule else None
    story = Why(
        **structs.asdict(url_row(tables, number, page)),
        found_by=page.found_by,
        depth=page.depth,
        trail=_trail(tables, page),
        redirect_chain=hops_from(tables, number, page),
        checksum_id=ids.checksum,
        target_id=ids.target,
        predictive_id=ids.predictive,
        rule=rule_row(tables, rule) if rule else None,
        overrides=overrides(tables, [page.url]),
        captures=_captures(tables, page),
        capture_count=sum(1 for _ in tables.history(page)),
        refused=_refused(tables, page),
    )
    if story.family:
        story.variants = family_row(tables, story.family, slice(_VARIANTS_SHOWN))
    if story.cluster:
        members, scorer = tables.clusters[story.cluster].members, scorer_of(tables)
        story.cluster_size = len(members)
        if number == members[0]:
            story.duplicates = duplicates_among(tables, members[1 : LISTED_DUPLICATES + 1])
        story.evidence = steps_to_representative(tables, number)
        story.chosen_by = choices(tables, story.cluster)[number]
        story.chosen_because = evidence(tables, story.cluster) or None
        story.listing = bool(page.seen and page.seen.is_listing)
        story.editions = [tables.pages[first_of(tables, each)].url for each in editions(tables, number)]
        story.score = score_of(scorer, number, page)
        story.representative_score = score_of(scorer, members[0], tables.pages[members[0]])
    story.summary, story.advice = _summary(tables, story, number, page), _advice(story, page.failure)
    end = destination(tables, number)
    if end and end[0] != number and not story.cluster:
        verb = "redirects to" if story.redirect_chain else "is predicted to equal"
        story.summary = f"It {verb} {end[1].url} and shares its fate. {story.summary}"
    if UrlMark.STALE in marks_of(tables, page, story.state):
        story.summary += (
            f" That is from an earlier answer. Last time, {meaning(UrlState.FAILED, page.failure)}."
        )
        story.detail = page.detail or story.detail
    if not find_url(tables, typed):
        story.summary = f"The crawl knows that address as {page.url}. {story.summary}"
    return story


def _summary(tables: Tables, story: Why, number: int, page: Page) -> str:
    because = meaning(story.state, story.reason)
    if page.role in ("sitemap", "probe"):
        errand = "a sitemap or feed" if page.role == "sitemap" else "a test of how the site answers"
        return f"This is {errand}, which the crawler asks for but never indexes."
    if story.state == UrlState.DUPLICATE:
        because = folded_because(tables, tables.memberships[number])
        return f"Folded into {story.canonical} on this evidence: {because}."
    if story.state == UrlState.EXCLUDED:
        return f"Not indexed: {because}."
    if story.state == UrlState.FAILED:
        asked = page.last_capture or leads_to(page)
        return f"{'The fetch failed:' if asked else 'It was not asked for: at its host,'} {because}."
    if story.state == UrlState.QUEUED:
        return "Waiting to be folded." if page.seen else "Waiting to be fetched."
    kept = (
        "Indexed" if tables.clusters[story.cluster or ""].searchable else "Kept as an asset, outside search"
    )
    if story.canonical != story.url:
        return f"{kept} beside {story.canonical}, which represents its cluster."
    others = story.cluster_size - 1
    folded = f"represents {others:,} other URL{'s' * (others > 1)}" if others else "has no duplicate"
    variants = story.variants.size - 1 if story.variants else 0
    alike = f", and is one result with {variants:,} variant{'s' * (variants > 1)}" if variants else ""
    return f"{kept}. It {folded}{alike}."


def _advice(story: Why, failure: str | None) -> str | None:
    if failure in (Failure.OUTAGE, Failure.UNCONFIRMED):
        return REMEDIES[Exclusion.OUTAGE]
    if story.state == UrlState.QUEUED:
        return "Run `onefold crawl` to go on."
    if story.state == UrlState.FAILED:
        return "Run `onefold crawl --refresh` to ask again."
    if story.reason == Exclusion.TRAP and story.rule:
        return f"To fetch it, run `onefold rules --off {story.rule.id}` and crawl again."
    return REMEDIES.get(story.reason or "")


def _trail(tables: Tables, page: Page) -> list[str]:
    trail: dict[int, str] = {}
    while page.found_on and page.found_on not in trail and len(trail) < _TRAIL_SHOWN:
        number, page = page.found_on, tables.pages[page.found_on]
        trail[number] = page.url
    return list(reversed(trail.values()))


def _refused(tables: Tables, page: Page) -> list[str]:
    if not (page.seen and page.seen.rendered):
        return []
    return [
        value for name, value in tables.captures[page.seen.capture].headers if name.lower() == REFUSED_HEADER
    ]


def _captures(tables: Tables, page: Page) -> list[CaptureRow]:
    # An import may store captures out of order.
    history = (capture for _, capture in tables.history(page))
    latest = heapq.nlargest(CAPTURES_SHOWN, history, key=lambda capture: capture.time)
    return [
        CaptureRow(
            time=plain_time(capture.time),
            status=capture.status or None,
            size=capture.size,
            digest=capture.digest.hex() or None,
            failure=capture.failure,
            imported=capture.imported,
        )
        for capture in latest
    ]


def _unknown(tables: Tables, url: str) -> Why:
    site = site_of(url)
    searched = (page.url for _, page in islice(reported_pages(tables), _NEARBY_SEARCHED))
    neighbours = [other for other in searched if site in other and site_of(other) == site]
    wanted = _trigrams(url)

    def likeness(other: str) -> float:
        theirs = _trigrams(other)
        return len(wanted & theirs) / len(wanted | theirs)

    cause = "no fetched page links to it" if neighbours else f"it knows nothing on {host_of(url)}"
    return Why(
        url=url,
        state="unknown",
        summary=sentence(f"the crawl never met this URL: {cause}"),
        advice="To fetch it, give it to `onefold crawl` as a seed.",
        nearby=heapq.nlargest(_NEARBY_SHOWN, neighbours, likeness),
    )


def _trigrams(url: str) -> set[str]:
    path = f"  {url.split('/', 3)[-1][:200].lower()} "
    return {path[at : at + 3] for at in range(len(path) - 2)}
