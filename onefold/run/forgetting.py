"""Erases pages from a folder, and keeps them from coming back.

The decision is stored first, and every later step can be done twice. So after an interruption, the same
command finishes the job.
"""

from collections.abc import Sequence

from msgspec import Struct

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.forgotten import Forgotten, exactly
from onefold.crawler.messages import Reading, Response
from onefold.crawler.record.reclaiming import drop_unused
from onefold.crawler.record.recorder import Recorder
from onefold.dedup.clusters.detector import DuplicateDetector
from onefold.dedup.states import destination, page_behind
from onefold.dedup.urls.keys import is_bare, seen_key
from onefold.dedup.urls.patterns import Patterns
from onefold.run.crawling.wiring import recorder_of
from onefold.run.folder import Run, open_writer
from onefold.search.reports.history.baseline import forget_history
from onefold.search.reports.urls import look_up
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.overrides import overrides_of
from onefold.store.progress import Command
from onefold.store.reasons import Exclusion
from onefold.store.records import Capture, Observation, Override, Page, Stage
from onefold.store.store import Store
from onefold.store.tables import Tables

_BETWEEN_CHECKPOINTS = 10_000


class Forgetting(Struct):
    """What is to be erased, or was."""

    urls: list[str]  # every known URL that is meant
    pages: int  # those among them of which something is stored
    copies: list[str]  # URLs that are not meant and hold the same page, or once did, so that its text stays


def preview(store: Store, typed: Sequence[str]) -> Forgetting:
    """Says what `forget` would erase. Each of `typed` is a URL or a URL pattern."""
    with store.read() as tables:
        return _survey(tables, _decisions(tables, typed))


def forget(store: Store, typed: Sequence[str]) -> Forgetting:
    """Erases the pages. It needs the writer's lock, and takes about as long as a rebuild."""
    with open_writer(store, Command.FORGET) as run:
        decisions = _decisions(run.tables, typed)
        summary = _survey(run.tables, decisions)
        for decision in decisions:
            store.inbox.leave(decision)
        run.apply_overrides()
        _erase(run)
    store.compact()  # The store's free pages still hold what was deleted.
    return summary


def _decisions(tables: Tables, typed: Sequence[str]) -> list[Override]:
    """Turns what was typed into overrides.

    A repeated one keeps its earlier patterns, since an erased redirect no longer leads anywhere.
    """
    earlier = {each.subjects[0]: each.subjects[1:] for each in overrides_of(tables, "forget")}
    predicted = {
        page.url: end[1].url
        for number, page in tables.pages.items()
        if page.stage == Stage.PREDICTED and (end := destination(tables, number))
    }

    def with_predicted(patterns: list[str]) -> list[str]:
        """Adds the URLs that are predicted to equal an erased page.

        A crawl would fetch them, and bring the text back.
        """
        meant = Forgotten(patterns)
        return patterns + [
            exactly(url) for url, twin in predicted.items() if twin in meant and url not in meant
        ]

    return [
        Override("forget", (each, *(earlier.get(each) or with_predicted(_patterns_for(tables, each)))))
        for each in dict.fromkeys(typed)
    ]


def _patterns_for(tables: Tables, typed: str) -> list[str]:
    """A known URL means itself and the page that it leads to. Anything else is a pattern."""
    if number := _known_url(tables, typed):
        url, end = tables.pages[number].url, page_behind(tables, number)
        return [exactly(url), *([exactly(end[1].url)] if end and end[0] != number else [])]
    if not Patterns([typed]):
        raise UsageError(f"{typed!r} names no URL. Give a URL, or a pattern such as example.com/drafts/.")
    meant = Forgotten([typed])
    if not any(page.url in meant for page in tables.pages.values()):
        raise OnefoldError(f"No known URL matches {typed}, so nothing was erased. `onefold urls` lists them.")
    return [typed]


