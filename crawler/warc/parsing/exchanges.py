"""Turns an archive's records into responses like those that the spider hands to the content manager."""

from collections.abc import Iterator
from enum import StrEnum
from typing import IO, NamedTuple, cast, get_args

import msgspec

from onefold.crawler.fetch.access import CREDENTIAL_HEADERS
from onefold.crawler.messages import Response
from onefold.crawler.warc.parsing.fields import EMPTY_DIGESTS, Digest, parse_date, parse_digest
from onefold.crawler.warc.parsing.http import HttpMessage, parse_message, payload_of, without_false_coding
from onefold.crawler.warc.parsing.records import ArchiveRecord, Damage, read_records
from onefold.crawler.warc.parsing.requests import carries_credentials, is_get
from onefold.dedup.urls.keys import resolve, route_of
from onefold.store.reasons import Failure
from onefold.store.records import Headers, Role, header

ROLE_FIELD = "Onefold-Role"
"""Holds a Role, "robots" or "seed", so that an import does not take sitemaps, probes and assets for pages."""
FAILURE_FIELD = "Onefold-Failure"
"""Says why a response's body was not read to its end."""
CREDENTIALS_FIELD = "Onefold-Credentials"
"""Marks a private page's records, so that the page stays private after an import."""
RENDERING_FIELD = "Onefold-Rendering"
"""Marks a conversion record as a rendered page. Its value is that page's headers, in JSON."""
ASSETS_FIELD = "onefold-assets"
"""Says in warcinfo whether the crawl followed links to assets.

Those links decide which copy of an asset represents the others.
"""

_FAILURES = (Failure.CONNECTION, Failure.TLS, Failure.TIMEOUT, Failure.PROTOCOL, Failure.PROXY, Failure.LIMIT)
_ASSET_TYPES = ("image/", "audio/", "video/", "font/", "text/css", "application/font", "application/x-font")
_ASSET_ENDINGS = ("javascript", "ecmascript", "ms-fontobject", "/wasm")


class ExchangeKind(StrEnum):
    """Whether a record holds its payload or refers to an earlier one."""

    RESPONSE = "response"
    REVISIT = "revisit"
    NOT_MODIFIED = "not-modified"


class Exchange(NamedTuple):
    kind: ExchangeKind
    response: Response  # a revisit has no body, and status 0 if it has no headers either
    fields: dict[str, str]  # the record's headers
    has_request: bool = False  # Its request is next to it in the file.

    @property
    def may_have_stray_request(self) -> bool:
        """Whether its request may be elsewhere. An ARC file holds no requests, nor does an export of ours."""
        is_foreign_warc = "warc-record-id" in self.fields and ROLE_FIELD.lower() not in self.fields
        return is_foreign_warc and not self.has_request

    @property
    def target(self) -> str:
        """The URL as the archive spells it."""
        return uri_in(self.fields, "warc-target-uri")

    @property
    def role(self) -> str:
        stated = self.fields.get(ROLE_FIELD.lower())
        if stated in ("robots", "seed"):
            return stated
        is_robots = not stated and self.response.url.split("/", 3)[3] == "robots.txt"
        return "robots" if is_robots else self.response.role

    @property
    def digest(self) -> Digest | None:
        """The digest that the archive states.

        It need not be SHA-1, and some writers include the chunk sizes.
        """
        return parse_digest(self.fields.get("warc-payload-digest", ""))

    @property
    def original_url(self) -> str:
        return web_url(uri_in(self.fields, "warc-refers-to-target-uri")) or self.response.url

    @property
    def original_time(self) -> float | None:
        return parse_date(self.fields.get("warc-refers-to-date", ""))


def read_exchanges(file: IO[bytes], limit: int) -> Iterator[Exchange | Damage]:
    """A payload over `limit` bytes comes as a truncated response."""
    for found in paired(read_records(file, limit)):
        if isinstance(found, Damage):
            yield found
            continue
        request, answer = found
        if answer is None or (request and not is_get(request.block)):
            continue
        exchange = _exchange(answer, limit)
        if isinstance(exchange, Exchange) and request:
            exchange.response.with_credentials |= carries_credentials(request.block)
            yield exchange._replace(has_request=True)
        elif exchange:
            yield exchange


def web_url(uri: str) -> str | None:
    return resolve(uri, uri) if uri[:8].lower().startswith(("http://", "https://")) else None


def uri_in(fields: dict[str, str], name: str) -> str:
    uri = fields.get(name, "")
    return uri[1:-1] if uri.startswith("<") and uri.endswith(">") else uri


def paired(
    records: Iterator[ArchiveRecord | Damage],
) -> Iterator[tuple[ArchiveRecord | None, ArchiveRecord | None] | Damage]:
    """Pairs each request with the answer just before or after it. Other requests and answers come alone."""
    request: ArchiveRecord | None = None
    answer: ArchiveRecord | None = None
    for record in records:
        if isinstance(record, ArchiveRecord) and record.kind == "request":
            if request:
                yield request, None
            request = record
            if answer and _are_paired(request, answer):
                yield request, answer
                request = answer = None
            continue
        if answer:
            yield None, answer
            answer = None
        if isinstance(record, Damage):
            yield record
        elif record.kind in ("response", "revisit", "resource") or RENDERING_FIELD.lower() in record.fields:
            if request and _are_paired(request, record):
                yield request, record
            else:
                answer = record
                if request:
                    yield request, None
            request = None
    if answer:
        yield None, answer
    if request:
        yield request, None


