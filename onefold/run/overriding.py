"""Checks an override, leaves it in the inbox, and applies it unless another command is writing."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from onefold.dedup.states import holds_text, observed, page_behind, state_of
from onefold.run import sites
from onefold.run.folder import open_writer
from onefold.run.inbox import override_key, recent_overrides
from onefold.search.reports.audit.survey import audit
from onefold.search.reports.urls import known_rule, look_up
from onefold.search.reports.wording import meaning
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.overrides import ON_CLUSTERS, OVERRIDE_FORMS, overrides_of
from onefold.store.progress import Command
from onefold.store.records import Click, Override, OverrideKind, Stage
from onefold.store.store import FolderBusyError, Store, last_applied
from onefold.store.tables import Tables

PATIENCE_SECONDS = 3.0
_PAUSE_SECONDS = 0.05


def override(store: Store, kind: OverrideKind, subjects: Sequence[str], *, undo: bool = False) -> bool:
    """Makes or undoes an override.

    Returns False if it is left for the command that is writing to the folder.
    """
    if kind == "forget" and not undo:
        raise UsageError("Erasing cannot be left to another command. Use `onefold forget`.")
    fields = OVERRIDE_FORMS[kind].fields
    least = OVERRIDE_FORMS[kind].named_by if undo else len(fields) - OVERRIDE_FORMS[kind].optional
    if not (least <= len(subjects) <= len(fields) and all(subjects)):
        raise UsageError(f"{kind} takes {' and '.join(fields) or 'no argument'}.")
    with store.read() as tables:
        if undo:
            message = _undoing(store, tables, kind, subjects)
        else:
            message = Override(kind, CHECKS[kind](tables, *subjects) if kind in CHECKS else tuple(subjects))
    serial = store.inbox.leave(message)
    # This keeps trying for a while, since a writer that is about to end may not look in the inbox again.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not _apply_now(store):
        with store.read() as tables:
            if last_applied(tables) >= serial or time.monotonic() > deadline:
                return False
        time.sleep(_PAUSE_SECONDS)
    return True


def undo_by_id(store: Store, serial: int) -> tuple[Override, bool]:
    """Takes back the decision that is listed with this id. Returns it, and whether the undo is applied."""
    with store.read() as tables:
        found = next((each for each in overrides_of(tables) if each.serial == serial), None)
    if found is None:
        raise OnefoldError(f"There is no decision {serial}. `onefold overrides` lists them with their ids.")
    return found, override(
        store, found.kind, found.subjects[: OVERRIDE_FORMS[found.kind].named_by], undo=True
    )


def click(store: Store, url: str) -> None:
    """Counts a visit from the results page, when the folder is next written to."""
    store.inbox.leave(Click(url))


def _apply_now(store: Store) -> bool:
    try:
        with open_writer(store, Command.OVERRIDE) as run:
            shown = len(run.tables.memberships)
            run.apply_overrides()
            if len(run.tables.memberships) != shown:
                run.settle_scores()  # The texts of a page's links come and go with it.
            run.index()
    except FolderBusyError:
        return False
    return True


def _undoing(store: Store, tables: Tables, kind: OverrideKind, typed: Sequence[str]) -> Override:
    """The message that undoes an override.

    Undoing twice is no error while the folder remembers the first time.
    """
    waiting = [each for _, each in store.inbox.after(last_applied(tables)) if isinstance(each, Override)]
    stored = [*overrides_of(tables, kind), *waiting]
    as_typed = Override(kind, tuple(typed), undo=True)
    if _first_among([as_typed], stored):
        return as_typed
    if kind in ON_CLUSTERS:
        # A merge is stored under the pages that its URLs led to, so each spelling is tried.
        spellings = [_spellings(tables, _known_url(tables, each), follow=kind == "merge") for each in typed]
        readings = [Override(kind, urls, undo=True) for urls in product(*spellings)]
    elif kind in CHECKS and len(typed) == len(OVERRIDE_FORMS[kind].fields):
        readings = [Override(kind, CHECKS[kind](tables, *typed), undo=True)]
    else:
        readings = [as_typed]
    if found := _first_among(readings, stored) or _first_among(readings, recent_overrides(tables)):
        return found
    if kind == "rule-off":
        return readings[0]  # Switching on a rule that is on is no error.
    named = f" of {' and '.join(readings[0].subjects)}" if typed else ""
    raise OnefoldError(f"There is no {kind}{named} to undo.")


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


def _check_split(tables: Tables, url: str, other: str | None = None) -> tuple[str, ...]:
    """Checks a split.

    With `other`, the user wants two texts apart, so the URL's exact copies leave with it.
    """
    url = _page_to_change(tables, "split", url)
    number = _known_url(tables, url)
    if other is None or not holds_text(page := tables.pages[number]):
        return (url,)
    text, end = observed(page).text, page_behind(tables, _known_url(tables, other))
    if end and observed(end[1]).text == text:
        return (url,)
    place = tables.memberships.get(number)
    members = (tables.pages[each] for each in (tables.clusters[place.cluster].members if place else ()))
    copies = (each.url for each in members if holds_text(each) and observed(each).text == text)
    return (url, *sorted(set(copies) - {url}))


def _check_merge(tables: Tables, *typed: str) -> tuple[str, ...]:
    urls = tuple(_page_to_change(tables, "merge", each) for each in typed)
    if len(set(urls)) < len(urls):
        raise UsageError("Those two are one page already. Give two different URLs.")
    by_privacy = {_known_url(tables, url) in tables.pages.private: url for url in urls}
    if len(by_privacy) > 1:
        private, public = by_privacy[True], by_privacy[False]
        raise OnefoldError(f"{private} is private and {public} is public, so they cannot be one result.")
    return urls


def _page_to_change(tables: Tables, kind: OverrideKind, typed: str) -> str:
    number = _known_url(tables, typed)
    page, end = tables.pages[number], page_behind(tables, number)
    if kind != "merge" and any(page.url in each.subjects for each in overrides_of(tables, "pin", "split")):
        return page.url  # An earlier decision may have queued it, since it was only predicted.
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


CHECKS: dict[OverrideKind, Callable[..., tuple[str, ...]]] = {
    "pin": lambda tables, url: (_page_to_change(tables, "pin", url),),
    "split": _check_split,
    "merge": _check_merge,
    "site": sites.check_site,
    "site-off": sites.check_site_off,
    "block": sites.check_block,
    "box": sites.check_box,
    "best-bet": sites.check_best_bet,
    "synonym": sites.check_synonym,
    "rule-off": lambda tables, rule: (known_rule(tables, rule),),
}
"""Each takes the tables and a kind's fields as typed. It returns them as they are to be stored, or raises."""


def accept_findings(store: Store, typed: Iterable[str], *, undo: bool) -> Iterator[tuple[str, str, bool]]:
    """Accepts findings of the audit.

    Yields each id, the finding in words, and whether that is applied yet.
    """
    names = [name.strip().strip("[]").lower() for name in typed]
    with store.read() as tables:
        if undo:
            labels = {each.subjects[0]: each.subjects[1] for each in overrides_of(tables, "accept")}
        else:
            report = audit(tables)
            found = filter(None, (report.finding(name, slice(0)) for name in names))
            labels = {finding.id: finding.label for finding in found}
    if unknown := [name for name in names if name not in labels]:
        lister = "`onefold audit --accepted`" if undo else "`onefold audit`"
        raise OnefoldError(
            f"There is no {'accepted ' * undo}finding {unknown[0]!r}. {lister} shows their ids."
        )
    for name in names:
        yield name, labels[name], override(store, "accept", [name, labels[name]], undo=undo)
