"""Parses the HTTP message in a record, and writes headers that agree with the stored payload."""

import re
from typing import NamedTuple

from onefold.store.records import Headers, header

RENAMED = "X-Archive-Orig-"
"""This prefix marks a header that no longer describes the payload beside it."""

_STATUS_LINE = re.compile(rb"\s{0,8}(HTTP/[\d.]+ +([1-9]\d\d)\b[^\r\n]*)", re.IGNORECASE)
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]*)?\r?\n")
_LINE_BREAKS = re.compile(r"[\r\n]+")


class HttpMessage(NamedTuple):
    status: int
    status_line: str
    headers: Headers
    body: bytes  # as on the wire


def parse_message(block: bytes) -> HttpMessage | None:
    """The final response in a block, or None if it has no status line."""
    at = 0
    while opening := _STATUS_LINE.match(block, at):
        end = _END_OF_HEAD.search(block, opening.end())
        head_end, at = end.span() if end else (len(block), len(block))
        status = int(opening[2])
        if status >= 200 or not _STATUS_LINE.match(block, at):
            headers = _parse_headers(block[opening.end() : head_end].decode("latin-1"))
            return HttpMessage(status, opening[1].decode("latin-1").rstrip(), headers, block[at:])
    return None


def _parse_headers(text: str) -> Headers:
    folded: list[tuple[str, list[str]]] = []
    for line in text.split("\n"):
        name, colon, value = line.partition(":")
        if line.startswith((" ", "\t")) and folded:
            folded[-1][1].append(line.strip(" \t\r"))
        elif colon and name:
            folded.append((name.rstrip(" \t"), [value.strip(" \t\r")]))
    return [(name, " ".join(parts)) for name, parts in folded]


def payload_of(message: HttpMessage) -> bytes:
    """The body without chunk sizes. Many writers say `chunked` over a body that they have de-chunked."""
    body = message.body
    if "chunked" not in (header(message.headers, "transfer-encoding") or "").lower():
        return body
    payload = bytearray()
    at = 0
    while at < len(body):
        size_line = _CHUNK_SIZE.match(body, at)
        if not size_line:
            return bytes(payload) if payload and b"\n" not in body[at:] else body
        start = size_line.end()
        end = start + int(size_line[1], 16)
        if end == start:
            return bytes(payload) if payload or _is_trailer(body[start:]) else body
        if end > len(body) and not payload:
            return body
        payload += body[start:end]
        ending = body[end : end + 2]
        if not (b"\r\n".startswith(ending) or ending.startswith(b"\n")):
            return body
        at = end + (1 if ending.startswith(b"\n") else 2)
    return bytes(payload)


def _is_trailer(rest: bytes) -> bool:
    return all(b":" in line for line in rest.splitlines() if line)


def without_false_coding(headers: Headers, payload: bytes) -> Headers:
    """Renames a Content-Encoding that the payload does not have.

    Recorders in a browser store the unzipped body under the server's header.
    """
    coding = (header(headers, "content-encoding") or "").lower()
    if coding in ("gzip", "x-gzip") and payload and not payload.startswith(b"\x1f\x8b"):
        return _renamed(headers, {"content-encoding"})
    return headers


def with_coding_of(original: Headers, revisit: Headers) -> Headers:
    """Returns a revisit's headers, without a Content-Encoding that was false for its original."""
    if header(original, f"{RENAMED}content-encoding".lower()) and not header(original, "content-encoding"):
        return _renamed(revisit, {"content-encoding"})
    return revisit


def stated_length(headers: Headers) -> int | None:
    stated = header(headers, "content-length") or ""
    return int(stated) if stated.isascii() and stated.isdigit() and len(stated) < 20 else None


def write_head(status_line: str, headers: Headers, size: int) -> bytes:
    """A response's head, for a payload of `size` bytes that is stored without chunks."""
    headers = _renamed(headers, {"transfer-encoding"})
    if header(headers, "content-length") is not None and stated_length(headers) != size:
        headers = [*_renamed(headers, {"content-length"}), ("Content-Length", str(size))]
    lines = [status_line, *(f"{name}: {value}" for name, value in headers), "", ""]
    return "\r\n".join(_LINE_BREAKS.sub(" ", line) for line in lines).encode("latin-1", "replace")


def _renamed(headers: Headers, names: set[str]) -> Headers:
    return [(RENAMED + name if name.lower() in names else name, value) for name, value in headers]
