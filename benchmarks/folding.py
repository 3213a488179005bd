"""Which pages fold, beside whole-page SimHash at distance 3 and MinHash LSH at 0.8.

Run `realweb up`, `livesites up` and `moresites up` first, and set ONEFOLD_SHARED.
Name parts to run only those. `benchmarks.pairs` scores a file of your own pairs.
"""

import argparse
import gzip
import json
import os
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, partial
from html import escape
from pathlib import Path
from typing import NamedTuple

from benchmarks import copies, live_sites
from benchmarks.baselines import baselines
from benchmarks.generated import page, sentences, serving
from benchmarks.measuring import ONEFOLD, REAL_SITES, crawl, measure, verdict
from onefold.dedup.states import family_of, holds_text
from onefold.dedup.urls.keys import path_of
from onefold.search.searcher import Searcher
from onefold.store.documents import Document
from onefold.store.store import Store
from tests.archives import response
from tests.real_sites import live_seeds, more_seeds
from tests.site import prose

Pages = dict[str, str | bytes]
Clusters = dict[str, str]
METHODS = ("Onefold", "SimHash", "MinHash")
MIRROR = "http://mirror.test"


class Crawled(NamedTuple):
    pages: Pages
    clusters: Clusters  # named after their representatives
    documents: list[Document]
    results: Clusters  # a family is one


def row(name: str, figures: dict[str, object], target: str = "") -> None:
    print(
        f"{name:44}" + "".join(f"{figures.get(method, '')!s:>12}" for method in METHODS),
        "",
        target,
        flush=True,
    )


def read_folder(folder: Path) -> Crawled:
    with Store(folder / "onefold-data") as store, store.read() as tables:
        held = {number: found for number, found in tables.pages.items() if holds_text(found)}
        return Crawled(
            {found.url: tables.body(tables.captures[found.seen.capture].body) for found in held.values()},
            {found.url: held[tables.memberships[n].representative].url for n, found in held.items()},
            [tables.document_of(found) for found in held.values()],
            {
                found.url: (family_of(tables, n) or [tables.memberships[n].cluster])[0]
                for n, found in held.items()
            },
        )


@cache
def crawled(*seeds: str, config: str = "") -> Crawled:
    with tempfile.TemporaryDirectory() as name:
        crawl(Path(name), *seeds, config=config)
        return read_folder(Path(name))


def imported(pages: Pages) -> Crawled:
    """Onefold gets the pages in an archive, so that no rule spares it any."""
    with tempfile.TemporaryDirectory() as name:
        bodies = {url: html.encode() if isinstance(html, str) else html for url, html in pages.items()}
        Path(name, "pages.warc").write_bytes(b"".join(response(*item) for item in bodies.items()))
        measure([*ONEFOLD, "import", "pages.warc"], Path(name))
        found, alone = read_folder(Path(name)), {url: url for url in pages}
    return found._replace(clusters=alone | found.clusters, results=alone | found.results)


def by_each_method(pages: Pages, ours: Clusters | None = None) -> dict[str, Clusters]:
    return {"Onefold": ours or imported(pages).clusters, **baselines(pages)}


def wrongly_merged(clusters: Clusters) -> int:
    """Pages in a cluster with another file. On these sites every file is a page of its own."""
    files = defaultdict(set)
    for url, cluster in clusters.items():
        files[cluster].add(path_of(url).partition("?")[0].removesuffix("index.html"))
    return sum(len(found) for found in files.values() if len(found) > 1)


def wrong_merges() -> None:
    std = REAL_SITES["rust"] + "std/index.html"
    for name, seed in {
        "postgres": REAL_SITES["postgres"],
        "rust /std/": std,
        "java": REAL_SITES["java"],
    }.items():
        pages, ours, *_ = crawled(seed)
        # The hard kind of mirror: a third of its pages are missing, and a third carry a note in their text.
        mirror = {
            MIRROR + path_of(url): html.replace(b"</p>", b" (Mirrored nightly.)</p>", number % 3 - 1)
            for number, (url, html) in enumerate(sorted(pages.items()))
            if number % 3
        }
        for title, found in (
            (name, by_each_method(pages, ours)),
            (f"{name} beside a mirror", by_each_method(pages | mirror)),
        ):
            wrong = {method: wrongly_merged(clusters) for method, clusters in found.items()}
            row(
                f"wrongly merged: {title} ({len(found['Onefold'])})",
                wrong,
                f"none: {verdict(not wrong['Onefold'])}",
            )


def made_copies() -> None:
    score_pairs(copies.pairs(articles()))


