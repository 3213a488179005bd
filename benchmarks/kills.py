"""Kills each command that writes, at random moments, and compares each result with an undisturbed one.

    python -m benchmarks.kills [--kills 1000] [--pages 80] [--seed 0] [--writer-process] [COMMAND ...]

A trial kills its command up to five times and then lets it end. Commands are forked from a process that has
imported Onefold, so that the kills fall in their work and not in Python's start.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measuring import verdict
from onefold.cli import main as onefold
from onefold.indexer import indexer
from onefold.store.store import NoDataError
from tests.faults import fill, outcome
from tests.folder import Folder
from tests.site import Site, prose
from tests.store.releases import Release

COMMANDS = ("migration", "crawl", "refresh", "rebuild", "import", "compact")
KILLS_A_TRIAL = 5
CONFIG = "[crawl]\nworkers = 1\n[crawl.recrawl]\nkeep_versions = 1\n"

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["__main__", "onefold.cli.commands.running", "onefold.run.archiving"])


def child(arguments, log, begun, worth_a_process):
    indexer.WORTH_A_PROCESS = worth_a_process
    file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    for stream in (1, 2):
        os.dup2(file, stream)
    begun.send(None)
    sys.exit(onefold(arguments))


def run(arguments, folder, life=None):
    """The seconds that the command took, or None if it was killed at the end of its life."""
    log, (listener, begun) = folder.path.with_suffix(".log"), processes.Pipe()
    arguments = [*map(str, arguments), "--data", str(folder.path)]
    process = processes.Process(target=child, args=(arguments, log, begun, indexer.WORTH_A_PROCESS))
    process.start()
    listener.recv()
    started = time.monotonic()
    process.join(life)
    process.kill()
    process.join()
    if process.exitcode > 0:
        sys.exit(f"onefold {' '.join(arguments)} exited with {process.exitcode}: {log.read_text()}")
    return None if process.exitcode else time.monotonic() - started


def prepare(command, site, home, pages):
    """Makes the folder `data` that each trial starts from, if there is one. Returns the command's words."""
    start, config = Folder(home / "data"), ["--config", home / "config.toml"]
    config[1].write_text(CONFIG)
    if command == "migration":
        Release(home)
        return ["search", "kettle"]
    seed = fill(site, pages)
    if command == "crawl":
        return ["crawl", seed, *config]
    run(["crawl", seed, *config], start)
    if command == "import":
        run(["export", home / "all.warc.gz"], start)
        shutil.rmtree(start.path)
        return ["import", home / "all.warc.gz", *config]
    run(["pin", site.url("/page-3")], start)
    run(["split", site.url("/page-17")], start)
    site.add(f"/page-{pages - 1}", status=410)
    for number in range(pages // 2, pages - 1, 7):
        site.page(f"/page-{number}", f"Kettle. {prose(f'new {number}')}", links=[site.page(f"/new-{number}")])
    return ["crawl", "--refresh", *config] if command == "refresh" else [command, *config]


def result(command, folder):
    found = outcome(folder)
    if command == "refresh":  # one that is run again rightly asks again
        found["captures"] = set(found["captures"])
    with folder.tables() as tables:
        found["overrides"] = list(tables.overrides.values())
        found["bodies"] = len(tables.bodies)
    return found | {"drafts": list(folder.path.glob(".*"))}


def evidence(folder):
    """How many URLs and captures the folder holds, which no kill may lessen."""
    try:
        with folder.tables() as tables:
            return len(tables.pages), len(tables.captures)
    except NoDataError:
        return 0, 0


def trial(arguments, folder, lives):
    """Returns the kills, and whether each left a folder that opens with all that it held before."""
    kills, is_whole, before = 0, True, evidence(folder)
    for life in lives:
        if run(arguments, folder, life):
            return kills, is_whole
        after = evidence(folder)
        kills, before, is_whole = kills + 1, after, is_whole and all(map(int.__ge__, after, before))
    run(arguments, folder)
    return kills, is_whole


def torment(command, kills, options):
    """Returns the number of trials that went wrong."""
    if options.writer_process:
        indexer.WORTH_A_PROCESS = 1
    rng, done, trials, faults = random.Random(f"{command}{options.seed}"), 0, 0, Counter()
    with Site() as site, tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        arguments, folder = prepare(command, site, home, options.pages), Folder(home / "trial")

        def reset():
            shutil.rmtree(folder.path, ignore_errors=True)
            if (home / "data").exists():
                shutil.copytree(home / "data", folder.path)

        reset()
        seconds, expected = run(arguments, folder), result(command, folder)
        assert expected["check"] == [], expected["check"]
        while done < kills:
            reset()
            lives = [rng.uniform(0, seconds) for _ in range(min(KILLS_A_TRIAL, kills - done))]
            killed, is_whole = trial(arguments, folder, lives)
            found = result(command, folder)
            differences = [name for name in expected if found[name] != expected[name]]
            if differences := differences + ["evidence"] * (not is_whole):
                faults[", ".join(differences)] += 1
            done, trials = done + killed, trials + 1
    summary = "; ".join(f"{count} differ in {names}" for names, count in faults.items()) or "all the same"
    print(f"{command:<10}{done:>5} kills in {trials} trials of {seconds:.2f} s: {summary}", flush=True)
    return faults.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help=", ".join(COMMANDS))
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--pages", type=int, default=80)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--writer-process", action="store_true", help="write the index as in a large run")
    options = parser.parse_args()
    commands = options.commands or COMMANDS
    if not set(commands) <= set(COMMANDS):
        parser.error(f"choose among {', '.join(COMMANDS)}")
    shares = [len(range(at, options.kills, len(commands))) for at in range(len(commands))]
    # Not threads: starting a process polls all others, and may take the exit status that a thread waits for.
    with ProcessPoolExecutor(2) as lanes:
        wrong = sum(lanes.map(torment, commands, shares, [options] * len(commands)))
    print(f"{options.kills:,} kills; {wrong} trials lost or doubled something: {verdict(not wrong)}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
