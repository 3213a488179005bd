"""Words what a crawl tells its user about its hosts: the time left, what slows it, and what it
had to leave.
"""

from onefold.crawler.spider.hosts import Hosts
from onefold.store.progress import Progress

_WORTH_A_NOTE = 30.0  # seconds of waiting
_LATER = "Run `onefold crawl` later to fetch the rest."


def seconds_left(hosts: Hosts, queued: dict[str, int], most: float, seconds_each: float) -> float:
    """Estimates the time left from the slowest host's pace, or with no pace from the run's speed so far."""
    paced = [
        min(sum(queued.get(origin.name, 0) for origin in host.origins), most) * host.pace.interval
        for host in hosts
        if host.pace.gap
    ]
    return max(paced) if paced else min(sum(queued.values()), most) * seconds_each


def pace_notes(hosts: Hosts, seconds: float) -> list[str]:
    slowest = max(hosts, key=lambda host: host.pace.rested, default=None)
    if slowest is None or slowest.pace.rested < max(_WORTH_A_NOTE, seconds / 3):
        return []
    pace, start = slowest.pace, f"Much of this run was spent waiting between requests to {slowest.name}"
    if pace.given_up or slowest.health.recoveries or pace.penalty or not pace.gap:
        return []  # The waits were for its troubles, and it should not be asked any faster.
    if pace.crawl_delay >= pace.delay:
        return [f"{start}, whose robots.txt has Crawl-delay: {pace.crawl_delay:g}. Its owner can lower that."]
    return [f"{start}. If the site is yours, `--delay 0` or `delay = 0` under [crawl] takes the pauses out."]


def script_notes(shells: int) -> list[str]:
    pages = "1 page is" if shells == 1 else f"{shells:,} pages are"
    advice = "Run `onefold crawl --render` to use a browser."
    return [f"{pages} empty, and JavaScript may add text and links. {advice}"] if shells else []


def report_trouble(hosts: Hosts, left_aside: list[str], progress: Progress) -> None:
    lines = [f"{host.name} {host.pace.given_up.cause}. {_LATER}" for host in hosts if host.pace.given_up]
    lines += [f"Pages under {each} kept failing, so some were not asked for. {_LATER}" for each in left_aside]
    progress.went_wrong |= bool(lines)
    progress.problems += [line for line in lines if line not in progress.problems]