def changes() -> None:
    score_pairs(copies.changed_pairs(articles()))


def articles() -> list[copies.Article]:
    found = {}
    for document in crawled(REAL_SITES["postgres"]).documents:
        paragraphs = [block for block in document.blocks if len(block.split()) >= 30][:8]
        if len(paragraphs) >= 4:
            found[document.heading] = copies.Article(document.heading, paragraphs)
    return [found[heading] for heading in sorted(found)]


def score_pairs(made: Iterable[copies.Pair]) -> None:
    pairs, pages = {}, {}
    for number, pair in enumerate(made):
        other = f"http://{'two' if pair.elsewhere else 'one'}.test/{number}{pair.suffix}"
        pairs[f"http://one.test/{number}", other] = pair
        pages |= {f"http://one.test/{number}": pair.first, other: pair.second}
    ours = imported(pages)
    folded = by_each_method(pages, ours.clusters)

    def score(name: str, chosen: list[tuple[str, str]], found: dict[str, Clusters], target: str = "") -> None:
        counts = {method: sum(of[a] == of[b] for a, b in chosen) for method, of in found.items()}
        met = counts["Onefold"] == (len(chosen) if target == "all" else 0)
        if chosen:
            row(f"{name} ({len(chosen)})", counts, target and f"{target}: {verdict(met)}")

    for kind in dict.fromkeys(pair.kind for pair in pairs.values()):
        score(f"folded: {kind}", [urls for urls, pair in pairs.items() if pair.kind == kind], folded)
    same = [urls for urls, pair in pairs.items() if pair.same]
    score("one result: all that read the same", same, folded | {"Onefold": ours.results}, "all")
    score(
        "folded: all copies but the edited", [urls for urls in same if not pairs[urls].edited], folded, "all"
    )
    score("folded: all that differ", [urls for urls in pairs if urls not in same], folded, "none")


def wiki() -> None:
    pages, ours, _, results = crawled(REAL_SITES["postgres"], REAL_SITES["wiki"])
    originals = {
        url: REAL_SITES["postgres"] + url.partition("id=")[2].replace(":", "-") + ".html" for url in pages
    }
    pairs = [(url, original) for url, original in originals.items() if original in pages]
    found = {m: sum(of[a] == of[b] for a, b in pairs) for m, of in by_each_method(pages, ours).items()}
    row(f"wiki articles with their originals ({len(pairs)})", found, f"36: {verdict(found['Onefold'] >= 36)}")
    count = sum(results[a] == results[b] for a, b in pairs)
    row("one result with their originals", {"Onefold": count}, f"all: {verdict(count == len(pairs))}")
    for order in (("postgres", "wiki"), ("wiki", "postgres")):
        representatives = crawled(*map(REAL_SITES.get, order)).clusters
        count = sum(representatives[copy] == original for copy, original in pairs)
        row(f"the original represents, {order[0]} first", {"Onefold": count}, f"36: {verdict(count >= 36)}")


def jobs() -> None:
    seed = more_seeds()["jobs"]
    with tempfile.TemporaryDirectory() as name:
        crawl(Path(name), seed)
        found = read_folder(Path(name))
        texts = dict(zip(found.pages, found.documents, strict=True))
        events = {url: text for url, text in texts.items() if re.search("/events/[a-z]", url)}
        with Store(Path(name, "onefold-data")) as store:
            searcher, opened = Searcher(store), 0
            for url, text in events.items():
                month = re.search(r"\d (\w+) 20\d\d", " ".join([*text.blocks, *text.details]))[1]
                opened += [hit.url for hit in searcher.search(f"{text.heading} {month}").hits[:1]] == [url]
    pages = len({cluster for url, cluster in found.clusters.items() if "?" not in url})
    row("jobs: pages", {"Onefold": pages}, f"32: {verdict(pages == 32)}")
    row(f"jobs: events found by month ({len(events)})", {"Onefold": opened}, f"all: {verdict(opened == 12)}")


def book() -> None:
    with tempfile.TemporaryDirectory() as name:
        crawl(Path(name), more_seeds()["book"])
        found = read_folder(Path(name))
        english = {
            url: text for url, text in zip(found.pages, found.documents, strict=True) if "/en-US/" in url
        }
        with Store(Path(name, "onefold-data")) as store:
            searcher, outranked = Searcher(store), 0
            for url, text in english.items():
                hits = searcher.search(re.sub(r"[^A-Za-z]+", " ", text.heading or text.title).lower()).hits
                copies = [hit.url for hit in hits if hit.url.endswith(url.partition("/en-US")[2])]
                outranked += copies[:1] not in ([], [url])
    count = sum("/en-US/" in found.clusters[url] for url in english)
    row(
        f"book: canonical originals ({len(english)})",
        {"Onefold": count},
        f"all: {verdict(count == len(english))}",
    )
    row("book: below a copy, by its heading", {"Onefold": outranked}, f"none: {verdict(not outranked)}")


