"""The kinds of decision that a folder's owner can make. All are stored, listed and undone alike."""

from typing import NamedTuple

from onefold.store.records import Override, OverrideKind
from onefold.store.tables import Tables


class Kind(NamedTuple):
    fields: tuple[str, ...]  # the names of its subjects, as a form gives them
    sentence: str  # what was decided, with the fields in braces
    named_by: int = 1  # how many subjects identify it: a second decision with the same ones replaces it
    optional: int = 0  # how many of the last fields may be left out


URL_FIELDS = ("url", "other")

KINDS: dict[OverrideKind, Kind] = {
    "pin": Kind(("url",), "Pinned {url} as its cluster's representative."),
    "split": Kind(("url", "other"), "Split {url} from its cluster.", optional=1),
    "merge": Kind(("url", "other"), "Merged {url} with {other}.", named_by=2),
    "rule-off": Kind(("rule",), "Switched off the rule {rule}."),
    "site": Kind(("url",), "Added the site {url}."),
    "site-off": Kind(("url",), "Removed the site {url}, with its pages."),
    "block": Kind(("pattern",), "Blocked {pattern}."),
    "refresh": Kind((), "Switched on regular refreshes.", named_by=0),
    "box": Kind(("origin",), "Let the pages of {origin} show the search box."),
    "best-bet": Kind(("query", "url"), "Made {url} the best bet for “{query}”."),
    "synonym": Kind(("word", "same"), "Made “{word}” a synonym of “{same}”.", named_by=2),
    "accept": Kind(("finding", "target"), "Accepted the finding {target}."),
    "forget": Kind(("pattern",), "Forgot {pattern}."),
}

ON_CLUSTERS: tuple[OverrideKind, ...] = ("pin", "split", "merge")
"""The kinds that the duplicate detector obeys. Their subjects are known URLs."""


def overrides_of(tables: Tables, *kinds: OverrideKind) -> list[Override]:
    """The decisions of these kinds, or else of all, the oldest first. It reads them all, so call it once."""
    found = (each for each in tables.overrides.values() if not kinds or each.kind in kinds)
    return sorted(found, key=lambda each: each.serial)
