"""What a search returns. All text is plain: whoever shows it must escape it."""

import datetime
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, to_builtins

LISTED_DUPLICATES = 20
LISTED_VARIANTS = 20

Span = tuple[int, int]
"""The start and end of a slice of a string, in characters."""


class Duplicate(Struct, frozen=True):
    url: str
    reason: str


class Link(Struct, frozen=True):
    label: str
    url: str


class Variant(Struct, frozen=True):
    url: str
    title: str
    difference: str  # the few words that set it apart in its family


class Hit(Struct, frozen=True):
    """The best page of a family or a cluster that matched, or any of their pages when folding is off."""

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
    section: str | None = None  # the heading above the snippet; None at the top of the page
    section_url: str = ""  # opens the page there
    more_sections: tuple[Link, ...] = ()
    type: str = ""  # as `type:` takes it
    language: str = ""
    date: datetime.date | None = None
    edition: str | None = None  # its version, year or date, if it has other editions
    earlier_editions: tuple[Link, ...] = ()
    variant_count: int = 0  # the other members of its family that pass the filters
    variants: tuple[Variant, ...] = ()  # the first LISTED_VARIANTS, those that fit the query best first
    difference: str | None = None  # what sets this page apart from its variants
    label: str | None = None  # its version or language, if another row would look the same without it
    explanation: tuple[str, ...] = ()  # why it stands where it does, if that was asked


class Count(Struct, frozen=True):
    value: str
    count: int


class Facets(Struct, frozen=True):
    """The hits that each value would give in place of its facet's own filter, most first."""

    host: tuple[Count, ...] = ()
    type: tuple[Count, ...] = ()
    lang: tuple[Count, ...] = ()


class Results(Struct, frozen=True):
    query: str
    total: int = 0
    relaxed: bool = False  # no page held all the words, so these hold some
    suggestion: str | None = None  # the whole query, spelt better
    hits: tuple[Hit, ...] = ()
    corrected: str | None = None  # the whole query as it was also searched, with its slips mended
    excluded: tuple[str, ...] = ()  # the words and phrases that no hit holds
    facets: Facets = Facets()
    notice: str | None = None  # why meaning was not used, though it is switched on
    approximate: bool = False  # the total and the facets' counts are estimates
    dropped: tuple[str, ...] = ()  # of a relaxed query, the words that its first hit lacks
    filtered_out: int = 0  # if there is no hit, how many there would be without the filters
    explanation: tuple[str, ...] = ()  # how the query was read, and what became of the expected page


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
        "approximate": results.approximate,
        "relaxed": results.relaxed,
        "suggestion": results.suggestion,
        "corrected": results.corrected,
        "excluded": list(results.excluded),
        "dropped": list(results.dropped),
        "filtered_out": results.filtered_out,
        "notice": results.notice,
        **_explained(results),
        "facets": {
            facet: [to_builtins(each) for each in getattr(results.facets, facet)]
            for facet in Facets.__struct_fields__
        },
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
                "highlights": [list(span) for span in hit.highlights],
                "title_highlights": [list(span) for span in hit.title_highlights],
                "section": hit.section,
                "section_url": hit.section_url,
                "more_sections": [
                    {"section": each.label, "section_url": each.url} for each in hit.more_sections
                ],
                "type": hit.type,
                "lang": hit.language,
                "date": hit.date and hit.date.isoformat(),
                "edition": hit.edition,
                "earlier_editions": [
                    {"edition": each.label, "url": each.url} for each in hit.earlier_editions
                ],
                "variant_count": hit.variant_count,
                "variants": [to_builtins(each) for each in hit.variants],
                "difference": hit.difference,
                "label": hit.label,
                **_explained(hit),
            }
            for hit in results.hits
        ],
    }


def _explained(subject: Results | Hit) -> dict[str, list[str]]:
    return {"explanation": list(subject.explanation)} if subject.explanation else {}


def pieces(text: str, highlights: Sequence[Span]) -> list[tuple[str, bool]]:
    """`text` cut into runs, each with whether it is highlighted."""
    runs = []
    done = 0
    for start, end in highlights:
        runs += [(text[done:start], False), (text[start:end], True)]
        done = end
    runs.append((text[done:], False))
    return [run for run in runs if run[0]]
