"""When a run of pages with nothing new makes a trap, and which of its URLs are still fetched as probes."""

import heapq
import math

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.lanes import Kind, Lane, possible_judges
from onefold.crawler.frontier.queues import Queues
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.messages import Yield
from onefold.crawler.policy.rules import url_hash
from onefold.crawler.predict.lists import Lists
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.parameters import PAGING
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, RuleKind, RuleOrigin, RuleState
from onefold.store.records import LaneRecord, Page, Priority, Rule
from onefold.store.views import RuleTables

_PROBE_EVERY = 20
_MOST_PROBES: dict[int, int] = {Kind.POOL: 10, Kind.FAMILY: 5}  # since they may lead to more of their kind
_CHAIN_RUN = 85  # a pool that offers one URL at a time is followed this far, and costs no more than others
_RICH_PLACE = 8  # fruitful pages
_RICH_RUN = 16
_PARENTS_CREDITED = 2
_HARMLESS_COPIES = 4
_TRIED_AT_A_REFRESH = 5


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
        self._samples: dict[int, Rule] = {}  # by URL

    def queue_samples(self) -> None:
        """At a refresh: a few URLs of each trap that were never tried."""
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
        """The trap that stops the next URL of a lane, unless that URL is to be fetched as a probe."""
        judge, trap = lane.judge, self.trap_of(lane)
        if judge is None or trap is None or number in self._samples or self._has_own_tries(lane):
            return None
        if self._is_let_go(lane, page) or (not _names_an_action(lane) and self._lists.holds(page)):
            return None
        self._queues.touch(judge)
        if _takes_probe(judge):
            trap.audits += 1
            return None
        trap.state, trap.support = RuleState.ACTIVE, judge.record.barren_run
        return trap

    def _has_own_tries(self, lane: Lane) -> bool:
        """Whether a pooled shape goes on though its pool has stopped.

        One parameter on a path that has given many real pages often selects another version of them, which
        has few new phrases or none. So has a list's next page, once its other orders have been read.
        """
        shape = lane.record.shape
        has_one_param = "?" in shape and "&" not in shape
        if lane.pool is None or not has_one_param or lane.record.barren_run >= _RICH_RUN:
            return False
        is_paging = PAGING.fullmatch(shape.partition("?")[2]) is not None
        return is_paging or self._queues.fruitful_in_place(lane) >= _RICH_PLACE

    def _is_let_go(self, lane: Lane, page: Page) -> bool:
        """Whether the user switched off a trap of its kind. No other takes that one's place."""
        if page.priority == Priority.TRAPPED:  # it is queued only if its infinite space is switched off
            return True
        host, judges = lane.record.host, possible_judges(lane, page.url)
        return any(
            self._rulebook.is_trap_off(RuleKind[Kind(key.kind).name], host, key.shape) for key in judges
        )

    def trap_of(self, lane: Lane) -> Rule | None:
        """The trap that a lane has turned out to be, unless the user switched it off."""
        judge = lane.judge if self._enabled else None
        if judge is None or judge.record.barren_run < judge.run_limit:
            return None
        record = judge.record
        description = f"{_name(record)} brought nothing new {judge.run_limit} times in a row"
        trap = self._rulebook.trap(RuleKind[Kind(record.kind).name], record.host, record.shape, description)
        return None if trap.off else trap

    def finish(self, number: int, page: Page, lane: Lane, brought: Yield | None) -> None:
        """Takes in a fetch from a lane. `brought` is None if it gave nothing to read."""
        fruitful = _is_fruitful(lane, brought) if brought else None
        if brought and fruitful is False and lane.judge and self._lists.holds(page):
            # A finite list is read to its end, unless it is of an action's screens.
            is_screen = brought.copies > 1 or observed(page).excluded == Exclusion.NOINDEX
            fruitful = False if is_screen and _names_an_action(lane) else None
        if brought and fruitful and not brought.is_sitemap:
            self._credit_parents(page)
        reopened = self._reopen(lane) if fruitful else None
        self._queues.finish(lane, fruitful)
        if reopened:
            self._admission.requeue_all_of(reopened)
        if brought and (trap := self._samples.pop(number, None)) and not fruitful:
            # It goes back, or every refresh would add empty pages to the index and to the next refresh.
            self._progress.new -= holds_text(page)
            self._admission.skip(number, page, Exclusion.TRAP, trap=trap)
            self._tables.pages.put(number, page)

    def _credit_parents(self, page: Page) -> None:
        """A bare listing is worth what it leads to."""
        credited = 0
        while page.found_on and credited < _PARENTS_CREDITED:
            number, page = page.found_on, self._tables.pages[page.found_on]
            if page.fruitful:
                return
            transitions.credit(page)
            self._tables.pages.put(number, page)
            self.reopen_lane_of(page)
            self._discovery.offer_stored_links(number, page)
            credited += number in self._tables.links  # a redirect on the way is no listing

    def reopen_lane_of(self, page: Page) -> None:
        """For a page that was wrongly counted as barren."""
        if reopened := self._reopen(self._queues.lane_for(replace(page, seen=None))):
            self._admission.requeue_all_of(reopened)

    def _reopen(self, lane: Lane) -> Rule | None:
        """Ends a lane's run of barren pages. Returns the trap that has thus proved to be none."""
        trap, reopened = self.trap_of(lane), lane.counted_in
        if trap and self._has_own_tries(lane):
            trap, reopened = None, {lane}  # it was no probe, and says nothing of the pool's other shapes
        if trap and trap.state == RuleState.ACTIVE:
            trap.state = RuleState.ENDED
        for counted in reopened:
            counted.record.barren_run = counted.record.passed = 0
            self._queues.touch(counted)
        return trap


def _is_fruitful(lane: Lane, brought: Yield) -> bool | None:
    """Whether a fetch was fruitful, barren or neither, as far as its lane is concerned."""
    if brought.is_sitemap:
        return brought.new_urls > 0
    if brought.fruitful:
        return True
    if brought.is_redirect:
        return None
    if lane.pool and not lane.pool.record.shape.endswith("?"):
        # Neither a dead end among plain names nor one of a few copies of a page leads on for ever.
        is_dead_end = not brought.new_urls and not lane.pool.record.shape.endswith("#")
        if is_dead_end or 1 < brought.copies <= _HARMLESS_COPIES:
            return None
    return False


def _names_an_action(lane: Lane) -> bool:
    """As do=edit does."""
    return "=" in lane.record.shape


def _name(record: LaneRecord) -> str:
    place = record.host + record.shape.rstrip("?#")
    if record.kind == Kind.SHAPE:
        return f"URLs like {record.host}{record.shape}"
    if record.kind == Kind.FAMILY and record.shape.endswith("?"):
        return f"Ever new combinations of parameters at {place}"
    if record.kind == Kind.FAMILY:
        return f"URLs in ever new directories of {record.host}, linked only from pages with nothing new,"
    sort = {"?": " with a query", "#": " with a number"}.get(record.shape[-1], "")
    return f"URLs{sort} below {place}, linked only from pages with nothing new,"


def _takes_probe(judge: Lane) -> bool:
    """Counts off the next URL of a trap, and says whether it is fetched all the same."""
    record = judge.record
    is_chain = record.kind == Kind.POOL and judge.size == 1 and not record.passed
    if is_chain and record.barren_run < _CHAIN_RUN:
        return True
    record.passed += 1
    probes = record.barren_run - judge.run_limit
    if record.passed < _PROBE_EVERY or probes >= _MOST_PROBES.get(record.kind, math.inf):
        return False
    record.passed = 0
    return True