def _known_url(tables: Tables, typed: str) -> int:
    try:
        is_pattern = typed.startswith("/") or (is_bare(typed) and (typed.endswith("/") or "/" not in typed))
        return 0 if is_pattern else look_up(tables, typed)
    except UsageError:
        return 0


def _survey(tables: Tables, decisions: list[Override]) -> Forgetting:
    meant = Forgotten(pattern for decision in decisions for pattern in decision.subjects[1:])
    found = {number: page for number, page in tables.pages.items() if page.url in meant}
    return Forgetting(
        urls=[page.url for page in found.values()],
        pages=sum(bool(page.seen) and page.skipped != Exclusion.FORGOTTEN for page in found.values()),
        copies=[tables.pages[number].url for number in sorted(_copies(tables, found) - found.keys())],
    )


def _copies(tables: Tables, found: dict[int, Page]) -> set[int]:
    """Today's duplicates, the addresses that a page has moved from, and those that once served its bytes."""

    def bodies_of(page: Page) -> set[bytes]:
        return {each.body for _, each in tables.history(page) if each.status == 200 and each.body}

    clusters = {place.cluster for number in found if (place := tables.memberships.get(number))}
    members = (number for name in clusters for number in tables.clusters[name].members)
    copies = {number for number in members if bodies_of(tables.pages[number])}
    bodies = {body for page in found.values() for body in bodies_of(page)}
    sharing = (each.url for each in tables.captures.values() if each.body in bodies)
    return copies | set(filter(None, (tables.number_of(seen_key(url)) for url in sharing)))


def _erase(run: Run) -> None:
    tables, forgotten = run.tables, Forgotten.of(run.tables)
    recorder = recorder_of(run)
    for number, page in tables.pages.items():
        if page.url in forgotten:
            _blank_page(run, recorder, number)
        if number % _BETWEEN_CHECKPOINTS == 0:
            run.commit()
    _blank_captures(tables, forgotten)
    # Whatever was derived from many pages is derived again, since it may quote these.
    tables.anchor_texts.clear()
    tables.signal_blocks.clear()
    DuplicateDetector.forget(tables)
    run.settle()
    run.purge_index()
    forget_history(tables, forgotten.__contains__)
    tables.mark_baseline()  # The old baseline held the pages as they were before the latest crawl.
    drop_unused(tables)
    for table in (tables.bodies, tables.documents):
        table.renew_dictionaries(tables.checkpoint)


def _blank_page(run: Run, recorder: Recorder, number: int) -> None:
    pages = run.tables.pages
    if seen := pages[number].seen:
        # An empty answer takes the page out of every table that knows it by its content or its links.
        gone = Response(pages[number].url, seen.time, 410)
        recorder.record(number, pages[number], seen.capture, gone, Reading(), again=True)
    page = pages[number]
    if seen:
        blank = Observation(seen.capture, seen.time, 0, excluded=Exclusion.FORGOTTEN)
        blank.with_credentials = seen.with_credentials
        transitions.observe(page, blank)
    run.frontier.admission.shelve_until_linked(number, page, Exclusion.FORGOTTEN)


def _blank_captures(tables: Tables, forgotten: Forgotten) -> None:
    """Empties the captures of forgotten URLs. Only the URL and the time of each request stay."""
    erased = set()
    for number, old in tables.captures.items():
        if old.url in forgotten:
            erased.add(number)
            blank = Capture(old.url, old.time, 0, "", [], b"", b"", 0, Exclusion.FORGOTTEN)
            blank.previous, blank.role, blank.imported = old.previous, old.role, old.imported
            blank.with_credentials = old.with_credentials
            tables.captures.put(number, blank)
    # After an undo, an import must find these records new.
    for identity, number in tables.archived.items():
        if number in erased:
            tables.archived.delete(identity)
    for original in tables.revisits.keys():  # noqa: SIM118
        for number in erased.intersection(tables.revisits.get(original)):
            tables.revisits.remove(original, number)
