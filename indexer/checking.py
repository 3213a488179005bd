"""Compares the index with the clusters that it should hold."""

from collections import defaultdict

from onefold.indexer.directory import open_index, reading, state_of
from onefold.indexer.engines.interface import DamagedIndexError
from onefold.indexer.records import record_of
from onefold.indexer.sources import source_of
from onefold.store.store import Store
from onefold.store.tables import Tables


def index_problems(store: Store, tables: Tables) -> list[str]:
    """One line for each disagreement. It changes nothing."""
    state = state_of(tables)
    if state is None:
        return ["There is no index. Run `onefold rebuild` to make it."] if len(tables.clusters) else []
    held = defaultdict(list)
    try:
        engine = open_index(store.index_path, state.manifest)
        with reading(store.index_path):
            engine.verify()
            for cluster, source_hash in engine.snapshot().source_hashes():
                held[cluster].append(source_hash)
    except DamagedIndexError as error:
        return [str(error)]

    problems = []
    waiting = 0
    for cluster in sorted({*tables.clusters.keys(), *tables.indexed.keys(), *held}):
        problem = _disagreement(tables, cluster, held.get(cluster, []))
        if problem and cluster in tables.index_log:
            waiting += 1
        elif problem:
            problems.append(f"Cluster {cluster} {problem}.")
    if waiting:
        problems.append(f"Clusters that wait to be indexed: {waiting:,}. Run `onefold crawl` to finish.")
    return problems


def _disagreement(tables: Tables, cluster: str, hashes: list[bytes]) -> str | None:
    source, record = source_of(tables, cluster), record_of(tables, cluster)
    if source is None:
        return "is gone, but the index still holds it" if hashes or record else None
    if len(hashes) != len(source.entries):
        return f"has {len(hashes)} index entries and should have {len(source.entries)}"
    if record is None or {*hashes, record.source_hash} != {source.hash}:
        return "has changed since it was indexed"
    return None
