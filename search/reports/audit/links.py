"""Findings about where links and sitemap entries lead."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from onefold.dedup.states import destination, redirect_chain
from onefold.search.reports.audit.canonicals import is_own_part
from onefold.search.reports.audit.findings import Finding
from onefold.search.reports.audit.outcomes import is_broken
from onefold.search.reports.evidence import folded_because
from onefold.search.reports.urls import Known
from onefold.search.reports.wording import meaning, sentence
from onefold.store.lmdb.packing import unpack
from onefold.store.records import LinkFlag, Page
from onefold.store.tables import Tables

_MOST_HOPS = 20


@dataclass
class _Sources:
    """What leads to the URLs that were asked about."""

    pages: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # with the text
    sitemaps: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    linked: set[int] = field(default_factory=set)  # every URL that a page links to


def link_findings(tables: Tables, known: list[Known], *, is_finished: bool) -> Iterator[Finding]:
    faults = {each.number: fault for each in known if (fault := _fault(tables, each))}
    sources = _read_sources(tables, set(faults))
    orphans = _orphans(tables, known, sources) if is_finished and sources.sitemaps else set()
    for each in known:
        fault = faults.get(each.number)
        if sitemaps := sources.sitemaps.get(each.number):
            if finding := _entry_fault(tables, each, fault):
                finding.sources = sitemaps
                yield finding
            elif each.number in orphans:
                yield Finding("orphan", each.page.url, "No crawled page links to it.", sources=sitemaps)
        links = sources.pages.get(each.number, {})
        # A bad redirect is one whoever follows it, but a later hop is part of the first one's finding.
        starts_a_chain = each.page.found_by != "redirect"
        if fault and (links or (starts_a_chain and fault.kind in ("redirect-loop", "redirect-chain"))):
            fault.sources, fault.anchors = list(links), list(links.values())
            yield fault


def _fault(tables: Tables, known: Known) -> Finding | None:
    """What is wrong with a link to this URL."""
    number, page, state, reason = known
    redirects = bool(page.seen and page.seen.redirect)
    if not redirects and state in ("canonical", "duplicate", "queued"):
        return None
    chain = _chain(tables, page) if redirects else []
    if (end := destination(tables, number)) is None:
        if any(_is_scripted(tables.pages[hop]) for hop in redirect_chain(tables, number)):
            detail = "Its redirects go round in a circle until a script has set a cookie."
            return Finding("needs-browser", page.url, detail, chain=chain)
        return Finding("redirect-loop", page.url, "Its redirects never reach a page.", chain=chain)
    target = end[1].url if end[0] != number else None
    if is_broken(end[1], state, reason):
        if _is_scripted(end[1]):
            detail = "It ends in status 404, with a page that is empty until a script has run."
            return Finding("needs-browser", page.url, detail, target, chain)
        fate = meaning(state, reason)
        detail = f"It redirects to a URL that fails: {fate}." if chain else sentence(fate)
        return Finding("broken-link", page.url, detail, target, chain)
    if len(chain) > 2:
        detail = (
            f"It takes {len(chain) - 1} redirects{', not one' if len(chain) <= _MOST_HOPS else ' or more'}."
        )
        return Finding("redirect-chain", page.url, detail, target, chain)
    # A redirect to a sign-in page or to another site is what such a link is for.
    if page.seen and chain and state == "duplicate":
        detail = f"It redirects with status {page.seen.status}."
        return Finding("redirected-link", page.url, detail, chain[-1], chain)
    return None


def _is_scripted(page: Page) -> bool:
    return bool(page.seen and page.seen.scripted)


def _chain(tables: Tables, page: Page) -> list[str]:
    """The URL and those that it redirects through, as far as a browser would go."""
    chain = [page.url]
    while page.seen and page.seen.redirect and len(chain) <= _MOST_HOPS and page.url not in chain[:-1]:
        page = tables.pages[page.seen.redirect]
        chain.append(page.url)
    return chain


def _entry_fault(tables: Tables, known: Known, fault: Finding | None) -> Finding | None:
    number, page, state, reason = known
    if fault and fault.kind in ("broken-link", "redirect-loop", "needs-browser"):  # it is for crawlers
        return Finding("sitemap-broken", page.url, fault.detail, fault.target, fault.chain)
    if page.seen and page.seen.redirect:
        chain = _chain(tables, page)
        return Finding("sitemap-redirect", page.url, "It is listed, but redirects.", chain[-1], chain)
    if state == "duplicate" and not is_own_part(tables, number, page):
        member = tables.memberships[number]
        detail = f"It is listed, but is a duplicate ({folded_because(tables, member)})."
        return Finding("sitemap-duplicate", page.url, detail, tables.pages[member.representative].url)
    if reason in ("noindex", "robots"):
        return Finding("sitemap-excluded", page.url, f"It is listed, but {meaning(state, reason)}.")
    return None


def _orphans(tables: Tables, known: list[Known], sources: _Sources) -> set[int]:
    """The canonicals of the clusters that hold no seed, and that no page links to."""
    entered = (each.number for each in known if each.number in sources.linked or each.page.found_by == "seed")
    reached = {place.cluster for place in map(tables.memberships.get, entered) if place}
    canonicals = (each.number for each in known if each.state == "canonical")
    return {number for number in canonicals if tables.memberships[number].cluster not in reached}


def _read_sources(tables: Tables, wanted: set[int]) -> _Sources:
    """The store keeps links by their source, so all are read once."""
    sources = _Sources()
    for number, links in tables.links.items():
        page, targets = tables.pages[number], tables.link_targets(number)
        if links.flags[0] & (LinkFlag.LISTED | LinkFlag.SITEMAP) and _is_sitemap(page):
            for target in targets:
                sources.sitemaps[target].append(page.url)
            continue
        if page.role != "sitemap":
            sources.linked.update(targets)
        if not wanted.isdisjoint(targets):
            texts = unpack(links.anchors).decode(errors="replace").split("\n")
            for target, text in zip(targets, texts, strict=False):
                if target in wanted:
                    sources.pages[target][page.url] = text
    return sources


def _is_sitemap(page: Page) -> bool:
    """Rather than a feed or a page."""
    if page.seen is None or page.seen.document:
        return False
    return page.found_by != "link" or "sitemap" in page.url
