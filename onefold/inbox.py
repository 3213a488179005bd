"""Applies the overrides and clicks that were left for the folder's writer."""

from msgspec.structs import replace

from onefold.crawler.frontier import Frontier
from onefold.crawler.review import review
from onefold.dedup.states import destination
from onefold.dedup.urls import seen_key
from onefold.store.records import Click, Override, Page, Stage
from onefold.store.store import Store
from onefold.store.tables import Tables


def override_key(override: Override) -> str:
    return "\n".join((override.kind, *sorted(map(seen_key, override.subjects))))


def last_applied(tables: Tables) -> int:
    """The serial number of the last message that a writer took from the inbox."""
    return tables.recall("inbox", int) or 0


def apply_inbox(store: Store, frontier: Frontier, *, predict: bool) -> None:
    tables = frontier.tables
    for serial, message in store.inbox.after(last_applied(tables)):
        if isinstance(message, Click):
            _count_click(tables, message)
        else:
            _note(tables, message, serial)
            if message.kind == "rule-off":
                _switch_rule(frontier, message, predict=predict)
            else:
                _apply_to_urls(frontier, message)
        tables.remember("inbox", serial)


def _note(tables: Tables, override: Override, serial: int) -> None:
    if override.undo:
        tables.overrides.delete(override_key(override))
    else:
        tables.overrides.put(override_key(override), replace(override, serial=serial))


def _count_click(tables: Tables, click: Click) -> None:
    number = tables.number_of(seen_key(click.url))
    if end := number and destination(tables, number):
        tables.clicks.put(end[0], (tables.clicks.get(end[0]) or 0) + 1)
        tables.loose.put(end[0], b"")


def _switch_rule(frontier: Frontier, override: Override, *, predict: bool) -> None:
    if rule := frontier.rulebook.rules.get(override.subjects[0]):
        frontier.rulebook.touch(rule).off = not override.undo
        frontier.load_trusted_rules()
        frontier.requeue_all_of(rule)
        if rule.origin in ("user", "tracking"):
            review(frontier, predict=predict)


def _apply_to_urls(frontier: Frontier, override: Override) -> None:
    tables = frontier.tables
    urls = set(override.subjects)
    if override.kind == "split" and not override.undo:
        urls |= _end_merges_of(tables, override.subjects[0])
    for url in sorted(urls):
        number = tables.number_of(seen_key(url))
        tables.dirty.put(number, b"")
        page = tables.pages[number]
        if page.stage == Stage.PREDICTED and not override.undo:
            _stop_predicting(frontier, number, page)


def _end_merges_of(tables: Tables, url: str) -> set[str]:
    """Returns the URLs that they named."""
    merges = [each for each in tables.overrides.values() if each.kind == "merge" and url in each.subjects]
    for merge in merges:
        tables.overrides.delete(override_key(merge))
    return {subject for merge in merges for subject in merge.subjects}


def _stop_predicting(frontier: Frontier, number: int, page: Page) -> None:
    """Only a fetched URL can stand alone or for others, so the next crawl fetches one that never was."""
    page.forced = True
    if page.seen:
        frontier.withdraw(number, page)
        page.stage = Stage.DONE
        frontier.tables.pages.put(number, page)
    else:
        frontier.requeue(number, page)
