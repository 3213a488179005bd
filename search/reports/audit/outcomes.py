"""Whether what the crawler was answered is what a visitor would be."""

import re

from onefold.store.records import Page

# These turn a crawler away, or ask who it is. They say nothing against the link.
_TURNED_AWAY = {f"http-{status}" for status in (401, 402, 403, 405, 406, 407, 418, 429, 451, 999)}
# A template's placeholder, or an address that a CDN keeps for itself: a script mends these in the browser.
_FOR_A_SCRIPT = re.compile(r"(?:\{|%7B){2}|(?:\$|%24)(?:\{|%7B)|(?:<|%3C)%(?:25)?=|/cdn-cgi/", re.IGNORECASE)


def was_never_asked(page: Page) -> bool:
    return not (page.last_capture or page.seen)


def is_broken(page: Page, state: str, reason: str | None) -> bool:
    """`page` is where a link ends, and the state is the link's."""
    if page.failure in ("outage", "unconfirmed") or _FOR_A_SCRIPT.search(page.url):
        return False
    if state == "failed":
        return reason not in _TURNED_AWAY and not was_never_asked(page)
    return reason in ("gone", "soft-404")
