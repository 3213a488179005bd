"""A document's own date."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

from onefold.crawler.content.maintext.outline import Outline
from onefold.crawler.messages import Response
from onefold.store.records import header

_META_NAMES = """article:published_time datepublished dc.date.issued dcterms.issued dc.date dcterms.date date
    pubdate dc.created dcterms.created article:modified_time datemodified dcterms.modified og:updated_time"""
_NAMES = tuple(_META_NAMES.split())
_LINKED_DATA = re.compile(r'"datePublished"\s*:\s*"([^"]{4,40})"')
_PUBLISHED = frozenset(("published", "dt-published"))  # the classes of hAtom and h-entry
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC).timestamp()  # earlier ones are unset clocks
_JUST_NOW = 60.0
_CLOCK_SKEW = 86_400.0


def stated_dates(page: Outline, named: dict[str, str], kept: bytearray) -> Iterator[str]:
    """The dates that a page gives itself, the most deliberate first."""
    yield from (named[name] for name in _NAMES if name in named)
    for script in page.scripts:
        if script.attrs.get("type") == "application/ld+json" and (
            found := _LINKED_DATA.search(script.text())
        ):
            yield found[1]
    for block, node in page.times[:5]:
        attributes = node.attributes
        is_own = "pubdate" in attributes or attributes.get("itemprop") == "datePublished"
        if block < len(kept) and (is_own or kept[block] == 1):  # skimmed furniture has no block
            yield attributes.get("datetime") or ""
    # A post's date is often in its byline or footer. Several such dates are those of listed posts.
    posted = {
        node.attributes.get("datetime") or ""
        for _, node in page.times
        if _PUBLISHED.intersection((node.attributes.get("class") or "").split())
    }
    if len(posted) == 1:
        yield from posted


def date_of(response: Response, stated: Iterator[str]) -> float | None:
    """The first plausible stated date, else Last-Modified, unless the server stamps every answer with now."""
    for text in stated:
        date = _timestamp(text[:60])
        if date is not None and _EARLIEST <= date <= response.time + _CLOCK_SKEW:
            return date
    modified = _timestamp((header(response.headers, "last-modified") or "")[:60])
    if modified is None or modified < _EARLIEST:
        return None
    now = _timestamp((header(response.headers, "date") or "")[:60]) or response.time
    return modified if modified < now - _JUST_NOW else None


@lru_cache(maxsize=256)
def _timestamp(text: str) -> float | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text.strip())
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            continue
    return None
