"""Peak private memory of `import` and `export` for a 100 MB and a 1 GB archive. Linux only.

Private memory is RssAnon, summed over the command and its workers. It leaves out the pages of the mapped
store, which the system takes back whenever it needs them.
"""

import argparse
import gzip
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.archives import page, response, revisit

ALLOWED_GROWTH = 1.25
MB = 10**6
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


def private_bytes(pid: int) -> int:
    """Of a process and all below it."""
    total = 0
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("RssAnon:"):
                total += int(line.split()[1]) * 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(private_bytes(int(child)) for child in children.read_text().split())
    return total


def peak_of(*arguments: str, folder: Path) -> int:
    command = [sys.executable, "-m", "onefold", *arguments]
    peak = 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, private_bytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"onefold {arguments[0]} failed")
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs=2, default=[100, 1000], metavar=("SMALL", "LARGE"))
    peaks = []
    for megabytes in parser.parse_args().megabytes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            records = write_archive(folder / "in.warc.gz", megabytes * MB)
            imported = peak_of("import", "in.warc.gz", folder=folder)
            exported = peak_of("export", "out.warc", "--against", "in.warc.gz", folder=folder)
        print(f"{megabytes} MB, {records} records: import {imported // MB} MB, export {exported // MB} MB")
        peaks.append((imported, exported))
    growth = max(large / small for small, large in zip(*peaks, strict=True))
    print(f"growth {growth:.2f}x (at most {ALLOWED_GROWTH}x)")
    return int(growth > ALLOWED_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
