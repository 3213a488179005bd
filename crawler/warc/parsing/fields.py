"""Reads and writes digests and dates as archives spell them."""

import base64
import hashlib
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

_ALGORITHMS = {16: "md5", 20: "sha1", 32: "sha256", 64: "sha512"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Digest(NamedTuple):
    algorithm: str
    value: bytes

    @property
    def label(self) -> str:
        return f"{self.algorithm}:{base64.b32encode(self.value).decode()}"

    def matches(self, data: bytes) -> bool:
        return digest_of(data, self.algorithm) == self


def digest_of(data: bytes, algorithm: str = "sha1") -> Digest:
    return Digest(algorithm, hashlib.new(algorithm, data, usedforsecurity=False).digest())


EMPTY_DIGESTS = frozenset(digest_of(b"", algorithm) for algorithm in _ALGORITHMS.values())


def parse_digest(label: str) -> Digest | None:
    """Reads `algorithm:value` in base 16, 32 or 64. Without an algorithm, as in CDX, the length decides."""
    named, _, text = label.strip().rpartition(":")
    named, text = named.lower().replace("-", ""), text.rstrip("=")
    for decode in (_base32, bytes.fromhex, _base64) if len(text) <= 32 else (bytes.fromhex, _base32, _base64):
        try:
            value = decode(text)
        except ValueError:
            continue
        algorithm = _ALGORITHMS.get(len(value))
        if algorithm and named in ("", algorithm):
            return Digest(algorithm, value)
    return None


def _base32(text: str) -> bytes:
    return base64.b32decode(text + "=" * (-len(text) % 8), casefold=True)


def _base64(text: str) -> bytes:
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)


def parse_date(text: str) -> float | None:
    """Reads a WARC date, or the 12 to 20 digits that ARC and CDX use."""
    text = text.strip()
    if text.isdigit() and len(text) >= 12:
        text = f"{text[:8]}T{text[8:14]:0<6}.{text[14:20]:0<6}"
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def warc_date(time: float) -> str:
    """Formats a time. Microseconds are kept, so that captures within one second keep their order."""
    return (_EPOCH + timedelta(seconds=time)).isoformat().replace("+00:00", "Z")
