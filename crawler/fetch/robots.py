"""Fetches and applies robots.txt by RFC 9309, with Crawl-delay and Sitemap."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from w3lib.encoding import read_bom

from onefold import clock
from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.content.options import product_token
from onefold.crawler.fetch.client import location_of
from onefold.crawler.fetch.fetcher import Fetcher, Pause
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import path_of, resolve, without_route
from onefold.store.reasons import Failure
from onefold.store.records import Robots

READ_BYTES = 512 * 1024
REDIRECTS = 5
LONGEST_DELAY = 60.0
LIFETIME = 24 * 3600.0
UNREACHABLE_LIFETIME = 600.0
_CLOCK_SLACK = 300

_UNPACKED_BYTES = 16 * 2**20
_LINE = re.compile(
    r"(user[- ]?agent|allow|diss?all?ow|crawl[- ]?delay|site-?map)(?:\s*:|\s)(.*)", re.I | re.A
)
_FIELD_BY_INITIAL = {"u": "agent", "a": "allow", "d": "disallow", "c": "delay", "s": "sitemap"}
_TOKEN = re.compile(r"[\w-]+|\*(?!\S)", re.ASCII)
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})")


async def fetch_robots(
    fetcher: Fetcher, origin: str, pause: Pause | None = None
) -> tuple[Robots, list[Response]]:
    """An origin's robots.txt, and every response on the way to it."""
    url: str | None = f"{origin}/robots.txt"
    responses: list[Response] = []
    while url and len(responses) <= REDIRECTS:
        response = await fetcher.fetch(url, role="probe", first_bytes=READ_BYTES, pause=pause)
        responses.append(response)
        url = location_of(response)
    record = _record_of(responses[-1])
    record.with_credentials = any(response.with_credentials for response in responses)
    return record, responses


def _record_of(response: Response) -> Robots:
    """Makes the stored record. After a failure, its `body` holds the sentence that explains it."""
    now = clock.now()  # Dated from the request's start, a very slow answer would be stale on arrival.
    if response.failure:
        return Robots(now, response.status, (response.detail or "").encode(), response.failure)
    if not 200 <= response.status < 300:
        return Robots(now, response.status)
    try:
        body = decode_content(response.body, response.headers, _UNPACKED_BYTES)
    except (CodingError, TooLargeError):
        return Robots(now, response.status, b"its robots.txt cannot be decompressed", Failure.ENCODING)
    if response.truncated or len(body) > READ_BYTES:
        # Half a rule could allow or forbid more than the whole one.
        body = body[: max(body.rfind(b"\n", 0, READ_BYTES), body.rfind(b"\r", 0, READ_BYTES), 0)]
    return Robots(now, response.status, body)


class _PathRule(NamedTuple):
    """An Allow or Disallow line. The highest takes precedence: the longest pattern, and then Allow."""

    length: int
    allows: bool
    pieces: tuple[bytes, ...]  # what stands between its wildcards
    anchored: bool

    def matches(self, path: bytes) -> bool:
        """Matches each piece at its first occurrence, so that no pattern can cause backtracking."""
        if not path.startswith(self.pieces[0]):
            return False
        position = len(self.pieces[0])
        for piece in self.pieces[1:]:
            position = path.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        if not self.anchored:
            return True
        return position == len(path) or (len(self.pieces) > 1 and path.endswith(self.pieces[-1]))


