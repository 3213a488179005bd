"""The `java` site crawled by Scrapy, wget, a bare loop and Onefold, side by side. Run `realweb up` first."""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.measuring import MB, ONEFOLD, REAL_SITES, Measured, bytes_on_disk, crawl, measure, verdict

PEERS = Path(__file__).with_name("peers")
SEED = REAL_SITES["java"]
COMMANDS = {
    "scrapy": [sys.executable, str(PEERS / "scrapy_spider.py"), SEED, "32"],
    "wget": ["wget", "--quiet", "--recursive", "--level=inf", "--follow-tags=a", "--no-proxy", SEED],
    "bare": [sys.executable, str(PEERS / "bare_loop.py"), SEED],
}
ENGINES = ("tantivy", "whoosh")
TIMES_SCRAPY = 5
SEARCH_SECONDS = 0.3


def search_seconds(folder: Path) -> float:
    runs = [measure([*ONEFOLD, "search", "concurrent hash map"], folder).seconds for _ in range(11)]
    return statistics.median(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", choices=[*COMMANDS, *ENGINES], default=["tantivy", *COMMANDS, "whoosh"]
    )
    arguments = parser.parse_args()
    runs: dict[str, list[tuple[Measured, int, dict[str, Any]]]] = defaultdict(list)
    for round_ in range(arguments.rounds):
        for name in arguments.only:
            with tempfile.TemporaryDirectory() as temporary:
                folder, summary = Path(temporary), {}
                if name in ENGINES:
                    measured, summary = crawl(folder, SEED, config=f'[index]\nengine = "{name}"')
                    summary["search"] = search_seconds(folder)
                else:
                    measured = measure(
                        COMMANDS[name], folder, may_fail=name == "wget"
                    )  # for the broken links
                runs[name].append((measured, bytes_on_disk(folder), summary))
            print(f"round {round_ + 1}: {name} took {measured.seconds:.1f} s", file=sys.stderr)
    report({name: sorted(found, key=lambda run: run[0])[len(found) // 2] for name, found in runs.items()})


def report(medians: dict[str, tuple[Measured, int, dict[str, Any]]]) -> None:
    ours = next((summary for _, _, summary in medians.values() if summary), None)
    pages = ours["new"] if ours else 10_137
    print(
        f"\n{pages} pages, median run\n"
        f"{'':8} {'pages/s':>8} {'CPU ms/page':>12} {'memory MB':>10} {'disk MB':>8}"
    )
    for name, (run, disk, summary) in medians.items():
        stages = ", ".join(
            f"{stage} {1000 * cpu / pages:.2f}" for stage, cpu in summary.get("cpu", {}).items()
        )
        print(
            f"{name:8} {pages / run.seconds:8.0f} {1000 * run.cpu / pages:12.2f} "
            f"{run.memory / MB:10.0f} {disk / MB:8.0f}  {stages}"
        )
    if "tantivy" in medians:
        run, disk, summary = medians["tantivy"]
        if "scrapy" in medians:
            times = medians["scrapy"][0].seconds / run.seconds
            print(f"{times:.1f} times Scrapy (at least {TIMES_SCRAPY}): {verdict(times >= TIMES_SCRAPY)}")
        share = disk / summary["bytes"]
        print(f"The folder is {share:.0%} of the HTML fetched (at most 50%): {verdict(share <= 0.5)}")
        seconds = summary["search"]
        print(f"A search takes {1000 * seconds:.0f} ms (at most 300): {verdict(seconds <= SEARCH_SECONDS)}")


if __name__ == "__main__":
    main()
