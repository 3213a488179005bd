"""The user's pins, splits and merges, by URL number.

One never deletes another. A later one only overrules an earlier one, which holds again once that is undone.
"""

from collections import defaultdict

from onefold.dedup.urls.keys import seen_key
from onefold.store.records import Override
from onefold.store.tables import Tables


class Overrides:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.pins: dict[int, int] = {}  # with each one's serial: in one cluster the latest wins
        self.splits: set[int] = set()
        self.merges: dict[int, list[int]] = defaultdict(list)  # those that no later split has ended
        self._last_split: dict[int, int] = {}
        self._last_merged: dict[int, int] = {}
        made = (each for each in tables.overrides.values() if each.kind != "rule-off")
        for override in sorted(made, key=lambda each: -each.serial):
            first, *others = self.subjects(override)
            if override.kind == "pin":
                self.pins[first] = override.serial
            elif override.kind == "split":
                self.splits.add(first)
                self._last_split[first] = override.serial
            else:
                for ours, theirs in ((first, others[0]), (others[0], first)):
                    self._last_merged.setdefault(ours, override.serial)
                    if not self.is_overruled(override):
                        self.merges[ours].append(theirs)

    def subjects(self, override: Override) -> list[int]:
        return [self._tables.number_of(seen_key(url)) for url in override.subjects]

    def is_overruled(self, override: Override) -> bool:
        """Whether a later override says otherwise."""
        if override.kind == "rule-off":
            return False
        subjects = self.subjects(override)
        if override.kind == "pin":
            rivals = [self.pins[other] for other in self._pins_beside(subjects[0])]
        else:
            opposed = self._last_split if override.kind == "merge" else self._last_merged
            rivals = [opposed.get(subject, 0) for subject in subjects]
        return any(serial > override.serial for serial in rivals)

    def _pins_beside(self, number: int) -> set[int]:
        membership = self._tables.memberships.get(number)
        members = self._tables.clusters[membership.cluster].members if membership else []
        return (self.pins.keys() & members) - {number}
