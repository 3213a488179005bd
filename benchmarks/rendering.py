"""What a rendered page costs, and what --render adds to a static site. Start all the test sites first."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.measuring import MB, REAL_SITES, Measured, crawl, verdict
from tests.real_sites import live_seeds

MOST_OVERHEAD = 0.10


def median_crawl(rounds: int, *arguments: str) -> tuple[Measured, dict[str, Any]]:
    runs = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(crawl(Path(folder), *arguments))
    return sorted(runs, key=lambda run: run[0])[rounds // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    sites = REAL_SITES | live_seeds()
    parser.add_argument("--static", nargs="*", choices=sites, default=["postgres", "pydocs", "java"])
    arguments = parser.parse_args()

    first, _ = median_crawl(arguments.rounds, sites["app"], "--render", "--max-pages", "1")
    whole, summary = median_crawl(arguments.rounds, sites["app"], "--render")
    further = summary["fetched"] - 1
    seconds, cpu = (whole.seconds - first.seconds) / further, (whole.cpu - first.cpu) / further
    print(
        f"app: {summary['canonicals']} pages, {summary['requests']} requests, {whole.memory / MB:.0f} MB. "
        f"The first takes {first.seconds:.1f} s, and each other {seconds:.2f} s, with {cpu:.2f} s of CPU"
    )
    for name in arguments.static:
        plain, without = median_crawl(arguments.rounds, sites[name])
        rendering, with_ = median_crawl(arguments.rounds, sites[name], "--render")
        time, requests = rendering.seconds / plain.seconds - 1, with_["requests"] / without["requests"] - 1
        print(
            f"{name}: {plain.seconds:.1f} s plainly. --render adds {time:.0%} in time, "
            f"{rendering.cpu / plain.cpu - 1:.0%} in CPU and {requests:.0%} in requests "
            f"(at most {MOST_OVERHEAD:.0%}): {verdict(max(time, requests) <= MOST_OVERHEAD)}"
        )


if __name__ == "__main__":
    main()
