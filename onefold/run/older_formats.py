"""Works out from a folder's captures and links what older formats did not store."""

from collections.abc import Iterator
from http import HTTPStatus

from msgspec.structs import replace

from onefold.crawler.fetch.client import location_of
from onefold.crawler.fetch.robots import RobotsRules
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.privacy import hide_behind_private
from onefold.crawler.messages import Response
from onefold.crawler.outage.symptoms import leads_to_sign_in
from onefold.crawler.warc.privacy import judge_imported
from onefold.dedup.urls.keys import origin_of, seen_key
from onefold.store.records import Capture, Page
from onefold.store.tables import Tables

_BETWEEN_CHECKPOINTS = 10_000


def mark_credentials(tables: Tables, origins: set[str]) -> None:
    """Marks every request to these origins as having carried credentials, which format 1 did not note."""
    for number, page in _pages(tables) if origins else ():
        if origin_of(page.url) not in origins:
            continue
        for at, capture in tables.history(page):
            capture.with_credentials = not capture.imported
            tables.captures.put(at, capture)
        if page.seen:
            page.seen.with_credentials = tables.captures[page.seen.capture].with_credentials
            tables.pages.put(number, page)


def mark_robots(tables: Tables, origins: set[str]) -> None:
    """The robots.txt of these origins is private, and so is a sitemap elsewhere that only they name."""

    def named_by(origin: str) -> list[str]:
        record = tables.robots.get(origin)
        return RobotsRules(record, origin, "onefold").sitemaps if record else []

    for origin in origins:
        if record := tables.robots.get(origin):
            tables.robots.put(origin, replace(record, with_credentials=True))
        for url in named_by(origin):
            home, number = origin_of(url), tables.number_of(seen_key(url))
            if number and home not in origins and url not in (named_by(home) or [f"{home}/sitemap.xml"]):
                transitions.hide(page := tables.pages[number])
                tables.pages.put(number, page)


def mark_private(tables: Tables) -> None:
    """Works out which pages are private. Formats 1 and 2 knew only whether a stored body took credentials."""
    undecided = set()
    for number, page in _pages(tables):
        for at, capture in tables.history(page):
            if page.seen and at == page.seen.capture:
                break
            if capture.with_credentials:
                transitions.note_credentials(page, sent=True)
        if page.seen and page.failure and _asks_for_login(tables.captures[page.last_capture]):
            transitions.note_sign_in_wall(page, walled=True)
        if page.found_on in tables.pages.private:
            transitions.hide(page)
        elif page.found_on > number:
            undecided.add(number)
        if page.private:
            tables.pages.put(number, page)
    hide_behind_private(tables, undecided)
    judge_imported(tables, public=False)


def _asks_for_login(capture: Capture) -> bool:
    target = location_of(Response(capture.url, capture.time, capture.status, headers=capture.headers))
    return capture.status == HTTPStatus.UNAUTHORIZED or bool(target and leads_to_sign_in(target, capture.url))


def _pages(tables: Tables) -> Iterator[tuple[int, Page]]:
    for number, page in tables.pages.items():
        yield number, page
        if number % _BETWEEN_CHECKPOINTS == 0:
            tables.checkpoint()
