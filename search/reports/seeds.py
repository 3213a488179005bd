"""Lists the folder's seeds with what keeps each from being searched, and notes a run that went wrong."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from onefold.dedup.states import destination, holds_text, state_of
from onefold.dedup.urls.keys import find_url, origin_of, readings_of, seen_key, site_of
from onefold.search.reports.wording import meaning
from onefold.store.errors import UsageError
from onefold.store.overrides import overrides_of
from onefold.store.progress import Command, Ending, Progress
from onefold.store.reasons import Exclusion, UrlState
from onefold.store.records import Page, Stage
from onefold.store.tables import Tables

TROUBLE = "trouble"
"""The name under which a folder remembers the problems of a run that went wrong, until one goes right."""


class AddedBy(StrEnum):
    FILE = "file"
    DECISION = "decision"
    COMMAND = "command"


class SiteObstacle(StrEnum):
    WAITING = "waiting"
    SCRIPTS = "scripts"
    LOGIN = "login"
    ROBOTS = "robots"
    REFUSED = "refused"
    UNREACHABLE = "unreachable"
    MISSING = "missing"
    BLOCKED = "blocked"
    OTHER = "other"


_OBSTACLES: dict[str, SiteObstacle] = {
    **dict.fromkeys((Exclusion.SIGN_IN, "http-401"), SiteObstacle.LOGIN),
    **dict.fromkeys(("http-403", "http-429", "http-451"), SiteObstacle.REFUSED),
    **dict.fromkeys(("http-404", "http-410", Exclusion.SOFT_404, Exclusion.GONE), SiteObstacle.MISSING),
    Exclusion.BLOCKED: SiteObstacle.BLOCKED,
}


class SiteRow(Struct):
    address: str  # as it was given
    source: AddedBy
    home: str  # where it leads
    obstacle: SiteObstacle | None = None
    cause: str = ""  # of the obstacle, as a phrase


def keys_of(typed: str) -> set[str]:
    """The seen keys of an address as typed. One with no scheme stands for both http and https."""
    return set(map(seen_key, readings_of(typed)))


def added_sites(tables: Tables) -> list[str]:
    return [each.subjects[0] for each in overrides_of(tables, "site")]


def site_rows(tables: Tables, configured: Sequence[str]) -> list[SiteRow]:
    given = [(each, AddedBy.FILE) for each in configured]
    given += [(each, AddedBy.DECISION) for each in added_sites(tables)]
    given += [(each, AddedBy.COMMAND) for each in tables.recall("seeds", list[str]) or ()]
    rows, listed = [], set[str]()
    for address, source in given:
        if listed.isdisjoint(keys := keys_of(address)):
            listed |= keys
            rows.append(_row(tables, address, source))
    return rows


def sites_with_a_box(tables: Tables) -> dict[str, str]:
    """The sites that may show the search box, each with the subject of the decision that lets it.

    A decision also holds for where its site redirects, since that is where the pages are.
    """
    decided = {site_of(each.subjects[0]): each.subjects[0] for each in overrides_of(tables, "box")}
    moved = {
        site_of(_row(tables, address, AddedBy.DECISION).home): subject
        for address in (added_sites(tables) if decided else ())
        if (subject := decided.get(site_of(readings_of(address)[0])))
    }
    return moved | decided


def full_address(tables: Tables, typed: str) -> str:
    """Completes a path such as /returns with the one site that has it, or with the only site."""
    if not typed.startswith("/") or typed.startswith("//"):
        return typed
    urls = list(dict.fromkeys(origin_of(site.home) + typed for site in site_rows(tables, ())))
    meant = [url for url in urls if find_url(tables, url)] or urls
    if len(meant) > 1:
        raise UsageError(f"{typed} could be on several sites. Give the whole address, such as {meant[0]}.")
    return meant[0] if meant else typed


def note_outcome(tables: Tables, run: Progress) -> None:
    if run.went_wrong:
        tables.remember(TROUBLE, run.problems or [f"The {run.command} did not end well."])
    elif run.ended != Ending.INTERRUPTED and run.command in (Command.CRAWL, Command.IMPORT):
        tables.remember(TROUBLE, [])


def last_trouble(tables: Tables) -> list[str]:
    return tables.recall(TROUBLE, list[str]) or []


def _row(tables: Tables, address: str, source: AddedBy) -> SiteRow:
    readings = readings_of(address)
    numbers = [number for url in readings if (number := tables.number_of(seen_key(url)))]
    if not numbers:
        return SiteRow(address, source, readings[0], SiteObstacle.WAITING)
    start = max(numbers, key=lambda number: tables.pages[number].seen is not None)
    number, page = destination(tables, start) or (start, tables.pages[start])
    if holds_text(page):
        return SiteRow(address, source, page.url)
    state, reason = state_of(tables, start, tables.pages[start])
    if state in (UrlState.CANONICAL, UrlState.DUPLICATE) or number != start:
        state, reason = state_of(tables, number, page)
    return SiteRow(address, source, page.url, _obstacle(page, state, reason), meaning(state, reason))


def _obstacle(page: Page, state: str, reason: str | None) -> SiteObstacle | None:
    if page.stage == Stage.QUEUED:
        return SiteObstacle.WAITING
    if page.seen and (page.seen.scripted or (reason == Exclusion.EMPTY and page.seen.needs_script)):
        return SiteObstacle.SCRIPTS
    if reason == Exclusion.ROBOTS:
        return SiteObstacle.ROBOTS
    if reason in _OBSTACLES:
        return _OBSTACLES[reason]
    return SiteObstacle.UNREACHABLE if state == UrlState.FAILED else SiteObstacle.OTHER
