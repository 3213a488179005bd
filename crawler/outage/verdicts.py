"""Judges each host by its doubtful answers, and by controls: pages that it is asked for once more."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from onefold.crawler.outage.doubts import Doubts
from onefold.crawler.outage.symptoms import NOTHING, Symptom
from onefold.dedup.states import holds_text
from onefold.dedup.urls.keys import origin_of, site_of
from onefold.store.views import OutageTables

FEWEST_PAGES = 5
"""A host with fewer indexed pages cannot be told from one that was cleared out."""

_ALIKE = 3  # answers with one symptom, from which one of them is asked for again
_CONTROLS = 2
_DAY = 86_400

Ruling = Literal["true", "lasting", "outage", "unconfirmed"]


@dataclass(slots=True)
class Case:
    """One host's doubtful answers."""

    site: str
    symptoms: dict[int, Symptom] = field(default_factory=dict)  # by URL
    lost: list[int] = field(default_factory=list)  # those of them that are indexed
    silent: list[int] = field(default_factory=list)  # indexed URLs that gave no answer that could count
    ruling: Ruling = "true"
    summary: str = ""


class Verdicts:
    def __init__(self, tables: OutageTables, doubts: Doubts, *, started: float, outage_days: float) -> None:
        self._tables = tables
        self._doubts = doubts
        self._started = started
        self._days = outage_days
        self._since = tables.recall("outages", dict[str, float]) or {}  # by site
        self._controls: dict[str, list[int]] = {}  # by site
        self._second_looks: dict[int, list[int]] = {}  # a held URL: those that answered as it did
        self._looked_at: set[tuple[str, Symptom]] = set()
        self._down: dict[str, str] = {}  # by site, the summary

    def to_ask(self) -> Iterator[int]:
        """The URLs to fetch before a verdict. Call it until there are none."""
        for number, alike in list(self._second_looks.items()):
            del self._second_looks[number]
            if number not in self._doubts.held and not self._tables.pages[number].failure:
                yield from alike  # it has passed
        for case in self._cases():
            if case.site not in self._controls and self._needs_controls(case):
                self._controls[case.site] = self._choose_controls(case)
                yield from self._controls[case.site]
            yield from self._take_second_looks(case)

    def judge(self) -> list[Case]:
        cases = self._cases()
        for case in cases:
            self._rule_on(case)
        for site, checks in self._doubts.hosts.items():
            if checks.well and site not in self._down:
                self._since.pop(site, None)
        self._tables.remember("outages", self._since)
        return cases

    def _cases(self) -> list[Case]:
        cases: dict[str, Case] = {}
        for number, doubt in self._doubts.held.items():
            case = cases.setdefault(doubt.site, Case(doubt.site))
            case.symptoms[number] = self._doubts.symptom_of(number)
            if doubt.was_indexed:
                case.lost.append(number)
        for number, _ in self._tables.unanswered.items():
            page = self._tables.pages[number]
            if page.role == "page" and holds_text(page) and page.failure not in ("outage", "unconfirmed"):
                site = site_of(page.url)
                cases.setdefault(site, Case(site)).silent.append(number)
        return list(cases.values())

    def _indexed(self, case: Case) -> Iterator[int]:
        for origin in {origin_of(self._tables.pages[number].url) for number in case.lost + case.silent}:
            yield from (
                each for each in self._tables.host_pages.get(origin) if holds_text(self._tables.pages[each])
            )

    def _unchecked(self, case: Case) -> list[int]:
        asked = {*case.lost, *case.silent}
        indexed = (number for number in self._indexed(case) if number not in asked)
        return [number for number in indexed if self._tables.pages[number].checked < self._started]

    def _needs_controls(self, case: Case) -> bool:
        """Not if the host is too small, or mostly well and still so after its last doubtful answer."""
        if not case.lost or case.site in self._down:
            return False
        checks = self._doubts.hosts[case.site]
        failing = len(case.lost) + len(case.silent)
        latest = max(self._doubts.held[number].time for number in case.lost)
        if checks.well > failing and checks.last_well_time > latest:
            return False
        rechecked = checks.well + failing
        return rechecked >= FEWEST_PAGES or rechecked + len(self._unchecked(case)) >= FEWEST_PAGES

    def _choose_controls(self, case: Case) -> list[int]:
        """Pages that have just answered well, and a spread of those that this run did not ask for."""
        checks, unchecked = self._doubts.hosts[case.site], self._unchecked(case)
        spread = unchecked[len(unchecked) // (2 * _CONTROLS) :: len(unchecked) // _CONTROLS or 1][:_CONTROLS]
        return list(dict.fromkeys(filter(None, (checks.last_well, checks.first_well, *spread))))

    def _take_second_looks(self, case: Case) -> Iterator[int]:
        """An outage may be over by the end of the run."""
        alike = defaultdict(list)
        for number in case.lost:
            alike[case.symptoms[number]].append(number)
        for symptom, (first, *others) in alike.items():
            if len(others) + 1 >= _ALIKE and (case.site, symptom) not in self._looked_at:
                self._looked_at.add((case.site, symptom))
                self._second_looks[first] = others
                yield first

    def _rule_on(self, case: Case) -> None:
        if case.site not in self._down and (summary := self._outage_in(case)):
            self._down[case.site] = summary
        if case.site in self._down:
            since = self._since.setdefault(case.site, self._started)
            has_lasted = time.time() - since >= self._days * _DAY
            case.ruling, case.summary = "lasting" if has_lasted else "outage", self._down[case.site]
        elif case.site not in self._controls and self._needs_controls(case):
            case.ruling = "unconfirmed"  # the run ended before its controls

    def _outage_in(self, case: Case) -> str | None:
        """Says what the host's pages did, if that is an outage."""
        counts = Counter(case.symptoms[number] for number in case.lost)
        empty = counts.pop(NOTHING, 0) + len(case.silent)
        symptom, alike = max(counts.items(), key=lambda row: row[1], default=(NOTHING, 0))
        failing = empty + (alike if alike > 1 else 0)
        said = (symptom if alike > max(empty, 1) else NOTHING).said
        rechecked = self._doubts.hosts[case.site].well + len(case.lost) + len(case.silent)
        summary = f"{failing:,} of the {rechecked:,} indexed pages rechecked suddenly {said}"
        controls = self._controls.get(case.site)
        for control in controls or ():
            found = case.symptoms.get(control)
            if failing > 1 and (control in case.silent or found == NOTHING or (found and counts[found] > 1)):
                return f"{summary}, and so does a control"
        # Controls that answered well speak for the pages that were not rechecked.
        known = rechecked + (len(self._unchecked(case)) if controls else 0)
        if rechecked >= FEWEST_PAGES and 2 * failing > known:
            return summary
        return None
