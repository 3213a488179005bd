"""Requests spent and pages found, with rules and traps on and off, beside wget and Scrapy.

Run `realweb up`, `livesites up` and `moresites up` first. Requests are counted at the server,
robots.txt and sitemaps included.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import live_sites
from benchmarks.measuring import REAL_SITES, crawl, verdict
from benchmarks.site_contents import Found, git_contents, html_files, live_contents, wiki_contents
from tests.real_sites import live_seeds, more_seeds
from tests.site import Site, html, prose

CAP = 3000
CONCURRENCIES = (1, 32)
VARIANTS = ("", "?ref=nav", "?sid=8f3a{n}c91b", "/", "?print=1&ref=nav")
LIVE_REQUESTS = {"blog": 194, "app": 15 * 6, "intranet": 25 + 4, "shop": 261}
"""No more than one for each reachable URL; a route of the app loads six, and signing in costs a few."""
MORE_REQUESTS = {"docs": 1.2 * 316, "lists": 1.2 * 71, "book": 1.2 * 639, "jobs": 1.2 * 48}
"""A fifth more than version 0.1 took."""
QUICK_CASES = ("mirror", "wiki", "wiki-all", "git", "variants", "counter", *LIVE_REQUESTS, *MORE_REQUESTS)
LARGE_SITES = ("java", "postgres", "rust")
OUR_AGENT = f"Onefold-benchmark/{os.getpid()}"
SCRAPY = Path(__file__).with_name("peers") / "scrapy_spider.py"
LOG_LINE = re.compile(r'\S+ \S+ \S+ (\d+) \S+ "GET (\S+) [^"]*" "([^"]*)"')

Answers = list[tuple[int, str]]
"""The status and path of each request that a server had."""
Watch = Callable[[], Answers]


class Case(NamedTuple):
    seeds: list[str]
    watch: Callable[[str], Watch]  # starts to note the requests of a user agent
    contents: Callable[[list[str]], Found]
    most_requests: float
    obey_nofollow: bool = True
    config: str = ""  # a login or rendering


def log_watcher(sites: Path, *names: str) -> Callable[[str], Watch]:
    logs = [sites / "log" / f"{name}.access.log" for name in names]

    def watch(agent: str) -> Watch:
        starts = [log.stat().st_size for log in logs]

        def answers() -> Answers:
            lines = []
            for log, start in zip(logs, starts, strict=True):
                with log.open(errors="replace") as file:
                    file.seek(start)
                    lines += LOG_LINE.findall(file.read())
            return [(int(status), path) for status, path, asker in lines if asker.startswith(agent)]

        return answers

    return watch


def run_onefold(case: Case, concurrency: int, *, switches: bool) -> Answers:
    on = str(switches).lower()
    config = (
        f'[crawl]\nuser_agent = "{OUR_AGENT}"\nobey_nofollow = {str(case.obey_nofollow).lower()}\n'
        f"{case.config.removeprefix('[crawl]')}\n"
        f"[crawl.infinite_space]\nenabled = {on}\n[dedup]\npredict = {on}\n"
    )
    limit = ["--max-pages", str(CAP)] if case.most_requests < CAP else []
    answers = case.watch(OUR_AGENT)
    with tempfile.TemporaryDirectory() as folder:
        crawl(Path(folder), *case.seeds, "--concurrency", str(concurrency), *limit, config=config)
    return answers()


def run_wget(case: Case) -> Answers:
    """It has one connection and no page limit, and would follow a redirect to any host."""
    options = "--quiet --recursive --level=inf --no-parent --follow-tags=a --no-proxy --max-redirect=0"
    robots = f"--execute=robots={'on' if case.obey_nofollow else 'off'}"
    answers = case.watch("Wget")
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            ["wget", *options.split(), robots, *case.seeds], cwd=folder, stderr=subprocess.DEVNULL
        )
        while process.poll() is None and len(answers()) < CAP:
            time.sleep(0.2)
        process.terminate()
        process.wait()
    return answers()[:CAP]


def run_scrapy(case: Case, concurrency: int) -> Answers:
    """It takes no notice of nofollow."""
    answers = case.watch("Scrapy")
    for seed in case.seeds:
        subprocess.run([sys.executable, str(SCRAPY), seed, str(concurrency), str(CAP)], check=True)
    return answers()[:CAP]


def answered(answers: Answers) -> list[str]:
    return [path for status, path in answers if status == 200]


def static_case(sites: Path, names: list[str], allowance: float) -> Case:
    """The yardstick is a crawl of the first site alone, with both switches off."""
    alone = Case([REAL_SITES[names[0]]], log_watcher(sites, names[0]), lambda paths: {}, float("inf"))
    answers = run_onefold(alone, 32, switches=False)
    files = html_files(answered(answers))
    print(f"{names[0]} alone, with both switches off: {len(answers)} requests for {len(files)} pages")
    return Case(
        seeds=[REAL_SITES[name] for name in names],
        watch=log_watcher(sites, *names),
        contents=lambda paths: {"pages": (len(html_files(paths) & files), len(files))},
        most_requests=allowance * len(answers),
    )


def variants_case(site: Site, pages: int, *, counts_views: bool) -> Case:
    def page(request):
        found = re.match(r"/doc/p(\d+)", request.path)
        views = f"<p>Read by {1000 + 7 * len(site.log)} people" if counts_views else ""
        return found and html(prose(found[1]) + views, title=prose(found[1], 2))

    def watch(agent: str) -> Watch:
        site.log.clear()
        return lambda: [(200, path) for path in site.requests]

    def contents(paths: list[str]) -> Found:
        return {"pages": (len(set(re.findall(r"/doc/p\d+", " ".join(paths)))), pages)}

    site.handler = page
    links = [f"/doc/p{n}{variant.format(n=n)}" for n in range(pages) for variant in VARIANTS]
    return Case([site.page("/", links=links)], watch, contents, 1.5 * pages)


@contextmanager
def open_case(name: str, sites: Path, live: Path, more: Path) -> Iterator[Case]:
    if name in LIVE_REQUESTS:
        seeds, contents = [live_seeds()[name]], partial(live_contents, name=name)
        yield Case(
            seeds,
            log_watcher(live, name),
            contents,
            LIVE_REQUESTS[name],
            config=live_sites.SITES[name].config,
        )
    elif name in MORE_REQUESTS:
        paths = ("latest/", "9.9/", "10.9/") if name == "docs" else ("",)
        seeds = [more_seeds()[name] + path for path in paths]
        yield Case(seeds, log_watcher(more, name), partial(live_contents, name=name), MORE_REQUESTS[name])
    elif name in ("variants", "counter"):
        with Site() as site:
            yield variants_case(site, 60 if name == "counter" else 120, counts_views=name == "counter")
    elif name == "mirror":
        yield static_case(sites, ["pydocs", "mirror"], 1.2)
    elif name == "git":
        watch = log_watcher(sites, "git")
        yield Case([REAL_SITES["git"]], watch, lambda paths: git_contents(paths, sites), 600, False)
    elif name in LARGE_SITES:
        yield static_case(sites, [name], float("inf"))
    else:
        most, obey = (200, True) if name == "wiki" else (400, False)
        watch = log_watcher(sites, "wiki")
        yield Case([REAL_SITES["wiki"]], watch, lambda paths: wiki_contents(paths, sites), most, obey)


def report(label: str, case: Case, answers: Answers, *, judged: bool = False) -> bool:
    """Prints a row, and says whether it meets the target."""
    found = case.contents(answered(answers))
    met = len(answers) <= case.most_requests and all(ours == total for ours, total in found.values())
    counts = ", ".join(f"{ours} of {total} {kind}" for kind, (ours, total) in found.items())
    print(f"  {label:26} {len(answers):6} requests  {counts}  {verdict(met) if judged else ''}", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=Path, default=Path(tempfile.gettempdir(), "realweb"), metavar="DIR")
    parser.add_argument("--live", type=Path, default=Path(tempfile.gettempdir(), "livesites"), metavar="DIR")
    parser.add_argument("--more", type=Path, default=Path(tempfile.gettempdir(), "moresites"), metavar="DIR")
    parser.add_argument("--only", nargs="+", choices=QUICK_CASES + LARGE_SITES, default=QUICK_CASES)
    parser.add_argument(
        "--large", action="store_true", help="also see that java, postgres and rust lose no page"
    )
    parser.add_argument("--rounds", type=int, default=1, help="runs of Onefold at each concurrency")
    parser.add_argument(
        "--no-peers", action="store_true", help="leave out wget, Scrapy and both switches off"
    )
    arguments = parser.parse_args()
    os.environ.update(live_sites.SECRETS)
    all_met = True
    for name in (*arguments.only, *(LARGE_SITES if arguments.large else ())):
        with open_case(name, arguments.sites, arguments.live, arguments.more) as case:
            is_large = name in LARGE_SITES
            budget = "" if is_large else f" in at most {case.most_requests:.0f} requests"
            print(f"{name}: everything{budget}, with obey_nofollow = {str(case.obey_nofollow).lower()}")
            for concurrency in CONCURRENCIES * arguments.rounds:
                answers = run_onefold(case, concurrency, switches=True)
                all_met &= report(f"Onefold, {concurrency} at once", case, answers, judged=True)
            if not (is_large or arguments.no_peers):
                for concurrency in CONCURRENCIES:
                    answers = run_onefold(case, concurrency, switches=False)
                    report(f"switches off, {concurrency} at once", case, answers)
            if not (is_large or arguments.no_peers or name in LIVE_REQUESTS):
                for concurrency in CONCURRENCIES:
                    report(f"Scrapy, {concurrency} at once", case, run_scrapy(case, concurrency))
                report("wget", case, run_wget(case))
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
