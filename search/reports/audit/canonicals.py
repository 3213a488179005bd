"""Findings about which of a page's URLs the site calls its own."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from onefold.dedup.clusters.explanations import choices
from onefold.dedup.states import holds_text, observed, redirect_chain, state_of
from onefold.dedup.urls.clues import part_of
from onefold.dedup.urls.keys import host_of
from onefold.search.reports.audit.findings import Finding
from onefold.search.reports.evidence import folded_because
from onefold.search.reports.urls import Known
from onefold.search.reports.wording import CHOSEN_BY, meaning
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables


def canonical_findings(tables: Tables, known: list[Known], *, explain_choices: bool) -> Iterator[Finding]:
    """Only today's choices of a representative can be explained."""
    serving: dict[str, str] = {}
    chosen_by = cache(partial(choices, tables)) if explain_choices else None  # dear in a large cluster
    for number, page, state, _ in known:
        if state in ("canonical", "duplicate") and holds_text(page) and observed(page).document:
            serving.setdefault(host_of(page.url), page.url)
            if is_own_part(tables, number, page):
                continue
            if finding := _bad_declaration(tables, number, page, chosen_by):
                yield finding
    for host, url in serving.items():
        if other := serving.get(f"www.{host}"):
            yield Finding("www-and-bare", url, f"Both {host} and www.{host} serve pages.", other)


def seen_at(tables: Tables, page: Page) -> Observation | None:
    """A URL that was not fetched is taken to say what its twin says."""
    return page.seen or (tables.pages[page.twin].seen if page.twin else None)


def is_own_part(tables: Tables, number: int, page: Page) -> bool:
    """A later page of comments or of a list is one result with the first, yet rightly its own canonical."""
    best, seen = tables.pages[tables.memberships[number].representative], seen_at(tables, page)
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


def _bad_declaration(
    tables: Tables, number: int, page: Page, chosen_by: Callable[[str], dict[int, str]] | None
) -> Finding | None:
    membership, declared = tables.memberships[number], observed(page).declared
    representative = tables.pages[membership.representative].url
    if not declared:
        if membership.reason is None:
            return None
        detail = f"It is a duplicate ({folded_because(tables, membership)}) and names no canonical."
        return Finding("no-canonical", page.url, detail, representative)
    named = redirect_chain(tables, declared)[-1]
    state, why_not = state_of(tables, named, tables.pages[named])
    if named == membership.representative or state == "queued":
        return None
    theirs = tables.memberships.get(named)
    if theirs and theirs.cluster == membership.cluster:
        because = f": {CHOSEN_BY[chosen_by(membership.cluster)[named]]}" if chosen_by else ""
        detail = f"{representative} represents the page instead{because}."
    elif theirs:
        detail = "The canonical that it names is another page, so both are kept."
    else:
        detail = f"The canonical that it names is not indexed: {meaning(state, why_not)}."
    return Finding("canonical-overruled", page.url, detail, tables.pages[declared].url)
