"""Peak private memory of `import` and `export` for a 100 MB and a 1 GB archive. Linux only."""

import argparse
import gzip
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import MB, ONEFOLD, measure, verdict
from tests.archives import page, response, revisit

ALLOWED_GROWTH = 1.25
PICTURE_BYTES = 100_000


def write_archive(path: Path, size: int) -> int:
    """Pictures that do not compress, with pages and revisits between them. Returns how many records."""
    rng = random.Random(0)
    number = 0
    with path.open("wb") as file:
        while file.tell() < size:
            number += 1
            url, picture = f"http://site.test/{number}", rng.randbytes(PICTURE_BYTES)
            file.write(
                gzip.compress(response(f"{url}.png", picture, headers={"Content-Type": "image/png"}), 0)
            )
            if number % 2:
                beside = response(url, page(f"page {number}", links=[f"/{rng.randint(1, number)}"]))
            else:
                earlier = page(f"page {number - 1}", links=[])
                beside = response(f"{url}?a", earlier) + revisit(f"{url}?b", earlier)
            file.write(gzip.compress(beside, 1))
    return number * 5 // 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs=2, default=[100, 1000], metavar=("SMALL", "LARGE"))
    peaks = []
    for megabytes in parser.parse_args().megabytes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            records = write_archive(folder / "in.warc.gz", megabytes * MB)
            imported = measure([*ONEFOLD, "import", "in.warc.gz"], folder).memory
            exported = measure([*ONEFOLD, "export", "out.warc", "--against", "in.warc.gz"], folder).memory
        print(f"{megabytes} MB, {records} records: import {imported // MB} MB, export {exported // MB} MB")
        peaks.append((imported, exported))
    growth = max(large / small for small, large in zip(*peaks, strict=True))
    print(f"growth {growth:.2f}x (at most {ALLOWED_GROWTH}x: {verdict(growth <= ALLOWED_GROWTH)})")
    return int(growth > ALLOWED_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
