"""Turns matching clusters into the hits that a person sees."""

from collections.abc import Iterator

from msgspec.structs import replace
from whoosh.query import Query

from onefold.indexer.settings import Language
from onefold.search.hits.finding import Finder
from onefold.search.hits.members import Members, Sought
from onefold.search.hits.snippets import Marks, highlights, opening, snippet
from onefold.search.hits.texts import Texts
from onefold.search.query.clauses import Clause
from onefold.search.query.expansion import Expander
from onefold.search.query.stop_words import is_stop_word
from onefold.search.results import LISTED_DUPLICATES, Duplicate, Hit
from onefold.store.records import Cluster
from onefold.store.tables import Tables

_SHORT_QUERY = 3  # clauses; in a longer one, those that most pages hold do not choose the snippet


class HitMaker:
    """Serves one search. The index may be a commit ahead of the store or behind, so a cluster may be gone."""

    def __init__(
        self, tables: Tables, texts: Texts, tree: Query, expander: Expander, language: Language
    ) -> None:
        self._tables = tables
        self._texts = texts
        self._sought = Sought(tree, language)
        self._marks = self._marked(expander, language)

    def _marked(self, expander: Expander, language: Language) -> Marks:

        def commonness(clause: Clause) -> int:
            return min(map(expander.commonness, clause.words), default=0)

        clauses = [each for each in self._sought.clauses if each.in_words]
        telling = [each for each in clauses if each.symbols or not is_stop_word(each.words, language)]
        finders: list[Finder] = []
        deciding = 0
        for clause in sorted(telling or clauses, key=commonness):
            own = self._sought.finders(clause)
            is_phrase = len(clause.words) > 1 and not clause.slack and not clause.prefix
            finders += own[:1] if is_phrase else own  # a phrase's words cover the symbols between them
            if len(telling) <= _SHORT_QUERY or not expander.is_commonplace(commonness(clause)):
                deciding = len(finders)
        return Marks(finders, deciding)

    def folded(self, cluster_id: str, score: float) -> Hit | None:
        cluster = self._tables.clusters.get(cluster_id)
        if cluster is None:
            return None
        members = self._members(cluster_id, cluster)
        duplicates = tuple(
            Duplicate(self._tables.pages[number].url, self._reason(number) or "")
            for number in cluster.members[1 : 1 + LISTED_DUPLICATES]
        )
        hit = self._hit(members, cluster_id, score, shown=cluster.members[0], matched=members.best())
        return replace(hit, duplicate_count=len(cluster.members) - 1, duplicates=duplicates)

    def matching_members(self, cluster_id: str) -> tuple[list[int], int]:
        """The members to list with folding off, and how many are left out."""
        cluster = self._tables.clusters.get(cluster_id)
        if cluster is None or len(cluster.members) == 1:
            return cluster.members if cluster else [], 0
        matching = self._members(cluster_id, cluster).matching()
        return matching, len(cluster.members) - len(matching)

    def unfolded(self, cluster_id: str, score: float, numbers: list[int]) -> Iterator[Hit]:
        cluster = self._tables.clusters[cluster_id]
        members = self._members(cluster_id, cluster)
        for number in numbers:
            hit = self._hit(members, cluster_id, score, shown=number, matched=number)
            yield hit if number == cluster.members[0] else replace(hit, reason=self._reason(number))

    def _members(self, cluster_id: str, cluster: Cluster) -> Members:
        return Members(self._tables, self._texts, cluster_id, cluster, self._sought)

    def _reason(self, number: int) -> str | None:
        membership = self._tables.memberships.get(number)
        return (membership.reason or membership.evidence) if membership else None

    def _hit(self, members: Members, cluster_id: str, score: float, *, shown: int, matched: int) -> Hit:
        text, title = members.text(matched), members.text(shown).title.text
        passage = snippet(text.main, self._marks)
        if passage is None and not any(finder.first(text.title.words) for finder in self._marks.finders):
            passage = snippet(text.other, self._marks)
        words, marks = passage or opening(text.main)
        return Hit(
            url=self._tables.pages[shown].url,
            title=title,
            snippet=words,
            score=round(score, 4),
            cluster=cluster_id,
            matched_url=self._tables.pages[matched].url,
            highlights=marks,
            title_highlights=highlights(title, self._marks.finders),
        )
