"""Chooses the member of a family, and the URL of its cluster, that stands for a result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from whoosh.query import Query

from onefold.indexer.engines.interface import Match
from onefold.indexer.languages import term_of
from onefold.indexer.receipts import Row
from onefold.indexer.words import words_of
from onefold.search.hits.catalog import Catalog, Indexed, Member
from onefold.search.query.filters import passes
from onefold.search.query.interpretation import Meant
from onefold.search.query.scope import Scope

_DUPLICATE_WEIGHT = 0.8
_TIE = 0.9  # the share of the best variant's score from which another fits the query as well
_EDITION_TIE = 0.5  # an earlier edition must fit far better than the current one
_EXAMINED = 200  # members of a family whose URLs are looked at


class Choice(NamedTuple):
    cluster: Indexed
    shown: Row
    matched: Row  # holds the words, and is another URL only if `shown` lacks them
    score: float  # the best in its family, or with a scope its own
    members: Mapping[str, Mapping[int, float]]  # the matching entries of each cluster, the best fit first


class Chooser:
    """Serves one search."""

    def __init__(self, catalog: Catalog, meant: Meant, filters: Sequence[Query], scope: Scope) -> None:
        self._catalog = catalog
        self._meant = meant
        self._filters = filters
        self._scope = scope

    def choose(self, matches: Sequence[Match], *, by_day: bool = False) -> Choice | None:
        """Takes the matching entries of one group. None if the store no longer shows any of them."""
        members: dict[str, dict[int, float]] = defaultdict(dict)
        for key, _, score in matches:
            members[self._catalog.name_of(key)][key] = score
        members.pop("", None)
        names = self._by_fit(members) if len(members) > 1 else list(members)
        for cluster in filter(None, map(self._catalog.cluster, names)):
            if rows := list(self.matching_rows(cluster, members[cluster.name])):
                ordered = {name: members[name] for name in names}
                is_narrowed = by_day or bool(self._filters or self._meant.excluded)
                return self._in_cluster(cluster, rows, ordered, only_matching=is_narrowed)
        return None

    def matching_rows(self, cluster: Indexed, entries: Mapping[int, float]) -> Iterator[Row]:
        return (row for row in cluster.rows if row.entry in entries and self.passes(row))

    def passes(self, row: Row) -> bool:
        return all(passes(row, each) for each in self._filters)

    def best_row(self, rows: Sequence[Row]) -> Row:
        """The first of those that belong where the reader is."""
        return rows[0] if self._scope == Scope() else max(rows, key=self._scope.fit)

    def _in_cluster(
        self, cluster: Indexed, rows: list[Row], members: dict[str, dict[int, float]], *, only_matching: bool
    ) -> Choice:
        own = members[cluster.name]
        shown = self.best_row(rows if only_matching else cluster.rows)
        matched = max(rows, key=lambda row: own[row.entry])
        if shown.entry in own and own[shown.entry] >= _DUPLICATE_WEIGHT * own[matched.entry]:
            matched = shown
        weight = 1 if matched.entry in cluster.canonicals or matched is shown else _DUPLICATE_WEIGHT
        rivals = [own] if self._scope.filters else members.values()
        return Choice(cluster, shown, matched, weight * max(max(each.values()) for each in rivals), members)

    def _by_fit(self, members: Mapping[str, Mapping[int, float]]) -> list[str]:
        """By the edition that the query names, the scope, the language, the words, and the family's order."""
        first = next(filter(None, map(self._catalog.cluster, members)), None)
        family = self._catalog.family(first) if first else {}
        scores = {name: max(entries.values()) for name, entries in members.items()}
        top = max(scores.values())

        def fit(name: str) -> tuple[bool, int, float, int]:
            member = family.get(name)
            if member is None:
                return False, 0, scores[name], -len(family)
            is_tie = scores[name] >= top * (_EDITION_TIE if member.variant.editions else _TIE)
            named = 0 if member.variant.editions else self._named_words(member, is_tie)
            return self._names_edition(member), named, top if is_tie else scores[name], -member.place

        fits = {name: fit(name) for name in members}
        names = sorted(fits, key=fits.__getitem__, reverse=True)

        def fit_in_scope(name: str) -> tuple[object, ...]:
            cluster = self._catalog.cluster(name)
            rows = list(self.matching_rows(cluster, members[name])) if cluster else []
            is_named, *by_words, place = fits[name]
            in_language = any(row.locale == self._meant.language for row in rows)
            return is_named, max(map(self._scope.fit, rows), default=()), in_language, by_words, place

        return sorted(names[:_EXAMINED], key=fit_in_scope, reverse=True) + names[_EXAMINED:]

    def _named_words(self, member: Member, is_tie: bool) -> int:
        """Of those that set it apart. A stop word, as May is, can only break a tie."""
        language = self._meant.language
        own = {term_of(word, language) or word for word in member.words}
        terms = {term_of(word, language) or (word if is_tie else "") for word in self._meant.words}
        return len(own & terms)

    def _names_edition(self, member: Member) -> bool:
        """By its label, or by the start of that: the year of a date, the 3 of 3.1."""
        labels = [tuple(words_of(label)) for label in member.variant.editions if label[:1].isdigit()]
        return any(term and label[: len(term)] == term for label in labels for term in self._meant.wording)