def _are_paired(request: ArchiveRecord, answer: ArchiveRecord) -> bool:
    asked, answered = request.fields, answer.fields
    if not request.block:
        return False
    if "warc-concurrent-to" in asked:
        return asked["warc-concurrent-to"] == answered.get("warc-record-id")
    if "warc-concurrent-to" in answered:
        return answered["warc-concurrent-to"] == asked.get("warc-record-id")
    return asked.get("warc-target-uri") == answered.get("warc-target-uri")


def _exchange(record: ArchiveRecord, limit: int) -> Exchange | Damage | None:
    fields = record.fields
    if "warc-target-uri" not in fields:
        return Damage(record.place, "a record has no URL")
    url = web_url(uri_in(fields, "warc-target-uri"))
    if url is None:
        return None  # Archives also hold DNS look-ups, logs and screenshots.
    time = parse_date(fields.get("warc-date", ""))
    if time is None:
        return Damage(record.place, "a record has no date")
    if record.kind == "conversion":
        return _rendering(url + route_of(uri_in(fields, "warc-target-uri")), time, record)
    message = None if record.kind == "resource" else parse_message(record.block)
    if record.kind == "revisit":
        return _revisit(url, time, message, fields)
    if message is None:
        if record.kind == "response" and not record.block:
            return None
        message = _bare_message(record)

    payload = payload_of(message)
    whole = len(record.block) == record.length
    if whole and not record.verified and _is_altered(fields, message.body, payload):
        return Damage(record.place, "a record does not match its digest")
    response = _response(url, time, message, fields)
    if not whole or len(payload) > limit:
        response.truncated, response.failure = True, Failure.LIMIT
        response.detail = f"the body is larger than {limit:,} bytes (body_bytes in [crawl.limits])"
    elif not payload and "warc-truncated" in fields:
        response.truncated, response.failure = True, _cause_of_truncation(message.status, fields)
        response.detail = response.failure and "the archive does not hold its body"
    else:
        response.body = payload
        if ROLE_FIELD.lower() not in fields:
            response.headers = without_false_coding(response.headers, payload)
    return Exchange(
        ExchangeKind.NOT_MODIFIED if message.status == 304 else ExchangeKind.RESPONSE, response, fields
    )


def _rendering(url: str, time: float, record: ArchiveRecord) -> Exchange | Damage:
    try:
        headers = msgspec.json.decode(record.fields[RENDERING_FIELD.lower()], type=Headers)
    except (msgspec.DecodeError, UnicodeError):
        return Damage(record.place, "a rendering has unreadable headers")
    if len(record.block) != record.length:
        return Damage(record.place, "a rendering is larger than body_bytes in [crawl.limits]")
    response = _response(url, time, HttpMessage(200, "HTTP/1.1 200 OK", headers, record.block), record.fields)
    response.body, response.rendered = record.block, True
    return Exchange(ExchangeKind.RESPONSE, response, record.fields)


def _cause_of_truncation(status: int, fields: dict[str, str]) -> str | None:
    """The failure of a record without its body.

    It is None if the body was not needed: for a redirect, an error, or a type that the crawl chose not to
    read.
    """
    stated = fields.get(FAILURE_FIELD.lower())
    if stated in _FAILURES:
        return stated
    unwanted = ROLE_FIELD.lower() in fields and fields["warc-truncated"] == "length"
    return None if unwanted or status >= 300 else Failure.TRUNCATED


def _bare_message(record: ArchiveRecord) -> HttpMessage:
    """Makes up an HTTP message for a resource record, or for a response from before HTTP had headers."""
    media_type = record.fields.get("content-type", "application/http")
    headers = [] if media_type.startswith("application/http") else [("Content-Type", media_type)]
    return HttpMessage(200, "HTTP/1.1 200 OK", headers, record.block)


def _is_altered(fields: dict[str, str], body: bytes, payload: bytes) -> bool:
    digest = parse_digest(fields.get("warc-payload-digest", ""))
    if digest is None or "warc-truncated" in fields or "warc-segment-number" in fields:
        return False
    return not (digest.matches(payload) or digest.matches(body))


def _revisit(url: str, time: float, message: HttpMessage | None, fields: dict[str, str]) -> Exchange:
    if fields.get("warc-profile", "").rstrip(">").endswith("server-not-modified"):
        message = HttpMessage(304, "HTTP/1.1 304 Not Modified", message.headers if message else [], b"")
    response = _response(url, time, message or HttpMessage(0, "", [], b""), fields)
    exchange = Exchange(
        ExchangeKind.NOT_MODIFIED if response.status == 304 else ExchangeKind.REVISIT, response, fields
    )
    if exchange.kind == ExchangeKind.REVISIT and message and exchange.digest in EMPTY_DIGESTS:
        return exchange._replace(kind=ExchangeKind.RESPONSE)  # An empty payload needs no original.
    return exchange


def _response(url: str, time: float, message: HttpMessage, fields: dict[str, str]) -> Response:
    headers = [(name, value) for name, value in message.headers if name.lower() not in CREDENTIAL_HEADERS]
    stated = fields.get(ROLE_FIELD.lower())
    role = cast(Role, stated) if stated in get_args(Role) else _likely_role(headers)
    response = Response(url, time, message.status, message.status_line, headers, role=role)
    has_password = "@" in "".join(uri_in(fields, "warc-target-uri").split("/")[2:3]).partition("?")[0]
    response.with_credentials = has_password or CREDENTIALS_FIELD.lower() in fields
    return response


def _likely_role(headers: Headers) -> Role:
    media_type = (header(headers, "content-type") or "").partition(";")[0].strip().lower()
    return "asset" if media_type.startswith(_ASSET_TYPES) or media_type.endswith(_ASSET_ENDINGS) else "page"
