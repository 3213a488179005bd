"""Takes the owner's secrets, and the tokens of their session, out of what a server sends back."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote

from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.messages import Response
from onefold.store.records import header

_MARK = "REDACTED"
_SHORTEST = 8  # A shorter secret, such as "admin", would be found in innocent text.
_RECENT_KEPT = 48  # So many spellings of the latest session tokens are redacted.
_TEXT_TYPE = re.compile(r"^text/|^$|[/+](?:xml|json)\b|javascript", re.IGNORECASE)
_TOKEN = rb"(?=[\w+/=%.:-]{0,256}\d|[\w+/=%.:-]{24})(?![a-z_.-]+(?![\w+/=%.:-]))[\w+/=%.:-]{10,}"
# A CSRF token often differs on every page, so it is recognised by its field's name.
_TOKEN_NAME = re.compile(rb"[cx]srf|authenticity_token|verificationtoken|sesskey|wpnonce|[\"']_token")
_VALUE_AFTER = re.compile(
    rb"[\w-]{0,30}(?:[\"']?\s{0,4}[:=]\s{0,4}[\"']?|[\"'][^<>]{0,120}?\s(?:value|content)=[\"']?)(%s)"
    % _TOKEN
)
_VALUE_BEFORE = re.compile(rb"\s(?:value|content)=[\"'](%s)[\"'][^<>]*\Z" % _TOKEN)
_LOOK_BACK = 400


class Secrets:
    def __init__(self) -> None:
        self._permanent: set[str] = set()
        self._recent: list[str] = []  # oldest first
        self._spellings: list[str] = []

    def add(self, secrets: Iterable[str]) -> None:
        self._permanent.update(_spellings_of(secrets))
        self._sort()

    def add_passing(self, tokens: Iterable[str]) -> None:
        """Adds session tokens. Some sites renew one with every page, so only the latest are kept."""
        if new := _spellings_of(tokens):
            self._recent = [*(old for old in self._recent if old not in new), *new][-_RECENT_KEPT:]
            self._sort()

    def _sort(self) -> None:
        self._spellings = sorted({*self._permanent, *self._recent}, key=len, reverse=True)

    def redacted(self, text: str) -> str:
        for secret in self._spellings:
            text = text.replace(secret, _MARK)
        return text

    def redact_head(self, response: Response) -> None:
        if self._spellings:
            response.status_line = self.redacted(response.status_line)
            response.headers = [(name, self.redacted(value)) for name, value in response.headers]

    def redact_body(self, response: Response, limit: int) -> None:
        """Replaces the secrets in a text body. A body that changes is stored decompressed."""
        if not (response.body and _TEXT_TYPE.search(header(response.headers, "content-type") or "")):
            return
        try:
            clean = content = decode_content(response.body, response.headers, limit)
        except (CodingError, TooLargeError):
            return
        for secret in self._spellings:
            clean = clean.replace(secret.encode(), _MARK.encode())
        clean = _without_form_tokens(clean)
        if clean != content:
            outdated = ("content-encoding", "content-length")
            response.headers = [pair for pair in response.headers if pair[0].lower() not in outdated]
            response.body = clean


def _spellings_of(secrets: Iterable[str]) -> list[str]:
    """Spells each secret as a URL, HTML, a script or a Latin-1 header would."""
    spellings: list[str] = []
    for secret in (secret.strip('"') for secret in secrets):
        if len(secret) >= _SHORTEST:
            escaped, in_json = html.escape(secret), json.dumps(secret)[1:-1]
            spellings += (secret, quote(secret, safe=""), quote_plus(secret), unquote(secret))
            spellings += (escaped, escaped.replace("&#x27;", "&#39;"), in_json, in_json.replace("/", "\\/"))
            spellings.append(secret.encode().decode("latin-1"))
    return [spelling for spelling in dict.fromkeys(spellings) if len(spelling) >= _SHORTEST]


def is_token(value: str) -> bool:
    """Whether a hidden field's value is random, rather than a path or a word."""
    is_address = value.startswith("/") or "://" in value
    return len(value) >= 16 and not is_address and re.fullmatch(_TOKEN, value.encode()) is not None


def _without_form_tokens(content: bytes) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for name in _TOKEN_NAME.finditer(content.lower()):
        if name.start() < done:
            continue
        start = max(done, name.start() - _LOOK_BACK)
        value = _VALUE_AFTER.match(content, name.end()) or _VALUE_BEFORE.search(content, start, name.start())
        if value:
            pieces += (content[done : value.start(1)], _MARK.encode())
            done = value.end(1)
    return b"".join([*pieces, content[done:]])