class RobotsRules:
    """What one robots.txt asks of one crawler."""

    def __init__(self, record: Robots, origin: str, user_agent: str) -> None:
        self.unreachable = _why_unreachable(record, origin)
        """Set when nothing may be fetched because the file could not be read."""
        self.failure = record.failure
        """Why no response came, if none did."""
        self.is_private = record.with_credentials
        self.expires = record.time + (UNREACHABLE_LIFETIME if self.unreachable else LIFETIME)
        lines = [] if self.unreachable else list(_lines(record.body))
        sitemaps = (
            resolve(f"{origin}/", _as_latin1(url)) for field, url in lines if field == "sitemap" and url
        )
        self.sitemaps = list(dict.fromkeys(filter(None, sitemaps)))

        token = product_token(user_agent)
        if not any(field == "agent" and _token_of(value) == token for field, value in lines):
            token = "*"
        ours = list(_addressed_to(token, lines))
        rules = {
            _rule(pattern, field == "allow")
            for field, value in ours
            if field != "delay" and value
            for pattern in (value, _as_latin1(value))
        }
        self._rules = sorted(rules, reverse=True)
        self._forbidden_starts = tuple({rule.pieces[0] for rule in rules if not rule.allows})
        delays = [float(m[0]) for field, value in ours if field == "delay" and (m := _NUMBER.match(value))]
        self.delay = min(max(delays), LONGEST_DELAY) if delays else None

    def is_stale(self) -> bool:
        """Whether the rules have expired, or are dated in the future because the clock was set back."""
        return not self.expires - LIFETIME - _CLOCK_SLACK <= clock.now() <= self.expires

    def allows(self, url: str) -> bool:
        if self.unreachable:
            return False
        if not self._forbidden_starts:
            return True
        (path,) = _comparable(path_of(without_route(url)), wildcards=False)
        if path == b"/robots.txt" or not path.startswith(self._forbidden_starts):
            return True
        return next((rule.allows for rule in self._rules if rule.matches(path)), True)


def _token_of(agent: str) -> str:
    match = _TOKEN.match(agent)
    return match[0].lower() if match else ""


def _why_unreachable(record: Robots, origin: str) -> str | None:
    if record.failure:
        return record.body.decode(errors="replace") or f"{origin}/robots.txt could not be read"
    if record.status >= 500 or record.status == 429 or record.status < 200:
        return f"{origin}/robots.txt answered {record.status}, so nothing there may be fetched for now"
    return None


def _lines(body: bytes) -> Iterator[tuple[str, str]]:
    """Each line that we know, as agent, allow, disallow, delay or sitemap, and its value."""
    encoding, mark = read_bom(body)
    is_wide = encoding not in (None, "utf-8")
    # Bytes that are not UTF-8 are kept, since the site's URLs are likely to hold the same.
    text = body[len(mark or b"") :].decode(encoding or "utf-8", "replace" if is_wide else "surrogateescape")
    for line in text.replace("\r", "\n").split("\n"):
        if match := _LINE.fullmatch(line.partition("#")[0].strip()):
            yield _FIELD_BY_INITIAL[match[1][0].lower()], match[2].strip()


def _addressed_to(token: str, lines: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The rules and delays of every group that names a token.

    Only a rule ends a group's list of agents. A delay goes to the agents listed since the last rule or delay.
    """
    in_group = in_list = False
    previous = "allow"
    for field, value in lines:
        if field == "sitemap":
            continue
        if field == "agent":
            named = _token_of(value) == token
            in_group = named or (in_group and previous in ("agent", "delay"))
            in_list = named or (in_list and previous == "agent")
        elif in_list if field == "delay" else in_group:
            yield field, value
        if field != "delay" or previous == "agent":
            previous = field


def _as_latin1(value: str) -> str:
    """Decodes a value that is not UTF-8 as cp1252, which is most likely what its author saw."""
    raw = value.encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _rule(pattern: str, allows: bool) -> _PathRule:
    anchored = pattern.endswith("$")
    pieces = _comparable(pattern.removesuffix("$"), wildcards=True)
    return _PathRule(len(b"*".join(pieces)) + anchored, allows, pieces, anchored)


def _comparable(path: str, *, wildcards: bool) -> tuple[bytes, ...]:
    """A path or pattern, split at its wildcards, with each escape decoded that keeps its meaning."""
    before, mark, query = path.encode(errors="surrogateescape").partition(b"?")
    raw = before + mark + query.replace(b"%2F", b"/").replace(b"%2f", b"/")
    return tuple(_ESCAPE.sub(_decoded, piece) for piece in (raw.split(b"*") if wildcards else [raw]))


def _decoded(escape: re.Match[bytes]) -> bytes:
    octet = bytes([int(escape[1], 16)])
    return escape[0].upper() if octet in b"/?%" else octet
