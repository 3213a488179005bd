"""Turns matching clusters into the hits that a person sees."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace
from whoosh.query import Query

from onefold.dedup.clusters.editions import Edition
from onefold.indexer.receipts import Row
from onefold.search.hits.finding import Finder
from onefold.search.hits.meaning import Closeness
from onefold.search.hits.members import Members, Sought
from onefold.search.hits.places import place_of
from onefold.search.hits.ranking import MEANING_WEIGHT
from onefold.search.hits.retrieval import Retrieval
from onefold.search.hits.selection import Group, Sieve, one_each
from onefold.search.hits.snippets import Marks, highlights
from onefold.search.hits.texts import Texts
from onefold.search.hits.titles import telling_title
from onefold.search.query.clauses import Clause
from onefold.search.query.lexicon import Lexicon
from onefold.search.query.view import View
from onefold.search.results import LISTED_DUPLICATES, Duplicate, Hit, Link
from onefold.store.tables import Tables

_SHORT_QUERY = 3  # clauses; in a longer one, those that most pages hold do not choose the snippet
_LISTED_EDITIONS = 10


class Sifted(NamedTuple):
    members: list[int]  # those that pass the filters and match by themselves, the best match first
    corrections: list[Group]  # to the counts, for those that do not match


def marks_of(sought: Sought, lexicon: Lexicon) -> Marks:
    def commonness(clause: Clause) -> int:
        return min(map(lexicon.commonness, clause.wording), default=0)

    clauses = [each for each in sought.clauses if each.in_words]
    finders: list[Finder] = []
    deciding = 0
    for clause in sorted(clauses, key=commonness):
        own = sought.finders(clause)
        is_phrase = len(clause.words) > 1 and not clause.slack and not clause.prefix
        finders += own[:1] if is_phrase else own  # a phrase's words cover the symbols between them
        if len(clauses) <= _SHORT_QUERY or not lexicon.is_commonplace(commonness(clause)):
            deciding = len(finders)
    return Marks(finders, deciding)


class HitMaker:
    """Serves one search. The index may be a commit ahead of the store or behind, so a cluster may be gone."""

    def __init__(
        self,
        tables: Tables,
        texts: Texts,
        view: View,
        tree: Query,
        sieve: Sieve,
        retrieval: Retrieval,
        closeness: Closeness | None,
        editions: Callable[[int], list[Edition]],
    ) -> None:
        self._tables = tables
        self._texts = texts
        self._view = view
        self._sieve = sieve
        self._retrieval = retrieval
        self._closeness = closeness
        self._editions = editions
        self._sought = Sought(tree, view.lexicon)
        self._marks = marks_of(self._sought, view.lexicon)

    def passing(self, cluster: str, sifted: list[int] | None = None) -> list[Row]:
        """The best first."""
        rows = self._rows(cluster).values()
        return [row for row in rows if (self._sieve.passes(row) if sifted is None else row.number in sifted)]

    def sift(self, cluster: str) -> Sifted:
        rows = self._rows(cluster)
        matching = self._members(cluster, rows).matching() if len(rows) > 1 else list(rows)
        whole, part = one_each(rows.values()), one_each(rows[number] for number in matching)
        corrections = [Group(cluster, -1, whole), Group(cluster, 1, part)] if len(part) < len(whole) else []
        return Sifted([number for number in matching if self._sieve.passes(rows[number])], corrections)

    def folded(self, cluster: str, score: float, sifted: list[int] | None) -> Hit | None:
        """Shows the best member that passes the filters."""
        rows = self._rows(cluster)
        passing = set(sifted or (number for number, row in rows.items() if self._sieve.passes(row)))
        shown = next((number for number in rows if number in passing), None)
        if shown is None:
            return None
        members = self._members(cluster, rows)
        best = sifted[0] if sifted else members.best()
        others = [number for number in rows if number != shown]
        duplicates = tuple(
            Duplicate(rows[number].url, self._reason(number) or self._reason(shown) or "")
            for number in others[:LISTED_DUPLICATES]
        )
        matched = best if best in passing and not members.is_as_good(shown, best) else shown
        hit = self._hit(members, cluster, score, rows[shown], rows[matched])
        return replace(hit, duplicate_count=len(others), duplicates=duplicates)

    def unfolded(self, cluster: str, score: float, numbers: list[int]) -> Iterator[Hit]:
        rows = self._rows(cluster)
        members = self._members(cluster, rows)
        for number in numbers:
            hit = self._hit(members, cluster, score, rows[number], rows[number])
            yield hit if number == members.first else replace(hit, reason=self._reason(number))

    def _rows(self, cluster_id: str) -> dict[int, Row]:
        """The members that the asker may see, in the store's order."""
        cluster = self._tables.clusters.get(cluster_id)
        rows = {row.number: row for row in self._sieve.roster(cluster_id)}
        return {number: rows[number] for number in (cluster.members if cluster else ()) if number in rows}

    def _members(self, cluster: str, rows: dict[int, Row]) -> Members:
        return Members(self._tables, self._texts, cluster, list(rows), self._sought)

    def _reason(self, number: int) -> str | None:
        membership = self._tables.memberships.get(number)
        return (membership.reason or membership.evidence) if membership else None

    def _hit(self, members: Members, cluster: str, score: float, shown: Row, matched: Row) -> Hit:
        text = members.text(matched.number)
        own = text if shown is matched else members.text(shown.number)
        title = telling_title(self._tables, self._view, cluster, own.title.text, own.main_heading)
        is_indexed = matched.number == members.first or text.outline == members.text(members.first).outline
        scores = self._section_scores(cluster, members.first) if is_indexed else None
        by_title = self._sought.is_all_in(text.title.words)
        place = place_of(
            text, scores, self._marks, by_title=by_title, by_meaning=self._is_close(members.first)
        )
        links = [Link(text.heading(each), text.link(each, matched.url)) for each in place.sections]
        is_deep = bool(links) and links[0].url != matched.url
        edition, earlier = self._editions_of(members.first)
        return Hit(
            url=shown.url,
            title=title,
            snippet=place.snippet,
            score=round(score, 4),
            cluster=cluster,
            matched_url=matched.url,
            highlights=place.highlights,
            title_highlights=highlights(title, self._marks.finders),
            section=links[0].label or None if links else None,
            section_url=links[0].url if is_deep else shown.url,
            more_sections=tuple(links[1:]),
            type=shown.type,
            language=shown.language,
            date=date(shown.day // 10_000, shown.day // 100 % 100, shown.day % 100) if shown.day else None,
            edition=edition,
            earlier_editions=earlier,
        )

    def _is_close(self, page: int) -> bool:
        return self._closeness is not None and self._closeness.is_close(page)

    def _section_scores(self, cluster: str, page: int) -> dict[int, float] | None:
        scores = self._retrieval.sections(cluster, page)
        cosines = self._closeness.sections(page) if self._closeness else []
        return {
            at: (scores or {}).get(at, 0) + MEANING_WEIGHT * each for at, each in enumerate(cosines)
        } or scores

    def _editions_of(self, page: int) -> tuple[str | None, tuple[Link, ...]]:
        """Its own label, and the editions before it that the asker may see."""
        series = [each for each in self._editions(page) if self._sieve.roster(each.cluster)]
        at = next((at for at, each in enumerate(series) if each.number == page), len(series))
        earlier = (
            Link(each.labels[0], row.url)
            for each in series[at + 1 : at + 1 + _LISTED_EDITIONS]
            for row in self._sieve.roster(each.cluster)[:1]
        )
        return series[at].labels[0] if at < len(series) > 1 else None, tuple(earlier)
