"""Applies the overrides and clicks that were left for the folder's writer."""

from onefold.crawler.frontier import Frontier
from onefold.crawler.review import review
from onefold.dedup.states import destination
from onefold.dedup.urls import seen_key
from onefold.store.records import Click, Override, Stage
from onefold.store.store import Store
from onefold.store.tables import Tables


def override_key(override: Override) -> str:
    return "\n".join((override.kind, *sorted(map(seen_key, override.subjects))))


def apply_inbox(store: Store, frontier: Frontier, *, predict: bool) -> None:
    tables = frontier.tables
    for serial, message in store.inbox.after(tables.recall("inbox", int) or 0):
        if isinstance(message, Click):
            _count_click(tables, message)
        else:
            message.serial = serial
            key = override_key(message)
            tables.overrides.delete(key) if message.undo else tables.overrides.put(key, message)
            if message.kind == "rule-off":
                _switch_rule(frontier, message, predict=predict)
            else:
                _apply_to_urls(frontier, message)
        tables.remember("inbox", serial)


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
        for earlier in list(tables.overrides.values()):
            if earlier.kind == "merge" and override.subjects[0] in earlier.subjects:
                tables.overrides.delete(override_key(earlier))
                urls.update(earlier.subjects)
    for number in filter(None, (tables.number_of(seen_key(url)) for url in urls)):
        tables.dirty.put(number, b"")
        page = tables.pages[number]
        if page.stage == Stage.PREDICTED and not override.undo:
            # Only a fetched URL can stand alone or for others, so the next crawl fetches it.
            page.forced = True
            if page.seen:
                frontier.withdraw(number, page)
                page.stage = Stage.DONE
                tables.pages.put(number, page)
            else:
                frontier.requeue(number, page)
