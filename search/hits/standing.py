"""What ranking knows of a cluster whatever the query, kept until the store changes."""

from typing import NamedTuple

from onefold.dedup.clusters.editions import Edition, editions
from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.indexer.receipts import receipt_of
from onefold.indexer.words import words_of
from onefold.store.tables import Tables

_KEPT = 50_000  # clusters


class Standing(NamedTuple):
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

    def links_of(self, page: int) -> set[int]:
        return set(self._tables.link_targets(page))

    def _read(self, name: str) -> Standing | None:
        tables, scorer = self._tables, self._scorer
        cluster, receipt = tables.clusters.get(name), receipt_of(tables, name)
        if cluster is None:
            return None
        number = cluster.members[0]
        page = tables.pages[number]
        quality = max(scorer.score(number, page), 0) / scorer.maximum if scorer.maximum else 0
        title = tuple(words_of(page.seen.title if page.seen else ""))
        return Standing(number, title, quality, bool(receipt and receipt.listing))
