"""What a search returns. All text is plain: whoever shows it must escape it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

LISTED_DUPLICATES = 20

Span = tuple[int, int]
"""The start and end of a slice of a string, in characters."""


class Duplicate(Struct, frozen=True):
    url: str
    reason: str


class Hit(Struct, frozen=True):
    """A cluster that matched, or one of its members when folding is off."""

    url: str
    title: str  # empty when the page has none
    snippet: str
    score: float
    cluster: str
    matched_url: str  # the member that holds the match, from which the snippet comes
    duplicate_count: int = 0
    duplicates: tuple[Duplicate, ...] = ()  # the first LISTED_DUPLICATES
    highlights: tuple[Span, ...] = ()  # in `snippet`, in order and apart
    title_highlights: tuple[Span, ...] = ()
    reason: str | None = None  # with folding off, why this page is a duplicate


class HostCount(Struct, frozen=True):
    host: str  # with its port and without www, as the host filter takes it
    count: int


class Results(Struct, frozen=True):
    query: str
    total: int = 0
    relaxed: bool = False  # no page held all the words, so these hold some
    suggestion: str | None = None  # the whole query, spelt better
    hits: tuple[Hit, ...] = ()
    hosts: tuple[HostCount, ...] = ()  # matching clusters by host, most first, whatever the host filter


class TitleMatch(Struct, frozen=True):
    title: str
    url: str


class Suggestions(Struct, frozen=True):
    """What to offer while someone types."""

    titles: tuple[TitleMatch, ...] = ()
    completions: tuple[str, ...] = ()  # each is the whole text, with its last word finished


def as_json(results: Results) -> dict[str, Any]:
    """The object that `search --json` prints and `/api/search` serves."""
    return {
        "query": results.query,
        "total": results.total,
        "relaxed": results.relaxed,
        "suggestion": results.suggestion,
        "hits": [
            {
                "url": hit.url,
                "title": hit.title,
                "snippet": hit.snippet,
                "score": hit.score,
                "cluster": hit.cluster,
                "matched_url": hit.matched_url,
                "duplicate_count": hit.duplicate_count,
                "duplicates": [{"url": each.url, "reason": each.reason} for each in hit.duplicates],
            }
            for hit in results.hits
        ],
    }


def pieces(text: str, highlights: Sequence[Span]) -> list[tuple[str, bool]]:
    """`text` cut into runs, each with whether it is highlighted."""
    runs = []
    done = 0
    for start, end in highlights:
        runs += [(text[done:start], False), (text[start:end], True)]
        done = end
    runs.append((text[done:], False))
    return [run for run in runs if run[0]]
