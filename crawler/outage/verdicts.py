"""Judges each host by its held answers, and by controls: pages that it is asked for once more."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Literal, NamedTuple

from onefold import clock
from onefold.crawler.outage.held import HeldAnswers
from onefold.crawler.outage.sections import is_still_listed, unchecked_neighbour
from onefold.crawler.outage.symptoms import NOTHING, Symptom, redirect_to
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import origin_of, site_of
from onefold.dedup.urls.parameters import base_of
from onefold.store.records import Page, Stage
from onefold.store.views import OutageTables

FEWEST_PAGES = 5
"""A host with fewer indexed pages cannot be told from one that was cleared out."""

_ALIKE = 3  # answers with one symptom, from which one of them is asked for again
_SPREAD = 3  # controls among the pages that were not rechecked
_COPIES_ASKED = 16
_TEXTS_LOOKED_INTO = 4  # on one host
_FAILED_RUNS = 3  # in a row, before a page that nothing links to is given up
_DAY = 86_400
_OUTAGES = "outages"

Ruling = Literal["true", "lasting", "outage", "unconfirmed"]


@dataclass(slots=True)
class Case:
    """One host's held answers."""

    site: str
    symptoms: dict[int, Symptom] = field(default_factory=dict)  # by URL
    lost: list[int] = field(default_factory=list)  # those of them that are indexed
    silent: list[int] = field(default_factory=list)  # indexed URLs that gave no answer that could count
    shared: set[Symptom] = field(default_factory=set)  # by pages that were different
    section: set[int] = field(default_factory=set)  # the URLs of an outage that leaves the host well
    ruling: Ruling = "true"
    summary: str = ""

    def alike(self) -> dict[Symptom, list[int]]:
        groups = defaultdict(list)
        for number in self.lost:
            groups[self.symptoms[number]].append(number)
        return groups


class _Controls(NamedTuple):
    recent: list[int]  # pages that answered well in this run
    spread: list[int]  # pages that it did not ask for


def forget_outages(tables: OutageTables) -> None:
    """The next one begins anew."""
    tables.remember(_OUTAGES, {})


