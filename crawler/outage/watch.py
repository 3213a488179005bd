"""What becomes of a held answer: it waits, and is then recorded or set aside as part of an outage."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.messages import Reading, Response
from onefold.crawler.outage.held import HeldAnswers
from onefold.crawler.outage.symptoms import NOTHING, Symptom
from onefold.crawler.outage.verdicts import FEWEST_PAGES, Case, Verdicts
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import path_of, site_of
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, FoundBy
from onefold.store.records import Page, Priority, Stage
from onefold.store.views import OutageTables

_UNCONFIRMED = "Its last answer was very unlike the page, and waits for the next run to confirm it."
_WALLED = "{} now asks for a login, so visitors no longer see its pages."


class Cleared(NamedTuple):
    """A held answer that is to be recorded after all."""

    number: int
    page: Page
    response: Response
    reading: Reading
    is_accepted: bool  # it counts even if a single such answer would not


@dataclass(slots=True)
class Watch:
    tables: OutageTables
    answers: HeldAnswers
    verdicts: Verdicts
    admission: Admission
    discovery: Discovery
    progress: Progress
    outage_days: float
    repeated: set[int] = field(default_factory=set)
    """URLs that are asked for a second time, and count in no figure again."""
    _symptoms: dict[str, set[Symptom]] = field(default_factory=dict)  # of each site's outage

    def holds(self, number: int, page: Page, response: Response, reading: Reading) -> bool:
        """A held URL is left as for the next run, so that a kill loses nothing."""
        if number in self.answers.held:
            self.tables.unanswered.delete(number)
        if not self.answers.weigh(number, page, response, reading):
            return False
        if page.seen and self.answers.held[number].asks_for_login:
            transitions.note_sign_in_wall(page, walled=True)
        self.admission.put_off(number, page, "unconfirmed", _UNCONFIRMED)
        if reading.redirect:
            # Never at depth 0, or a parked domain's target would become a root.
            lead = Lead(
                number,
                FoundBy.REDIRECT,
                page.depth or 1,
                max(page.priority, Priority.BARREN),
                page.role,
                page.hops + 1,
            )
            self.answers.follow(number, self.discovery.offer(reading.redirect, lead))
        return True

    def ask_again(self) -> bool:
        """Queues controls and second looks. False if none is needed."""
        numbers = list(self.verdicts.to_ask())
        for number in numbers:
            page = self.tables.pages[number]
            if number in self.answers.held or page.checked >= self.progress.started:
                self.repeated.add(number)
            self.admission.requeue(number, page)
        return bool(numbers)

    def moves(self) -> Iterator[Cleared]:
        while self.answers.moved:
            yield from self._clear(self.answers.moved.pop())

    def conclude(self) -> Iterator[Cleared]:
        for number in self.answers.drop_orphans():
            self.admission.shelve_until_linked(number, self.tables.pages[number], Exclusion.OUTAGE)
        for case in self.verdicts.judge():
            spared = self._part_of_outage(case) if case.ruling == "outage" else set()
            if case.summary:
                self._report(case)
            self._hide_from_visitors(case)
            for number in case.symptoms:
                if number in spared:
                    self._set_aside(number, case)
                elif case.ruling == "unconfirmed":
                    del self.answers.held[number]
                else:
                    yield from self._clear(number, is_accepted=case.ruling == "lasting")
            if spared:
                self._exclude_early_stand_ins(case)
        for number in self.verdicts.lapsed_orphans():
            page = self.tables.pages[number]
            self.progress.gone += holds_text(page)
            self.admission.shelve_until_linked(number, page, Exclusion.DROPPED)

    def _hide_from_visitors(self, case: Case) -> None:
        """Each page that asks for a login; and when its host does so everywhere, those not asked for too."""
        walled = set(filter(self.answers.asks_for_login, case.lost))
        is_everywhere = case.ruling == "outage" and not case.section and 2 * len(walled) > len(case.lost)
        for number in list(self.verdicts.indexed(case) if is_everywhere else walled):
            page = self.tables.pages[number]
            is_open = (
                number not in case.symptoms and page.checked >= self.progress.started and not page.failure
            )
            if not is_open:
                transitions.note_sign_in_wall(page, walled=True)
                self.tables.pages.put(number, page)
                self.tables.unanswered.put(number, b"")  # The next run finds out if it is public again.
        if is_everywhere and (line := _WALLED.format(case.site)) not in self.progress.problems:
            self.progress.problems.append(line)

    def _part_of_outage(self, case: Case) -> set[int]:
        known = self._symptoms.setdefault(case.site, {NOTHING})
        if case.section:
            shown = {case.symptoms[number] for number in case.section}
            known.update(shown)
            unindexed = case.symptoms.keys() - case.lost
            return case.section | {number for number in unindexed if case.symptoms[number] in shown}
        known.update(case.shared)
        if known == {NOTHING}:
            known.update(case.symptoms[number] for number in case.lost if self._is_placeholder(number))
        return {number for number, symptom in case.symptoms.items() if symptom in known}

    def _is_placeholder(self, number: int) -> bool:
        """A server that has lost its site shows a front page that leads nowhere, and errors elsewhere."""
        page, answer = self.tables.pages[number], self.answers.held[number]
        if page.depth and path_of(page.url) != "/":
            return False
        links = self.answers.spool.get(answer.place)[1].link_urls
        return sum(site_of(url) == answer.site for url in links) < FEWEST_PAGES

    def _clear(self, number: int, *, is_accepted: bool = False) -> Iterator[Cleared]:
        answer, page = self.answers.held.pop(number, None), self.tables.pages[number]
        if answer and page.stage == Stage.DONE and page.last_capture == answer.capture:
            self.tables.unanswered.delete(number)
            transitions.finish(page)
            yield Cleared(number, page, *self.answers.spool.get(answer.place), is_accepted)

    def _set_aside(self, number: int, case: Case) -> None:
        page = self.tables.pages[number]
        del self.answers.held[number]
        if page.seen is None and page.found_by == FoundBy.REDIRECT:  # such as the maintenance page itself
            self.admission.shelve_until_linked(number, page, Exclusion.OUTAGE)
        else:
            self.admission.put_off(number, page, "outage", _detail_of(case))

    def _exclude_early_stand_ins(self, case: Case) -> None:
        for number in self.answers.new_pages:
            page = self.tables.pages[number]
            if (
                holds_text(page)
                and self.answers.symptoms_shown_by(number, case.site) & self._symptoms[case.site]
            ):
                transitions.observe(page, replace(observed(page), excluded=Exclusion.OUTAGE))
                self.tables.dirty.put(number, b"")
                self.admission.put_off(number, page, "outage", _detail_of(case))

    def _report(self, case: Case) -> None:
        subject = f"A part of {case.site}" if case.section else case.site
        progress, start = self.progress, f"{subject} seems to be down: {case.summary}."
        if not (case.lost or case.silent):
            return
        if case.ruling == "lasting" and case.lost:
            line = f"{start} That has lasted {self.outage_days:g} days, so it is now taken as true."
            remarks = progress.notes
        else:
            advice = " If the site has really changed, run `onefold crawl --refresh --accept-changes`."
            line = f"{start} Their last good versions stay searchable.{advice if case.lost else ''}"
            progress.went_wrong, remarks = True, progress.problems
        if not any(remark.startswith(start) for remark in remarks):
            remarks.append(line)


def _detail_of(case: Case) -> str:
    part = "section" if case.section else "host"
    return f"Its {part} seemed to be down: {case.summary}. That answer replaced nothing."
