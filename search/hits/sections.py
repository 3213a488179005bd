"""Scores the sections of a page for a query, and chooses those at which a hit opens.

Sections are not indexed. A search reads the stored text of its few best pages, which their snippets need
anyway, and that costs less than indexing every text twice.
"""

import heapq
import threading
from bisect import bisect_right
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import quote

from onefold.indexer.records import IndexedMember
from onefold.indexer.sections import NO_DOCUMENT, outline_of, side_text_of
from onefold.indexer.words import composed, words_of
from onefold.search.hits.choosing import Result
from onefold.search.hits.finding import FoldedText, QueryFinder, WordPattern, is_same_name
from onefold.search.hits.meaning import MEANING_WEIGHT
from onefold.search.hits.retrieval import Criteria, Search
from onefold.search.hits.snippets import Snippet, excerpt, snippet_of
from onefold.store.documents import UNTITLED, Document
from onefold.store.tables import Tables

_K1, _B = 1.2, 0.75  # BM25's usual constants
_WEIGHTS = (1.5, 1.0)  # of a section's heading, and of its body
_USUAL_LENGTHS = (30, 1_200)  # in bytes, likewise
_MOST_MATCHES = 1_000  # of one word in one page
_TRIED = 6  # sections
_RIVAL = 0.5  # A section with this share of the best one's score is listed too.
_MORE = 2  # sections that are listed besides the best
_PAGE = "page="
_PARAGRAPH = 60  # characters; two pages share a shorter block by chance
_LARGE, _KEPT = 20_000, 24_000_000  # characters: of a text that is worth keeping, and of all that are kept