def is_right(clusters: Clusters, urls: list[str], is_one: bool) -> bool:
    """Whether all were fetched, and are one result or each its own."""
    found = {clusters.get(url) for url in urls}
    return None not in found and len(found) == (1 if is_one else len(urls))


def live() -> None:
    os.environ |= live_sites.SECRETS
    for name, site in live_sites.SITES.items():
        seed = live_seeds()[name]
        pages, ours, _, results = crawled(seed, config=site.config)
        found = by_each_method(pages, ours)
        counts = {method: len(set(of.values())) for method, of in (found | {"Onefold": results}).items()}
        is_close = abs(counts["Onefold"] - site.distinct) <= site.distinct / 10
        row(f"{name}: results for {site.distinct} pages", counts, f"within 10%: {verdict(is_close)}")
        for title, groups, is_one in (("one result", site.same, True), ("apart", site.different, False)):
            urls = [[seed + path for path in group] for group in groups]
            shown = found | {"Onefold": results} if is_one else found
            scores = {m: sum(is_right(of, group, is_one) for group in urls) for m, of in shown.items()}
            row(f"{name}: {title} ({len(urls)})", scores, f"all: {verdict(scores['Onefold'] == len(urls))}")


def family(kind: str, count: int, host: int, path: str) -> str | None:
    """Pages that share nearly all their text, under one heading or each under its own."""
    if path.endswith((".txt", ".xml")):
        return None
    number = int(path.removeprefix("/").removeprefix("n") or 0)
    own = random.Random(number).choices(sentences(), k=8 if kind == "look-alike, one heading" else 1)
    own = [prose(number, 4)] if kind == "variant" else own
    title = f"Type t{number}" if kind == "look-alike" else "The story"
    return page(
        title,
        [*sentences()[:25], *own],
        [f"/n{n}" for n in range(10 * number + 1, min(10 * number + 11, count))],
    )


def scale(kind: str, few: int) -> None:
    runs = []
    for count in (few, 10 * few):
        with tempfile.TemporaryDirectory() as name, serving(partial(family, kind, count)) as (seed,):
            runs.append(crawl(Path(name), seed))
    (small, _), (large, summary) = runs
    times = large.seconds / small.seconds
    print(
        f"{summary['fetched']} {kind} pages give {summary['canonicals']} canonicals "
        f"in {large.seconds:.1f} s, {times:.1f} times {few:,} (at most 12): {verdict(times <= 12)}. "
        f"CPU: {large.cpu / small.cpu:.1f} times."
    )


def variants() -> None:
    scale("variant", 300)


def scaling() -> None:
    for kind in ("near-identical", "look-alike", "look-alike, one heading"):
        scale(kind, 2000)


def copycat() -> None:
    def lines(name: str) -> list[dict]:
        with gzip.open(Path(os.environ["ONEFOLD_SHARED"], "data", "copycat", name), "rt") as file:
            return [json.loads(line) for line in file]

    urls = {
        document["id"]: f"http://copycat.test/{number}"
        for number, document in enumerate(lines("docs.jsonl.gz"))
    }
    found = by_each_method({urls[d["id"]]: f"<p>{escape(d['text'])}" for d in lines("docs.jsonl.gz")})
    scores = defaultdict(dict)
    for method, of in found.items():
        counts = Counter(
            (of[urls[p["a"]]] == of[urls[p["b"]]], p["duplicate"]) for p in lines("pairs.jsonl.gz")
        )
        right, extra, missed = counts[True, True], counts[True, False], counts[False, True]
        scores["precision"][method] = f"{right / (right + extra):.3f}"
        scores["recall"][method] = f"{right / (right + missed):.3f}"
        scores["F1"][method] = f"{2 * right / (2 * right + extra + missed):.3f}"
    for name, figures in scores.items():
        row(f"copycat {name}", figures)


def main() -> None:
    chosen = (wrong_merges, made_copies, changes, wiki, live, jobs, book, variants, scaling, copycat)
    parts = {part.__name__: part for part in chosen}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    row("", dict(zip(METHODS, METHODS, strict=True)))
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
