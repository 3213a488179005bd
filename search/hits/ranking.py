"""Orders the best hits by page, section, meaning, title and quality, then as listings and editions."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from onefold.dedup.clusters.editions import Edition, editions
from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.indexer.words import words_of
from onefold.search.hits.retrieval import Candidate
from onefold.store.tables import Tables

SECTION_SHARE = 0.4
QUALITY_WEIGHT = 0.4
TITLE_WEIGHT = 1.0
MEANING_WEIGHT = 3.0
LISTING_WEIGHT = 0.6
_KEPT = 50_000  # standings
_FIRST = 10  # hits whose other editions are looked for
_JUST_BELOW = 0.99
_RIVAL = 0.5  # the share of another's score from which a page answers the same question

Scores = dict[str, float]


class Standing(NamedTuple):
    """What ranking knows of a cluster whatever the query."""

    number: int  # of the representative
    title: tuple[str, ...]
    quality: float  # 0 to 1
    is_listing: bool


class Memory:
    """Of one version of the store. Threads may share it."""

    def __init__(self, version: int) -> None:
        self._version = version
        self.standings: dict[str, Standing | None] = {}
        self.editions: dict[int, list[Edition]] = {}

    def serves(self, tables: Tables) -> bool:
        return self._version == tables.version and len(self.standings) < _KEPT


class Standings:
    """Serves one search."""

    def __init__(self, tables: Tables, memory: Memory) -> None:
        self._tables = tables
        self._memory = memory
        self._scorer = Scorer(tables, tables.recall("dedup", DedupSettings) or DedupSettings())

    def of(self, cluster: str) -> Standing | None:
        """None for a cluster that has gone."""
        if cluster not in self._memory.standings:
            self._memory.standings[cluster] = self._read(cluster)
        return self._memory.standings[cluster]

    def editions(self, page: int) -> list[Edition]:
        if page not in self._memory.editions:
            self._memory.editions[page] = editions(self._tables, page)
        return self._memory.editions[page]

    def linked(self, page: int, among: Mapping[int, str]) -> list[str]:
        """The clusters of those pages to which a page links."""
        return [among[each] for each in among.keys() & self._tables.link_targets(page)]

    def _read(self, name: str) -> Standing | None:
        tables, scorer = self._tables, self._scorer
        cluster = tables.clusters.get(name)
        if cluster is None:
            return None
        number = cluster.members[0]
        page = tables.pages[number]
        quality = max(scorer.score(number, page), 0) / scorer.maximum if scorer.maximum else 0
        title = tuple(words_of(page.seen.title if page.seen else ""))
        return Standing(number, title, quality, bool(page.seen and page.seen.lists_others))


def title_fit(title: Sequence[str], query: Sequence[str], root: Callable[[str], str]) -> float:
    """1 when the title is the query word for word; else under half, and less for each word not shared."""
    # A query loses its possessives, so the s of "What's new" counts on neither side.
    if not query or [each for each in title if each != "s"] == [each for each in query if each != "s"]:
        return float(bool(query))
    ours, theirs = set(map(root, title)), set(map(root, query))
    return 0.4 * (len(ours & theirs) / len(ours | theirs)) ** 2


def rank(
    candidates: list[Candidate],
    wording: Sequence[tuple[str, ...]],
    standings: Standings,
    *,
    root: Callable[[str], str],
    cosine: Callable[[int], float],
) -> list[tuple[str, float]]:
    """The best first. `root` stems a word, and `cosine` takes a page's number."""
    query = tuple(word for term in wording for word in term)
    scores: Scores = {}
    numbers: dict[str, int] = {}
    listings = []
    namesakes = []  # pages whose title is the query, which no other passes
    for cluster, page, section in candidates:
        scores[cluster] = (1 - SECTION_SHARE) * page + SECTION_SHARE * section
        if standing := standings.of(cluster):
            numbers[cluster] = standing.number
            fit = title_fit(standing.title, query, root)
            scores[cluster] *= (1 + QUALITY_WEIGHT * standing.quality) * (1 + TITLE_WEIGHT * fit)
            scores[cluster] += MEANING_WEIGHT * cosine(standing.number)
            if standing.is_listing and fit < 1:
                listings.append(cluster)
            if fit == 1:
                namesakes.append(cluster)
    best = max(scores.values(), default=0)
    scores.update({each: scores[each] + best for each in namesakes})
    items = {number: each for each, number in numbers.items() if each not in listings}
    scores = _below_their_items(scores, {each: standings.linked(numbers[each], items) for each in listings})
    first = heapq.nlargest(_FIRST, numbers, key=lambda each: (scores[each], each))
    series = {tuple(found) for each in first if (found := standings.editions(numbers[each]))}
    scores = _current_first(scores, sorted(series), wording)
    return sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))


def _below_their_items(scores: Scores, listed: Mapping[str, list[str]]) -> Scores:
    """A listing loses weight, and stays below the best hit that it lists.

    If that hit answers about as well, the listing only repeats it, and follows all other pages.
    """
    lowered = dict(scores)
    last = min((score for each, score in scores.items() if each not in listed), default=0)
    top = max(scores.values(), default=0) or 1.0
    for listing, items in listed.items():
        own, best = scores[listing], max((scores[each] for each in items), default=scores[listing])
        ceiling = last * own / top if items and best >= _RIVAL * own else best
        lowered[listing] = min(LISTING_WEIGHT * own, _JUST_BELOW * ceiling)
    return lowered


def _current_first(
    scores: Scores, series: list[tuple[Edition, ...]], wording: Sequence[tuple[str, ...]]
) -> Scores:
    """Editions that answer alike swap scores: first the one that the query names, then the latest."""
    swapped = dict(scores)
    for one_series in series:
        hits = [each for each in one_series if each.cluster in scores]
        best = max((swapped[each.cluster] for each in hits), default=0)
        named = [each.cluster for each in hits if _is_named(each, wording)]
        rivals = [each.cluster for each in hits if swapped[each.cluster] >= _RIVAL * best]
        order = list(dict.fromkeys(named + rivals))
        places = sorted((swapped[each] for each in order), reverse=True)
        swapped.update({each: places[at] * _JUST_BELOW**at for at, each in enumerate(order)})
    return swapped


def _is_named(edition: Edition, wording: Sequence[tuple[str, ...]]) -> bool:
    """By its label, or by the start of that: the year of a date, the 3 of 3.1."""
    labels = [tuple(words_of(label)) for label in edition.labels]
    return any(term and label[: len(term)] == term for label in labels for term in wording)
