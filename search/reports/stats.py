"""The whole folder in figures. It reads every URL, so cache it by `tables.version`."""

from collections import Counter

from msgspec import Struct

from onefold.dedup.states import state_of
from onefold.dedup.urls.keys import host_of
from onefold.search.reports.urls import STATES, reported_pages, status_of
from onefold.store.records import Progress
from onefold.store.repeats import Repeats, repeats_of
from onefold.store.tables import Tables

HOSTS_SHOWN = 50


class Stats(Struct):
    seeds: list[str]
    urls: int
    fetched: int  # URLs that answered
    requests: int  # captures of all runs
    bytes_fetched: int  # the latest body of each URL
    states: dict[str, int]
    reasons: dict[str, dict[str, int]]  # for duplicate, excluded and failed: URLs by reason, most first
    hosts: dict[str, int]  # fetched URLs on the largest hosts
    clusters: int  # of two or more
    largest_cluster: int
    rules: int  # in force
    traps: int
    fetches_saved: int  # predicted URLs and those stopped in traps
    bytes_saved: int  # an estimate: each predicted URL at the size of its representative
    duplicate_bytes: int  # fetched, and kept out of the index
    last_run: Progress | None
    repeats: Repeats


def stats(tables: Tables) -> Stats:
    reasons: dict[str, Counter[str]] = {state: Counter() for state in STATES}
    hosts: Counter[str] = Counter()
    bytes_fetched = bytes_saved = duplicate_bytes = 0
    for number, page in reported_pages(tables):
        state, reason = state_of(tables, number, page)
        reasons[state][reason or ""] += 1
        if status_of(tables, page):
            hosts[host_of(page.url)] += 1
        if page.seen:
            bytes_fetched += page.seen.size
            duplicate_bytes += page.seen.size if state == "duplicate" else 0
        elif state == "duplicate":
            twin = tables.pages[tables.memberships[number].representative].seen
            bytes_saved += twin.size if twin else 0
    states = {state: counts.total() for state, counts in reasons.items()}
    in_force = [rule for rule in tables.rules.values() if rule.state == "active" and not rule.off]
    traps = sum(rule.origin == "trap" for rule in in_force)
    return Stats(
        seeds=tables.recall("seeds", list[str]) or [],
        urls=sum(states.values()),
        fetched=hosts.total(),
        requests=len(tables.captures),
        bytes_fetched=bytes_fetched,
        states=states,
        reasons={state: dict(reasons[state].most_common()) for state in ("duplicate", "excluded", "failed")},
        hosts=dict(hosts.most_common(HOSTS_SHOWN)),
        clusters=len(tables.folded),
        largest_cluster=next((summary.size for summary in tables.folded.values()), 0),
        rules=len(in_force) - traps,
        traps=traps,
        fetches_saved=reasons["duplicate"]["predicted"] + reasons["excluded"]["trap"],
        bytes_saved=bytes_saved,
        duplicate_bytes=duplicate_bytes,
        last_run=tables.recall("progress", Progress),
        repeats=repeats_of(tables),
    )
