"""The keys under which a page is filed beside its text, so that its views and editions find each other."""

import re

import xxhash

from onefold.dedup.states import observed
from onefold.dedup.urls.keys import seen_key, site_of
from onefold.dedup.urls.versions import split_version
from onefold.dedup.urls.views import view_of
from onefold.store.records import Page

MOST_RELATED = 100
"""When more pages share a subject or a place in a manual, a template made them, and they are no editions."""
YEAR = re.compile(r"(?<!\d)(?:19\d|20[0-3])\d(?![.,]?\d{3}|\d)")
_DATED = re.compile(rf"{YEAR.pattern}(?:[-–/]\d\d\b)?|\W+")


def views_key(url: str) -> bytes:
    """For the views of the page at this URL."""
    return _key("views", seen_key(url))


def versions_key(url: str) -> bytes:
    """For the pages at this URL's place in each version of a manual."""
    return _key("versions", seen_key(split_version(url).place))


def series_key(page: Page, heading: str) -> bytes:
    """For a site's pages with one subject, whatever year they name."""
    subject = _DATED.sub("", heading or observed(page).title).casefold()
    return _key("series", f"{site_of(page.url)} {subject}")


def relation_keys(page: Page, heading: str) -> list[bytes]:
    if view := view_of(page.url):
        return list(map(views_key, view.pages))
    return [series_key(page, heading), *([versions_key(page.url)] if split_version(page.url).version else [])]


def _key(relation: str, name: str) -> bytes:
    return xxhash.xxh3_64_digest(f"{relation} {name}".encode(errors="replace"))