class SearchableText:
    """A stored document made ready for finding words in it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.title = FoldedText(composed(document.title or document.heading))
        blocks, self.sections = outline_of(document)
        self.main = main = FoldedText(*blocks)
        self.size = len(main.folded) + len(document.other)
        self._bounds: list[int] = []  # the offsets of each section's heading and body, and the end
        for section in self.sections:
            start = main.starts[section.start]
            second_line = main.folded.find(b"\n", start) + 1 or main.starts[-1]
            self._bounds += (start, start if section.level == UNTITLED else second_line)
        self._bounds.append(main.starts[-1])

    @cached_property
    def blocks(self) -> set[str]:
        return set(self.document.blocks)

    @cached_property
    def paragraphs(self) -> set[str]:
        return {block for block in self.document.blocks if len(block) >= _PARAGRAPH}

    def section_scores(self, patterns: Sequence[WordPattern]) -> dict[int, float]:
        """BM25 over the heading and the body of each section that has a match."""
        scores: dict[int, float] = defaultdict(float)
        bounds = self._bounds
        for pattern in patterns:
            spans = islice(pattern.spans(self.main), _MOST_MATCHES)
            for part, count in Counter([bisect_right(bounds, at) - 1 for at, _ in spans]).items():
                length = (bounds[part + 1] - bounds[part]) / _USUAL_LENGTHS[part % 2]
                saturated = count / (count + _K1 * (1 - _B + _B * length))
                scores[part // 2] += pattern.weight * _WEIGHTS[part % 2] * saturated
        return scores

    def extent(self, section: int) -> tuple[int, int]:
        """Its offsets in `main`. A bare heading is shown with the section after it."""
        start, body, end, *later = self._bounds[2 * section : 2 * section + 5]
        return start, later[-1] if later and body == end else end

    def heading(self, number: int) -> str:
        """Empty for the top of the page."""
        section = self.sections[number]
        if section.level == UNTITLED:
            return f"Page {section.anchor.removeprefix(_PAGE)}" if section.anchor.startswith(_PAGE) else ""
        heading = self.main.blocks[section.start].partition("\n")[0]
        return "" if heading == self.document.heading else heading

    def link(self, section: int, url: str) -> str:
        """A URL that is a route of its own keeps its fragment."""
        anchor = self.sections[section].anchor if self.heading(section) and "#" not in url else ""
        return f"{url}#{quote(anchor, safe='!$&()*+,/:;=?@')}" if anchor else url


class LargeTexts:
    """Keeps the large texts that were used last. Threads may share it."""

    def __init__(self) -> None:
        self._kept: OrderedDict[bytes, SearchableText] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def load(self, tables: Tables, key: bytes) -> SearchableText:
        text = self._kept.get(key) or SearchableText(tables.document(key) if key else NO_DOCUMENT)
        with self._lock:
            if text.size >= _LARGE:
                self._size += 0 if self._kept.pop(key, None) else text.size
                self._kept[key] = text
            while self._size > _KEPT and len(self._kept) > 1:
                self._size -= self._kept.popitem(last=False)[1].size
        return text


class Location(NamedTuple):
    snippet: Snippet
    sections: list[int]  # the snippet's first; none if it comes from outside the main text


class SectionReader:
    """Serves one search."""

    def __init__(self, search: Search, criteria: Criteria, cache: LargeTexts) -> None:
        self.finder = QueryFinder(criteria.words, search.lexicon)
        self._search, self._intent, self._cache = search, criteria.intent, cache
        self._texts: dict[int, SearchableText] = {}
        self._scores: dict[int, dict[int, float]] = {}
        self._locations: dict[int, Location] = {}

    def text(self, member: IndexedMember) -> SearchableText:
        if member.entry not in self._texts:
            catalog, seen = self._search.catalog, self._search.catalog.content(member)
            self._texts[member.entry] = self._cache.load(catalog.tables, seen.document if seen else b"")
        return self._texts[member.entry]

    def scores(self, member: IndexedMember) -> dict[int, float]:
        if member.entry not in self._scores:
            by_tier = map(self.text(member).section_scores, self.finder.tiers)
            self._scores[member.entry] = next(filter(None, by_tier), {})
        return self._scores[member.entry]

    def location(self, result: Result) -> Location:
        entry, text = result.matched.entry, self.text(result.matched)
        if entry not in self._locations:
            self._locations[entry] = self._in_sections(text, result) or self._elsewhere(text)
        return self._locations[entry]

    def _in_sections(self, text: SearchableText, result: Result) -> Location | None:
        closeness, page = self._search.closeness, result.cluster.members[0].entry
        scores = by_words = self.scores(result.matched)
        is_close = False
        # Only a representative is embedded, but a duplicate mostly has the same sections.
        if closeness and len(cosines := closeness.sections(page)) == len(text.sections):
            best, is_close = max(by_words.values(), default=1), closeness.is_close(page)
            scores = {at: by_words.get(at, 0) / best + MEANING_WEIGHT * own for at, own in enumerate(cosines)}
        ranked = heapq.nlargest(_TRIED, scores, key=lambda each: (scores[each], -each))
        rivals = [each for each in ranked if scores[each] >= _RIVAL * scores[ranked[0]]]
        words, language = self._intent.words, self._intent.language
        named = (each for each in rivals if is_same_name(words_of(text.heading(each)), words, language))
        tops = []
        # The page as a whole answers a query for its title.
        if not text.sections[0].anchor.startswith(_PAGE) and self.finder.is_all_in(text.title):
            tops = [each for each in range(min(len(text.sections), 2)) if not text.heading(each)] or [0]
        for section in chain(tops, named if rivals[1:] else (), ranked, by_words):
            extent = text.extent(section)
            snippet = snippet_of(text.main, *extent, *self.finder.tiers)
            if snippet or (is_close and section not in tops):
                others = (each for each in rivals if each != section and each in by_words)
                linked = (each for each in others if text.heading(each) and text.sections[each].anchor)
                return Location(snippet or excerpt(text.main, *extent), [section, *islice(linked, _MORE)])
        return None

    def _elsewhere(self, text: SearchableText) -> Location:
        """For a page whose main text lacks the words: its side text, its menus, or the inside of a word."""
        if not any(each.first(text.title) for each in self.finder.patterns):
            for other in map(FoldedText, (side_text_of(text.document), text.document.other)):
                if snippet := snippet_of(other, 0, len(other.folded) + 1, *self.finder.tiers):
                    return Location(snippet, [])
            scores = text.section_scores(patterns := self.finder.inside_words())
            section = max(scores, key=scores.__getitem__, default=0)
            if snippet := snippet_of(text.main, *text.extent(section), patterns):
                return Location(snippet, [section])
        return Location(excerpt(text.main, *text.extent(0)), [])
