"""Time a page, memory, search latency and a small refresh, at 100,000 and a million pages on 1,000 hosts.

It takes about an hour and 15 GB in the temporary directory.
"""

import argparse
import multiprocessing
import random
import statistics
import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import chain, islice
from pathlib import Path

from benchmarks.generated import page, sentences, serving
from benchmarks.measuring import MB, bytes_on_disk, crawl, verdict
from onefold.crawler.frontier import transitions
from onefold.search.searcher import Searcher
from onefold.store.store import Store

HOSTS = 1000
MORE_PAGES = CHANGED_PAGES = 100
COPIES = 0.05
MOST_GROWTH, MOST_MEMORY, MOST_P95 = 0.25, 1500 * MB, 60
QUERIES = {
    "one word": "{1}",
    "two words": "{1} {2}",
    "four words": "{1} {2} {3} {4}",
    "phrase": '"{0} {1} {2}"',
}

is_revised = multiprocessing.RawValue("b")  # the server reads it


def pages(on_each_host: int, host: int, path: str) -> str | None:
    """About 400 words and 20 links a page; one page in twenty is a near copy. The last host is the extra."""
    if path.endswith((".txt", ".xml")):
        return None
    count = MORE_PAGES if host == HOSTS else on_each_host
    number = int(path.removeprefix("/").removeprefix("page-") or 0)
    rng = random.Random(host * 10**6 + number)
    targets = [*range(4 * number + 1, 4 * number + 5), *(rng.randrange(count) for _ in range(16))]
    story = random.Random(-(host * 10**6 + number - (number > 0 and rng.random() < COPIES)) - 1)
    title, *text = story.choices(sentences(), k=26)
    paragraphs = [" ".join(text[at : at + 5]) for at in range(0, 25, 5)]
    links = [f"/page-{target}" for target in targets if 0 < target < count]
    if is_revised.value:
        paragraphs.append(" ".join(rng.choices(sentences(), k=3)))
    return page(" ".join(title.split()[:6]), [*paragraphs, f"Viewed {number} times."], links)


def search_times(data: Path) -> dict[str, list[float]]:
    """Milliseconds by kind of query. Its words come from the text, so the commonest are often asked."""
    rng, times = random.Random(1), defaultdict(list)
    with Store(data) as store:
        searcher = Searcher(store)
        for round_ in range(130):
            for kind, pattern in QUERIES.items():
                words = rng.choice(sentences()).lower().rstrip(".").split()
                started = time.perf_counter()
                searcher.search(pattern.format(*words))
                if round_ >= 5:
                    times[kind].append(1000 * (time.perf_counter() - started))
    return times


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def make_some_due(data: Path) -> None:
    """Pages from all over the folder."""
    with Store(data) as store, store.write() as tables:
        numbers = random.Random(2).sample(range(1, len(tables.pages) + 1), 2 * CHANGED_PAGES)
        served = (number for number in numbers if number in tables.memberships)
        for number in islice(served, CHANGED_PAGES):
            transitions.schedule(page := tables.pages[number], 0.0, page.interval)
            tables.pages.put(number, page)


def grow(folder: Path, seeds: list[str]) -> tuple[float, int, float]:
    """Seconds a page, the peak of memory, and the p95 of a search."""
    data = folder / "onefold-data"
    (folder / "seeds.txt").write_text("\n".join(seeds[:HOSTS]))
    is_revised.value = False
    run, summary = crawl(folder, "--seeds", "seeds.txt")
    fetched = summary["fetched"]
    stages = ", ".join(f"{stage} {1000 * cpu / fetched:.2f}" for stage, cpu in summary["cpu"].items())
    print(
        f"{fetched} pages, {summary['folded']} folded, in {run.seconds:.0f} s: "
        f"{1000 * run.seconds / fetched:.2f} ms a page (CPU: {stages}), {run.memory / MB:.0f} MB of memory, "
        f"{bytes_on_disk(folder) / MB:.0f} MB on disk for {summary['bytes'] / MB:.0f} MB of HTML"
    )
    times = search_times(data)
    times["all"] = list(chain(*times.values()))
    for kind, each in times.items():
        print(f"  search, {kind}: median {statistics.median(each):.1f} ms, p95 {p95(each):.1f} ms")
    make_some_due(data)
    is_revised.value = True
    refresh, summary = crawl(folder, "--due")
    print(f"  a refresh that changes {summary['changed']} pages: {refresh.seconds:.1f} s")
    more, summary = crawl(folder, seeds[HOSTS])
    print(f"  a new site of {summary['new']} pages: {more.seconds:.1f} s", flush=True)
    return run.seconds / fetched, max(run.memory, refresh.memory, more.memory), p95(times["all"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pages", type=int, nargs=2, default=[100_000, 1_000_000], metavar=("SMALL", "LARGE")
    )
    parser.add_argument("--keep", type=Path, help="a directory in which to leave the folders")
    arguments, results = parser.parse_args(), []
    for count in arguments.pages:
        with (
            tempfile.TemporaryDirectory() as name,
            serving(partial(pages, count // HOSTS), HOSTS + 1) as seeds,
        ):
            folder = (arguments.keep or Path(name)) / str(count)
            folder.mkdir(parents=True)
            results.append(grow(folder, seeds))
    (small, _, _), (large, memory, slow) = results
    growth = large / small - 1
    print(f"Time a page grows by {growth:.0%} (at most {MOST_GROWTH:.0%}): {verdict(growth <= MOST_GROWTH)}")
    print(f"Private memory within {MOST_MEMORY // MB:,} MB: {verdict(memory <= MOST_MEMORY)}")
    print(f"Search p95 within {MOST_P95} ms: {verdict(slow <= MOST_P95)}")


if __name__ == "__main__":
    main()
