"""Gives a page as clean text: its Markdown, its sections, and what only its duplicates say."""

import hashlib
from collections.abc import Iterator
from urllib.parse import quote

from msgspec import Struct

from onefold.dedup.clusters.changes import last_change
from onefold.dedup.states import observed
from onefold.dedup.urls.keys import find_url
from onefold.indexer.languages import UNKNOWN, language_of
from onefold.indexer.words import fold, symbols_of, tokens
from onefold.search.reports.clusters import DuplicateRow, duplicates_among
from onefold.search.reports.times import exact_time, plain_time
from onefold.store.documents import UNTITLED, Document
from onefold.store.records import Page
from onefold.store.tables import Tables

_RUN = 6  # words


class SectionText(Struct):
    heading: str
    level: int  # 1 to 6; 7 for a defined term; 0 where no heading opens it
    url: str  # opens the page there, if the section has an anchor
    markdown: str


class AddedLine(Struct):
    url: str  # the first duplicate that holds it
    text: str


class PageText(Struct):
    url: str
    title: str
    text: str
    cluster: str
    duplicates: list[DuplicateRow]
    markdown: str
    sections: list[SectionText]
    passages: list[AddedLine]  # those that only its duplicates hold
    description: str
    comments: str
    language: str | None
    type: str
    date: str | None  # The date that the page itself states.
    fetched: str
    changed: str | None  # When this row last changed.
    content_hash: str
    private: bool


def find_text(tables: Tables, url: str) -> PageText | None:
    """The text at a URL. One that redirects, or was not fetched, has that of its cluster."""
    number = find_url(tables, url)
    if not (membership := tables.memberships.get(number)):
        return None
    return _text(tables, number) or _text(tables, membership.representative)


def canonical_text(tables: Tables, number: int) -> PageText | None:
    membership = tables.memberships.get(number)
    return _text(tables, number) if membership and not membership.reason else None


def _text(tables: Tables, number: int) -> PageText | None:
    from onefold.crawler.content.markdown.stored import stored_markdown  # A search must not load the parsers.

    page, membership = tables.pages[number], tables.memberships[number]
    if not (page.seen and page.seen.is_readable):
        return None
    seen, cluster = page.seen, tables.clusters[membership.cluster]
    document = tables.document(seen.document)
    parts = stored_markdown(tables, seen, document)
    markdown = "".join(parts).lstrip("\n")
    folded = cluster.members[cluster.canonicals :] if number == membership.representative else []
    if not page.private:  # A member that has just become private is there until the next fold.
        folded = [member for member in folded if member not in tables.pages.private]
    others = [tables.pages[member] for member in folded]
    return PageText(
        url=page.url,
        title=document.title,
        text="\n".join([*document.blocks, *document.details]),
        cluster=membership.cluster,
        duplicates=duplicates_among(tables, folded),
        markdown=markdown,
        sections=list(_sections(page.url, document, parts)),
        passages=list(_passages(tables, page, document, others)),
        description=document.description,
        comments=document.comments,
        language=document.language or _shown_language(document),
        type=seen.media_type,
        date=plain_time(seen.date) if seen.date else None,
        fetched=plain_time(seen.time),
        changed=exact_time(when) if (when := last_change(tables, membership.cluster, number)) else None,
        content_hash=hashlib.sha256(markdown.encode()).hexdigest(),
        private=page.private,
    )


def _shown_language(document: Document) -> str | None:
    code = language_of(document, UNKNOWN)
    return None if code == UNKNOWN else code


def _sections(url: str, document: Document, parts: list[str]) -> Iterator[SectionText]:
    if parts[0]:
        yield SectionText("", UNTITLED, url, parts[0].lstrip("\n"))
    for section, markdown in zip(document.sections, parts[1:], strict=True):
        heading = "" if section.level == UNTITLED else document.blocks[section.start]
        fragment = quote(section.anchor, safe="!$&'()*+,/:;=?@")
        yield SectionText(
            heading, section.level, f"{url}#{fragment}" if fragment else url, markdown.lstrip("\n")
        )


def _passages(tables: Tables, page: Page, document: Document, others: list[Page]) -> Iterator[AddedLine]:
    """The lines that a page's duplicates have and the page lacks."""
    lines = _lines(document)
    read, held, additions = {observed(page).document}, set(lines), _Additions("\n".join(lines))
    for other in others:
        if other.seen and other.seen.is_readable and other.seen.document not in read:
            read.add(other.seen.document)
            for line in _lines(tables.document(other.seen.document)):
                if line not in held and additions.is_new(line):
                    held.add(line)
                    yield AddedLine(other.url, line)


def _lines(document: Document) -> list[str]:
    revealed = f"{document.hidden_text}\n{document.comments}".splitlines()
    return [document.title, *document.blocks, *document.details, *revealed]


class _Additions:
    """Tells which lines say something new.

    It compares runs of words, since another format may break the same text into other lines.
    """

    def __init__(self, first: str) -> None:
        self._first = first  # It is cut into runs only when the first line is asked about.
        self._seen: set[object] = set()

    def is_new(self, line: str) -> bool:
        if self._first:
            self._seen, self._first = _features(self._first), ""
        new = _features(line) - self._seen
        self._seen |= new
        return bool(new)


def _features(text: str) -> set[object]:
    folded = fold(text)
    words = tokens(folded).split()
    starts = range(max(len(words) - _RUN + 1, 1) if words else 0)
    return {*(hash(tuple(words[start : start + _RUN])) for start in starts), *symbols_of(folded)}
