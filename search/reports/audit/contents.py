"""Finds faults in what pages say: their titles, headings, descriptions, texts and languages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from onefold.dedup.states import holds_text, observed
from onefold.dedup.text.words import hash_words
from onefold.dedup.urls.clues import language_of, part_of, without_language
from onefold.dedup.urls.keys import site_of
from onefold.search.reports.audit.duplicates import best_of_each_site
from onefold.search.reports.audit.findings import Fault
from onefold.search.reports.audit.kinds import FindingKind
from onefold.search.reports.audit.lookalikes import Lookalikes
from onefold.search.reports.audit.markup import WebPage, web_page_of
from onefold.store.clusters import Cluster
from onefold.store.documents import Document
from onefold.store.reasons import Exclusion
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

THIN_WORDS = 50

_QUOTED_CHARACTERS = 160


class ContentSurvey:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._under_language = Counter[tuple[str, str]]()  # pages, by site and the language in their URL
        self._lookalikes = Lookalikes(tables)
        self._earlier_editions = lru_cache(256)(partial(_earlier_editions, tables))

    def of_page(self, number: int, page: Page, web_page: WebPage | None) -> Iterator[Fault]:
        """The faults of one page. Being a duplicate is not among them: `duplicates.py` reports that."""
        tables, seen = self._tables, page.seen
        if seen and seen.excluded == Exclusion.EMPTY and seen.scripted:
            yield Fault(FindingKind.NEEDS_JAVASCRIPT, page.url, "It has no text until a script has run.")
        elif seen and seen.excluded == Exclusion.EMPTY and number in tables.links:
            detail = (
                "There is nothing but menus, as in an empty list. If a script adds text, crawl with --render."
            )
            yield Fault(FindingKind.THIN, page.url, detail, cause="empty")
        if web_page and (place := tables.memberships.get(number)):
            if language := language_of(page.url):
                self._under_language[site_of(page.url), language] += 1
            if place.representative == number:
                yield from self._labels_and_length(web_page)

    def of_the_rest(self) -> Iterator[Fault]:
        """The faults that show only once every page has been seen."""
        tables = self._tables
        for summary in tables.clusters_by_size.values():
            if len(summary.hosts) > 1:
                cluster = tables.clusters[summary.cluster]
                for number, page in best_of_each_site(tables, cluster):
                    if number != cluster.members[0] and (web_page := web_page_of(tables, number, page)):
                        yield from self._labels_and_length(web_page)
        for url, group in self._lookalikes.members():
            detail = "These pages are kept apart, and share nearly all their text."
            yield Fault(FindingKind.SAME_TEXT, url, detail, cause=group)
        if self._under_language:
            yield from self._untranslated()

    def _labels_and_length(self, page: WebPage) -> Iterator[Fault]:
        url, document, seen = page.url, page.document, observed(page.page)
        if not document.title:
            yield Fault(FindingKind.MISSING_TITLE, url, "It has no <title>, or an empty one.")
        if not page.markup.h1_count:
            yield Fault(FindingKind.MISSING_H1, url, "No heading is marked as <h1>.", cause="h1")
        if not document.description:
            yield Fault(
                FindingKind.MISSING_DESCRIPTION, url, "There is no meta description.", cause="description"
            )
        if part_of(url) or self._defers(page.number, page.page):
            return
        if not (seen.lists_others or self._is_earlier_edition(page.number)):
            self._lookalikes.add(page.number, page.page)
        for kind, label, text in (
            (FindingKind.DUPLICATE_TITLE, "title", document.title),
            (FindingKind.DUPLICATE_DESCRIPTION, "description", document.description),
        ):
            if text:
                quoted = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
                detail = f"Different pages have the {label} “{quoted}”."
                yield Fault(kind, url, detail, cause=f"{language_of(url)} {text}")
        if (words := word_count(self._tables, seen, document)) < THIN_WORDS:
            yield Fault(FindingKind.THIN, url, f"Its main text has {words} word{'' if words == 1 else 's'}.")

    def _defers(self, number: int, page: Page) -> bool:
        """Whether a page names another as its canonical. It then need not differ from that one."""
        ours, theirs = map(self._tables.memberships.get, (number, observed(page).declared))
        return ours is not None and theirs is not None and ours.cluster != theirs.cluster

    def _is_earlier_edition(self, number: int) -> bool:
        tables = self._tables
        name = tables.memberships[number].cluster
        family = tables.clusters[name].family
        return bool(family) and name in self._earlier_editions(family)

    def _untranslated(self) -> Iterator[Fault]:
        """Finds untranslated pages.

        It goes over them twice, first to count them, so that none is kept in memory.
        """
        counts = Counter((site_of(url), language_of(url)) for url, _ in self._with_originals())
        for url, original in self._with_originals():
            key = site_of(url), language_of(url)
            count, total = counts[key], max(self._under_language[key], counts[key])
            detail = (
                f"Of the pages under the language “{key[1]}”, {count:,} of {total:,} ({count / total:.0%}) "
                "still have the text of the original."
            )
            yield Fault(FindingKind.UNTRANSLATED, url, detail, original, cause=key[1])

    def _with_originals(self) -> Iterator[tuple[str, str]]:
        tables = self._tables
        for summary in tables.clusters_by_size.values():
            if not (cluster := tables.clusters[summary.cluster]).family:
                yield from _untranslated_among(tables, [cluster])
        for family in tables.families.values():
            yield from _untranslated_among(
                tables, _clusters(tables, (each.cluster for each in family.members))
            )


def word_count(tables: Tables, seen: Observation, document: Document) -> int:
    """Counts the words of the main text. Quoted blocks are added, since the fingerprint leaves them out."""
    quoted = " ".join(document.blocks[at] for at in document.quoted)
    return tables.fingerprints[seen.text].words + (len(hash_words(quoted)) if quoted else 0)


def _earlier_editions(tables: Tables, family: str) -> set[str]:
    return {each.cluster for each in tables.families[family].members[1:] if each.editions}


def _clusters(tables: Tables, names: Iterable[str]) -> Iterator[Cluster]:
    return filter(None, map(tables.clusters.get, names))


def _untranslated_among(tables: Tables, clusters: Iterable[Cluster]) -> Iterator[tuple[str, str]]:
    """Yields each URL that names a language which its text is not in, with the URL of the original."""
    by_address: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
    for number in (number for cluster in clusters for number in cluster.members):
        page = tables.pages[number]
        if holds_text(page) and observed(page).document and "html" in observed(page).media_type:
            by_address[without_language(page.url)].append((page.url, observed(page).document))
    for pages in by_address.values():
        if len({language_of(url) for url, _ in pages}) > 1:
            written_in = {url: tables.document(key).language.partition("-")[0] for url, key in pages}
            native = (url for url, language in written_in.items() if language_of(url) in (language, ""))
            original = next(native, pages[0][0])
            for url, language in written_in.items():
                if language_of(url) not in ("", language, language_of(original)):
                    yield url, original
