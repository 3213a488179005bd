"""Stops the URLs of a kind that has used up its allowance, and takes them back when it proves fruitful."""

import heapq
from collections import Counter
from functools import lru_cache

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.lanes import Lane, possible_accounts
from onefold.crawler.frontier.queues import Queues
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.frontier.shapes import month_of, outline_of
from onefold.crawler.messages import Yield
from onefold.crawler.policy.rules import url_hash
from onefold.crawler.policy.traps import LaneKind, counts_as_barren, is_probe
from onefold.dedup.states import holds_text, observed
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, RuleKind, RuleOrigin, RuleState
from onefold.store.records import LaneRecord, Page, Priority, Rule
from onefold.store.views import LinkTables, RuleTables

_PARENTS_CREDITED = 2
_TRIED_AT_A_REFRESH = 5
_LIST = 12  # So many URLs of one outline are a list. Fewer are a page's own views and actions.
_PAGES_REMEMBERED = 4096
_TRAP_KINDS: dict[int, RuleKind] = {
    LaneKind.SHAPE: RuleKind.SHAPE,
    LaneKind.POOL: RuleKind.POOL,
    LaneKind.FAMILY: RuleKind.FAMILY,
}


class Traps:
    def __init__(
        self,
        tables: RuleTables,
        queues: Queues,
        rulebook: Rulebook,
        admission: Admission,
        discovery: Discovery,
        progress: Progress,
        *,
        enabled: bool,
    ) -> None:
        self._tables = tables
        self._queues = queues
        self._rulebook = rulebook
        self._admission = admission
        self._discovery = discovery
        self._enabled = enabled
        self._progress = progress
        self._lists = Lists(tables)
        self._samples: dict[int, Rule] = {}  # The trap that each sampled URL comes from.

    def queue_samples(self) -> None:
        """Queues, for a refresh, a few URLs of each trap that were never tried."""
        pages = self._tables.pages
        for trap in [rule for rule in self._rulebook.rules.values() if rule.origin == RuleOrigin.TRAP]:
            stopped = ((number, pages[number]) for number in self._tables.rule_urls.get(trap.id))
            untried = [(url_hash(page.url), number) for number, page in stopped if page.seen is None]
            for _, number in heapq.nsmallest(_TRIED_AT_A_REFRESH, untried):
                self._samples[number] = trap
                self._rulebook.touch(trap).audits += 1
                self._admission.withdraw(number, page := pages[number])
                self._queues.add(number, page)
                pages.put(number, page)

    def stopping(self, number: int, page: Page, lane: Lane) -> Rule | None:
        """The trap that stops the next URL of a lane, if one does."""
        account = lane.account
        if not (self._enabled and account) or account.allowance > 0 or number in self._samples:
            return None
        if self._is_switched_off(lane, page) or (not _names_an_action(lane) and self._lists.holds(page)):
            return None
        record = account.record
        trap = self._rulebook.trap(_TRAP_KINDS[record.kind], record.host, record.shape, _description(record))
        if is_probe(lane.record, page.url):
            trap.audits += 1
            return None
        record.stopped += 1
        self._queues.touch(account)
        trap.state, trap.support = RuleState.ACTIVE, record.barren_streak
        return trap

    def _is_switched_off(self, lane: Lane, page: Page) -> bool:
        """Whether the user switched off a trap that covers this URL. No other trap may then stop it."""
        if page.priority == Priority.TRAPPED:  # It is queued only if its infinite space is switched off.
            return True
        host, keys = lane.record.host, possible_accounts(lane, page.url)
        traps = (self._rulebook.find_trap(_TRAP_KINDS[key.kind], host, key.shape) for key in keys)
        return any(trap and trap.off for trap in traps)

    def finish(self, number: int, page: Page, lane: Lane, brought: Yield | None) -> None:
        """Takes in a fetch from a lane. `brought` is None if it gave nothing to read."""
        if brought is None:
            self._queues.finish(lane)
            return
        is_fruitful = brought.new_urls > 0 if brought.is_sitemap else brought.fruitful
        if is_fruitful:
            self._reopen(lane)
            if not brought.is_sitemap:
                self._credit_parents(page)
        self._queues.finish(lane, is_barren=not is_fruitful and self._counts_as_barren(page, lane, brought))
        trap = self._samples.pop(number, None)
        if is_fruitful:
            self._end(trap)
        elif trap:
            # The sampled URL is skipped again, or every refresh would add empty pages to the index.
            self._progress.new -= holds_text(page)
            self._admission.skip(number, page, Exclusion.TRAP, trap=trap)
            self._tables.pages.put(number, page)

    def _counts_as_barren(self, page: Page, lane: Lane, brought: Yield) -> bool:
        """A finite list is read to its end, unless it lists the screens of an action."""
        is_screen = _names_an_action(lane) and (
            brought.copies > 1 or observed(page).excluded == Exclusion.NOINDEX
        )
        is_listed = not is_screen and lane.account is not None and self._lists.holds(page)
        return not is_listed and counts_as_barren(lane.record, brought)

    def _credit_parents(self, page: Page) -> None:
        """Marks the pages that led to a fruitful one as fruitful too, since a listing has no new words
        itself.
        """
        credited = 0
        while page.found_on and credited < _PARENTS_CREDITED:
            number, page = page.found_on, self._tables.pages[page.found_on]
            if page.fruitful:
                return
            transitions.credit(page)
            self._tables.pages.put(number, page)
            self.reopen_lane_of(page)
            self._discovery.offer_stored_links(number, page)
            credited += number in self._tables.links  # A redirect on the way is no listing.

    def reopen_lane_of(self, page: Page) -> None:
        """Ends the streak in the lane of a page that was wrongly counted as barren."""
        self._reopen(self._queues.lane_for(replace(page, seen=None)))

    def _reopen(self, lane: Lane) -> None:
        """Ends a lane's streak of barren pages, and queues again what was stopped."""
        for record in [
            each.record for each in self._queues.end_streak(lane) if each.record.kind in _TRAP_KINDS
        ]:
            self._end(self._rulebook.find_trap(_TRAP_KINDS[record.kind], record.host, record.shape))

    def _end(self, trap: Rule | None) -> None:
        if trap and trap.state == RuleState.ACTIVE and not trap.off:
            self._rulebook.touch(trap).state = RuleState.ENDED
            self._admission.requeue_all_of(trap)


