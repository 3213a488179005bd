"""The seen set with and without its Bloom filter, with a warm and a cold page cache. Linux only."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from onefold.store.seen import SeenSet
from onefold.store.store import Store

PROBES = 20_000
NEVER = 2**62


class _Undo(Exception):
    """Leaves the transaction without committing it."""


def url(number: int) -> str:
    return f"https://example.com/page/{number}"


def evict(data: Path) -> None:
    """Drops this one file from the page cache. That works only while nothing maps it."""
    with (data / "store.lmdb").open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def timed(data: Path, numbers: range, *, bloom: bool, cold: bool) -> tuple[float, float]:
    """Seconds to make the set, and microseconds for each of these URLs."""
    with Store(data) as store, store.read() as tables:
        started = time.perf_counter()
        seen = SeenSet(tables.seen, bloom_from=0 if bloom else NEVER)
        building = time.perf_counter() - started
    if cold:
        evict(data)
    try:
        with Store(data) as store, store.write() as tables:
            seen.table = tables.seen
            started = time.perf_counter()
            for number in numbers:
                seen.number_or_enter(url(number), number + 1)
            raise _Undo
    except _Undo:
        return building, (time.perf_counter() - started) / len(numbers) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, nargs="+", default=[100_000, 1_000_000, 5_000_000])
    print(f"{'URLs':>9} {'cache':5} {'new, µs':>17} {'known, µs':>17} {'building, s':>12}  filter off / on")
    with tempfile.TemporaryDirectory() as name:
        data, size = Path(name), 0
        for wanted in parser.parse_args().urls:
            with Store(data, create=True) as store, store.write() as tables:
                seen = SeenSet(tables.seen, bloom_from=NEVER)
                for number in range(size, size := wanted):
                    seen.number_or_enter(url(number), number + 1)
                    if number % 500_000 == 0:
                        tables.checkpoint()
            for cold in (False, True):
                new, known = (
                    [timed(data, numbers, bloom=bloom, cold=cold) for bloom in (False, True)]
                    for numbers in (range(size, size + PROBES), range(PROBES))
                )
                print(
                    f"{size:9} {'cold' if cold else 'warm':5} {new[0][1]:8.2f} / {new[1][1]:6.2f} "
                    f"{known[0][1]:8.2f} / {known[1][1]:6.2f} {new[1][0]:12.2f}"
                )


if __name__ == "__main__":
    main()
