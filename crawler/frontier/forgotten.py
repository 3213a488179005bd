"""Matches the URLs that the owner has had erased, and that nothing may bring back."""

from collections.abc import Iterable

from onefold.dedup.urls.keys import seen_key
from onefold.dedup.urls.patterns import Patterns
from onefold.store.overrides import overrides_of
from onefold.store.tables import Tables


def exactly(url: str) -> str:
    """The pattern for one URL. On its own, a URL would match all that begin like it."""
    return f"^{url}$"


class Forgotten:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._keys, others = set[str](), []
        for pattern in patterns:
            if pattern.startswith(("^http://", "^https://")) and pattern.endswith("$"):
                self._keys.add(seen_key(pattern[1:-1]))
            else:
                others.append(pattern)
        self._patterns = Patterns(others)

    @classmethod
    def of(cls, tables: Tables) -> "Forgotten":
        """The folder's forgotten URLs.

        An override's first subject is what was typed, and the rest are patterns.
        """
        return cls(pattern for each in overrides_of(tables, "forget") for pattern in each.subjects[1:])

    def __bool__(self) -> bool:
        return bool(self._keys or self._patterns)

    def __contains__(self, url: str) -> bool:
        is_named = bool(self._keys) and seen_key(url) in self._keys
        return is_named or (bool(self._patterns) and self._patterns.matches(url))
