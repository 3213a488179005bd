"""Recognises a response that may be a refusal for want of a cookie, and one that got past it."""

import re

from onefold.crawler.fetch.client import content_of, location_of
from onefold.crawler.messages import Response
from onefold.store.records import header

_REFUSALS = frozenset((302, 303, 307, 400, 401, 403, 412, 451))
_NOTICE_BYTES = 64 * 1024
_NOTICE_WORDS = 80
_NO_PROSE = re.compile(
    rb"<(script|style|nav|footer|a)\b.*?(?:</\1\s*>|\Z)|<[^>]*>?", re.DOTALL | re.IGNORECASE
)
_DEMANDS = re.compile(
    rb"cookie|consent|passwor|\b(?:sign|log)[ -]?in\b|\bmembers?\b|\b(?:accept|agree|enter|access|denied"
    rb"|forbidden|verify|confirm|session|age|18|21)\b",
    re.IGNORECASE,
)
_RELOADS = re.compile(
    rb"location\.reload\(|http-equiv=[\"']?refresh[\"']?\s+content=[\"']?[0-5]\b", re.IGNORECASE
)


def is_refusal(response: Response) -> bool:
    """Whether its status turns us away, or it redirects to itself."""
    return response.status in _REFUSALS or location_of(response) == response.url


def is_notice(response: Response) -> bool:
    """Whether a page is no more than a demand to accept, confirm, sign in or come again."""
    if response.status != 200 or len(response.body) > _NOTICE_BYTES:
        return False
    if "html" not in (header(response.headers, "content-type") or ""):
        return False
    content = content_of(response, _NOTICE_BYTES)
    words = _words_in(content)
    return len(words) <= _NOTICE_WORDS and bool(_DEMANDS.search(b" ".join(words)) or _RELOADS.search(content))


def redirect_base(response: Response) -> str | None:
    """Where a redirect leads, without the query that says where to return."""
    target = location_of(response)
    return target and target.partition("?")[0]


def is_past(refusal: Response, answer: Response, *, is_known_gate: bool) -> bool:
    """Whether `answer`, which was asked for with cookies, got past what `refusal` stopped at.

    A cookie may merely choose where a redirect leads. So another temporary redirect, or an error such as
    404, counts as getting past only if the refusal is known to be a gate.
    """
    if refusal.status == 200:
        # A short page that merely gains "recently viewed" was no gate.
        demand, shown = (set(_words_in(content_of(each, _NOTICE_BYTES))) for each in (refusal, answer))
        is_replaced = len(demand - shown) > len(demand) / 2 if demand else bool(shown)
        return answer.status == 200 and is_replaced
    if is_refusal(answer):
        return is_known_gate and redirect_base(answer) not in (None, redirect_base(refusal))
    return 200 <= answer.status < (500 if is_known_gate else 400) and answer.status != 429


def _words_in(content: bytes) -> list[bytes]:
    return _NO_PROSE.sub(b" ", content).split()
