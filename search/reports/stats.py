"""Counts the whole folder. That reads every URL, so callers cache it by `tables.version`."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from onefold.dedup.states import state_of
from onefold.dedup.urls.keys import host_of
from onefold.search.reports.rules import RuleGroup, rule_groups, rule_rows
from onefold.search.reports.urls import EVERY_URL, STATES, UrlFilter, UrlMark, marks_of, matching_pages
from onefold.store.archive.repeats import Repeats, repeats_of
from onefold.store.progress import Progress
from onefold.store.reasons import UrlState
from onefold.store.records import Page, Stage
from onefold.store.tables import Tables


class Stats(Struct):
    seeds: list[str]
    urls: int
    fetched: int  # URLs that answered
    requests: int  # captures of all runs
    bytes_fetched: int  # the latest body of each URL
    states: dict[str, int]
    reasons: dict[str, dict[str, int]]  # for duplicate, excluded and failed: URLs by reason, most first
    hosts: dict[str, int]  # fetched URLs on each host, most first
    clusters: int  # those of two or more URLs
    largest_cluster: int
    rules: int  # those in force
    traps: int
    fetches_saved: int  # predicted URLs and those stopped in traps
    bytes_saved: int  # an estimate: each predicted URL at the size of its representative
    duplicate_bytes: int  # fetched, and kept out of the index
    last_run: Progress | None
    repeats: Repeats
    stale: int  # URLs whose last request failed, so that an earlier answer stands
    families: int


class UrlCensus:
    """Counts a set of URLs. A run's summary, `stats` and the web pages all use it, so they agree."""

    def __init__(self, tables: Tables, pages: Iterable[tuple[int, Page]]) -> None:
        reasons: dict[str, Counter[str]] = {state: Counter() for state in STATES}
        self.marks: Counter[str] = Counter()
        self.hosts: Counter[str] = Counter()  # the URLs that answered, by host
        self.predicted = self.bytes_fetched = self.bytes_saved = self.duplicate_bytes = 0
        self.rechecks = 0  # URLs that are queued again, and keep their old state meanwhile.
        for number, page in pages:
            state, reason = state_of(tables, number, page)
            reasons[state][reason or ""] += 1
            self.rechecks += page.stage == Stage.QUEUED and state != UrlState.QUEUED
            for mark in marks_of(tables, page, state):
                self.marks[mark] += 1
                self.predicted += mark == UrlMark.SAVED and bool(page.twin)
                if mark == UrlMark.FETCHED:
                    self.hosts[host_of(page.url)] += 1
            if page.seen:
                self.bytes_fetched += page.seen.size
                self.duplicate_bytes += page.seen.size if state == UrlState.DUPLICATE else 0
            elif state == UrlState.DUPLICATE:
                twin = tables.pages[tables.memberships[number].representative].seen
                self.bytes_saved += twin.size if twin else 0
        self.states = {state: counts.total() for state, counts in reasons.items()}
        self.urls = sum(self.states.values())
        self.reasons: dict[str, dict[str, int]] = {
            state: dict(reasons[state].most_common())
            for state in (UrlState.DUPLICATE, UrlState.EXCLUDED, UrlState.FAILED)
        }

    def total(self, state: str | None, reason: str | None) -> int:
        states = [state] if state else STATES
        if reason:
            return sum(self.reasons.get(each, {}).get(reason, 0) for each in states)
        return sum(self.states[each] for each in states)


def census_of(tables: Tables, wanted: UrlFilter = EVERY_URL) -> UrlCensus:
    return UrlCensus(tables, matching_pages(tables, wanted))


def stats(tables: Tables) -> Stats:
    census, groups = census_of(tables), rule_groups(rule_rows(tables))
    return Stats(
        seeds=tables.recall("seeds", list[str]) or [],
        urls=census.urls,
        fetched=census.marks[UrlMark.FETCHED],
        requests=len(tables.captures),
        bytes_fetched=census.bytes_fetched,
        states=census.states,
        reasons=census.reasons,
        hosts=dict(census.hosts.most_common()),
        clusters=len(tables.clusters_by_size),
        largest_cluster=next((summary.size for summary in tables.clusters_by_size.values()), 0),
        rules=len(groups[RuleGroup.RULES]),
        traps=len(groups[RuleGroup.TRAPS]),
        fetches_saved=census.marks[UrlMark.SAVED],
        bytes_saved=census.bytes_saved,
        duplicate_bytes=census.duplicate_bytes,
        last_run=tables.recall("progress", Progress),
        repeats=repeats_of(tables),
        stale=census.marks[UrlMark.STALE],
        families=len(tables.families),
    )
