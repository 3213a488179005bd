"""What can be said of a response without parsing it: its digest, body key, media type and redirect."""

import hashlib
from urllib.parse import quote

from onefold.crawler.content.media import declared_type
from onefold.crawler.messages import Reading, Response
from onefold.dedup.urls.keys import resolve
from onefold.store.compressed import body_key
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import Headers

_REDIRECTS = frozenset((301, 302, 303, 307, 308))
_ASCII = bytes(range(128))


def envelope_of(response: Response) -> Reading:
    reading = Reading(digest=hashlib.sha1(response.body, usedforsecurity=False).digest())
    reading.media_type = declared_type(response.headers)
    if response.body and not response.truncated:
        reading.body_key = body_key(reading.digest, response.body)
    if response.status in _REDIRECTS:
        _read_location(response, reading)
    return reading


def has_content(response: Response) -> bool:
    """Whether there is more to read than the envelope."""
    return 200 <= response.status < 300 and response.failure is None


def values_of(headers: Headers, name: str) -> list[str]:
    """Every value of a header, whose name is given in lower case."""
    return [value for key, value in headers if key.lower() == name]


def escape_raw_bytes(value: str) -> str:
    """A URL from a header. Like a browser, keep bytes outside ASCII as they are, in whatever encoding."""
    if value.isascii():
        return value
    return "".join(quote(c, _ASCII, "latin-1" if c <= "\xff" else "utf-8", "replace") for c in value)


def past_limit(response: Response, what: str, setting: str) -> Reading:
    """The reading of a response that a limit stopped. Its body is kept, for a rebuild with a higher one."""
    reading = envelope_of(response)
    reading.excluded = Exclusion.LIMIT
    reading.detail = f"{what}. Raise crawl.limits.{setting} to read it."
    return reading


def out_of_memory(response: Response, limit: int) -> Reading:
    return past_limit(response, f"Parsing it needs more than {limit:,} bytes of memory", "parse_memory_bytes")


def unreadable(response: Response, failure: Failure, detail: str) -> Reading:
    reading = envelope_of(response)
    reading.failure, reading.detail = failure, detail
    return reading


def _read_location(response: Response, reading: Reading) -> None:
    locations = {value.strip(" \t") for value in values_of(response.headers, "location")} - {""}
    if len(locations) == 1:
        location = escape_raw_bytes(locations.pop())
        reading.redirect = resolve(response.url, location)
        problem = f"leads to {location[:200]!r}, which is not a web address"
    else:
        problem = "names several Locations" if locations else "names no Location"
    if reading.redirect is None:
        reading.failure, reading.detail = Failure.BAD_REDIRECT, f"The redirect {problem}."
