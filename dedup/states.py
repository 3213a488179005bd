"""Every URL's state and reason, read from the store."""

from onefold.store.clusters import Family, FamilyMember
from onefold.store.reasons import Exclusion, Failure, UrlState
from onefold.store.records import Observation, Page, Stage
from onefold.store.tables import Tables
from onefold.store.views import Urls


def holds_text(page: Page) -> bool:
    """Whether the URL itself serves content that takes part in clusters."""
    seen = page.seen
    if seen is None or page.stage in (Stage.SKIPPED, Stage.PREDICTED) or page.role in ("sitemap", "probe"):
        return False
    return bool(seen.text) and not (seen.redirect or seen.excluded or seen.failure)


def has_words(page: Page) -> bool:
    """Whether it holds text that was read, unlike an asset, whose "text" is its bytes."""
    return holds_text(page) and bool(observed(page).document)


def observed(page: Page) -> Observation:
    """The observation of a page that is known to have one."""
    assert page.seen is not None
    return page.seen


def leads_to(page: Page) -> int:
    """The URL that this one stands for, by prediction or redirect; 0 if none."""
    if page.stage == Stage.SKIPPED:
        return 0
    if page.stage == Stage.PREDICTED:
        return page.twin
    return page.seen.redirect if page.seen else 0


def redirect_chain(tables: Urls, number: int) -> list[int]:
    """From a URL to its final target. A loop ends with the first URL that comes again."""
    chain, visited = [number], {number}
    while (seen := tables.pages[chain[-1]].seen) and seen.redirect:
        chain.append(seen.redirect)
        if seen.redirect in visited:
            break
        visited.add(seen.redirect)
    return chain


def goes_in_a_circle(tables: Urls, number: int, hops: int) -> bool:
    """Like `destination` giving None, but it walks only so many hops, since a crawl asks at each redirect."""
    visited: set[int] = set()
    while number and number not in visited and len(visited) <= hops:
        visited.add(number)
        number = leads_to(tables.pages[number])
    return number in visited


def destination(tables: Urls, number: int) -> tuple[int, Page] | None:
    """Where redirects and predictions finally lead from a URL; None if they go round in a circle."""
    ends, page = tables.pages.chain_ends, tables.pages[number]
    visited: set[int] = set()
    while number and (following := leads_to(page)):
        visited.add(number)
        number = 0 if following in visited else ends.get(following, following)
        page = tables.pages[number] if number else page
    if len(visited) > 1:
        ends.update(dict.fromkeys(visited, number))
    return (number, page) if number else None


def page_behind(tables: Urls, number: int) -> tuple[int, Page] | None:
    """The destination, if it holds text."""
    end = destination(tables, number)
    return end if end and holds_text(end[1]) else None


def canonical_of(tables: Urls, page: Page) -> int:
    """The page that this one's rel=canonical leads to; 0 if none."""
    end = page_behind(tables, declared) if (declared := observed(page).declared) else None
    return end[0] if end else 0


def _changes_privacy(tables: Urls, page: Page) -> bool:
    """Whether it leads from a private URL to a public one or back. No cluster does. It must be in no loop."""
    is_private = page.private
    while page.private == is_private and (number := leads_to(page)):
        page = tables.pages[number]
    return page.private != is_private


def family_of(tables: Tables, number: int) -> tuple[str, Family] | None:
    """The id and the members of the family that a URL's cluster is in."""
    membership = tables.memberships.get(number)
    name = tables.clusters[membership.cluster].family if membership else ""
    return (name, tables.families[name]) if name else None


def editions(tables: Tables, number: int) -> list[FamilyMember]:
    """All editions of a page, its own among them, the current one first. Empty if it has no other."""
    found = family_of(tables, number)
    dated = [member for member in found[1].members if member.editions] if found else []
    return dated if any(member.cluster == tables.memberships[number].cluster for member in dated) else []


def state_of(tables: Tables, number: int, page: Page) -> tuple[UrlState, str | None]:
    membership = tables.memberships.get(number)
    if membership is not None:
        return (UrlState.DUPLICATE, membership.reason) if membership.reason else (UrlState.CANONICAL, None)
    if leads_to(page):
        # A redirect or a prediction that reaches no page shares the fate of its target.
        end = destination(tables, number)
        if end is None:
            return UrlState.FAILED, Failure.REDIRECT_LOOP
        if holds_text(end[1]) and len(tables.pages.private) and _changes_privacy(tables, page):
            return UrlState.EXCLUDED, Exclusion.ACCESS
        page = end[1]
    if page.stage == Stage.SKIPPED:
        return (UrlState.FAILED, page.failure) if page.failure else (UrlState.EXCLUDED, page.skipped)
    if page.seen and page.seen.excluded:
        return UrlState.EXCLUDED, page.seen.excluded
    if page.seen and page.seen.failure:
        return UrlState.FAILED, page.seen.failure
    if page.failure and page.stage != Stage.QUEUED:
        return UrlState.FAILED, page.failure
    return UrlState.QUEUED, None  # or fetched a moment ago, and about to be folded
