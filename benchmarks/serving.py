"""The frontend on the `java` site: errors with 50 clients during a crawl, then the latency of the API.

Run `realweb up` first. With `--data DIR`, a finished crawl in DIR is used and only latency is measured.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp

from benchmarks.measuring import ONEFOLD, REAL_SITES, verdict
from onefold.store.store import Store

SEED = REAL_SITES["java"]
SEARCH_TARGET_MS, SUGGEST_TARGET_MS = 12, 10
CLIENTS = 50
CROWD_SECONDS = 20
QUERIES = 1000
WARM_UP = 20
CROWD_WORDS = ["class", "string", "list", "thread", "exception", "stream", '"returns the"', "buff*", "module"]
CROWD_PAGES = ["/stats", "/clusters", "/rules", "/urls", f"/why?url={SEED}"]


@contextmanager
def frontend(data: Path) -> Iterator[tuple[str, int]]:
    """The URL and process id of a running `onefold serve`."""
    command = [*ONEFOLD, "serve", "--data", str(data), "--host", "127.0.0.1", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=data.parent) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["url"].rstrip("/"), server.pid
        finally:
            server.terminate()


async def crowd(origin: str, crawl: "subprocess.Popen[bytes]") -> tuple[Counter[str], list[int]]:
    """Answers by status, and the totals that one query had as the crawl went on."""
    answers: Counter[str] = Counter()
    totals: list[int] = []
    deadline = time.monotonic() + CROWD_SECONDS

    async def client(session: aiohttp.ClientSession, rng: random.Random) -> None:
        while time.monotonic() < deadline and crawl.poll() is None:
            query = rng.choice(CROWD_WORDS)
            path = rng.choices(["/api/search", "/", rng.choice(CROWD_PAGES)], [7, 2, 1])[0]
            try:
                async with session.get(origin + path, params={"q": query}) as response:
                    body = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                answers[type(error).__name__] += 1
                continue
            answers[str(response.status)] += 1
            if response.ok and (path, query) == ("/api/search", CROWD_WORDS[0]):
                totals.append(json.loads(body)["total"])

    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60)) as session:
        await asyncio.gather(*(client(session, random.Random(number)) for number in range(CLIENTS)))
    return answers, totals


def queries_from(data: Path, count: int) -> list[str]:
    """Distinct queries in equal parts: a title, a word, two words, and a phrase from a page's text."""
    rng, queries = random.Random(1), dict[str, None]()
    with Store(data) as store, store.read() as tables:
        pages = [tables.pages[cluster.members[0]] for cluster in tables.clusters.values()]
        for page in rng.sample(pages, len(pages)):
            document = tables.document_of(page)
            words = re.findall(r"[A-Za-z]{2,}", document.text[:20_000]) if document else []
            if document and len(words) > 3 and len(queries) < count:
                at = rng.randrange(len(words) - 2)
                phrase = " ".join(words[at : at + rng.choice((2, 3))])
                kinds = [document.title, words[at], " ".join(rng.sample(words, 2)), f'"{phrase}"']
                queries[kinds[len(queries) % len(kinds)]] = None
    return list(queries)


def prefixes_from(queries: list[str]) -> list[str]:
    """Each query as far as someone has typed it: from one letter to twenty."""
    rng = random.Random(2)
    return [query.strip('"')[: rng.randint(1, 20)] for query in queries]


def cpu_ms(pid: int) -> float:
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6
    )


async def latencies(url: str, pid: int, queries: list[str]) -> tuple[list[float], list[float]]:
    """Milliseconds for each query, by the client's clock and of the server's CPU."""
    wall, cpu = [], []
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        for query in queries:
            spent, began = cpu_ms(pid), time.perf_counter()
            async with session.get(url, params={"q": query}) as response:
                await response.read()
            wall.append((time.perf_counter() - began) * 1000)
            cpu.append(cpu_ms(pid) - spent)
    return wall[WARM_UP:], cpu[WARM_UP:]


def during_a_crawl(data: Path) -> bool:
    Store(data, create=True).close()
    command = [*ONEFOLD, "crawl", SEED, "--data", str(data), "--json"]
    with (
        frontend(data) as (origin, _),
        subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=data.parent) as crawl,
    ):
        answers, totals = asyncio.run(crowd(origin, crawl))
    errors = answers.total() - answers["200"]
    print(f"{CLIENTS} clients during a crawl: {answers.total():,} requests, {errors} errors {dict(answers)}")
    print(f"Hits for {CROWD_WORDS[0]!r} grew from {min(totals, default=0):,} to {max(totals, default=0):,}")
    return not errors and crawl.returncode == 0


def at_rest(data: Path) -> bool:
    queries = queries_from(data, QUERIES + WARM_UP)
    with frontend(data) as (origin, pid):
        searches = asyncio.run(latencies(f"{origin}/api/search", pid, queries))
        suggestions = asyncio.run(latencies(f"{origin}/api/suggest", pid, prefixes_from(queries)))
    met = report("/api/search, distinct queries, ten hits with snippets", *searches, SEARCH_TARGET_MS)
    return report("/api/suggest, the first 1 to 20 letters of each", *suggestions, SUGGEST_TARGET_MS) and met


def report(subject: str, wall: list[float], cpu: list[float], target_ms: int) -> bool:
    print(f"{subject}: {len(wall):,} requests; load {os.getloadavg()[0]:.1f}")
    for name, times in (("wall", wall), ("server CPU", cpu)):
        cuts = statistics.quantiles(times, n=100)
        print(f"  {name:<10}  p50 {cuts[49]:5.1f} ms  p95 {cuts[94]:5.1f} ms  p99 {cuts[98]:5.1f} ms")
    met = statistics.quantiles(wall, n=100)[94] <= target_ms
    print(f"  wall p95 at most {target_ms} ms: {verdict(met)}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder to keep the crawl in, or that holds it")
    chosen = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        data = (chosen or Path(scratch, "data")).resolve()
        steady = data.exists() or during_a_crawl(data)
        return 0 if at_rest(data) and steady else 1


if __name__ == "__main__":
    sys.exit(main())
