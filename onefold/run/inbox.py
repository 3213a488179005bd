"""Applies the overrides and clicks that were left for the folder's writer."""

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.review import Review
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.dedup.states import destination
from onefold.dedup.urls.keys import seen_key
from onefold.store.inbox import Inbox
from onefold.store.records import (
    Click,
    Override,
    Page,
    Stage,
)
from onefold.store.tables import Tables


def override_key(override: Override) -> str:
    return "\n".join((override.kind, *sorted(map(seen_key, override.subjects))))


def last_applied(tables: Tables) -> int:
    """The serial number of the last message that a writer took from the inbox."""
    return tables.recall("inbox", int) or 0


def apply_inbox(
    inbox: Inbox, tables: Tables, rulebook: Rulebook, admission: Admission, review: Review
) -> None:
    for serial, message in inbox.after(last_applied(tables)):
        if isinstance(message, Click):
            _count_click(tables, message)
        else:
            _note(tables, message, serial)
            if message.kind == "rule-off":
                _switch_rule(rulebook, admission, review, message)
            else:
                _apply_to_urls(tables, admission, message)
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


def _switch_rule(rulebook: Rulebook, admission: Admission, review: Review, override: Override) -> None:
    if rule := rulebook.rules.get(override.subjects[0]):
        rulebook.touch(rule).off = not override.undo
        rulebook.load_fixed_rules()
        admission.requeue_all_of(rule)
        if rule.origin in ("user", "tracking"):
            review.run()


def _apply_to_urls(tables: Tables, admission: Admission, override: Override) -> None:
    urls = set(override.subjects)
    if override.kind == "split" and not override.undo:
        urls |= _end_merges_of(tables, override.subjects[0])
    for url in sorted(urls):
        number = tables.number_of(seen_key(url))
        tables.dirty.put(number, b"")
        page = tables.pages[number]
        if page.stage == Stage.PREDICTED and not override.undo:
            _stop_predicting(tables, admission, number, page)


def _end_merges_of(tables: Tables, url: str) -> set[str]:
    """Returns the URLs that they named."""
    merges = [each for each in tables.overrides.values() if each.kind == "merge" and url in each.subjects]
    for merge in merges:
        tables.overrides.delete(override_key(merge))
    return {subject for merge in merges for subject in merge.subjects}


def _stop_predicting(tables: Tables, admission: Admission, number: int, page: Page) -> None:
    """Only a fetched URL can stand alone or for others, so the next crawl fetches one that never was."""
    transitions.force(page)
    if page.seen:
        admission.finish(number, page)
        tables.pages.put(number, page)
    else:
        admission.requeue(number, page)
