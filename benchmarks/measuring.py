"""What the benchmarks share: the real sites' addresses, and a command's time and memory. Linux only."""

import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tests.real_sites import seeds

ONEFOLD = [sys.executable, "-m", "onefold"]
REAL_SITES = seeds()
MB = 10**6


class Measured(NamedTuple):
    seconds: float
    cpu: float  # its workers' too
    memory: int  # the peak of private memory, summed over its workers
    output: str


def private_bytes(pid: int) -> int:
    """Of a process and all below it. It leaves out mapped files, which the system takes back at need."""
    total = 0
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("RssAnon:"):
                total += int(line.split()[1]) * 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(private_bytes(int(child)) for child in children.read_text().split())
    return total


def measure(command: Sequence[str], folder: Path, *, may_fail: bool = False) -> Measured:
    """Runs a command in a folder."""
    output, errors = folder / "stdout", folder / "stderr"
    started, before, peak = time.monotonic(), os.times(), 0
    with output.open("w") as out, errors.open("w") as err:
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
        ending = os.pidfd_open(process.pid)
        while not select.select([ending], [], [], 0.1)[0]:
            peak = max(peak, private_bytes(process.pid))
        os.close(ending)
        process.wait()
    seconds, after = time.monotonic() - started, os.times()
    if process.returncode and not may_fail:
        sys.exit(f"{' '.join(command)} failed: {errors.read_text()[-2000:]}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Measured(seconds, cpu, peak, output.read_text())


def crawl(folder: Path, *arguments: str, config: str = "") -> tuple[Measured, dict[str, Any]]:
    """Runs `onefold crawl` into `folder`/onefold-data, and gives its summary too."""
    folder.mkdir(exist_ok=True)
    (folder / "config.toml").write_text(config)
    measured = measure([*ONEFOLD, "crawl", *arguments, "--json"], folder)
    return measured, json.loads(measured.output)


def bytes_on_disk(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
