"""How often a right page is among the first three hits for what people type, by words and with meaning.

Needs ONEFOLD_SHARED and the `semantic` extra, and the real sites up. Exits with 1 if a target is missed.
The queries are model-labelled. With `--keep DIR` the crawls and their vectors serve the next run.
"""

import argparse
import csv
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from benchmarks.measuring import REAL_SITES, crawl, verdict
from onefold.indexer.settings import IndexSettings
from onefold.run.embedding import embed
from onefold.search.searcher import Searcher
from onefold.store.store import Store

TARGETS = {"words": 48, "meaning": 55}
MOST_EASY_MISSES = 0  # of the typo, prefix and name queries


def use_meaning(store, semantic):
    with store.write() as tables:
        settings = replace(tables.recall("index", IndexSettings), semantic=semantic)
        tables.remember("index", settings)
        if semantic and (failure := embed(tables, store.path, settings.model, lambda *_: None)):
            sys.exit(failure)


def misses(folder, rows, mode):
    seed = REAL_SITES[folder.name]
    if not (folder / "onefold-data").exists():
        crawl(folder, seed)
    with Store(folder / "onefold-data") as store:
        use_meaning(store, mode == "meaning")
        searcher = Searcher(store)
        for row in rows:
            found = [hit.url.removeprefix(seed) for hit in searcher.search(row["query"], limit=3).hits]
            if not set(found) & set(row["answers"].split()):
                print(f"  missed {row['query']!r}: {' '.join(found)}")
                yield row["kind"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--only", choices=TARGETS)
    arguments = parser.parse_args()
    if not os.environ.get("ONEFOLD_SHARED"):
        print("Skipped: ONEFOLD_SHARED is not set.")
        return 0
    with Path(os.environ["ONEFOLD_SHARED"], "data/questions/questions.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        for mode in [arguments.only] if arguments.only else TARGETS:
            missed = Counter()
            for site in dict.fromkeys(row["site"] for row in rows):
                own = [row for row in rows if row["site"] == site]
                missed.update(misses(Path(arguments.keep or scratch, site), own, mode))
            right, easy = len(rows) - missed.total(), missed.total() - missed["question"]
            met += [right >= TARGETS[mode], easy <= MOST_EASY_MISSES]
            print(f"{mode}: {right} of {len(rows)}  (at least {TARGETS[mode]}: {verdict(met[-2])})")
            print(f"  typo, prefix and name misses: {easy}  (at most {MOST_EASY_MISSES}: {verdict(met[-1])})")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
