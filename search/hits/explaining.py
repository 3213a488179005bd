"""Says how a query was read, why a hit stands where it does, and why a page is no hit."""

from collections.abc import Sequence
from contextlib import suppress

from whoosh.query import Not, Phrase, Prefix, Query

from onefold.dedup.urls.keys import find_url
from onefold.indexer.engines.interface import KEY, Field
from onefold.indexer.languages import STEMMERS, UNKNOWN
from onefold.indexer.receipts import Row
from onefold.search.hits.catalog import Catalog
from onefold.search.hits.ranking import Pin, Ranked
from onefold.search.hits.retrieval import Selection
from onefold.search.query.clauses import leaves_of
from onefold.search.query.expansion import Weights
from onefold.search.query.filters import passes
from onefold.search.query.scope import Scope
from onefold.search.query.trees import all_of, among
from onefold.search.query.view import View
from onefold.store.errors import UsageError

_MOST_TERMS = 12
_PLACES = {
    Field.TITLE: "title",
    Field.HEADINGS: "headings",
    Field.STEMS: "text",
    Field.LINKS: "incoming links",
    Field.ASIDE: "side text",
    Field.MENUS: "menus",
}


class Explainer:
    """Serves one search."""

    def __init__(
        self, view: View, catalog: Catalog, selection: Selection, filters: Sequence[Query], scope: Scope
    ) -> None:
        self._view = view
        self._catalog = catalog
        self._selection = selection
        self._meant = selection.meant
        self._required = list(dict(selection.meant.required).items())[:_MOST_TERMS]
        self._filters = filters
        self._scope = scope

    def query(self, *, is_relaxed: bool, by_date: bool) -> list[str]:
        meant, lines = self._meant, []
        if meant.required:
            needs = "all" if self._selection.tree is meant.all_words else "at least one"
            lines.append(f"A hit holds {needs} of: {', '.join(map(_alternatives, self._required))}.")
        if is_relaxed and len(meant.required) > 1:
            lines.append("No page holds them all.")
        if meant.required and meant.language != UNKNOWN:
            lines.append(
                f"The query was taken to be in {STEMMERS.get(meant.language, '').title() or meant.language}."
            )
        if by_date:
            lines.append("The latest come first, whatever their scores.")
        elif self._scope.filters:
            named = (("language", self._scope.locale), ("version", self._scope.version))
            lines.append(
                f"Pages in {' and '.join(f'{kind} {name}' for kind, name in named if name)} come first."
            )
        return lines

    def hit(self, ranked: Ranked) -> tuple[str, ...]:
        if ranked.pin is Pin.FRONT_PAGE:
            return (ranked.pin.value,)
        lines = [ranked.pin.value] if ranked.pin else []
        lines += ["It is outside the reader's language or version."] * (not ranked.in_scope)
        for typed, part in self._required:
            row = ranked.choice.matched
            places = [name for field, name in _PLACES.items() if self._holds(row, part, ((field, 1.0),))]
            lines.append(f"{typed}: {f'in its {_listed(places)}' if places else 'not on the page'}.")
        if ranked.factors or ranked.section:
            lines.append(
                f"Its words score {ranked.page:.0%} of the best page's, "
                f"and its best section {ranked.section:.0%} of the best one's."
            )
        elif ranked.page:
            lines.append(f"Its words score {ranked.page:.0%} of the best page's, too little to be reordered.")
        moves = [
            f"× {by:.2f} as {factor}" if by else f"raised as {factor}"
            for factor, by in ranked.factors.items()
        ]
        return (*lines, f"Its score is {'; '.join(moves)}.") if moves else tuple(lines)

    def lacking(self, row: Row) -> tuple[str, ...]:
        return tuple(typed for typed, part in self._required if not self._holds(row, part))

    def expected(self, url: str, results: list[Ranked]) -> list[str]:
        number = 0
        with suppress(UsageError):
            number = find_url(self._catalog.tables, url)
        cluster = self._catalog.cluster_of(number)
        row = next((each for each in cluster.rows if each.number == number), None) if cluster else None
        if cluster is None or row is None:
            state = "is not indexed" if number else "is not a URL that the crawl has met"
            return [f"{url} {state}. `onefold why` says what happened to it."]
        faults = [f"it does not pass {_typed(each)}" for each in self._filters if not passes(row, each)]
        barred = (each.query for each in self._meant.exclusions.subqueries)
        faults += [
            f"it holds {_typed(each)}, which is excluded"
            for each in barred
            if self._holds(row, each, ((Field.STEMS, 1.0),))
        ]
        if not self._holds(row, self._selection.tree) and (lacking := self.lacking(row)):
            faults.append(f"it lacks {', '.join(lacking)}")
        for place, each in enumerate(results, 1):
            if each.choice.cluster.group == cluster.group and each.choice.shown.number == number:
                return [f"{row.url} is hit {place}.", *self.hit(each)]
            if each.choice.cluster.group == cluster.group:
                kind = "duplicate" if each.choice.cluster.name == cluster.name else "variant"
                because = f" By itself {', and '.join(faults)}." if faults else ""
                return [f"{row.url} is a {kind} of hit {place}, {each.choice.shown.url}.{because}"]
        if faults:
            return [f"{row.url} is no hit: {', and '.join(faults)}."]
        return [f"{row.url} matches, but is not among the first {len(results):,} results."]

    def _holds(self, row: Row, part: Query, weights: Weights = ()) -> bool:
        query = self._view.matching.expand(part, "", weights)
        return self._view.lexicon.count(all_of([among(KEY, [row.entry]), query])) > 0


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _typed(part: Query) -> str:
    if isinstance(part, Not):
        return f"-{_typed(part.query)}"
    if not part.is_leaf():
        return f"({' '.join(map(_typed, part.children()))})"
    text = f'"{" ".join(part.words)}"' if isinstance(part, Phrase) else part.text
    return str(text) if part.fieldname == "text" else f"{part.fieldname}:{text}"


def _alternatives(required: tuple[str, Query]) -> str:
    """A term, with what else was searched for in its place."""
    typed, part = required
    guessed = (
        each
        for each in leaves_of(part)
        if each.boost != 1 and (isinstance(each, Prefix) or _typed(each) != typed)
    )
    others = [_typed(each).strip('"') + "*" * isinstance(each, Prefix) for each in guessed]
    return f"{typed} (or {', '.join(dict.fromkeys(others[:_MOST_TERMS]))})" if others else typed
