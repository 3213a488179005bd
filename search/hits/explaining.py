"""Says how a query was read, why a hit stands where it does, and why a page is no hit."""

from msgspec.structs import replace

from onefold.indexer.engines.queries import KEY, Field, all_of, among
from onefold.indexer.languages import UNKNOWN
from onefold.indexer.records import IndexedMember
from onefold.indexer.settings import STEMMERS
from onefold.search.hits.choosing import Pin, Result
from onefold.search.hits.retrieval import Criteria, Search
from onefold.search.query.clauses import Clause, Node, Not, Qualifier, clauses_of
from onefold.search.query.expansion import MATCHING, OWN_TEXT, Weights
from onefold.search.query.filters import passes
from onefold.search.results import Hit

_MOST_TERMS = 12
_PLACES = {
    Field.TITLE: "title",
    Field.HEADINGS: "headings",
    Field.STEMS: "text",
    Field.LINKS: "incoming links",
    Field.SIDE_STEMS: "side text",
    Field.MENU_STEMS: "menus",
}


class Explainer:
    """Serves one search."""

    def __init__(self, search: Search, criteria: Criteria) -> None:
        self._search, self._intent, self._words = search, criteria.intent, criteria.words
        self._required = list(criteria.intent.required.items())[:_MOST_TERMS]

    def query(self, *, is_relaxed: bool, by_date: bool) -> list[str]:
        intent, context, lines = self._intent, self._search.context, []
        if intent.required:
            needs = "all" if self._words is intent.all_words else "at least one"
            terms = ", ".join(_with_guesses(*each) for each in self._required)
            lines.append(f"A hit holds {needs} of: {terms}.")
        if is_relaxed and len(intent.required) > 1:
            lines.append("No page holds them all.")
        if intent.required and intent.language != UNKNOWN:
            name = STEMMERS.get(intent.language, "").title() or intent.language
            lines.append(f"The query was taken to be in {name}.")
        if by_date:
            lines.append("The latest come first, whatever their scores.")
        elif context.filters:
            named = {"language": context.locale, "version": context.version}
            place = " and ".join(f"{kind} {name}" for kind, name in named.items() if name)
            lines.append(f"Pages in {place} come first.")
        return lines

    def explained(self, hit: Hit, result: Result) -> Hit:
        return replace(hit, explanation=self._reasons(result))

    def _reasons(self, result: Result) -> tuple[str, ...]:
        lines = [result.pin.value] if result.pin else []
        if result.pin is Pin.FRONT_PAGE:
            return tuple(lines)
        if not result.in_context:
            lines.append("It is outside the reader's language or version.")
        member = result.matched
        for typed, part in self._required:
            places = [name for field, name in _PLACES.items() if self._holds(member, part, ((field, 1.0),))]
            listed = " and ".join(filter(None, (", ".join(places[:-1]), *places[-1:])))
            lines.append(f"{typed}: in its {listed}." if places else f"{typed}: not on the page.")
        scored = f"Its words score {result.page:.0%} of the best page's"
        if result.section is not None:
            lines.append(f"{scored}, and its best section {result.section:.0%} of the best one's.")
        elif result.page:
            lines.append(f"{scored}, and its sections were not scored.")
        moves = [f"× {by:.2f} as {why}" if by else f"raised as {why}" for why, by in result.factors.items()]
        return (*lines, f"Its score is {'; '.join(moves)}.") if moves else tuple(lines)

    def lacking(self, member: IndexedMember) -> tuple[str, ...]:
        return tuple(typed for typed, part in self._required if not self._holds(member, part))

    def expected(self, url: str, results: list[Result]) -> list[str]:
        number, cluster, member = self._search.catalog.look_up(url)
        if cluster is None or member is None:
            state = "is not indexed" if number else "is not a URL that the crawl has met"
            return [f"{url} {state}. `onefold why` says what happened to it."]
        failed = (each for each in self._search.filters if not passes(member, each))
        faults = [f"it does not pass {_typed(each)}" for each in failed]
        for each in self._intent.exclusions.parts:
            if isinstance(each, Not) and self._holds(member, each.part, OWN_TEXT):
                faults.append(f"it holds {_typed(each.part)}, which is excluded")
        if not self._holds(member, self._words) and (lacking := self.lacking(member)):
            faults.append(f"it lacks {', '.join(lacking)}")
        for place, result in enumerate(results, 1):
            other, shown = result.cluster, result.shown
            if shown.number == number:
                return [f"{member.url} is hit {place}.", *self._reasons(result)]
            if other.group == cluster.group:
                kind = "duplicate" if other.name == cluster.name else "variant"
                because = f" By itself {', and '.join(faults)}." if faults else ""
                return [f"{member.url} is a {kind} of hit {place}, {shown.url}.{because}"]
        if faults:
            return [f"{member.url} is no hit: {', and '.join(faults)}."]
        return [f"{member.url} matches, but is not among the first {len(results):,} results."]

    def _holds(self, member: IndexedMember, part: Node, weights: Weights = MATCHING) -> bool:
        query = all_of(among(KEY, [member.entry]), self._search.expander.expand(part, weights))
        return self._search.lexicon.count(query) > 0


def _typed(node: Node) -> str:
    if isinstance(node, Not):
        return f"-{_typed(node.part)}"
    if not isinstance(node, Clause):
        return f"({' '.join(map(_typed, node.parts))})"
    text = f'"{node.typed}"' if node.is_quoted else node.typed
    return text if node.qualifier is Qualifier.TEXT else f"{node.qualifier}:{text}"


def _with_guesses(typed: str, part: Node) -> str:
    """A term, with what else was searched for in its place."""
    guessed = (each.typed + "*" * bool(each.prefix) for each in clauses_of(part) if each.weight != 1)
    others = [each for each in dict.fromkeys(guessed) if each != typed][:_MOST_TERMS]
    return f"{typed} (or {', '.join(others)})" if others else typed