class Verdicts:
    def __init__(
        self,
        tables: OutageTables,
        answers: HeldAnswers,
        failing_orphans: Set[int],
        *,
        started: float,
        outage_days: float,
    ) -> None:
        self._tables = tables
        self._answers = answers
        self._failing_orphans = failing_orphans
        self._started = started
        self._days = outage_days
        self._since = tables.recall(_OUTAGES, dict[str, float]) or {}  # by site
        self._controls: dict[str, _Controls] = {}  # by site
        self._second_looks: dict[tuple[str, Symptom], list[int]] = {}  # the first of each was asked again
        self._lasting: set[str] = set()
        self._down: dict[str, str] = {}  # by site, the summary
        self._partly_down: set[str] = set()
        self._neighbours: dict[str, dict[Symptom, set[int]]] = defaultdict(dict)
        self._listings: set[int] = set()

    def to_ask(self) -> Iterator[int]:
        """The URLs to fetch before a verdict. Call it until there are none."""
        for key, (first, *others) in list(self._second_looks.items()):
            if self._is_well_again(first):
                del self._second_looks[key]
                if others := [number for number in others if number in self._answers.held]:
                    yield from others
                    return
        for case in self._cases():
            if case.site not in self._controls and self._needs_controls(case):
                self._controls[case.site] = self._choose_controls(case)
                yield from chain(*self._controls[case.site])
            yield from self._take_second_looks(case)
            yield from self._look_into_sections(case)

    def awaited(self) -> list[int]:
        """The controls and second looks that are still in line."""
        asked = {numbers[0] for numbers in self._second_looks.values()}
        asked.update(*chain(*self._controls.values()))
        return [number for number in asked if self._tables.pages[number].stage == Stage.QUEUED]

    def judge(self) -> list[Case]:
        cases = self._cases()
        for case in cases:
            self._rule_on(case)
        ended = {site for site, checks in self._answers.hosts.items() if checks.well} - self._down.keys()
        ended -= self._partly_down
        ended -= {case.site for case in cases if case.ruling == "unconfirmed"}
        going_on = self._since.keys() - ended - self._lasting
        self._tables.remember(_OUTAGES, {site: self._since[site] for site in going_on})
        return cases

    def lapsed_orphans(self) -> Iterator[int]:
        """Those that failed for as long as an outage may last, and again while their host was well."""
        for number in self._failing_orphans:
            page = self._tables.pages[number]
            site = site_of(page.url)
            is_old = page.failures >= _FAILED_RUNS and page.postponed - page.checked >= self._days * _DAY
            has_failed_now = page.stage == Stage.DONE and page.postponed >= self._started
            is_down = site in self._down or site in self._partly_down
            if is_old and has_failed_now and self._answers.hosts[site].well and not is_down:
                yield number

    def _cases(self) -> list[Case]:
        cases: dict[str, Case] = {}
        for number, answer in self._answers.held.items():
            case = cases.setdefault(answer.site, Case(answer.site))
            case.symptoms[number] = self._answers.symptom_of(number)
            if answer.was_indexed:
                case.lost.append(number)
        for number, _ in self._tables.unanswered.items():
            page = self._tables.pages[number]
            is_telling = page.role == "page" and number not in self._failing_orphans
            if is_telling and holds_text(page) and self._was_silent(page):
                site = site_of(page.url)
                cases.setdefault(site, Case(site)).silent.append(number)
        return list(cases.values())

    def _was_silent(self, page: Page) -> bool:
        """In this run: a scheduled round leaves alone what keeps failing."""
        is_resting = page.failures > 1 and page.postponed < self._started
        return page.failure not in (None, "outage", "unconfirmed") and not is_resting

    def indexed(self, case: Case) -> Iterator[int]:
        for origin in {origin_of(self._tables.pages[number].url) for number in case.lost + case.silent}:
            yield from (
                each for each in self._tables.host_pages.get(origin) if holds_text(self._tables.pages[each])
            )

    def _unchecked(self, case: Case) -> list[int]:
        asked = {*case.lost, *case.silent, *self._failing_orphans}
        indexed = (number for number in self.indexed(case) if number not in asked)
        return [number for number in indexed if self._tables.pages[number].checked < self._started]

    def _is_well_again(self, number: int) -> bool:
        page = self._tables.pages[number]
        return number not in self._answers.held and page.stage == Stage.DONE and not page.failure

    def _is_mostly_well(self, case: Case) -> bool:
        """And still so after its last held answer."""
        checks = self._answers.hosts[case.site]
        latest = max((self._answers.held[number].time for number in case.lost), default=0.0)
        return checks.well > len(case.lost) + len(case.silent) and checks.last_well_time > latest

    def _needs_controls(self, case: Case) -> bool:
        """A good answer may come late or from a cache, so it clears only a few held ones."""
        if case.site in self._down or (len(case.lost) < _ALIKE and self._is_mostly_well(case)):
            return False
        if not case.lost:  # a few pages that always fail may be all that a run asks for
            return len(case.silent) >= FEWEST_PAGES and bool(self._unchecked(case))
        rechecked = self._answers.hosts[case.site].well + len(case.lost) + len(case.silent)
        return rechecked >= FEWEST_PAGES or rechecked + len(self._unchecked(case)) >= FEWEST_PAGES

    def _choose_controls(self, case: Case) -> _Controls:
        checks, unchecked = self._answers.hosts[case.site], self._unchecked(case)
        just_before = self._answers.held[case.lost[len(case.lost) // 2]].after if case.lost else 0
        recent = dict.fromkeys(filter(None, (just_before, checks.last_well, checks.first_well)))
        places = range(1, 2 * _SPREAD, 2) if unchecked else ()
        spread = dict.fromkeys(unchecked[len(unchecked) * place // (2 * _SPREAD)] for place in places)
        return _Controls(list(recent)[:2], list(spread))

    def _take_second_looks(self, case: Case) -> Iterator[int]:
        """An outage may be over by the end of the run."""
        for symptom, numbers in case.alike().items():
            if len(numbers) >= _ALIKE and (case.site, symptom) not in self._second_looks:
                self._second_looks[case.site, symptom] = numbers
                yield numbers[0]

    def _look_into_sections(self, case: Case) -> Iterator[int]:
        """A round may have asked for only a page or two of a section, and not for what lists them."""
        if len(list(islice(self.indexed(case), FEWEST_PAGES + 1))) <= FEWEST_PAGES:
            return  # It has no room for a section beside other pages.
        pages, held = self._tables.pages, self._answers.held
        for symptom, alike in case.alike().items():
            if not (numbers := self._notices(case, alike)):
                continue
            if len(numbers) >= FEWEST_PAGES:
                listings = {pages[number].found_on for number in numbers[:_SPREAD]} - self._listings - {0}
                self._listings |= listings
                yield from (
                    each for each in listings if pages[each].checked < self._started and each not in held
                )
                continue
            by_text = self._neighbours[case.site]
            if symptom in by_text or len(by_text) < _TEXTS_LOOKED_INTO:
                asked = by_text.setdefault(symptom, set())
                # One that does not give the notice ends the search.
                if asked <= set(numbers) and (
                    other := unchecked_neighbour(self._tables, numbers[0], self._started)
                ):
                    asked.add(other)
                    yield other

    def _section_down_in(self, case: Case, losses: dict[Symptom, list[int]]) -> str | None:
        for symptom, alike in case.alike().items():
            numbers = set(self._notices(case, alike))
            is_many = len(numbers.intersection(losses[symptom])) >= FEWEST_PAGES
            if is_many and is_still_listed(self._tables, self._answers, numbers):
                case.section |= numbers
        if not case.section:
            return None
        self._partly_down.add(case.site)
        example, said = self._tables.pages[min(case.section)].url, case.symptoms[min(case.section)].said
        return f"{len(case.section):,} pages that it still lists, such as {example}, suddenly {said}"

    def _notices(self, case: Case, numbers: list[int]) -> list[int]:
        """Those that give a text, a blank page or a temporary redirect. A 404 or a 301 is meant to last."""
        answers = self._answers
        return [
            number
            for number in numbers
            if case.symptoms[number].kind == "text"
            or (answers.held[number].is_temporary and not answers.asks_for_login(number))
        ]

    def _rule_on(self, case: Case) -> None:
        losses = self._losses(case)
        case.shared = {symptom for symptom, numbers in losses.items() if len(numbers) > 1}
        if case.site not in self._down and (summary := self._outage_in(case, losses)):
            self._down[case.site] = summary
        if summary := self._down.get(case.site) or self._section_down_in(case, losses):
            if case.lost:  # a host that gives no answer has said nothing that could last
                since = self._since[case.site] = min(self._since.get(case.site, self._started), self._started)
                if clock.now() - since >= self._days * _DAY:
                    self._lasting.add(case.site)
            case.ruling = "lasting" if case.site in self._lasting else "outage"
            case.summary = summary
        elif self._was_cut_short(case):
            case.ruling = "unconfirmed"

    def _was_cut_short(self, case: Case) -> bool:
        """Whether the run ended before its controls, or before it could ask again for what has passed."""
        pages = self._tables.pages
        if controls := self._controls.get(case.site):
            if any(pages[number].stage == Stage.QUEUED for number in chain(*controls)):
                return True
        elif self._needs_controls(case):
            return True
        looks = (self._second_looks.get((case.site, symptom)) for symptom in set(case.symptoms.values()))
        return any(numbers and self._is_well_again(numbers[0]) for numbers in looks)

    def _losses(self, case: Case) -> dict[Symptom, list[int]]:
        """By symptom, one URL for each text that the host no longer serves anywhere."""
        pages, losses = self._tables.pages, {}
        for symptom, numbers in case.alike().items():
            by_text = {observed(pages[number]).content: number for number in numbers}
            losses[symptom] = [number for text, number in by_text.items() if not self._is_served(text, case)]
        return losses

    def _is_served(self, text: bytes, case: Case) -> bool:
        numbers = self._tables.by_content.get(text, _COPIES_ASKED)
        copies = (self._tables.pages[number] for number in numbers if number not in case.symptoms)
        return any(page.checked >= self._started and site_of(page.url) == case.site for page in copies)

    def _outage_in(self, case: Case, losses: dict[Symptom, list[int]]) -> str | None:
        """Says what the host's pages did, if that is an outage."""
        # Several stand-in texts add up, but redirects to several places are a site that merges its pages.
        counts = Counter({NOTHING: len(losses.get(NOTHING, ())) + len(case.silent)})
        redirects = Counter[Symptom]()
        for symptom in case.shared - {NOTHING}:
            is_led_to = all(self._answers.held[number].symptom is None for number in losses[symptom])
            (redirects if is_led_to else counts)[symptom] = len(losses[symptom])
        counts.update(dict(redirects.most_common(1)))
        rechecked = self._answers.hosts[case.site].well + len(case.lost) + len(case.silent)
        failing = {*case.silent, *(number for number in case.lost if case.symptoms[number] in counts)}
        chief = counts.most_common(1)[0][0]
        if chief in redirects and chief.kind == "text":
            chief = redirect_to(base_of(chief.key))
        summary = f"{len(failing):,} of the {rechecked:,} indexed pages rechecked suddenly {chief.said}"
        recent, spread = self._controls.get(case.site, ((), ()))
        # A page that was not rechecked may have been removed like the others, so it takes most of those.
        controls_fail = failing.intersection(recent) or 2 * len(failing.intersection(spread)) > len(spread)
        if controls_fail and len(failing) > 1:
            return f"{summary}, and so does a control"
        texts = self._answers.hosts[case.site].well + sum(map(len, losses.values())) + len(case.silent)
        # Controls that answered well speak for the pages that were not rechecked.
        known = texts + (len(self._unchecked(case)) if any(map(self._is_well_again, spread)) else 0)
        return summary if rechecked >= FEWEST_PAGES and 2 * counts.total() > known else None
