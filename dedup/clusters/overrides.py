"""The user's pins, splits and merges, by URL number."""

from collections import defaultdict

from onefold.dedup.urls.keys import seen_key
from onefold.store.tables import Tables


class Overrides:
    def __init__(self, tables: Tables) -> None:
        self.pins: dict[int, int] = {}  # with each one's serial: in one cluster the latest wins
        self.splits: set[int] = set()
        self.merges: dict[int, list[int]] = defaultdict(list)
        for override in tables.overrides.values():
            if override.kind == "rule-off":
                continue
            first, *others = (tables.number_of(seen_key(url)) for url in override.subjects)
            if override.kind == "pin":
                self.pins[first] = override.serial
            elif override.kind == "split":
                self.splits.add(first)
            else:
                self.merges[first].append(others[0])
                self.merges[others[0]].append(first)
