"""Gathers the evidence on one host's held answers, and chooses the few pages to ask before the verdict."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace

from onefold.crawler.frontier.shapes import outline_of
from onefold.crawler.outage.held import HeldAnswers
from onefold.crawler.outage.sections import Listings, unchecked_neighbour
from onefold.crawler.policy.outage import (
    FEWEST_PAGES,
    Census,
    Loss,
    Symptom,
    SymptomKind,
    by_symptom,
    failing_sections,
    failures,
)
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import origin_of, site_of
from onefold.store.records import Stage
from onefold.store.views import OutageTables

_FEW = 3  # So many losses always call for a closer look, and so many pages make a sample.
_COPIES_LOOKED_AT = 16


@dataclass(slots=True)
class Inquiry:
    tables: OutageTables
    answers: HeldAnswers
    site: str
    started: float
    failing_orphans: Set[int]
    _has_controls: bool = False
    _controls: list[int] = field(default_factory=list)
    _sample: list[int] = field(default_factory=list)
    _unchecked: int = 0
    _second_looks: dict[Symptom, list[int]] = field(default_factory=dict)  # The first of each is asked again.
    _looked_at: dict[Symptom, set[int]] = field(default_factory=dict)  # Neighbours and listings.

    def census(self, held: list[int], silent: list[int]) -> Census:
        beside = Counter(outline_of(self.tables.pages[number].url) for number in silent)
        losses = [self._loss(number, beside) for number in held if self.answers.held[number].was_indexed]
        well = self.answers.hosts[self.site].well
        return Census(losses, silent, well, self._controls, self._sample, self._unchecked)

    def without_expired(self, census: Census) -> Census:
        """Leaves out the failing pages that a working site has dropped, as a job board does with most."""
        if not (failing := failures(census.losses)):
            return census
        listings = Listings(self.tables, self.answers, failing)
        # A site that has lost its database has dropped them too, but it lists no others that work.
        expired = listings.dropped() if listings.others_work(self.started) else set()
        return replace(census, losses=[loss for loss in census.losses if loss.number not in expired])

    def indexed(self, census: Census) -> list[int]:
        pages, troubled = self.tables.pages, (*census.silent, *(loss.number for loss in census.losses))
        origins = sorted({origin_of(pages[number].url) for number in troubled})
        return [n for origin in origins for n in self.tables.host_pages.get(origin) if holds_text(pages[n])]

    def to_ask(self, census: Census, *, is_down: bool) -> Iterator[int]:
        """Yields the URLs to request before a verdict: controls, second looks, and a section's neighbours."""
        if recovered := self._recovered():
            self._second_looks = {
                key: each for key, each in self._second_looks.items() if key not in recovered
            }
            yield from (number for numbers in recovered.values() for number in numbers)
            return
        if not is_down and self._lacks_controls(census):
            yield from self._choose_controls(census)
        for symptom, losses in by_symptom(census.losses).items():
            if len(losses) >= _FEW and symptom not in self._second_looks:
                self._second_looks[symptom] = [loss.number for loss in losses]
                yield losses[0].number
            yield from self._look_into_section(symptom, losses, census.silent)

    def awaited(self) -> list[int]:
        """The controls and second looks that are still in line."""
        asked = {*self._controls, *self._sample, *(numbers[0] for numbers in self._second_looks.values())}
        return [number for number in asked if self.tables.pages[number].stage == Stage.QUEUED]

    def is_cut_short(self, census: Census) -> bool:
        """Whether the run has ended with something left to ask."""
        return bool(self._lacks_controls(census) or self.awaited() or self._recovered())

    def _loss(self, number: int, silent_by_outline: Counter[str]) -> Loss:
        answer, symptom = self.answers.held[number], self.answers.symptom_of(number)
        content = observed(self.tables.pages[number]).content
        is_temporary = symptom.kind is SymptomKind.NOTICE or (
            answer.is_temporary and not self.answers.asks_for_login(number)
        )
        lost = b"" if self._is_served(content) else content
        silent = silent_by_outline[outline_of(self.tables.pages[number].url)]
        return Loss(number, symptom, lost, answer.symptom is None, is_temporary, silent)

    def _is_served(self, content: bytes) -> bool:
        """Whether another URL of the host still gave this content in this run."""
        numbers = self.tables.by_content.get(content, _COPIES_LOOKED_AT)
        copies = (self.tables.pages[number] for number in numbers if number not in self.answers.held)
        return any(page.checked >= self.started and site_of(page.url) == self.site for page in copies)

    def _recovered(self) -> dict[Symptom, list[int]]:
        """The held answers to ask for again, since one with their symptom was well at a second look."""
        held, recovered = self.answers.held, {}
        for symptom, (first, *others) in self._second_looks.items():
            page, waiting = self.tables.pages[first], [number for number in others if number in held]
            if waiting and first not in held and page.stage == Stage.DONE and not page.failure:
                recovered[symptom] = waiting
        return recovered

    def _lacks_controls(self, census: Census) -> bool:
        """Whether controls are still needed.

        A later good answer is enough for a loss or two, but not for more, since it may have come from a
        cache.
        """
        if self._has_controls or not census.losses:
            return not self._has_controls and len(census.silent) >= FEWEST_PAGES
        latest = max(self.answers.held[loss.number].time for loss in census.losses)
        is_well = 2 * census.well > census.rechecked and self.answers.hosts[self.site].last_well_time > latest
        return len(census.losses) >= _FEW or not is_well

    def _choose_controls(self, census: Census) -> list[int]:
        """Picks two pages that were well in this run, and an even sample of those that it did not ask for."""
        self._has_controls = True
        asked = {*self.answers.held, *census.silent, *self.failing_orphans}
        unchecked = [
            n for n in self.indexed(census) if n not in asked and self.tables.pages[n].checked < self.started
        ]
        if census.rechecked + len(unchecked) < FEWEST_PAGES:
            return []
        if census.losses:
            checks, middle = self.answers.hosts[self.site], census.losses[len(census.losses) // 2]
            well = (self.answers.held[middle.number].well_before, checks.last_well, checks.first_well)
            self._controls = list(dict.fromkeys(filter(None, well)))[:2]
            checks.well -= len(self._controls)  # Only their second answers count.
        places = {len(unchecked) * (2 * step + 1) // (2 * _FEW) for step in range(_FEW) if unchecked}
        self._sample = [unchecked[place] for place in sorted(places)]
        self._unchecked = len(unchecked) - len(self._sample)
        return [*self._controls, *self._sample]

    def _look_into_section(self, symptom: Symptom, losses: list[Loss], silent: list[int]) -> list[int]:
        """Picks neighbours or listings to ask, since a round may have met only a page or two of a section."""
        pages, looked_at, numbers = self.tables.pages, self._looked_at, [loss.number for loss in losses]
        if self.tables.host_pages.count(origin_of(pages[numbers[0]].url)) <= FEWEST_PAGES:
            return []
        asked, wanted = looked_at.get(symptom, set()), set()
        temporary = [loss.number for loss in losses if loss.is_temporary]
        may_ask_more = len(asked) < FEWEST_PAGES if asked else len(looked_at) <= _FEW
        if len(numbers) >= FEWEST_PAGES or failing_sections(losses):
            listings = {pages[number].found_on for number in numbers[:_FEW]} - {0, *self.answers.held}
            wanted = {number for number in listings if pages[number].checked < self.started} - asked
        elif temporary and may_ask_more and asked <= {*temporary, *silent}:
            # The search ends with the first neighbour that neither gives the notice nor fails.
            wanted = {unchecked_neighbour(self.tables, temporary[0], self.started)} - {0}
        if wanted:
            looked_at[symptom] = asked | wanted
        return sorted(wanted)
