"""Search latency on a large generated folder: without a filter, and with each filter, facet, order and scope.

The pages are those of `growth`, with dates, written straight into a folder. Times are CPU times. With
`--keep DIR` the folder serves the next run. Exits with 1 if a target is missed.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.generated import sentences
from benchmarks.growth import COPIES, HOSTS, QUERIES, p95
from benchmarks.measuring import verdict
from tests.corpus import Corpus, page

TARGET_MS, MOST_SLOWDOWN = 60, 2
ROUNDS = 40
BATCH = 20_000
NARROWINGS = {
    "url:": (" url:page", {}),
    "-url:": (" -url:news", {}),
    "site:": (" site:host7.test", {}),
    "after:": (" after:2020", {}),
    "-after:": (" -after:2020", {}),
    "facet host": ("", {"host": "host7.test"}),
    "facet type": ("", {"type": "html"}),
    "sort=date": ("", {"sort": "date"}),
    "path": ("", {"path": "/docs/"}),
    "context": ("", {"context": "http://host7.test/en/2.0/page-1"}),
}


def cluster(number):
    rng = random.Random(number)
    title, *text = rng.choices(sentences(), k=26)
    lines = "\n".join(" ".join(text[at : at + 5]) for at in range(0, 25, 5))
    url = f"http://host{number % HOSTS}.test/{rng.choice(('docs', 'news'))}/page-{number}"
    about = {"title": " ".join(title.split()[:6]), "seen": {"date": rng.uniform(1.4e9, 1.8e9)}}
    copies = [page(f"{url}/print", f"{lines}\nPrinted today.", **about)] * (rng.random() < COPIES)
    return [page(url, lines, **about), *copies]


def times(searcher, typed="", **options):
    rng, spent = random.Random(1), []
    for _ in range(ROUNDS):
        for pattern in QUERIES.values():
            query = pattern.format(*rng.choice(sentences()).lower().rstrip(".").split()) + typed
            started = time.process_time()
            searcher.search(query, **options)
            spent.append(1000 * (time.process_time() - started))
    return spent


def measure(data, pages):
    is_new = not data.exists()
    with Corpus(data) as corpus:
        for start in range(0, pages if is_new else 0, BATCH):
            corpus.index({str(each): cluster(each) for each in range(start, min(start + BATCH, pages))})
        corpus.search("first")
        plain = p95(times(corpus.searcher))
        met = [plain <= TARGET_MS]
        print(f"{'no filter':<12}p95 {plain:6.1f} ms  (at most {TARGET_MS}: {verdict(met[-1])})")
    for name, (typed, options) in NARROWINGS.items():
        with Corpus(data) as corpus:  # a new searcher, which has learned nothing from the same queries
            corpus.search("first")
            own = p95(times(corpus.searcher, typed, **options))
        met.append(own <= MOST_SLOWDOWN * plain)
        aim = f"at most {MOST_SLOWDOWN}: {verdict(met[-1])}"
        print(f"{name:<12}p95 {own:6.1f} ms, {own / plain:.1f} times  ({aim})")
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return int(not measure(arguments.keep or Path(scratch, "data"), arguments.pages))


if __name__ == "__main__":
    sys.exit(main())
