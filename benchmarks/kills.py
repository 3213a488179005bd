"""Kills a crawl of 2,000 pages at random moments, and compares each result with an undisturbed one.

    python -m benchmarks.kills [--kills 100] [--seed 0]

A crawl is resumed until it ends; then the next begins, until the kills are used up.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.measuring import ONEFOLD, verdict
from onefold.store.records import Progress
from tests.faults import fill, outcome
from tests.folder import Folder
from tests.site import Site

PAGES = 2000


def crawl(seed: str, folder: Folder, seconds: float | None = None) -> bool:
    """True if the crawl ended by itself, and False if it was killed after so many seconds."""
    command = [*ONEFOLD, "crawl", seed, "--data", str(folder.path)]
    try:
        subprocess.run(command, cwd=folder.path.parent, timeout=seconds, capture_output=True, check=True)
    except subprocess.TimeoutExpired:  # which sends SIGKILL
        return False
    except subprocess.CalledProcessError as error:
        sys.exit(f"A crawl failed: {error.stderr.decode()}")
    return True


def phase_of(folder: Folder, since: float) -> str:
    """Where the run that began at `since` was when it last committed."""
    if not (folder.path / "FORMAT").exists():
        return "starting"
    with folder.tables() as tables:
        progress = tables.recall("progress", Progress)
    return progress.phase if progress and progress.started >= since else "starting"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, phases, crawls, wrong = random.Random(arguments.seed), Counter(), 0, 0
    with Site() as site, tempfile.TemporaryDirectory() as scratch:
        seed, undisturbed = fill(site, PAGES), Folder(Path(scratch, "undisturbed"))
        started = time.monotonic()
        crawl(seed, undisturbed)
        longest_life = (time.monotonic() - started) / 2
        expected = outcome(undisturbed)
        while phases.total() < arguments.kills:
            crawls += 1
            folder = Folder(Path(scratch, f"crawl-{crawls}"))
            while True:
                life = rng.uniform(0.1, longest_life) if phases.total() < arguments.kills else None
                since = time.time()
                if crawl(seed, folder, life):
                    break
                phases[phase_of(folder, since)] += 1
            result = outcome(folder)
            differences = [name for name in expected if result[name] != expected[name]]
            wrong += bool(differences)
            print(f"crawl {crawls}, {phases.total()} kills so far: {', '.join(differences) or 'the same'}")
    print(f"Killed while {', '.join(f'{phase} {count}' for phase, count in phases.most_common())}")
    print(f"{wrong} of {crawls} crawls lost or doubled something: {verdict(not wrong)}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
