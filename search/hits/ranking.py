"""Orders the best hits by page, section, meaning, title and quality, then as listings and editions."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from onefold.dedup.clusters.editions import Edition
from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.indexer.receipts import receipt_of
from onefold.indexer.words import words_of
from onefold.search.hits.retrieval import Candidate
from onefold.search.query.lexicon import Lexicon
from onefold.store.tables import Tables

SECTION_SHARE = 0.5
QUALITY_WEIGHT = 0.4
TITLE_WEIGHT = 1.0
MEANING_WEIGHT = 3.0
LISTING_WEIGHT = 0.6
_JUST_BELOW = 0.99
_RIVAL = 0.5  # the share of another's score from which a page answers the same question

Scores = dict[str, float]


class Wording(NamedTuple):
    words: list[str]
    stems: set[str]

    @classmethod
    def of(cls, words: list[str], lexicon: Lexicon) -> "Wording":
        return cls(words, set(map(lexicon.root, words)))


def title_fit(title: Wording, query: Wording) -> float:
    """1 when the title is the query word for word; else under half, and less for each word not shared."""
    if not query.words:
        return 0.0
    if title.words == query.words:
        return 1.0
    return 0.4 * (len(title.stems & query.stems) / len(title.stems | query.stems)) ** 2


def rank(
    tables: Tables,
    candidates: list[Candidate],
    wording: Sequence[tuple[str, ...]],
    lexicon: Lexicon,
    *,
    cosine: Callable[[int], float],
    editions: Callable[[int], list[Edition]],
) -> list[tuple[str, float]]:
    """The best first. `cosine` and `editions` take a page's number."""
    scorer = Scorer(tables, tables.recall("dedup", DedupSettings) or DedupSettings())
    query = Wording.of([word for term in wording for word in term], lexicon)
    scores: Scores = {}
    numbers: dict[str, int] = {}
    listings = []
    for each in candidates:
        cluster, receipt = tables.clusters.get(each.cluster), receipt_of(tables, each.cluster)
        score = (1 - SECTION_SHARE) * each.page + SECTION_SHARE * each.section
        if cluster:
            number = numbers[each.cluster] = cluster.members[0]
            page = tables.pages[number]
            quality = max(scorer.score(number, page), 0) / scorer.maximum if scorer.maximum else 0
            fit = title_fit(Wording.of(words_of(page.seen.title), lexicon), query) if page.seen else 0
            score *= (1 + QUALITY_WEIGHT * quality) * (1 + TITLE_WEIGHT * fit)
            score += MEANING_WEIGHT * cosine(number)
            if receipt and receipt.listing and fit < 1:
                listings.append(each.cluster)
        scores[each.cluster] = score
    listed = {each: _listed(tables, numbers[each], numbers) for each in listings}
    series = {tuple(found) for number in numbers.values() if (found := editions(number))}
    scores = _current_first(_below_their_items(scores, listed), sorted(series), wording)
    return sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))


def _listed(tables: Tables, listing: int, numbers: Mapping[str, int]) -> list[str]:
    targets = set(tables.link_targets(listing))
    return [cluster for cluster, number in numbers.items() if number in targets]


def _below_their_items(scores: Scores, listed: Mapping[str, list[str]]) -> Scores:
    """A listing loses weight, and stays below the best hit that it lists."""
    lowered = dict(scores)
    for listing, items in listed.items():
        best = max((scores[each] for each in items if each not in listed), default=scores[listing])
        lowered[listing] = min(LISTING_WEIGHT * scores[listing], _JUST_BELOW * best)
    return lowered


def _current_first(
    scores: Scores, series: list[tuple[Edition, ...]], wording: Sequence[tuple[str, ...]]
) -> Scores:
    """Editions that answer alike swap scores: first the one that the query names, then the latest."""
    swapped = dict(scores)
    for editions in series:
        hits = [each for each in editions if each.cluster in scores]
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
