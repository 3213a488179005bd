"""Formats figures, URLs and names for the pages."""

import re
import shlex
from datetime import UTC, datetime
from html import escape
from os.path import commonprefix
from pathlib import Path

from onefold.search.reports.wording import meaning, sentence
from onefold.store.reasons import FoldReason, UrlState

REASON_NAMES: dict[str, str] = {
    FoldReason.CHECKSUM: "Same bytes",
    FoldReason.TEXT: "Same text",
    FoldReason.NEAR: "Nearly the same",
    FoldReason.VIEW: "Another view",
    FoldReason.REDIRECT: "Redirect",
    FoldReason.DECLARED: "Declared canonical",
    FoldReason.PREDICTED: "Predicted",
    FoldReason.MANUAL: "Merged by you",
}

STATE_NAMES: dict[str, str] = {
    UrlState.CANONICAL: "Canonical",
    UrlState.DUPLICATE: "Duplicate",
    UrlState.EXCLUDED: "Excluded",
    UrlState.FAILED: "Failed",
    UrlState.QUEUED: "Queued",
    "unknown": "Never met",
}

MATCH_NAMES = {"exact_url": "Exact URL", "canonical_url": "Canonical URL", "digest_only": "Digest only"}

SIGNAL_NAMES = {
    "inlinks": "Links in",
    "outlinks": "Links out",
    "link_position": "Position of links",
    "anchor_text": "Anchor text",
    "pagerank": "PageRank",
    "date": "Date",
    "url": "Looks of the URL",
    "popularity": "Popularity",
    "site_quality": "Site quality",
    "site_age": "Site age",
    "redirect_target": "Redirect target",
    "declared_canonical": "rel=canonical",
    "sitemap": "In a sitemap",
    "https": "https",
}

_SEPARATORS = "/?&;="


def reason_name(state: str, reason: str) -> str:
    return REASON_NAMES[reason] if state == UrlState.DUPLICATE else sentence(meaning(state, reason))[:-1]


def with_folder(text: str, data: Path) -> str:
    """Completes the commands that a sentence advises, so that they work on the folder that is served."""
    return re.sub(r"(?<=`)onefold [^`]*(?=`)", lambda found: f"{found[0]} {_option(data)}", text)


def html_with_folder(html: str, data: Path) -> str:
    """Like `with_folder`, for HTML. Crawled text is escaped, so any <code> is a template's own."""
    return re.sub(r"(?<=<code>)onefold [^<]*", lambda found: f"{found[0]} {escape(_option(data))}", html)


def _option(data: Path) -> str:
    return shlex.join(["--data", str(data)])


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"


def number(value: float) -> str:
    return f"{value:,.0f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Rounding never turns "nearly all" into 100% or "a little" into 0%."""
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):  # noqa: B007
        if count < 999.5:
            break
        count /= 1000
    return f"{count:.1f} {unit}" if count < 9.95 and unit != "B" else f"{count:.0f} {unit}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h" if seconds < 172_800 else f"{seconds / 86_400:.0f} days"


def roughly(seconds: float) -> str:
    """Formats an estimate or an age, for which seconds would claim too much precision."""
    return (
        "less than a minute" if seconds < 60 else f"about {duration(seconds) if seconds >= 90 else '1 min'}"
    )


def is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def brief(url: str, beside: str = "") -> str:
    """A URL without what it has in common with `beside`: the origin, or else the scheme."""
    scheme, _, rest = url.partition("://")
    host, _, path = rest.partition("/")
    if beside.startswith(f"{scheme}://{host}/"):
        return f"/{path}"
    return rest if rest and (not beside or beside.startswith(f"{scheme}://")) else url


def elided(text: str, letters: int) -> str:
    """Shortens a text in its middle. Variants of a URL mostly differ at the end, so more of that is kept."""
    if len(text) <= letters:
        return text
    head = letters // 3
    return f"{text[:head]}…{text[head + 1 - letters :]}"


def distinct_labels(urls: list[tuple[str, str, int]]) -> list[str]:
    """Short names for URLs, each given with the one that it stands beside and its room in letters.

    Where two would read alike, each shows the place at which it departs from the one most like it.
    """
    labels = [elided(brief(url, beside), letters) for url, beside, letters in urls]
    distinct = []
    for label, (url, _, letters) in zip(labels, urls, strict=True):
        rivals = [
            other for each, (other, _, _) in zip(labels, urls, strict=True) if each == label and other != url
        ]
        if rivals:
            parting = max(len(commonprefix([url, other])) for other in rivals)  # noqa: RUF071
            start = max(min(parting - letters // 2, len(url) - letters + 1), 0)
            label = "…" * bool(start) + url[start:]
            label = label if len(label) <= letters else f"{label[: letters - 1]}…"
        distinct.append(label)
    return distinct


def contrasted(url: str, other: str) -> tuple[str, str, str]:
    """A URL in three parts, of which the middle one is where it differs from `other`."""
    start = len(commonprefix([url, other]))  # noqa: RUF071
    if start < len(url) and url[start] not in _SEPARATORS:
        start = max(url.rfind(separator, 0, start) for separator in _SEPARATORS) + 1
    end = len(url) - len(commonprefix([url[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    while start < end < len(url) and url[end] not in _SEPARATORS and url[end - 1] not in _SEPARATORS:
        end += 1
    return url[:start], url[start:end], url[end:]
