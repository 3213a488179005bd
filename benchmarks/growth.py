"""Time a page, memory and search latency from 25,000 to 250,000 pages on 1,000 loopback hosts."""

import argparse
import random
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.generated import page, sentences, serving
from benchmarks.measuring import MB, bytes_on_disk, crawl, verdict
from onefold.search.searcher import Searcher
from onefold.store.store import Store

HOSTS = 1000
MORE_PAGES = 100
COPIES = 0.05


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
    return page(" ".join(title.split()[:6]), [*paragraphs, f"Edition {number}."], links)


def search_p95(data: Path) -> float:
    rng, times = random.Random(1), []
    with Store(data) as store:
        searcher = Searcher(store)
        for round_ in range(520):
            words = rng.choice(sentences()).lower().rstrip(".").split()
            query = [words[1], " ".join(words[1:3]), " ".join(words[1:5]), '"{} {} {}"'.format(*words)][
                round_ % 4
            ]
            started = time.perf_counter()
            searcher.search(query)
            times.append(time.perf_counter() - started)
    return 1000 * statistics.quantiles(times[20:], n=20)[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs=2, default=[25_000, 250_000], metavar=("SMALL", "LARGE"))
    each = []
    for count in parser.parse_args().pages:
        with (
            tempfile.TemporaryDirectory() as name,
            serving(partial(pages, count // HOSTS), HOSTS + 1) as seeds,
        ):
            folder = Path(name)
            (folder / "seeds.txt").write_text("\n".join(seeds[:HOSTS]))
            run, summary = crawl(folder, "--seeds", "seeds.txt")
            fetched = summary["fetched"]
            each.append(run.seconds / fetched)
            p95 = search_p95(folder / "onefold-data")
            stages = ", ".join(f"{stage} {1000 * cpu / fetched:.2f}" for stage, cpu in summary["cpu"].items())
            print(
                f"{fetched} pages, {summary['folded']} folded: {1000 * each[-1]:.2f} ms a page "
                f"(CPU: {stages}), {run.memory / MB:.0f} MB of memory, "
                f"{bytes_on_disk(folder) / MB:.0f} MB on disk "
                f"for {summary['bytes'] / MB:.0f} MB of HTML, search p95 {p95:.1f} ms"
            )
            more, summary = crawl(folder, seeds[HOSTS])
            print(f"  {summary['new']} more pages: {more.seconds:.1f} s, {summary['indexed']} indexed")
    growth = each[1] / each[0] - 1
    print(f"Time a page grows by {growth:.0%} (at most 30%): {verdict(growth <= 0.3)}")
    print(f"Private memory under 1 GB: {verdict(max(run.memory, more.memory) < 1000 * MB)}")
    print(f"Search p95 under 50 ms: {verdict(p95 < 50)}")


if __name__ == "__main__":
    main()
