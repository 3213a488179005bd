"""What a result is, and which variant of its family and which member of its cluster stand for it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache

from onefold.indexer.engines.interface import Match
from onefold.indexer.languages import stem_of, term_of
from onefold.indexer.records import IndexedMember
from onefold.indexer.words import words_of
from onefold.search.hits.catalog import FoundCluster
from onefold.search.hits.retrieval import Search
from onefold.search.query.interpretation import Intent

_DUPLICATE_WEIGHT = 0.8
_TIE = 0.9  # A variant with this share of the best one's score fits the query as well.
_EDITION_TIE = 0.5  # An earlier edition must fit far better than the current one.
_EXAMINED = 200  # variants whose URLs are looked at

Scores = Mapping[str, Mapping[int, float]]
"""The scores of a group's matching entries, by cluster and key."""


class Factor(StrEnum):
    """What moves a score, in the words of `--explain`."""

    QUALITY = "its quality counts"
    TITLE = "its title has words of the query"
    MEANING = "it is close in meaning"
    EXACT_TITLE = "its title is the query"
    LANGUAGE = "it is not in the query's language"
    VERSION = "a later version of it is a hit"
    LISTING = "it is a list of other pages"
    COMPILATION = "it gathers the text of other hits"
    REPEAT = "a hit above it shows the same passage"


class Pin(StrEnum):
    """Why a hit goes first whatever its score, in the words of `--explain`."""

    BEST_BET = "It is a best bet for these words."
    FRONT_PAGE = "It answers for its site, which has these words only in its menus or footer."


@dataclass(eq=False)
class Result:
    """One family or cluster among the results. Ranking fills in the fields that have defaults."""

    cluster: FoundCluster
    shown: IndexedMember
    matched: IndexedMember  # It has the words, and is another member only if `shown` lacks them.
    scores: Scores  # with the cluster that fits best first
    page: float  # the best score in its family, or under a context its own; then a share of the query's best
    in_context: bool
    section: float | None = None  # its best section's share likewise, if its sections were scored
    score: float = 0.0
    pin: Pin | None = None
    factors: dict[Factor, float] = field(default_factory=dict)  # what each multiplied the score by

    @property
    def order(self) -> tuple[bool, bool, float, str]:
        return not self.pin, not self.in_context, -self.score, self.cluster.name

    def move(self, factor: Factor, score: float) -> None:
        if score != self.score:
            self.factors[factor] = score / self.score if self.score else 0.0
            self.score = score


def choose(search: Search, intent: Intent, matches: list[Match], *, by_day: bool = False) -> Result | None:
    """Takes the matching entries of one group. None if the store no longer shows any of them."""
    scores: dict[str, dict[int, float]] = defaultdict(dict)
    for key, _, score in matches:
        scores[search.catalog.name_of(key)][key] = score
    scores.pop("", None)
    if len(scores) > 1:
        scores = {name: scores[name] for name in _by_fit(search, intent, scores)}
    for name, own in scores.items():
        cluster = search.catalog.cluster(name)
        if cluster and (matching := search.matching(cluster, own)):
            must_match = by_day or search.filters or intent.excluded
            shown = search.nearest_to_reader(matching if must_match else cluster.members)
            matched = max(matching, key=lambda each: own[each.entry])
            if shown.entry in own and own[shown.entry] >= _DUPLICATE_WEIGHT * own[matched.entry]:
                matched = shown
            weight = 1 if matched.entry in cluster.canonicals or matched is shown else _DUPLICATE_WEIGHT
            rivals = [own] if search.context.filters else scores.values()
            score = weight * max(max(each.values()) for each in rivals)
            return Result(cluster, shown, matched, scores, score, search.context.includes(shown))
    return None


def _by_fit(search: Search, intent: Intent, scores: Scores) -> list[str]:
    """By the edition that the query names, the context, the language, the words, and the family's order."""
    first = next(filter(None, map(search.catalog.cluster, scores)), None)
    family = search.catalog.family(first) if first else {}
    best = {name: max(entries.values()) for name, entries in scores.items()}
    top, language, words = max(best.values()), intent.language, intent.words
    terms, stems = {term_of(word, language) for word in words}, {stem_of(word, language) for word in words}

    def fit(name: str) -> tuple[bool, int, float, int]:
        if name not in family:
            return False, 0, best[name], -len(family)
        place, variant = family[name]
        is_tie = best[name] >= top * (_EDITION_TIE if variant.editions else _TIE)
        # A query names an edition by its label or the start of that: the year of a date, the 3 of 3.1.
        labels = [tuple(words_of(label)) for label in variant.editions if label[:1].isdigit()]
        is_named = any(term and label[: len(term)] == term for label in labels for term in intent.wording)
        # Of the words that set a variant apart, a stop word such as May can only break a tie.
        named = _stems(variant.difference, language) & (stems if is_tie else terms)
        return is_named, 0 if variant.editions else len(named), top if is_tie else best[name], -place

    def fit_in_context(name: str) -> tuple[object, ...]:
        cluster = search.catalog.cluster(name)
        members = search.matching(cluster, scores[name]) if cluster else []
        in_language = any(each.locale == language for each in members)
        return fits[name][0], max(map(search.context.fit, members), default=()), in_language, fits[name]

    fits = {name: fit(name) for name in scores}
    names = sorted(fits, key=fits.__getitem__, reverse=True)
    return sorted(names[:_EXAMINED], key=fit_in_context, reverse=True) + names[_EXAMINED:]


@lru_cache(maxsize=2**14)
def _stems(text: str, language: str) -> set[str]:
    return {stem_of(word, language) for word in words_of(text)}
