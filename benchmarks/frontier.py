"""A frontier of 5 million URLs stays on disk: the memory to queue them, and to resume."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.generated import page, sentences, serving
from benchmarks.measuring import MB, bytes_on_disk, crawl

LINKS = 10_000


def pages(listings: int, host: int, path: str) -> str | None:
    if path == "/":
        return page("Home", sentences()[:3], [f"/listing-{number}" for number in range(listings)])
    if not path.startswith("/listing-"):
        return None
    number = int(path.removeprefix("/listing-"))
    return page(
        f"Listing {number}",
        sentences()[3 * number + 3 : 3 * number + 6],
        [f"/item-{number}-{n}" for n in range(LINKS)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=5_000_000)
    listings = parser.parse_args().urls // LINKS
    with tempfile.TemporaryDirectory() as name, serving(partial(pages, listings)) as (seed,):
        for budget in (listings + 1, 100):
            run, summary = crawl(Path(name), seed, "--max-pages", str(budget))
            print(
                f"{summary['fetched']} fetched, {summary['queued']} queued: {run.seconds:.0f} s, "
                f"{run.memory / MB:.0f} MB of memory, {bytes_on_disk(Path(name)) / MB:.0f} MB on disk"
            )


if __name__ == "__main__":
    main()
