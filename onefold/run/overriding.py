"""Checks the user's word on a cluster or a rule, leaves it in the inbox, and applies it if it can."""

import time
from collections.abc import Sequence
from itertools import product

from onefold.dedup.states import holds_text, page_behind, state_of
from onefold.dedup.urls.keys import find_url
from onefold.run.folder import open_writer
from onefold.run.inbox import last_applied, override_key
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.records import Click, Override, OverrideKind, Stage
from onefold.store.store import FolderBusyError, Store
from onefold.store.tables import Tables

PATIENCE_SECONDS = 3.0
_PAUSE_SECONDS = 0.05
_LONGEST_RULE_ID = 64


def override(store: Store, kind: OverrideKind, subjects: Sequence[str], *, undo: bool = False) -> bool:
    """True if it is applied; False if it is left for the command that is writing to the folder."""
    if len(subjects) != (2 if kind == "merge" else 1):
        raise UsageError(f"{kind} takes {'two URLs' if kind == 'merge' else 'one argument'}.")
    with store.read() as tables:
        message = _undoing(store, tables, kind, subjects) if undo else _doing(tables, kind, subjects)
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


def _doing(tables: Tables, kind: OverrideKind, typed: Sequence[str]) -> Override:
    if kind == "rule-off":
        return Override(kind, (_known_rule(tables, typed[0]),))
    urls = tuple(_page_to_change(tables, kind, _known_url(tables, each)) for each in typed)
    if len(set(urls)) < len(urls):
        raise UsageError("Those two are one page already. Give two different URLs.")
    return Override(kind, urls)


def _undoing(store: Store, tables: Tables, kind: OverrideKind, typed: Sequence[str]) -> Override:
    """A merge was noted by the pages that its URLs led to then, which may have moved since."""
    readings: list[tuple[str, ...]]
    if kind == "rule-off":
        readings = [(_known_rule(tables, typed[0]),)]
    else:
        readings = list(product(*(_spellings(tables, _known_url(tables, each)) for each in typed)))
    waiting = (message for _, message in store.inbox.after(last_applied(tables)))
    in_force = {override_key(each): True for each in tables.overrides.values()}
    in_force |= {override_key(each): not each.undo for each in waiting if isinstance(each, Override)}
    for subjects in readings:
        message = Override(kind, subjects, undo=True)
        if in_force.get(override_key(message)):
            return message
    raise OnefoldError(f"There is no {kind} of {' and '.join(readings[0])} to undo.")


def _spellings(tables: Tables, number: int) -> list[str]:
    end = page_behind(tables, number)
    return [tables.pages[number].url, *([end[1].url] if end else [])]


def _known_rule(tables: Tables, typed: str) -> str:
    if not 0 < len(typed) < _LONGEST_RULE_ID or typed not in tables.rules:
        raise OnefoldError(f"There is no rule {typed!r}. `onefold rules` lists them with their ids.")
    return typed


def _known_url(tables: Tables, typed: str) -> int:
    number = find_url(tables, typed)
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
    fate = f"{state} ({reason})" if reason else state
    raise OnefoldError(f"{page.url} is {fate}, so there is no page to {kind}. `onefold why` tells more.")
