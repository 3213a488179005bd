"""What a conclusive response says of its URL."""

from onefold.crawler.messages import Reading, Response
from onefold.store.records import Observation, header

MISSING = (404, 410)


def observation_of(capture: int, response: Response, reading: Reading, *, obey_noindex: bool) -> Observation:
    """All but the URLs that it leads to, which are known by number only once the frontier has them."""
    seen = Observation(capture, response.time, response.status, len(response.body), reading.media_type)
    if response.status in MISSING:
        seen.failure = f"http-{response.status}"
    elif response.failure:
        seen.excluded, seen.detail = "limit", response.detail
    elif response.status < 300:
        seen.checksum, seen.text, seen.gist = reading.checksum, reading.text, reading.gist
        seen.document, seen.title, seen.date = reading.document_key, reading.title, reading.date
        seen.etag = header(response.headers, "etag")
        seen.last_modified = header(response.headers, "last-modified")
        seen.excluded, seen.detail = _exclusion(reading, obey_noindex=obey_noindex)
    return seen


def _exclusion(reading: Reading, *, obey_noindex: bool) -> tuple[str | None, str | None]:
    if reading.is_sitemap:
        return reading.excluded or "type", reading.detail or "It is a sitemap or a feed."
    if reading.noindex and obey_noindex:
        return "noindex", reading.detail
    if not (reading.text or reading.excluded or reading.redirect):
        return "empty", reading.detail
    return reading.excluded, reading.detail


def content_of(seen: Observation) -> bytes:
    """Identifies what was served, blind to a footer's clock or an ad. Empty if nothing was."""
    return seen.gist or seen.checksum


def has_changed(before: Observation, now: Observation) -> bool:
    return (content_of(before), before.title, before.status) != (content_of(now), now.title, now.status)
