"""Keeps the history: a crawl or import marks a baseline, and ends by recording what has changed since."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from itertools import takewhile

from msgspec import Struct

from onefold.search.reports.audit.survey import audit
from onefold.search.reports.history.events import cluster_events, page_events
from onefold.search.reports.history.findings import finding_events
from onefold.search.reports.history.kinds import ChangeKind, event_key, time_of
from onefold.store.findings import Event
from onefold.store.progress import Command, Ending, Progress
from onefold.store.records import Page
from onefold.store.tables import Tables

FETCHING_COMMANDS = (Command.CRAWL, Command.IMPORT)
KEPT_DAYS = 90
_AUDITED_AT_ONCE = 5000  # A folder of up to so many pages is audited after every run, in a few seconds.
_AUDITED_FOR_A_REQUEST = 20  # Auditing so many pages takes about as long as fetching one.


class HistoryState(Struct):
    """What the history remembers between runs. Times are in microseconds since 1970."""

    latest: int = 0  # The start of the latest run that changed anything, or of the first run that it resumed.
    last_written: int = 0
    is_open: bool = False  # a run has marked a baseline, and has not recorded its changes
    goes_on: bool = False  # the run at `latest` left URLs in the queue
    knows_findings: bool = False
    requests: int = 0  # Requests since the last audit, without those of the first crawl.
    has_new_answers: bool = False  # Some URL has answered differently since the last audit.
    is_first: bool = False  # the open run began with an empty folder
    last_private: int = 0  # The latest run whose changes may tell of a private page, or 0.


def history_state(tables: Tables) -> HistoryState:
    return tables.recall("history", HistoryState) or HistoryState()


def take_baseline(tables: Tables, run: Progress) -> None:
    """Marks the baseline. After a killed run the old one stays, so that no change goes unreported."""
    state = history_state(tables)
    if run.command not in FETCHING_COMMANDS or state.is_open:
        return
    tables.mark_baseline()
    state.is_open, state.is_first = True, not len(tables.memberships)
    tables.remember("history", state)
    if _can_afford_audit(tables, state):
        learn_findings(tables)


def learn_findings(tables: Tables) -> None:
    """Notes the findings that later ones are compared with. A first crawl leaves this to the next run."""
    state = history_state(tables)
    if not (state.knows_findings or state.is_first):
        deque(finding_events(tables, audit(tables)), maxlen=0)
        state.knows_findings, state.requests = True, 0
        tables.remember("history", state)


def _can_afford_audit(tables: Tables, state: HistoryState) -> bool:
    """Whether an audit is in proportion.

    It reads the whole folder, so on a large one it waits until runs have made enough requests.
    """
    return len(tables.filings) <= max(_AUDITED_AT_ONCE, state.requests * _AUDITED_FOR_A_REQUEST)


def record_changes(tables: Tables, run: Progress, *, only_pages: bool = False) -> Counter[ChangeKind]:
    """Writes the changes since the baseline into the history, and returns their number by kind."""
    state, counts = history_state(tables), Counter[ChangeKind]()
    when = max(int(run.started * 1e6), state.last_written + 1)  # The clock may have been set back.

    def write(events: Iterable[tuple[ChangeKind, Event]]) -> None:
        for kind, event in events:
            tables.history_events.put(event_key(kind, when, counts[kind]), event)
            counts[kind] += 1

    for kind, event, earlier_text in page_events(tables):
        write([(kind, event)])
        if earlier_text:
            tables.earlier_texts.put(event.number, (when, earlier_text))
        elif kind == ChangeKind.NEW:
            tables.earlier_texts.delete(event.number)
    write(() if only_pages else cluster_events(tables))
    state.requests += 0 if state.is_first else run.fetched + run.links_checked
    if state.knows_findings and not state.has_new_answers:
        state.has_new_answers = bool(run.links_checked) or _has_new_answers(tables)
    if state.has_new_answers and _can_afford_audit(tables, state) and run.ended != Ending.INTERRUPTED:
        write(finding_events(tables, audit(tables)))
        state.requests, state.has_new_answers = 0, False
    if counts:
        state.latest, state.last_written = state.latest if state.goes_on else when, when
        oldest_kept = min(when - KEPT_DAYS * 86_400 * 10**6, state.latest)
        _forget_before(tables, oldest_kept)
        if tables.holds_private or any(page.private for page in tables.pages.replaced_values()):
            state.last_private = when
        elif state.last_private < oldest_kept:
            state.last_private = 0
    state.is_open = False
    state.goes_on = run.ended in (Ending.MAX_PAGES, Ending.INTERRUPTED) and (state.goes_on or bool(counts))
    tables.remember("history", state)
    return counts


def _has_new_answers(tables: Tables) -> bool:
    now, earlier = tables.pages, tables.at_baseline().pages
    return any(_answer_of(earlier.get(number)) != _answer_of(now[number]) for number in now.changed_keys())


def _answer_of(page: Page | None) -> object:
    seen = page and page.seen
    return page and (page.failure, page.skipped, seen and (seen.status, seen.checksum, seen.redirect))


def _forget_before(tables: Tables, limit: int) -> None:
    for kind in ChangeKind:
        first = event_key(kind, 0)
        keys = tables.history_events.keys(first, prefix=first[:1])
        for key in takewhile(lambda key: time_of(key) < limit, keys):
            number = tables.history_events[key].number
            tables.history_events.delete(key)
            if (text := tables.earlier_texts.get(number)) and text[0] < limit:
                tables.earlier_texts.delete(number)


def record_older_run(tables: Tables) -> None:
    """Records the last run of a format 2 folder, which kept only that run's baseline.

    Call it before the migration discards that.
    """
    if started := tables.recall("baseline", float):
        record_changes(tables, Progress(Command.CRAWL, started), only_pages=True)
        tables.remember("baseline", 0.0)


def forget_history(tables: Tables, is_forgotten: Callable[[str], bool]) -> None:
    """Removes all that the history holds of some URLs, whose pages must still be in the store."""

    def is_about_one(event: Event) -> bool:
        if event.finding:
            return any(map(is_forgotten, filter(None, (event.url, event.source))))
        return any(is_forgotten(tables.pages[number].url) for number in (event.number, *event.others))

    for key, event in tables.history_events.items():
        if is_about_one(event):
            tables.history_events.delete(key)
    for number in tables.earlier_texts.keys():  # noqa: SIM118
        if is_forgotten(tables.pages[number].url):
            tables.earlier_texts.delete(number)
    for name, finding in tables.open_findings.items():
        if any(map(is_forgotten, finding.urls)):
            tables.open_findings.delete(name)
