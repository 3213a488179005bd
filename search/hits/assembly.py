"""Turns ranked results into the hits that a person sees."""

import heapq
from collections.abc import Iterator
from datetime import date
from itertools import islice

from msgspec.structs import replace

from onefold.indexer.receipts import Row
from onefold.indexer.words import words_of
from onefold.search.hits.catalog import Catalog, Indexed, Member
from onefold.search.hits.choosing import Choice, Chooser
from onefold.search.hits.finding import Sought
from onefold.search.hits.meaning import Closeness
from onefold.search.hits.places import Place, place_of
from onefold.search.hits.ranking import MEANING_WEIGHT, Factor, Ranked
from onefold.search.hits.retrieval import Retrieval
from onefold.search.hits.snippets import highlights
from onefold.search.hits.texts import NO_TEXT, PageText, Texts
from onefold.search.hits.titles import telling_title
from onefold.search.query.view import View
from onefold.search.results import LISTED_DUPLICATES, LISTED_VARIANTS, Duplicate, Hit, Link, Variant

REPEAT_WEIGHT = 0.25
_PASSAGE = range(8, 13)  # words of a snippet, from its first match on, by which a passage is known
_LISTED_EDITIONS = 10


class HitMaker:
    """Serves one search."""

    def __init__(
        self,
        view: View,
        catalog: Catalog,
        texts: Texts,
        sought: Sought,
        retrieval: Retrieval,
        chooser: Chooser,
        closeness: Closeness | None,
    ) -> None:
        self._view = view
        self._catalog = catalog
        self._tables = catalog.tables
        self._texts = texts
        self._sought = sought
        self._retrieval = retrieval
        self._chooser = chooser
        self._closeness = closeness
        self._loaded: dict[int, PageText] = {}
        self._places: dict[int, Place] = {}

    def each_passage_once(self, window: list[Ranked]) -> Iterator[Ranked]:
        """In their order, but one whose snippet repeats that of a hit above it falls back.

        It keeps its place if its title has a word of the query that the other's lacks.
        """
        waiting = [(each.order, each) for each in window]
        shown: dict[tuple[str, ...], list[Choice]] = {}
        while waiting:
            _, each = heapq.heappop(waiting)
            choice = each.choice
            place = self._place(choice.cluster, choice.matched)
            start = place.highlights[0][0] if place.highlights else len(place.snippet)
            passage = tuple(words_of(place.snippet[start:])[: _PASSAGE[-1]])
            earlier = shown.setdefault(passage, []) if len(passage) in _PASSAGE else []
            may_fall = earlier and not each.pin and not each.factors.keys() & {Factor.REPEAT, Factor.NAMESAKE}
            if may_fall and self._in_title(choice) <= set().union(*map(self._in_title, earlier)):
                each.score *= REPEAT_WEIGHT
                each.factors[Factor.REPEAT] = REPEAT_WEIGHT
                heapq.heappush(waiting, (each.order, each))
            else:
                earlier.append(choice)
                yield each

    def folded(self, choice: Choice, score: float, *, is_filtered: bool) -> Hit:
        cluster, shown = choice.cluster, choice.shown
        others = (row for row in cluster.rows if row is not shown)
        duplicates = tuple(
            Duplicate(row.url, self._reason(row) or self._reason(shown) or "")
            for row in islice(others, LISTED_DUPLICATES)
        )
        hit = self._hit(cluster, score, shown, choice.matched)
        hit = replace(hit, duplicate_count=len(cluster.rows) - 1, duplicates=duplicates)
        family = self._catalog.family(cluster)
        if not family:
            return hit
        names = dict.fromkeys([*choice.members, *family])
        passing = (
            set(map(self._catalog.name_of, self._retrieval.passing_entries(cluster.group)))
            if is_filtered
            else names
        )
        variants = [name for name in names if name in passing and name in family and name != cluster.name]
        listed = [
            Variant(row.url, self._catalog.title(row), _difference(family[name]))
            for name in variants[:LISTED_VARIANTS]
            if (row := self._row_of(name))
        ]
        count = len(listed) + len(variants[LISTED_VARIANTS:])
        return replace(hit, variant_count=count, variants=tuple(listed))

    def unfolded(self, cluster: Indexed, row: Row, score: float) -> Hit:
        hit = self._hit(cluster, score, row, row)
        return hit if row is cluster.rows[0] else replace(hit, reason=self._reason(row))

    def _in_title(self, choice: Choice) -> set[int]:
        """Which of the query's terms its title has."""
        title = self._text(choice.matched).title.words
        return {at for at, finder in enumerate(self._sought.marks.finders) if finder.first(title)}

    def _row_of(self, name: str) -> Row | None:
        cluster = self._catalog.cluster(name)
        rows = list(filter(self._chooser.passes, cluster.rows)) if cluster else []
        return self._chooser.best_row(rows) if rows else None

    def _reason(self, row: Row) -> str | None:
        membership = self._tables.memberships.get(row.number)
        return (membership.reason or membership.evidence) if membership else None

    def _text(self, row: Row) -> PageText:
        if row.entry not in self._loaded:
            seen = self._catalog.content(row)
            self._loaded[row.entry] = self._texts.load(self._tables, seen.document) if seen else NO_TEXT
        return self._loaded[row.entry]

    def _place(self, cluster: Indexed, row: Row) -> Place:
        if row.entry not in self._places:
            text, first = self._text(row), cluster.rows[0]
            # A duplicate's sections are not indexed, but it may have the representative's.
            is_alike = row.entry == first.entry or text.outline == self._text(first).outline
            page = first.entry if is_alike else row.entry
            self._retrieval.expect([(cluster.name, page)])
            scores = self._retrieval.sections(page)
            cosines = self._closeness.sections(page) if self._closeness else []
            if cosines:
                best = self._retrieval.best_section or 1.0
                scores = {
                    at: scores.get(at, 0) / best + MEANING_WEIGHT * each for at, each in enumerate(cosines)
                }
            is_close = self._closeness is not None and self._closeness.is_close(page)
            self._places[row.entry] = place_of(text, scores, self._sought, by_meaning=is_close)
        return self._places[row.entry]

    def _hit(self, cluster: Indexed, score: float, shown: Row, matched: Row) -> Hit:
        text, own, place = self._text(matched), self._text(shown), self._place(cluster, matched)
        title = self._catalog.recall(
            ("title", shown.entry, self._view.public_only),
            lambda: telling_title(self._catalog, self._view, cluster, own.title.text, own.main_heading),
        )
        links = [Link(text.heading(each), text.link(each, matched.url)) for each in place.sections]
        family = self._catalog.family(cluster)
        member = family.get(cluster.name)
        labels = member.variant.editions if member else []
        earlier = (
            Link(each.variant.editions[0], other.rows[0].url)
            for name, each in family.items()
            if member
            and each.place > member.place
            and each.variant.editions
            and (other := self._catalog.cluster(name))
        )
        return Hit(
            url=shown.url,
            title=title,
            snippet=place.snippet,
            score=round(score, 4),
            cluster=cluster.name,
            matched_url=matched.url,
            highlights=place.highlights,
            title_highlights=highlights(title, self._sought.marks.finders),
            section=links[0].label or None if links else None,
            section_url=links[0].url if links else matched.url,
            more_sections=tuple(links[1:]),
            type=shown.type,
            language=shown.language,
            date=date(shown.day // 10_000, shown.day // 100 % 100, shown.day % 100) if shown.day else None,
            edition=(shown.version if shown.version in labels else labels[0]) if labels else None,
            earlier_editions=tuple(islice(earlier, _LISTED_EDITIONS)) if labels else (),
            difference=member.variant.difference or None if member else None,
        )


def _difference(member: Member) -> str:
    """An edition is known first by its label."""
    difference, labels = member.variant.difference, member.variant.editions[:1]
    return " · ".join(filter(None, [*(each for each in labels if each not in difference), difference]))
