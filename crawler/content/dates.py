"""A document's own date."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

from onefold.crawler.content.maintext.outline import Outline
from onefold.crawler.messages import Response
from onefold.store.documents import Document
from onefold.store.records import header

_META_NAMES = """article:published_time datepublished dc.date.issued dcterms.issued dc.date dcterms.date date
    citation_publication_date citation_date
    pubdate dc.created dcterms.created article:modified_time datemodified dcterms.modified og:updated_time"""
_NAMES = tuple(_META_NAMES.split())
_LINKED_DATA = re.compile(r'"date(?:Published|Posted)"\s*:\s*"([^"]{4,40})"')
_PUBLISHED = frozenset(("published", "dt-published"))  # the classes of hAtom and h-entry
_IN_URL = re.compile(r"/((?:19|20)\d\d)([/-])(\d\d?)\2(\d\d?)(?=[/._-]|$)")
_YEAR = re.compile(r"(?:19|20)(?<!\d..)\d\d(?!\d)")
# Under any other label, such as "Deadline", a date is the subject's and not the document's.
_DATE_LINE = re.compile(
    r"(?:(?:(?:release |publication )?date|published|posted|sent|datum|fecha|data|дата|日付|日期"
    r"|(?:posted |written )?by .+(?= on ))"
    r"(?: on)? ?[:：]? ?)?"
    r"(.*?)(?: ?by .*| [–—] .*)?",
    re.IGNORECASE,
)
_BETWEEN_DETAILS = re.compile(r" [·•|] ")
_IN_CJK = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_LINE_CHARACTERS = 80
_OPENING_LINES = 12
_DETAILS = 40
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC).timestamp()  # An earlier date is from an unset clock.
_JUST_NOW = 60.0
_CLOCK_SKEW = 86_400.0


def marked_dates(page: Outline, named: dict[str, str], kept: bytearray, details: bytearray) -> Iterator[str]:
    """The dates in a page's markup, the most deliberate first."""
    yield from (named[name] for name in _NAMES if name in named)
    for script in page.scripts:
        if script.type == "application/ld+json" and (found := _LINKED_DATA.search(script.code)):
            yield found[1]
    for block, node in page.times[:5]:
        attributes = node.attributes
        is_own = "pubdate" in attributes or attributes.get("itemprop") == "datePublished"
        # Skimmed furniture has no block.
        if block < len(kept) and (is_own or (kept[block] == 1 and not _is_prose(page.blocks[block]))):
            yield attributes.get("datetime") or node.text()
    # A post's date is often in its byline or footer. Several such dates are those of listed posts.
    times = [(at, node, (node.attributes.get("class") or "").split()) for at, node in page.times]
    posted = [node for _, node, classes in times if _PUBLISHED.intersection(classes)]
    beside = [node for at, node, classes in times if 1 in details[at : at + 1] and "updated" not in classes]
    yield from _if_one(node.attributes.get("datetime") or node.text() for node in posted or beside)


def _is_prose(block: str) -> bool:
    """A date in a sentence belongs to what the sentence tells, and not to the page."""
    return len(block) > _LINE_CHARACTERS and block.endswith((".", "!", "?", "。"))


def _if_one(dates: Iterable[str]) -> set[str]:
    distinct = set(dates)
    return distinct if len(distinct) == 1 else set()


def date_lines(lines: Iterable[str]) -> Iterator[str]:
    """What may be a date that has a line to itself, as under a headline or in the head of a message."""
    for line in lines:
        for part in _BETWEEN_DETAILS.split(line) if len(line) <= _LINE_CHARACTERS else ():
            if _YEAR.search(part) and (found := _DATE_LINE.fullmatch(part)):
                yield found[1]


def date_of(response: Response, document: Document, stated: Iterable[str]) -> float | None:
    """The first plausible date: of those stated, in the URL, or in a line at the top."""
    for text in _candidates(response.url, document, stated):
        date = timestamp_of(text[:_LINE_CHARACTERS])
        if date is not None and _EARLIEST <= date <= response.time + _CLOCK_SKEW:
            return date
    return None


def _candidates(url: str, document: Document, stated: Iterable[str]) -> Iterator[str]:
    yield from stated
    if found := _IN_URL.search(url.partition("?")[0]):
        yield f"{found[1]}-{found[3]:0>2}-{found[4]:0>2}"
    cells = {at for row in document.rows[:_OPENING_LINES] if len(row) > 3 for at in range(row[0], row[-1])}
    opening = [block for at, block in enumerate(document.blocks[:_OPENING_LINES]) if at not in cells]
    yield from date_lines(opening)
    yield from _if_one(filter(timestamp_of, date_lines(document.details[:_DETAILS])))


def last_modified(response: Response) -> float | None:
    """None if the server stamps every answer with the time of the request."""
    modified = header_time(header(response.headers, "last-modified") or "")
    if modified is None or modified < _EARLIEST:
        return None
    now = header_time(header(response.headers, "date") or "") or response.time
    return modified if modified < now - _JUST_NOW else None


@lru_cache(maxsize=256)
def header_time(value: str) -> float | None:
    try:
        moment = parsedate_to_datetime(value[:_LINE_CHARACTERS])
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=256)
def timestamp_of(text: str) -> float | None:
    """None unless the text names one day: "March 2025" and "03/04/2025" do not."""
    text = _IN_CJK.sub(r"\1-\2-\3", text.strip())
    # A sitemap may have 50,000 dates in ISO form, and dateutil is 200 times slower.
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    from dateutil.parser import parse

    has_one_order = text[:4].isdigit() or bool(re.match(r"\d\d?\.\d\d?\.\d{4}", text))
    orders = [not text[:4].isdigit()] * 2 if has_one_order else [False, True]
    try:
        # What the text leaves open comes from these arguments, and so differs between the two readings.
        first, second = (
            parse(text, default=datetime(2000 + n, 1 + n, 1 + n), dayfirst=is_day_first, tzinfos=_zone)
            for n, is_day_first in enumerate(orders)
        )
        return first.replace(tzinfo=first.tzinfo or UTC).timestamp() if first == second else None
    except (ValueError, ArithmeticError):
        return None


def _zone(_name: str | None, offset: int | None) -> int:
    """A zone that is only named counts as UTC, so that no result depends on this machine's zone."""
    return offset or 0
