"""Decides on held answers: each is recorded in the end, or set aside as part of an outage."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from onefold import clock
from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.rechecks import Rechecks
from onefold.crawler.messages import Reading, Response
from onefold.crawler.outage.held import HeldAnswers
from onefold.crawler.outage.inquiry import Inquiry
from onefold.crawler.outage.sections import Listings
from onefold.crawler.outage.symptoms import in_words
from onefold.crawler.policy.outage import (
    FEWEST_PAGES,
    NOTHING,
    Census,
    Loss,
    Symptom,
    by_symptom,
    failing_sections,
    failures,
    is_down,
)
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import path_of, site_of
from onefold.store.progress import Progress
from onefold.store.reasons import Exclusion, Failure, FoundBy
from onefold.store.records import Page, Priority, Stage
from onefold.store.views import OutageTables

OUTAGES = "outages"
"""The name under which a folder remembers, by site, when each outage began."""
_DAY = 86_400
_UNCONFIRMED = "Its last answer was very unlike the page, and waits for the next run to confirm it."
_ADVICE = " If the site has really changed, run `onefold crawl --refresh --accept-changes`."


class Cleared(NamedTuple):
    """A held answer that is to be recorded after all."""

    number: int
    page: Page
    response: Response
    reading: Reading
    is_accepted: bool  # It counts even if a single such answer would not.


class _Outage(NamedTuple):
    summary: str
    symptoms: set[Symptom]
    section: set[int]  # It is empty if the whole host is down.


@dataclass(slots=True)
class Watch:
    tables: OutageTables
    answers: HeldAnswers
    admission: Admission
    discovery: Discovery
    rechecks: Rechecks
    progress: Progress
    outage_days: float
    repeated: set[int] = field(default_factory=set)
    """URLs that are asked for a second time, and count in no figure again."""
    _inquiries: dict[str, Inquiry] = field(default_factory=dict)
    _outages: dict[str, _Outage] = field(default_factory=dict)
    _lasting: set[str] = field(default_factory=set)

    def holds(self, number: int, page: Page, response: Response, reading: Reading) -> bool:
        """Holds an answer if it needs a verdict.

        Its URL is stored as put off, so that a kill loses nothing.
        """
        if number in self.answers.held:
            self.tables.unanswered.delete(number)
        if not self.answers.weigh(number, page, response, reading):
            return False
        if page.seen and self.answers.held[number].asks_for_login:
            transitions.note_sign_in_wall(page, walled=True)
        self.admission.put_off(number, page, Failure.UNCONFIRMED, _UNCONFIRMED)
        if reading.redirect:
            # The depth is never 0, or a parked domain's target would become a root.
            depth, priority = page.depth or 1, max(page.priority, Priority.BARREN)
            lead = Lead(number, FoundBy.REDIRECT, depth, priority, page.role, page.hops + 1)
            self.answers.follow(number, self.discovery.offer(reading.redirect, lead))
        return True

    def moves(self) -> Iterator[Cleared]:
        """Yields the held redirects whose target has turned out to be the page."""
        while self.answers.moved:
            yield from self._clear(self.answers.moved.pop())

    def ask_again(self) -> bool:
        """Queues what must be asked before a verdict. False if nothing must."""
        numbers = [
            number
            for inquiry, _, census in self._cases()
            for number in inquiry.to_ask(census, is_down=self._is_host_down(inquiry.site))
        ]
        for number in numbers:
            page = self.tables.pages[number]
            if number in self.answers.held or page.checked >= self.progress.started:
                self.repeated.add(number)
            self.admission.requeue(number, page)
        return bool(numbers)

    def awaited(self) -> list[int]:
        return [number for inquiry in self._inquiries.values() for number in inquiry.awaited()]

    def conclude(self) -> Iterator[Cleared]:
        """Judges each host, and yields the answers that count."""
        for number in self.answers.drop_orphans():
            self.admission.shelve_until_linked(number, self.tables.pages[number], Exclusion.OUTAGE)
        since = self.tables.recall(OUTAGES, dict[str, float]) or {}
        well = {site for site, checks in self.answers.hosts.items() if checks.well}
        for inquiry, held, census in self._cases():
            if outage := self._find_outage(inquiry, census):
                self._report(inquiry.site, outage, census, since)
            is_lasting = bool(outage) and inquiry.site in self._lasting
            self._hide_from_visitors(inquiry, census, is_down=bool(outage and not is_lasting))
            if outage and not is_lasting:
                self._set_aside(inquiry.site, outage, held)
            elif not outage and inquiry.is_cut_short(census):
                well.discard(inquiry.site)
                for number in held:
                    del self.answers.held[number]
            for number in held:
                yield from self._clear(number, is_accepted=is_lasting)
        well -= self._outages.keys()
        self.tables.remember(OUTAGES, {site: since[site] for site in since.keys() - well - self._lasting})
        self.progress.gone += self.rechecks.drop_failing_orphans(well, self.progress.started)

    def _cases(self) -> list[tuple[Inquiry, list[int], Census]]:
        """For each host in trouble: its inquiry, its held URLs and its census."""
        held, silent, orphans = defaultdict(list), defaultdict(list), self.rechecks.failing_orphans
        for number, answer in self.answers.held.items():
            held[answer.site].append(number)
        for number, _ in self.tables.unanswered.items():
            if number not in orphans and self._was_silent(page := self.tables.pages[number]):
                silent[site_of(page.url)].append(number)
        cases = []
        for site in list(held | silent):
            new = Inquiry(self.tables, self.answers, site, self.progress.started, orphans)
            inquiry = self._inquiries.setdefault(site, new)
            cases.append((inquiry, held[site], inquiry.census(held[site], silent[site])))
        return cases

    def _was_silent(self, page: Page) -> bool:
        """Whether an indexed page failed in this run.

        An older failure that a round skipped does not count.
        """
        is_resting = page.failures > 1 and page.postponed < self.progress.started
        has_failed = page.failure not in (None, Failure.OUTAGE, Failure.UNCONFIRMED) and not is_resting
        return has_failed and page.role == "page" and holds_text(page)

    def _is_host_down(self, site: str) -> bool:
        """A host that was found to be down stays so for the rest of the run."""
        return site in self._outages and not self._outages[site].section

    def _find_outage(self, inquiry: Inquiry, census: Census) -> _Outage | None:
        site, failing = inquiry.site, failures(census.losses)
        if not self._is_host_down(site) and is_down(census) and is_down(inquiry.without_expired(census)):
            counts = Counter([NOTHING] * len(census.silent) + [loss.symptom for loss in failing])
            chief = counts.most_common(1)[0][0]
            said = in_words(chief, by_symptom(failing)[chief])
            summary = (
                f"{counts.total():,} of the {census.rechecked:,} indexed pages rechecked suddenly {said}"
            )
            self._outages[site] = _Outage(summary, {NOTHING}, set())
        if self._is_host_down(site):
            symptoms = self._outages[site].symptoms
            symptoms.update(loss.symptom for loss in failing)
            if symptoms == {NOTHING}:
                symptoms.update(loss.symptom for loss in census.losses if self._is_placeholder(loss.number))
            if failing:
                symptoms.update(map(self.answers.symptom_of, self._down_with(failing)))
            return self._outages[site]
        listed = [
            loss
            for losses in failing_sections(census.losses)
            if 2 * len(Listings(self.tables, self.answers, losses).dropped()) < len(losses)
            for loss in losses
        ]
        if not listed:
            return None
        first = min(listed, key=lambda loss: loss.number)
        example, said = self.tables.pages[first.number].url, in_words(first.symptom, [first])
        summary = f"{len(listed):,} pages that it still lists, such as {example}, suddenly {said}"
        section = self._down_with(listed) | {loss.number for loss in listed}
        self._outages[site] = _Outage(summary, set(map(self.answers.symptom_of, section)), section)
        return self._outages[site]

    def _down_with(self, losses: list[Loss]) -> set[int]:
        return Listings(self.tables, self.answers, losses).down_with_them()

    def _is_placeholder(self, number: int) -> bool:
        """Whether an answer is a front page with hardly a link, as a server shows when it has
        lost its site.
        """
        page, answer = self.tables.pages[number], self.answers.held[number]
        if page.depth and path_of(page.url) != "/":
            return False
        links = self.answers.spool.get(answer.place)[1].link_urls
        return sum(site_of(url) == answer.site for url in links) < FEWEST_PAGES

    def _report(self, site: str, outage: _Outage, census: Census, since: dict[str, float]) -> None:
        """Reports an outage, and accepts its answers if it has lasted too long. Silence is never accepted."""
        progress, days = self.progress, self.outage_days
        start = f"{'A part of ' if outage.section else ''}{site} seems to be down: {outage.summary}."
        if census.losses:
            since[site] = min(since.get(site, progress.started), progress.started)
        if census.losses and clock.now() - since[site] >= days * _DAY:
            self._lasting.add(site)
            remarks, line = progress.notes, f"That has lasted {days:g} days, so it is now taken as true."
        elif census.losses or census.silent:
            progress.went_wrong, remarks = True, progress.problems
            line = f"Their last good versions stay searchable.{_ADVICE if census.losses else ''}"
        else:
            return
        if not any(remark.startswith(start) for remark in remarks):
            remarks.append(f"{start} {line}")

    def _hide_from_visitors(self, inquiry: Inquiry, census: Census, *, is_down: bool) -> None:
        """Hides each page that asks for a login. If its host does so everywhere, it hides the others too."""
        walled = [loss.number for loss in census.losses if self.answers.asks_for_login(loss.number)]
        is_everywhere = is_down and self._is_host_down(inquiry.site) and 2 * len(walled) > len(census.losses)
        for number in inquiry.indexed(census) if is_everywhere else walled:
            page = self.tables.pages[number]
            if number in self.answers.held or page.failure or page.checked < self.progress.started:
                transitions.note_sign_in_wall(page, walled=True)
                self.tables.pages.put(number, page)
                self.tables.unanswered.put(number, b"")  # The next run finds out if it is public again.
        line = f"{inquiry.site} now asks for a login, so visitors no longer see its pages."
        if is_everywhere and line not in self.progress.problems:
            self.progress.problems.append(line)

    def _set_aside(self, site: str, outage: _Outage, held: list[int]) -> None:
        """Drops the answers that are part of an outage, and the new pages that turn out to be its notice."""
        answers, part = self.answers, "section" if outage.section else "host"
        detail = f"Its {part} seemed to be down: {outage.summary}. That answer replaced nothing."
        for number in [number for number in held if answers.symptom_of(number) in outage.symptoms]:
            if outage.section and answers.held[number].was_indexed and number not in outage.section:
                continue
            del answers.held[number]
            page = self.tables.pages[number]
            if page.seen is None and page.found_by == FoundBy.REDIRECT:  # It is the maintenance page itself.
                self.admission.shelve_until_linked(number, page, Exclusion.OUTAGE)
            else:
                self.admission.put_off(number, page, Failure.OUTAGE, detail)
        for number in answers.new_pages:
            page = self.tables.pages[number]
            if holds_text(page) and answers.symptoms_shown_by(number, site) & outage.symptoms:
                transitions.observe(page, replace(observed(page), excluded=Exclusion.OUTAGE))
                self.tables.dirty.put(number, b"")
                self.admission.put_off(number, page, Failure.OUTAGE, detail)

    def _clear(self, number: int, *, is_accepted: bool = False) -> Iterator[Cleared]:
        answer, page = self.answers.held.pop(number, None), self.tables.pages[number]
        if answer and page.stage == Stage.DONE and page.last_capture == answer.capture:
            self.tables.unanswered.delete(number)
            transitions.finish(page)
            yield Cleared(number, page, *self.answers.spool.get(answer.place), is_accepted)
