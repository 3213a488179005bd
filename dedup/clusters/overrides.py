"""The user's pins, splits and merges, by URL number.

A later override overrules an earlier one without deleting it, so undoing the later brings the earlier back.
"""

from collections import defaultdict

from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import seen_key
from onefold.store.overrides import ON_CLUSTERS, overrides_of
from onefold.store.records import Override
from onefold.store.tables import Tables


class Overrides:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.pins: dict[int, int] = {}  # URL: the pin's serial number, since the latest wins
        self.splits: set[int] = set()
        self.merges: dict[int, list[int]] = defaultdict(list)  # those that no later split has ended
        # The latest come first, so `splits` holds just the splits that overrule the decision at hand.
        for override in reversed(overrides_of(tables, *ON_CLUSTERS)):
            first, *others = subjects = self.subjects(override)
            if override.kind == "pin":
                self.pins[first] = override.serial
            elif override.kind == "split":
                self._keep_copies_together([each for each in subjects if each not in self.splits])
                self.splits.update(subjects)
            elif all(subjects) and self.splits.isdisjoint(subjects):
                self._join(first, others[0])

    def subjects(self, override: Override) -> list[int]:
        return [self._tables.number_of(seen_key(url)) for url in override.subjects]

    def _keep_copies_together(self, numbers: list[int]) -> None:
        """The URLs of one split leave their cluster together, for as long as their texts stay equal."""
        first_with: dict[bytes, int] = {}
        for number in numbers:
            page = self._tables.pages.get(number)
            if page and holds_text(page):
                first = first_with.setdefault(observed(page).text, number)
                if first != number:
                    self._join(first, number)

    def _join(self, first: int, second: int) -> None:
        self.merges[first].append(second)
        self.merges[second].append(first)
