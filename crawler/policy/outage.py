"""Decides whether a host or a section is down: it is if pages that were different now all fail alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

FEWEST_PAGES = 5
"""Fewer pages that fail cannot be told from pages that were cleared out."""


class SymptomKind(Enum):
    NOTICE = auto()
    REDIRECT = auto()
    NOTHING = auto()  # An error, a blank page or no answer.


class Symptom(NamedTuple):
    """What a page gives in the place of its text. Answers with equal symptoms are alike."""

    kind: SymptomKind
    url: str = ""  # Where a redirect leads, or where a notice was first met.


NOTHING = Symptom(SymptomKind.NOTHING)


class Loss(NamedTuple):
    """An indexed page that answered with something other than itself."""

    number: int
    symptom: Symptom
    content: bytes  # The key of the text that it had. It is empty if another URL of the host still has that.
    is_redirect: bool = False
    is_temporary: bool = False  # It does not say that it is meant to last, as a 404 or a 301 does.
    silent_beside: int = 0  # So many pages of its directory gave a 5xx, or no answer.


@dataclass(slots=True)
class Census:
    """How the indexed pages of one host have fared in a run. URLs are given by their numbers."""

    losses: list[Loss] = field(default_factory=list)
    silent: list[int] = field(default_factory=list)  # They gave a 5xx, or no answer.
    well: int = 0
    controls: Sequence[int] = ()  # They had answered well in this run, and were asked again.
    sample: Sequence[int] = ()  # They were not due, and were asked as a sample of the `unchecked`.
    unchecked: int = 0

    @property
    def rechecked(self) -> int:
        return self.well + len(self.losses) + len(self.silent)


def is_down(census: Census) -> bool:
    """A host is down if most of its pages fail, or if one of those that fail had just been well."""
    failing = failures(census.losses)
    numbers = {*census.silent, *(loss.number for loss in failing)}
    if len(numbers) > 1 and not numbers.isdisjoint(census.controls):
        return True
    share = len(numbers.intersection(census.sample)) / (len(census.sample) or 1)
    failed = _texts(failing) + len(census.silent) + share * census.unchecked
    pages = _texts(census.losses) + len(census.silent) + census.well + census.unchecked
    return census.rechecked + census.unchecked >= FEWEST_PAGES and 2 * failed > pages


def failures(losses: list[Loss]) -> list[Loss]:
    """The losses that speak for an outage. A page with a new text that no other has was only rewritten."""
    shared = [each for symptom, each in by_symptom(losses).items() if symptom == NOTHING or _texts(each) > 1]
    # Several notices add up, but redirects to several places are a site that merges its pages.
    redirects = [each for each in shared if each[0].symptom != NOTHING and all(x.is_redirect for x in each)]
    others = [each for each in shared if each not in redirects]
    return [loss for each in (*others, max(redirects, key=_texts, default=[])) for loss in each]


def failing_sections(losses: list[Loss]) -> list[list[Loss]]:
    """The sets of pages that are down, unless their site has also taken them out of its listings."""
    alike = by_symptom(loss for loss in losses if loss.is_temporary).values()
    shared = (each for each in alike if _texts(each) > 1)
    return [each for each in shared if _texts(each) + max(x.silent_beside for x in each) >= FEWEST_PAGES]


def by_symptom(losses: Iterable[Loss]) -> dict[Symptom, list[Loss]]:
    alike = defaultdict(list)
    for loss in losses:
        alike[loss.symptom].append(loss)
    return alike


def _texts(losses: Iterable[Loss]) -> int:
    """Counts distinct texts. Copies of one page count once, since they change together."""
    return len({loss.content for loss in losses if loss.content})
