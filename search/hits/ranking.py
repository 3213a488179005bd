"""Reorders the engine's best hits by what the index does not hold: quality, and how well a title fits."""

from typing import NamedTuple

from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.indexer.settings import Language
from onefold.indexer.words import stem, words_of
from onefold.search.query.clauses import Clause
from onefold.store.tables import Tables

WINDOW = 30
"""How many hits are reordered. It is the same for every page of results, so no hit is on two."""

QUALITY_WEIGHT = 0.4
TITLE_WEIGHT = 1.0


class Wording(NamedTuple):
    words: list[str]
    stems: set[str]

    @classmethod
    def of(cls, words: list[str], language: Language) -> "Wording":
        return cls(words, {stem(word, language) for word in words})


def title_fit(title: Wording, query: Wording) -> float:
    """1 when the title is the query word for word; else under half, and less for each word not shared."""
    if not query.words:
        return 0.0
    if title.words == query.words:
        return 1.0
    return 0.4 * (len(title.stems & query.stems) / len(title.stems | query.stems)) ** 2


def rerank(
    tables: Tables, hits: list[tuple[str, float]], clauses: list[Clause], language: Language
) -> list[tuple[str, float]]:
    """Scores only rise, so these stay ahead of the hits beyond the window."""
    scorer = Scorer(tables, tables.recall("dedup", DedupSettings) or DedupSettings())
    query = Wording.of([word for clause in clauses if clause.in_words for word in clause.words], language)
    scored = []
    for cluster_id, score in hits:
        if cluster := tables.clusters.get(cluster_id):
            number = cluster.members[0]
            page = tables.pages[number]
            quality = max(scorer.score(number, page), 0) / scorer.maximum if scorer.maximum else 0
            fit = title_fit(Wording.of(words_of(page.seen.title), language), query) if page.seen else 0
            score *= (1 + QUALITY_WEIGHT * quality) * (1 + TITLE_WEIGHT * fit)
        scored.append((cluster_id, score))
    return sorted(scored, key=lambda hit: (-hit[1], hit[0]))
