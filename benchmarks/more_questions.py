"""Searching sites with several languages and versions: queries, typing mistakes, and `context`.

The queries are model-labelled, and were used in development. Run `moresites up` first. With `--keep DIR` the
crawls serve the next run.
"""

import argparse
import csv
import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measuring import crawl, verdict
from onefold.search.searcher import Searcher
from onefold.store.store import Store
from tests.real_sites import more_seeds

SEEDS = more_seeds()
MORE_SEEDS = {"docs": ("9.9/", "10.9/", "latest/")}  # only a script links to them
SLIPS_TARGET = 97
COMMON_WORDS = 100
SLIPS = {
    "a double letter typed single": lambda word, at, letter: re.sub(r"(.)\1", r"\1", word, count=1),
    "a letter left out": lambda word, at, letter: word[:at] + word[at + 1 :],
    "two letters swapped": lambda word, at, letter: word[:at] + word[at + 1] + word[at] + word[at + 2 :],
    "a letter added": lambda word, at, letter: word[:at] + letter + word[at:],
    "a letter replaced": lambda word, at, letter: word[:at] + letter + word[at + 1 :],
}


def place_of(searcher, row, query, **options):
    """Of the first right page among the first ten hits, or 0."""
    found = [hit.url.removeprefix(SEEDS[row["site"]]) for hit in searcher.search(query, **options).hits]
    return next((place for place, url in enumerate(found, 1) if url in row["answers"].split()), 0)


def first_three(searchers, rows):
    right, asked = Counter(), Counter()
    for row in rows:
        context = SEEDS[row["site"]] + row["context"] if row["context"] else None
        place = place_of(searchers[row["site"]], row, row["query"], context=context)
        is_english = row["site"] != "book" or row["answers"].startswith("en-US")
        for part in ("all", "English" if is_english else "not English"):
            asked[part] += 1
            right[part] += 0 < place <= 3
        if not 0 < place <= 3:
            print(f"  missed {row['query']!r}")
    for part, count in asked.items():
        print(f"Right page among the first three, {part}: {right[part]} of {count}")


def context_against_filter(searcher, rows):
    """Each query of the book, asked from a page in the language of its answer."""
    first = Counter()
    for row in rows:
        language = row["answers"].partition("/")[0]
        first["no scope"] += place_of(searcher, row, row["query"]) == 1
        first["url:"] += place_of(searcher, row, f"{row['query']} url:{language}") == 1
        first["context"] += place_of(searcher, row, row["query"], context=f"{SEEDS['book']}{language}/") == 1
    met = first["context"] >= first["url:"]
    print(f"Right page first, of {len(rows)} on the book: {dict(first)}  (context as good: {verdict(met)})")
    return met


def slips(store, searcher):
    """In the commonest English words of six letters or more, in a folder with five languages.

    A slip is mended if its first three hits have one of the right word's first three.
    """
    with store.read() as tables:
        pages = [tables.pages[cluster.members[0]] for cluster in tables.clusters.values()]
        texts = [tables.document_of(page).text for page in pages if "/en-US/" in page.url]
    counts = Counter(word for text in texts for word in set(re.findall(r"\b[a-z]{6,}\b", text)))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    chance, met = random.Random(1), True

    def first_hits(query):
        return {hit.url for hit in searcher.search(query, limit=3).hits}

    for kind, slip in SLIPS.items():
        typed = (
            (word, slip(word, chance.randrange(len(word) - 1), chance.choice("aeinorst"))) for word in ranked
        )
        tried = [pair for pair in typed if pair[1] not in counts and pair[0] != pair[1]][:COMMON_WORDS]
        missed = [wrong for word, wrong in tried if first_hits(word).isdisjoint(first_hits(wrong))]
        mended = len(tried) - len(missed)
        met &= mended >= SLIPS_TARGET
        print(
            f"{kind}: {mended} of {len(tried)}  (at least {SLIPS_TARGET}: {verdict(mended >= SLIPS_TARGET)})",
            *missed,
        )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--slips-only", action="store_true")
    arguments = parser.parse_args()
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        stores = {}
        for site in ["book"] if arguments.slips_only else SEEDS:
            folder = Path(arguments.keep or scratch, site)
            if not folder.exists():
                crawl(folder, *(SEEDS[site] + path for path in MORE_SEEDS.get(site, [""])))
            stores[site] = stack.enter_context(Store(folder / "onefold-data"))
        searchers = {site: Searcher(store) for site, store in stores.items()}
        met = [slips(stores["book"], searchers["book"])]
        if not arguments.slips_only:
            first_three(searchers, rows)
            met.append(
                context_against_filter(searchers["book"], [row for row in rows if row["site"] == "book"])
            )
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
