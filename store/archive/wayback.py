"""Makes a URL's Wayback key (SURT), which archives sort by and which loosely equal URLs share."""

import re
from contextlib import suppress
from urllib.parse import quote_from_bytes

_PARTS = re.compile(r"(?:([a-z][a-z0-9+.-]*)://)?([^/?#]*)([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(.*?)(?::(\d*))?", re.DOTALL)
_WWW = re.compile(r"www\d*\.")
_SESSION_PARAMETER = re.compile(
    r"(?:jsessionid|phpsessid|sid)=[0-9a-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cf(?:id|token)=.+"
)
_SESSION_IN_PATH = re.compile(
    r";jsessionid=[0-9a-z]{32}$|/\((?:(?:[a-z]\([0-9a-z]{24}\))+|[0-9a-z]{24})\)(?=/)"
)
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_LEFT_PLAIN = bytes(code for code in range(0x21, 0x7F) if code not in b"#%")
_HEX = frozenset(b"0123456789abcdefABCDEF")


def wayback_key(url: str) -> str:
    """`http://www.Example.com/a/?b&a` gives `com,example)/a?a&b`. It is lossy: never request it."""
    parts = _PARTS.match(url.strip())
    assert parts  # every group is optional
    scheme, authority, path, query = parts.groups("")
    key = f"{_authority(authority, scheme.lower() or 'http')}){_path(path)}"
    query = _query(query)
    return f"{key}?{query}" if query else key


def _authority(authority: str, scheme: str) -> str:
    parts = _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2])
    assert parts
    host, port = parts[1].lower().strip("[]."), (parts[2] or "").lstrip("0")
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    if www := _WWW.match(host):
        host = host[www.end() :]
    host = ",".join(reversed(host.split(".")))
    return host if port in ("", _DEFAULT_PORTS.get(scheme)) else f"{host}:{port}"


def _path(path: str) -> str:
    segments: list[str] = []
    for segment in _SESSION_IN_PATH.sub("", _respell(path)).split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(segment)
    return "/" + "/".join(segments)


def _query(query: str) -> str:
    kept = [pair for pair in _respell(query).split("&") if not _SESSION_PARAMETER.fullmatch(pair)]
    return "&".join(sorted(kept, key=lambda pair: pair.split("=", 1)))


def _respell(text: str) -> str:
    """Undoes every layer of percent escapes, escapes only what must be, and lowers the case."""
    raw = text.encode(errors="replace")
    if b"%" in raw:
        plain = bytearray()
        for code in raw:
            plain.append(code)
            while len(plain) > 2 and plain[-3] == ord("%") and plain[-2] in _HEX and plain[-1] in _HEX:
                plain[-3:] = [int(plain[-2:], 16)]
        raw = bytes(plain)
    return quote_from_bytes(raw, _LEFT_PLAIN).lower()
