"""Ranking quality: nDCG@10 on judged collections, and how well a page is found by its own title.

Needs ONEFOLD_SHARED, and the real sites up. Exits with 1 if a target is missed. The weights were
chosen on Cranfield and the real sites, never on CISI.
"""

import gzip
import json
import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks.measuring import REAL_SITES, crawl, verdict
from onefold.search.searcher import Searcher
from onefold.store.store import Store
from tests.corpus import Corpus, page

CRANFIELD_TARGET = 0.402
OWN_TITLE_TARGET = 0.95
SITES = ("postgres", "pydocs")


def rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def ndcg(ranked, relevant):
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    found = sum(gain for gain, name in zip(gains, ranked, strict=False) if name in relevant)
    return found / sum(gains[: len(relevant)])


def index_collection(corpus, collection):
    documents = rows(collection / "docs.jsonl.gz")
    corpus.index({row["id"]: [page(f"/{row['id']}", row["body"], row["title"])] for row in documents})


def judged_ndcg(searcher, collection):
    """Each query is typed as the collection gives it."""
    return mean(
        ndcg([hit.cluster for hit in searcher.search(query["text"]).hits], set(query["relevant"]))
        for query in rows(collection / "queries.jsonl.gz")
    )


def own_title_mrr(store):
    """Three mean reciprocal ranks in the first ten hits, for each canonical's title typed as a query.

    In the first any page with that very title is right, since no query can tell them apart. In the second
    only the page itself is. The third is what a perfect ranking would get for the second.
    """
    with store.read() as tables:
        pages = [tables.pages[cluster.members[0]] for cluster in tables.clusters.values()]
    searcher = Searcher(store)
    titles = {each.url: each.seen.title for each in pages}
    by_title, by_url = [], []
    for each in pages:
        if each.seen.title:
            hits = searcher.search(each.seen.title).hits
            by_title.append(reciprocal_rank([titles[hit.url] for hit in hits], each.seen.title))
            by_url.append(reciprocal_rank([hit.url for hit in hits], each.url))
    namesakes = Counter(each.seen.title for each in pages if each.seen.title)
    perfect = sum(1 / rank for count in namesakes.values() for rank in range(1, min(count, 10) + 1))
    return mean(by_title), mean(by_url), perfect / namesakes.total()


def reciprocal_rank(ranked, right):
    return 1 / (ranked.index(right) + 1) if right in ranked else 0


def report(name, figure, target=None):
    missed = target is not None and figure < target
    aim = f"  (at least {target}: {verdict(not missed)})" if target else ""
    print(f"{name:<34}{figure:.4f}{aim}")
    return missed


def main():
    if not os.environ.get("ONEFOLD_SHARED"):
        print("Skipped: ONEFOLD_SHARED is not set.")
        return 0
    shared = Path(os.environ["ONEFOLD_SHARED"])
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name, target in (("cranfield", CRANFIELD_TARGET), ("cisi", None)):
            with Corpus(Path(scratch, name)) as corpus:
                index_collection(corpus, shared / "data" / name)
                missed |= report(
                    f"{name} nDCG@10", judged_ndcg(corpus.searcher, shared / "data" / name), target
                )
        for name in SITES:
            crawl(Path(scratch, name), REAL_SITES[name])
            with Store(Path(scratch, name, "onefold-data")) as store:
                by_title, by_url, ceiling = own_title_mrr(store)
            missed |= report(f"{name} own-title MRR", by_title, OWN_TITLE_TARGET)
            report("  if namesakes count as wrong", by_url)
            report("  the most that is possible then", ceiling)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
