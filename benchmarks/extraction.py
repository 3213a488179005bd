"""Main-text extraction: its F1 on labelled articles, and its CPU time with parsing included.

ONEFOLD_SHARED=... python -m benchmarks.extraction [--worst N]
"""

import argparse
import gzip
import json
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import harmonic_mean, mean, median

from selectolax.lexbor import LexborHTMLParser

from onefold.crawler.content.formats import webpage
from onefold.crawler.workers.worker import tune_garbage_collection
from onefold.system import CHILD_TUNING

TARGET_F1 = 0.94
TARGET_MILLISECONDS = 2.0


def load_articles(shared):
    with gzip.open(Path(shared, "data/article-extraction/pages.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]


def extract(article):
    return webpage.extract(article["html"])[0].document.text


def whole_body(article):
    """The least that any extractor does, as a measure of the machine's speed."""
    tree = LexborHTMLParser(article["html"])
    tree.strip_tags(["script", "style", "noscript", "template"])
    return tree.body.text(separator=" ")


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, 1) if words else 0))


def precision_and_recall(found, true):
    """The measure of the benchmark that the articles come from. None stands for no text."""
    found, true = shingles(found), shingles(true)
    shared = (found & true).total()
    return (shared / found.total() if found else None), (shared / true.total() if true else None)


def score(articles):
    """Mean precision, mean recall, and their harmonic mean."""
    pairs = [precision_and_recall(extract(article), article["text"]) for article in articles]
    precision, recall = (mean(x for x in column if x is not None) for column in zip(*pairs, strict=True))
    return precision, recall, harmonic_mean([precision, recall])


def milliseconds_a_page(work, articles):
    """The median of five passes, and the fastest, which shows how much the machine's load adds."""
    passes = []
    for _ in range(5):
        started = time.process_time()
        for article in articles:
            work(article)
        passes.append((time.process_time() - started) * 1000 / len(articles))
    return median(passes), min(passes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worst", type=int, default=0, help="also list this many of the worst pages")
    arguments = parser.parse_args()
    if not os.environ.get("ONEFOLD_SHARED"):
        sys.exit("Set ONEFOLD_SHARED to the folder of public test data.")
    if not CHILD_TUNING.items() <= os.environ.items():  # it tunes malloc, which reads it only at start
        os.execve(sys.executable, sys.orig_argv, os.environ | CHILD_TUNING)
    articles = load_articles(os.environ["ONEFOLD_SHARED"])
    precision, recall, f1 = score(articles)
    tune_garbage_collection()
    spent, fastest = milliseconds_a_page(extract, articles)
    plain, _ = milliseconds_a_page(whole_body, articles)
    parsing, _ = milliseconds_a_page(lambda article: webpage.parse(article["html"]), articles)
    print(f"{len(articles)} pages: precision {precision:.3f}, recall {recall:.3f}")
    print(f"F1 {f1:.3f} (target {TARGET_F1})")
    print(f"{spent:.2f} ms a page, {parsing:.2f} of them parsing (target {TARGET_MILLISECONDS})")
    print(f"{fastest:.2f} ms a page in the fastest pass; taking the whole body costs {plain:.2f}")
    scored = [(precision_and_recall(extract(article), article["text"]), article) for article in articles]
    scored.sort(key=lambda row: (row[0][0] or 0) + (row[0][1] or 0))
    for (precision, recall), article in scored[: arguments.worst]:
        print(f"  {precision or 0:.2f} {recall or 0:.2f} {article['id'][:8]} {article['url'][:70]}")
    sys.exit(f1 < TARGET_F1 or spent > TARGET_MILLISECONDS)


if __name__ == "__main__":
    main()
