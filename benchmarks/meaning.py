"""The time of a search by words and meaning among many sections: `python -m benchmarks.meaning`.

The pages and their vectors are generated; the queries are embedded by the real model. Exits with 1 if the
target is missed.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import verdict
from onefold.indexer.meaning.embedding import embed_sections
from onefold.indexer.meaning.model import Model
from onefold.indexer.meaning.vectors import VectorReader, stored
from onefold.indexer.sections import MAX_SECTIONS
from onefold.store.documents import Section
from tests.corpus import Corpus, page

TARGET_MS = 60
SECTIONS_A_PAGE = 20
QUERIES = 200
WORDS = "copper kettle river garden engine window ticket harbour letter market doctor bridge winter school"


class Scattered:
    """Stands for the model while pages are embedded: each vector lies near that of some query."""

    def __init__(self, name, centres):
        self.identity, self._centres, self._chance = name, centres, np.random.default_rng(1)

    def embed(self, texts):
        noise = self._chance.normal(scale=0.05, size=self._centres.shape[1])
        vector = self._centres[self._chance.integers(len(self._centres))] + noise
        return [vector / np.linalg.norm(vector)]


def generated(number, chance, vocabulary):
    lines = (" ".join(chance.choices(vocabulary, k=size)) for _ in range(SECTIONS_A_PAGE) for size in (3, 40))
    sections = [Section(2 * at, f"s{at}", 2) for at in range(SECTIONS_A_PAGE)]
    return [page(f"/{number}", "\n".join(lines), f"Page {number}", sections=sections)]


def recall(corpus, queries):
    """The share of the ten nearest sections that the vector index finds."""
    with corpus.store.read() as tables:
        pages = {number: hashes for number, (_, hashes) in tables.embedded.items()}
        vectors = stored(tables, [each for hashes in pages.values() for each in hashes])
    keys = np.array(
        [number * MAX_SECTIONS + at for number, hashes in pages.items() for at in range(len(hashes))]
    )
    reader = VectorReader(corpus.store.path)
    return statistics.mean(
        len(set(keys[np.argsort(vectors @ query)[-10:]]) & set(reader.nearest(query, 100))) / 10
        for query in queries
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", type=int, default=100_000)
    pages = parser.parse_args().sections // SECTIONS_A_PAGE
    chance = random.Random(1)
    vocabulary = [*WORDS.split() * 10, *(f"w{number}" for number in range(5_000))]
    queries = ["how is the {} near a {} {}".format(*chance.sample(WORDS.split(), 3)) for _ in range(QUERIES)]
    with tempfile.TemporaryDirectory() as scratch, Corpus(Path(scratch), semantic=True) as corpus:
        corpus.index({f"c{number}": generated(number, chance, vocabulary) for number in range(pages)})
        model = Model(corpus.settings.model, download=True)
        centres = model.embed(queries)
        with corpus.store.write() as tables:
            embed_sections(tables, corpus.store.path, Scattered(model.name, centres), lambda *_: None)
        assert corpus.search("kettle").notice is None
        wall, cpu = [], []
        for query in queries:
            started = time.perf_counter(), time.process_time()
            corpus.search(query)
            wall.append((time.perf_counter() - started[0]) * 1e3)
            cpu.append((time.process_time() - started[1]) * 1e3)
        found = recall(corpus, centres[:20])
    print(f"{pages * SECTIONS_A_PAGE:,} sections; recall of the ten nearest {found:.2f}")
    for name, times in (("CPU", cpu), ("wall", wall)):
        p95 = statistics.quantiles(times, n=20)[-1]
        print(f"  {name:<5} median {statistics.median(times):5.1f} ms   p95 {p95:5.1f} ms")
    print(f"  wall p95 at most {TARGET_MS} ms: {verdict(p95 <= TARGET_MS)}")
    return int(p95 > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
