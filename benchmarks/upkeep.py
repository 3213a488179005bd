"""What a rule can lose on a first crawl, and what a refresh costs after a year of a site's changes."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import verdict
from onefold import Onefold
from onefold.crawler.policy.rules import Agreement, TwinPair, plan_for
from onefold.dedup.rules.rewrites import proposal
from tests.site import Site, prose

MIRROR_PAGES, TRIALS = 200, 1000
SITE_PAGES, MONTHS = 200, 12
EDITED, REMOVED, MOVED = 20, 4, 3  # in a month


def pages_lost(differing: set[int]) -> int:
    """The crawler's own policy, answered round by round with no server."""
    rule = proposal("http://mirror.test/p", "http://site.test/p")
    pairs = [TwinPair(n, f"http://mirror.test/p{n}.html", n, b"%d" % n, False) for n in range(MIRROR_PAGES)]
    while (planned := plan_for(rule, pairs)).sample:
        for n in planned.sample:
            pairs[n] = pairs[n]._replace(outcome=Agreement.DIFFERED if n in differing else Agreement.AGREED)
    return len(differing & planned.skip)


def report_losses() -> None:
    rng = random.Random(1)
    for count in (1, 5, 20):
        lost = [pages_lost(set(rng.sample(range(MIRROR_PAGES), count))) for _ in range(TRIALS)]
        share, mean = sum(map(bool, lost)) / TRIALS, sum(lost) / TRIALS
        print(f"{count:2} of {MIRROR_PAGES} pages differ: {share:.1%} of crawls miss any, {mean:.2f} a crawl")


def live_a_year(site: Site, data: Path) -> tuple[int, int]:
    """The last refresh's requests, and how many were for URLs that had been removed or moved."""
    rng, folder, live, related = random.Random(1), Onefold(data), {}, {}
    for month in range(MONTHS + 1):
        chosen = rng.sample(sorted(live), EDITED + REMOVED + MOVED) if live else []
        for path in chosen[:EDITED]:
            live[path] += f" {prose((path, month), 12)}"
        for path in chosen[EDITED : EDITED + REMOVED]:
            del live[path], site.routes[path]
        for path in chosen[EDITED + REMOVED :]:
            live[moved := f"/m{month}{path}"] = live.pop(path)
            site.redirect(path, moved)
        live |= {f"/{month}/p{n}": prose((month, n)) for n in range(SITE_PAGES - len(live))}
        for number, (path, text) in enumerate(live.items()):
            # One page in five links to another, and nobody mends that link.
            links = related.setdefault(path, rng.sample(sorted(live), number % 5 == 0))
            site.page(path, text, links=links)
        site.log.clear()
        folder.crawl(site.page("/", links=list(live)), refresh=True)
    return len(site.log), sum(path not in live and path != "/" for path in site.page_requests)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report_losses()
    with Site() as site, tempfile.TemporaryDirectory() as folder:
        requests, dead = live_a_year(site, Path(folder, "data"))
    is_met = dead <= requests / 10
    print(f"After {MONTHS} months: {dead} of {requests} requests are for dead URLs  {verdict(is_met)}")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
