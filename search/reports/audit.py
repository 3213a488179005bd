"""What a site's owner should fix. It reads every URL, so cache it by `tables.version`."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec import Struct

from onefold.dedup.clusters.explanations import choice
from onefold.dedup.states import redirect_chain, state_of
from onefold.dedup.urls.keys import host_of
from onefold.search.reports.urls import reported_pages
from onefold.search.reports.wording import CHOSEN_BY, FOLDED, meaning, sentence
from onefold.store.records import Page
from onefold.store.tables import Tables

KINDS = {
    "broken-link": "Broken links",
    "redirect-loop": "Redirect loops",
    "redirect-chain": "Redirect chains",
    "www-and-bare": "www and the bare host both serve pages",
    "canonical-overruled": "Canonicals that were overruled",
    "no-canonical": "Duplicates with no rel=canonical",
    "needs-javascript": "Pages that are empty without JavaScript",
}
"""Each kind's heading, the most urgent first."""

_TURNED_AWAY = ("http-401", "http-429")  # these say nothing against the link


class Finding(Struct):
    kind: str
    url: str
    detail: str
    target: str | None = None  # the URL that it should name, or does
    chain: list[str] = []  # of redirects
    sources: list[str] = []  # the pages that link to it


def audit(tables: Tables) -> list[Finding]:
    """In the order of `KINDS`."""
    findings: list[Finding] = []
    linked: dict[int, Finding] = {}  # findings that want their sources
    leads_to: dict[int, int] = {}
    serving: dict[str, str] = {}
    chosen_by = cache(partial(choice, tables))  # it costs as much as the cluster is large
    for number, page in reported_pages(tables):
        state, reason = state_of(tables, number, page)
        if page.seen and page.seen.redirect:
            chain = redirect_chain(tables, number)
            leads_to[number] = chain[-1]
            if finding := _bad_redirect(tables, page, chain):
                linked[number] = finding
        elif (state == "failed" and reason not in _TURNED_AWAY) or reason in ("gone", "soft-404"):
            linked[number] = Finding("broken-link", page.url, sentence(meaning(state, reason)))
        elif page.seen and page.role == "page" and state in ("canonical", "duplicate"):
            serving.setdefault(host_of(page.url), page.url)
            if finding := _bad_declaration(tables, number, page, chosen_by):
                findings.append(finding)
        elif page.seen and reason == "empty" and "JavaScript" in (page.seen.detail or ""):
            findings.append(Finding("needs-javascript", page.url, "It has no text until a script has run."))
    _add_sources(tables, linked, leads_to)
    # A page that nothing leads to any more is no broken link.
    findings += (each for each in linked.values() if each.sources or each.kind != "broken-link")
    findings += _twice_served(serving)
    order = list(KINDS)
    return sorted(findings, key=lambda finding: (order.index(finding.kind), -len(finding.sources)))


def count_by_kind(findings: list[Finding]) -> dict[str, int]:
    counts = dict.fromkeys(KINDS, 0)
    for finding in findings:
        counts[finding.kind] += 1
    return {kind: count for kind, count in counts.items() if count}


def _bad_redirect(tables: Tables, page: Page, chain: list[int]) -> Finding | None:
    before = tables.pages[page.found_on].seen if page.found_by == "redirect" else None
    if before and before.redirect == chain[0]:
        return None  # it is reported as part of the longer chain
    pages = [tables.pages[number] for number in chain]
    urls, last = [each.url for each in pages], pages[-1].seen
    if last and last.redirect in chain:
        return Finding("redirect-loop", page.url, "Its redirects never reach a page.", chain=urls)
    if len(chain) > 2:
        detail = f"It takes {len(chain) - 1} redirects, not one."
        return Finding("redirect-chain", page.url, detail, urls[-1], urls)
    return None


def _bad_declaration(
    tables: Tables, number: int, page: Page, chosen_by: Callable[[str], str]
) -> Finding | None:
    membership = tables.memberships.get(number)
    if not (membership and page.seen):
        return None
    representative = tables.pages[membership.representative].url
    if not page.seen.declared:
        if membership.reason is None:
            return None
        detail = f"It is a duplicate ({FOLDED[membership.reason]}) and names no canonical."
        return Finding("no-canonical", page.url, detail, representative)
    named = redirect_chain(tables, page.seen.declared)[-1]
    state, why_not = state_of(tables, named, tables.pages[named])
    if named == membership.representative or state == "queued":
        return None
    theirs = tables.memberships.get(named)
    if theirs and theirs.cluster == membership.cluster:
        because = CHOSEN_BY[chosen_by(membership.cluster)]
        detail = f"{representative} represents the page instead: {because}."
    elif theirs:
        detail = "The canonical that it names is another page, so both are kept."
    else:
        detail = f"The canonical that it names is not indexed: {meaning(state, why_not)}."
    return Finding("canonical-overruled", page.url, detail, tables.pages[page.seen.declared].url)


def _add_sources(tables: Tables, linked: dict[int, Finding], leads_to: dict[int, int]) -> None:
    """The store keeps links by their source, so all are read once."""
    aliases = {
        number: final for number, final in leads_to.items() if final in linked and final not in leads_to
    }
    wanted = linked.keys() | aliases.keys()
    if not wanted:
        return
    for source in tables.links.keys():  # noqa: SIM118
        if targets := wanted.intersection(tables.link_targets(source)):
            url = tables.pages[source].url
            for target in (targets & linked.keys()) | {aliases[each] for each in targets & aliases.keys()}:
                linked[target].sources.append(url)
    for number, final in aliases.items():
        if not linked[final].sources:
            linked[final].sources.append(tables.pages[number].url)


def _twice_served(serving: dict[str, str]) -> Iterator[Finding]:
    for host, url in serving.items():
        if other := serving.get(f"www.{host}"):
            detail = f"Both {host} and www.{host} serve pages. Redirect one to the other."
            yield Finding("www-and-bare", url, detail, other)