def _names_an_action(lane: Lane) -> bool:
    """Whether a lane's shape has a word as a parameter's value, such as do=edit."""
    return "=" in lane.record.shape


def _description(record: LaneRecord) -> str:
    place, linked = record.host + record.shape.rstrip("?#"), "linked only from pages with nothing new,"
    if record.kind == LaneKind.SHAPE:
        urls = f"URLs like {place}"
    elif record.kind == LaneKind.FAMILY and "?" in record.shape:
        urls = f"Ever new combinations of parameters at {place}"
    elif record.kind == LaneKind.FAMILY:
        urls = f"URLs in ever new directories of {record.host}, {linked}"
    elif "?" in place:
        urls = f"URLs like {place}, {linked}"
    else:
        sort = {"?": " with a query", "#": " with a number"}.get(record.shape[-1], "")
        urls = f"URLs{sort} below {place}, {linked}"
    return f"{urls} brought nothing new {record.barren_streak} times in a row"


class Lists:
    """Tells the URLs that one page lists. They are visibly finite, and so no trap."""

    def __init__(self, tables: LinkTables) -> None:
        self._tables = tables
        self._found_on = lru_cache(_PAGES_REMEMBERED)(self._count_found_on)

    def holds(self, page: Page) -> bool:
        """Whether a URL is in such a list.

        The listing page must be fruitful or linked from one that is, so lists cannot lead on for ever.
        """
        source = self._tables.pages.get(page.found_on)
        if source is None or page.role != "page" or source.role != "page":  # A feed has only the latest.
            return False
        if not source.fruitful and (source.priority < Priority.FRUITFUL or month_of(page.url)):
            return False
        is_listed = self._found_on(page.found_on)[outline_of(page.url)] >= _LIST
        return is_listed and (source.fruitful or not self._lists_its_own_kind(source, page))

    def _lists_its_own_kind(self, source: Page, page: Page) -> bool:
        """Whether one of a list only lists more of its kind, as a facet or a catch-all server's page does."""
        place, _, names = outline_of(source.url).partition("?")
        own_place, _, own_names = outline_of(page.url).partition("?")
        is_alike = place == own_place and set(names.split("&")) <= set(own_names.split("&"))
        return is_alike and self._found_on(source.found_on)[outline_of(source.url)] >= _LIST

    def _count_found_on(self, source: int) -> Counter[str]:
        linked = (self._tables.pages[target] for target in self._tables.link_targets(source))
        return Counter(outline_of(page.url) for page in linked if page.found_on == source)
