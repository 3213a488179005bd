"""The cost of indexing a crawled folder and of searching it: `python -m benchmarks.searching DIR`.

The folder's index is discarded and made again. Times are CPU times, the engine's threads included.
"""

import argparse
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import MB, ONEFOLD, bytes_on_disk, measure, verdict
from onefold.indexer.directory import state_of
from onefold.indexer.reader import IndexReader
from onefold.search.searcher import Searcher
from onefold.store.store import Store

QUERIES_OF_A_KIND = 150
STARTS = 15
START_TARGET_MS = 300


def sample_queries(store):
    """Queries of each kind, made of the words of pages chosen at random."""
    chance = random.Random(1)
    kinds = {}
    with store.read() as tables:
        clusters = list(tables.clusters.keys())
        for _ in range(QUERIES_OF_A_KIND):
            words = []
            while len(words) < 10:
                document = tables.document_of(
                    tables.pages[tables.clusters[chance.choice(clusters)].members[0]]
                )
                words = [word for word in document.text.split() if word.isalpha()] if document else []
            at = chance.randrange(len(words) - 3)
            a, b, c = chance.sample(words, 3)
            longest = max(words[at : at + 4], key=len)
            for kind, query in {
                "word": a,
                "two words": f"{a} {b}",
                "four words": " ".join(words[at : at + 4]),
                "phrase": f'"{" ".join(words[at : at + 3])}"',
                "boolean": f"({a} OR {b}) -{c}",
                "prefix": f"{longest[:4]}*",
                "title": document.title,
                "misspelt": f"{a} {longest[:2]}q{longest[3:]}",
            }.items():
                kinds.setdefault(kind, []).append(query)
    return kinds


def report(name, times):
    median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"{name:<12}median {median:5.1f} ms   p95 {p95:5.1f} ms   worst {max(times):6.1f} ms")


def measure_indexing(store):
    shutil.rmtree(store.index_path, ignore_errors=True)
    started = time.process_time()
    IndexReader(store).repair()
    seconds = time.process_time() - started
    with store.read() as tables:
        clusters, engine = len(tables.indexed), state_of(tables).manifest.engine
    size = bytes_on_disk(store.index_path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{engine}: {clusters:,} clusters, {seconds / clusters * 1e3:.2f} ms each, {size / MB:.1f} MB")
    print(f"peak memory {peak:.0f} MB, the mapped store included")


def measure_searching(store):
    searcher = Searcher(store)
    every = []
    for kind, queries in sample_queries(store).items():
        times = []
        for query in queries:
            started = time.process_time()
            searcher.search(query)
            times.append((time.process_time() - started) * 1e3)
        report(kind, times)
        every += times
    report("all", every)


def measure_start(data):
    """Returns whether the target is met."""
    command = [*ONEFOLD, "search", "first page", "--data", str(data.resolve())]
    with tempfile.TemporaryDirectory() as scratch:
        runs = [measure(command, Path(scratch)) for _ in range(STARTS)]
    wall, cpu = (statistics.median(getattr(run, name) for run in runs) * 1e3 for name in ("seconds", "cpu"))
    met = wall <= START_TARGET_MS
    print(f"`onefold search`, from start to exit: median {wall:.0f} ms, {cpu:.0f} ms of CPU")
    print(f"  at most {START_TARGET_MS} ms: {verdict(met)}")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep-index", action="store_true", help="measure searching only")
    arguments = parser.parse_args()
    with Store(arguments.data) as store:
        if not arguments.keep_index:
            measure_indexing(store)
        measure_searching(store)
    return 0 if measure_start(arguments.data) else 1


if __name__ == "__main__":
    sys.exit(main())
