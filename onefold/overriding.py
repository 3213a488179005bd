"""The user's word on clusters and rules: checks it, leaves it in the inbox, and applies it if the folder is free."""

from collections.abc import Sequence

from onefold.dedup.states import destination, holds_text, state_of
from onefold.dedup.urls import find_url
from onefold.folder import open_writer
from onefold.inbox import override_key
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.records import Click, Override, OverrideKind, Stage
from onefold.store.store import FolderBusyError, Store
from onefold.store.tables import Tables


def override(store: Store, kind: OverrideKind, subjects: Sequence[str], *, undo: bool = False) -> bool:
    """True if it is applied; False if it is left for the command that is writing to the folder."""
    if len(subjects) != (2 if kind == "merge" else 1):
        raise UsageError(f"{kind} takes {'two URLs' if kind == 'merge' else 'one argument'}.")
    with store.read() as tables:
        message = Override(kind, tuple(_subject(tables, kind, typed, undo) for typed in subjects), undo)
        waiting = [
            left
            for _, left in store.inbox.after(tables.recall("inbox", int) or 0)
            if isinstance(left, Override)
        ]
        if (
            undo
            and override_key(message) not in tables.overrides
            and override_key(message) not in map(override_key, waiting)
        ):
            raise OnefoldError(f"There is no {kind} of {' and '.join(message.subjects)} to undo.")
    if len(set(message.subjects)) < len(subjects):
        raise UsageError("Those two are one page already. Give two different URLs.")
    store.inbox.leave(message)
    try:
        with open_writer(store, "override") as run:
            run.apply_overrides()
            run.index()
    except FolderBusyError:
        return False
    return True


def click(store: Store, url: str) -> None:
    """Counts a visit from the results page, when the folder is next written to."""
    store.inbox.leave(Click(url))


def _subject(tables: Tables, kind: OverrideKind, typed: str, undo: bool) -> str:
    if kind == "rule-off":
        if not 0 < len(typed) < 64 or typed not in tables.rules:
            raise OnefoldError(f"There is no rule {typed!r}. `onefold rules` lists them with their ids.")
        return typed
    number = find_url(tables, typed)
    if not number:
        raise OnefoldError(f"{typed} is not a known URL. `onefold urls` lists them.")
    page = tables.pages[number]
    end = destination(tables, number)
    if kind == "merge" and end and holds_text(end[1]):
        return end[1].url
    if undo or holds_text(page) or (page.stage == Stage.PREDICTED and kind != "merge"):
        return page.url
    if end and holds_text(end[1]):
        raise OnefoldError(
            f"{page.url} only redirects to {end[1].url}. To {kind} that page, name it instead."
        )
    state, reason = state_of(tables, number, page)
    raise OnefoldError(
        f"{page.url} is {state}{f' ({reason})' if reason else ''}, so there is no page to {kind}. "
        "`onefold why` tells more."
    )
