"""Checks the user's word on a cluster or a rule, leaves it in the inbox, and applies it if it can."""

import time
from collections.abc import Sequence
from itertools import product

from onefold.dedup.states import holds_text, page_behind, state_of
from onefold.run.folder import open_writer
from onefold.run.inbox import override_key, recent_overrides
from onefold.search.reports.urls import known_rule, look_up
from onefold.search.reports.wording import meaning
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.records import Click, Override, OverrideKind, Stage
from onefold.store.store import FolderBusyError, Store, last_applied
from onefold.store.tables import Tables

PATIENCE_SECONDS = 3.0
_PAUSE_SECONDS = 0.05


def override(store: Store, kind: OverrideKind, subjects: Sequence[str], *, undo: bool = False) -> bool:
    """True if it is applied; False if it is left for the command that is writing to the folder."""
    if len(subjects) != (2 if kind == "merge" else 1):
        raise UsageError(f"{kind} takes {'two URLs' if kind == 'merge' else 'one argument'}.")
    with store.read() as tables:
        message = _message(store, tables, kind, subjects, undo)
    serial = store.inbox.leave(message)
    # A writer that is about to end may not look in the inbox again.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not _apply_now(store):
        with store.read() as tables:
            if last_applied(tables) >= serial or time.monotonic() > deadline:
                return False
        time.sleep(_PAUSE_SECONDS)
    return True


def click(store: Store, url: str) -> None:
    """Counts a visit from the results page, when the folder is next written to."""
    store.inbox.leave(Click(url))


def _apply_now(store: Store) -> bool:
    try:
        with open_writer(store, "override") as run:
            run.apply_overrides()
            run.index()
    except FolderBusyError:
        return False
    return True


def _message(store: Store, tables: Tables, kind: OverrideKind, typed: Sequence[str], undo: bool) -> Override:
    """Asking again is no error, although the first time may have changed the URL's state."""
    if kind == "rule-off":
        return Override(kind, (known_rule(tables, typed[0]),), undo)
    numbers = [_known_url(tables, each) for each in typed]
    waiting = [each for _, each in store.inbox.after(last_applied(tables)) if isinstance(each, Override)]
    standing = [*tables.overrides.values(), *waiting]
    if undo:
        # A merge was noted by the pages that its URLs led to then, which may have moved since.
        spellings = [_spellings(tables, number, follow=kind == "merge") for number in numbers]
        readings = [Override(kind, urls, undo) for urls in product(*spellings)]
        if found := _first_among(readings, standing) or _first_among(readings, recent_overrides(tables)):
            return found
        raise OnefoldError(f"There is no {kind} of {' and '.join(readings[0].subjects)} to undo.")
    as_typed = Override(kind, tuple(tables.pages[number].url for number in numbers))
    if kind != "merge" and _first_among([as_typed], standing):
        return as_typed
    urls = tuple(_page_to_change(tables, kind, number) for number in numbers)
    if len(set(urls)) < len(urls):
        raise UsageError("Those two are one page already. Give two different URLs.")
    return Override(kind, urls)


def _first_among(readings: list[Override], known: list[Override]) -> Override | None:
    keys = set(map(override_key, known))
    return next((reading for reading in readings if override_key(reading) in keys), None)


def _spellings(tables: Tables, number: int, *, follow: bool) -> list[str]:
    end = page_behind(tables, number) if follow else None
    return [tables.pages[number].url, *([end[1].url] if end else [])]


def _known_url(tables: Tables, typed: str) -> int:
    number = look_up(tables, typed)
    if not number:
        raise OnefoldError(f"{typed} is not a known URL. `onefold urls` lists them.")
    return number


def _page_to_change(tables: Tables, kind: OverrideKind, number: int) -> str:
    page, end = tables.pages[number], page_behind(tables, number)
    if kind == "merge" and end:
        return end[1].url
    if kind != "merge" and (holds_text(page) or page.stage == Stage.PREDICTED):
        return page.url
    if end:
        raise OnefoldError(
            f"{page.url} only redirects to {end[1].url}. To {kind} that page, name it instead."
        )
    state, reason = state_of(tables, number, page)
    fate = f"{state} ({meaning(state, reason)})" if reason else state
    raise OnefoldError(f"{page.url} is {fate}, so there is no page to {kind}. `onefold why` tells more.")
