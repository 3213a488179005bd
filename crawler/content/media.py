"""Which kind of content a response holds, by its Content-Type and, as a browser allows, its first bytes."""

import re

from w3lib.encoding import html_to_unicode

from onefold.crawler.content.codings import GZIP_MAGIC
from onefold.store.records import Headers

HTML = "text/html"
XHTML = "application/xhtml+xml"
PLAIN = "text/plain"
PDF = "application/pdf"
CSS = "text/css"
XML = "text/xml"
BINARY = "application/octet-stream"
PLAIN_TYPES = frozenset((PLAIN, "text/x-rst"))

_ESSENCE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)\s*(?:;|$)", re.ASCII)
_UNKNOWN = frozenset(("", "unknown/unknown", "application/unknown", "*/*"))
_DOWNLOADS = frozenset(
    (BINARY, "binary/octet-stream", "application/x-pdf", "application/force-download", PLAIN)
)
_SNIFFED_BYTES = 1445
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|script|iframe|h1|div|font"
    rb"|table|a|style|title|b|body|br|p|!--)[\s>]",
    re.IGNORECASE,
)
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?xml")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")  # text may hold a vertical tab or a Ctrl-Z
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_PROLOG = re.compile(r"(?:[\s\ufeff]++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+", re.DOTALL)
_ROOT = re.compile(r"<(?:[\w.-]++:)?([\w.-]++)")
_PROLOG_BYTES = 8192


def content_type(headers: Headers) -> str | None:
    """The last valid Content-Type, which is the one that a browser obeys."""
    for name, value in reversed(headers):
        if name.lower() == "content-type":
            for part in reversed(value.split(",")):
                if _ESSENCE.match(part):
                    return part
    return None


def plain_text(content: bytes, headers: Headers, url: str) -> str:
    """Decoded by its byte-order mark, the header or a guess. A <meta charset> in it is only text."""
    encoding, _ = html_to_unicode(content_type(headers), content.replace(b"<", b" "), url=url)
    return content.decode(encoding, "replace").removeprefix("\ufeff")


def declared_type(headers: Headers) -> str:
    match = _ESSENCE.match(content_type(headers) or "")
    return match[1].lower() if match else ""


def sniffed_type(declared: str, content: bytes) -> str:
    start = content[:_SNIFFED_BYTES]
    if (declared in _UNKNOWN or declared in _DOWNLOADS) and start.startswith(b"%PDF-"):
        return PDF
    if declared in (HTML, XHTML) and start.startswith(GZIP_MAGIC):
        return BINARY
    if declared in _UNKNOWN:
        if _HTML_START.match(start):
            return HTML
        declared = XML if _XML_START.match(start) else PLAIN
    if declared == PLAIN and _BINARY_BYTE.search(start) and not start.startswith(_UTF_16_MARKS):
        return BINARY
    if declared in (XML, "application/xml") and root_element(content) == "html":
        return XHTML
    return declared


def root_element(content: bytes) -> str:
    """The name of the first element of XML or HTML, without its prefix and in lower case."""
    encoding = "utf-16" if content.startswith(_UTF_16_MARKS) else "utf-8"
    start = content[:_PROLOG_BYTES].decode(encoding, "replace")
    prolog = _PROLOG.match(start)
    root = _ROOT.match(start, prolog.end() if prolog else 0)
    return root[1].lower() if root else ""
