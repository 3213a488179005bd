"""Counts a host's bad answers in a row, and says when they call for a control.

They may mean a failing part of a site, a members' area, or a host that turns us away. Only a control tells
which: a page that worked, asked for once more.
"""

from dataclasses import dataclass, field
from itertools import takewhile

_FIRST_STREAK, _LONGEST_STREAK = 5, 20


@dataclass(slots=True)
class Health:
    """The good and bad answers of one host during one crawl."""

    first_well: str = ""
    last_well: str = ""
    bad: list[str] = field(default_factory=list)  # the URLs that failed or were refused in a row
    refused: list[int] = field(default_factory=list)  # all that were refused since a control was last well
    is_refusing: bool = False  # The last bad answer was a refusal, and no failure.
    streak_limit: int = _FIRST_STREAK  # so many bad answers in a row call for a control
    is_being_checked: bool = False
    recoveries: int = 0
    well_at: float = 0.0
    bad_at: float = 0.0  # When a URL last answered badly that is neither indexed nor known to be refused.

    def note_well(self, url: str, time: float) -> None:
        self.well_at = max(self.well_at, time)
        self.first_well, self.last_well = self.first_well or url, url
        self.bad.clear()
        self.streak_limit = _FIRST_STREAK

    def note_failure(self, url: str) -> None:
        self.bad.append(url)
        self.is_refusing = False

    def note_refusal(self, number: int, url: str) -> None:
        self.bad.append(url)
        self.refused.append(number)
        self.is_refusing = True

    @property
    def needs_control(self) -> bool:
        return len(self.bad) >= self.streak_limit and not self.is_being_checked

    @property
    def ends_badly(self) -> bool:
        """A single bad answer may hide the rest of a site, so a crawl does not end on one unchecked."""
        return self.bad_at > self.well_at

    def end_streak(self) -> str:
        """Ends the streak of bad answers, and returns the directory that holds them all."""
        levels = zip(*(url.partition("?")[0].split("/")[:-1] for url in self.bad), strict=False)
        shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
        self.bad.clear()
        self.streak_limit = _LONGEST_STREAK
        return "/".join(shared) + "/"
