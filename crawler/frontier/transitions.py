"""A page's life: every change to a `Page` is one of these functions. The caller stores the page.

docs/architecture.md has a table of the stages.
"""

from onefold.crawler.frontier.leads import Lead
from onefold.crawler.policy.recheck import next_interval
from onefold.crawler.settings import Recrawl
from onefold.store.reasons import Exclusion, FoundBy
from onefold.store.records import Observation, Page, Priority, Role, Rule, Stage

# What is known of the way to it.


def discover(url: str, lead: Lead) -> Page:
    page = Page(url, lead.depth, lead.found_on, lead.found_by, lead.role, lead.priority, hops=lead.hops)
    page.in_sitemap = lead.priority == Priority.LISTED
    page.alternate, page.unsafe = lead.found_by == FoundBy.ALTERNATE, lead.unsafe
    return page


def is_unfetched(page: Page) -> bool:
    return page.seen is None and page.stage != Stage.DONE


def awaits_a_lead(page: Page) -> bool:
    """Whether a URL is skipped until something leads to it anew."""
    return page.skipped in (Exclusion.OUTAGE, Exclusion.DROPPED)


def improve(page: Page, lead: Lead) -> bool:
    """Gives a known URL whatever is better about this lead than the earlier ones. False if nothing is."""
    nearer = lead.depth < page.depth and lead.priority > Priority.NOFOLLOW
    listed = lead.priority == Priority.LISTED and not page.in_sitemap
    alternate = lead.found_by == FoundBy.ALTERNATE and not page.alternate
    fewer_hops = lead.hops < page.hops and lead.role == "page" and is_unfetched(page)
    recast = page.role != lead.role and page.skipped == Exclusion.SCOPE and is_unfetched(page)
    unsafe = lead.unsafe and not page.unsafe
    is_better = nearer or listed or alternate or fewer_hops or recast or lead.priority > page.priority
    if not (is_better or unsafe or page.lapsed or awaits_a_lead(page)):
        return False
    if page.priority <= Priority.TRAPPED < lead.priority or lead.found_by == FoundBy.SEED:
        page.found_on, page.found_by = lead.found_on, lead.found_by
    if nearer:
        page.depth = lead.depth
    if fewer_hops:
        page.hops = lead.hops
    if recast:
        page.role = lead.role
    page.priority = max(page.priority, lead.priority)
    page.in_sitemap |= listed
    page.alternate |= alternate
    page.unsafe |= unsafe
    return True


def hide(page: Page) -> None:
    """Only private pages lead to it."""
    page.no_public_lead = True


def note_public_lead(page: Page) -> None:
    page.no_public_lead = False


def unseed(page: Page) -> None:
    """The owner has dropped it as a seed."""
    page.depth, page.priority = max(page.depth, 1), Priority.BARREN


def lift_nofollow(page: Page, found_on: Page) -> None:
    """`obey_nofollow` has been switched off."""
    page.priority = Priority.FRUITFUL if found_on.fruitful else Priority.BARREN


def recast(page: Page, role: Role) -> None:
    """An archive holds it in another role."""
    page.role = role


def force(page: Page, *, forced: bool = True) -> None:
    """A refresh, `--verify` or an override wants it fetched, whatever the rules say."""
    page.forced = forced


def respell(page: Page, url: str) -> None:
    """Takes the spelling that a redirect gave the same URL, and forces a fetch of it."""
    page.url, page.forced = url, True


# Its stage. Each stage is entered from QUEUED, so a page is first reopened.


def reopen(page: Page) -> None:
    page.stage, page.skipped, page.rule, page.twin = Stage.QUEUED, None, None, 0
    page.failure = page.detail = None
    page.lapsed = False


def move(page: Page, lane: int) -> None:
    """It enters a lane, is taken for a request, or is set aside for later."""
    page.lane = lane


def skip(
    page: Page,
    reason: Exclusion,
    detail: str | None = None,
    trap: Rule | None = None,
    failure: str | None = None,
) -> None:
    page.stage, page.skipped, page.detail, page.failure = Stage.SKIPPED, reason, detail, failure
    if trap:
        page.rule = trap.id


def predict(page: Page, twin: int, rule: Rule) -> None:
    page.stage, page.twin, page.rule = Stage.PREDICTED, twin, rule.id


def finish(page: Page, failure: str | None = None, detail: str | None = None) -> None:
    """Marks a URL as done for this run. With a `failure`, the last request told nothing about the page."""
    page.stage, page.failure, page.detail = Stage.DONE, failure, detail


# Its requests.


def capture(page: Page, number: int) -> None:
    page.last_capture = number


def note_credentials(page: Page, *, sent: bool) -> None:
    page.credentials_sent = sent


def note_sign_in_wall(page: Page, *, walled: bool) -> None:
    page.behind_sign_in = walled


def count_attempt(page: Page) -> None:
    """A request failed in a way that is worth a retry."""
    page.attempts += 1


def forget_attempts(page: Page) -> None:
    page.attempts = 0


def observe(page: Page, seen: Observation) -> None:
    """It gave a conclusive answer."""
    page.seen = seen
    page.refused &= seen.status >= 400


def unobserve(page: Page) -> None:
    """Forgets a first answer that turned out to be a firewall's challenge."""
    page.seen, page.fruitful, page.checked, page.interval = None, False, 0.0, 0.0


def refuse(page: Page, *, refused: bool = True) -> None:
    """It answered with a 4xx such as 403, which counts only the second time in a row."""
    page.refused = refused


def credit(page: Page) -> None:
    """Marks a page as fruitful: it brought something new, or led to a page that did."""
    page.fruitful = True


def note_check(page: Page, time: float, settings: Recrawl, *, changed: bool) -> None:
    schedule(page, time, next_interval(page.interval, settings, changed=changed))


def schedule(page: Page, checked: float, interval: float) -> None:
    page.checked, page.interval, page.failures = checked, interval, 0


def postpone(page: Page, time: float) -> None:
    """A rule has predicted it."""
    page.postponed = time


def count_failure(page: Page, time: float) -> None:
    """A run has used up its tries for it."""
    page.postponed, page.failures = time, page.failures + 1


def note_lastmod(page: Page, date: float, *, idle: int) -> None:
    """`idle` counts how often in a row the date moved while the page stayed the same."""
    page.lastmod, page.idle_lastmods = date, idle


def lapse(page: Page) -> None:
    """It is dead and nothing links to it, so it is no longer rechecked."""
    page.lapsed = True
