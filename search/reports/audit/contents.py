"""Findings about what pages say: their titles, descriptions and texts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from onefold.dedup.urls.keys import site_of
from onefold.search.reports.audit.findings import Finding
from onefold.search.reports.audit.lookalikes import Served, lookalikes
from onefold.search.reports.urls import Known
from onefold.store.records import Observation
from onefold.store.tables import Tables

THIN_WORDS = 50
SAME_TEXT = 0.7
"""The similarity at which two pages of one length each have more than four fifths of the other."""

_QUOTED_CHARACTERS = 160

_Groups = dict[tuple[str, str], list[str]]  # URLs by site and wording


def script_findings(known: list[Known]) -> Iterator[Finding]:
    for _, page, _, reason in known:
        if page.seen and reason == "empty" and "JavaScript" in (page.seen.detail or ""):
            yield Finding("needs-javascript", page.url, "It has no text until a script has run.")


def content_findings(tables: Tables, representatives: Iterable[Served]) -> Iterator[Finding]:
    """That a duplicate repeats its representative is a finding of another kind."""
    pages = {each.number: each for each in representatives if _is_web_page(each.seen)}
    yield from _labels_and_length(tables, pages.values())
    groups: dict[int, list[str]] = defaultdict(list)
    for number, leader, _ in lookalikes(tables, pages.values(), SAME_TEXT):
        groups[leader].append(pages[number].url)
    for leader, others in groups.items():
        urls = [pages[leader].url, *others]
        detail = f"{len(urls):,} pages are kept apart, and share nearly all their text."
        yield Finding("same-text", urls[0], detail, pages=urls)


def _is_web_page(seen: Observation) -> bool:
    return bool(seen.document) and "html" in seen.media_type


def _labels_and_length(tables: Tables, pages: Iterable[Served]) -> Iterator[Finding]:
    titles: _Groups = defaultdict(list)
    descriptions: _Groups = defaultdict(list)
    for page in pages:
        seen, site = page.seen, site_of(page.url)
        document = tables.document(seen.document)
        if document.title:
            titles[site, document.title].append(page.url)
        else:
            yield Finding("missing-title", page.url, "It has no <title>, or an empty one.")
        if document.description:
            descriptions[site, document.description].append(page.url)
        if (words := tables.fingerprints[seen.text].words) < THIN_WORDS:
            yield Finding("thin", page.url, f"Its main text has {words} word{'' if words == 1 else 's'}.")
    yield from _shared("title", titles)
    yield from _shared("description", descriptions)


def _shared(label: str, groups: _Groups) -> Iterator[Finding]:
    for (_, text), urls in groups.items():
        if len(urls) > 1:
            quoted = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
            detail = f"{len(urls):,} different pages have the {label} “{quoted}”."
            yield Finding(f"duplicate-{label}", min(urls), detail, pages=sorted(urls))
