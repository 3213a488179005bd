"""Lists the kinds of override: the decisions of a folder's owner, which are all stored and undone alike."""

from typing import NamedTuple

from onefold.store.records import Override, OverrideKind
from onefold.store.tables import Tables


class OverrideForm(NamedTuple):
    """The fields of one kind of override, and the sentence that describes it."""

    fields: tuple[str, ...]  # the names of its subjects, as a form gives them
    sentence: str  # what was decided, with the fields in braces
    named_by: int = 1  # So many first subjects identify it. A later override with the same ones replaces it.
    optional: int = 0  # how many of the last fields may be left out


URL_FIELDS = ("url", "other")

OVERRIDE_FORMS: dict[OverrideKind, OverrideForm] = {
    "pin": OverrideForm(("url",), "Pinned {url} as its cluster's representative."),
    "split": OverrideForm(("url", "other"), "Split {url} from its cluster.", optional=1),
    "merge": OverrideForm(("url", "other"), "Merged {url} with {other}.", named_by=2),
    "rule-off": OverrideForm(("rule",), "Switched off the rule {rule}."),
    "site": OverrideForm(("url",), "Added the site {url}."),
    "site-off": OverrideForm(("url",), "Removed the site {url}, with its pages."),
    "block": OverrideForm(("pattern",), "Blocked {pattern}."),
    "refresh": OverrideForm((), "Switched on regular refreshes.", named_by=0),
    "box": OverrideForm(("origin",), "Let the pages of {origin} show the search box."),
    "best-bet": OverrideForm(("query", "url"), "Made {url} the best bet for “{query}”."),
    "synonym": OverrideForm(("word", "same"), "Made “{word}” a synonym of “{same}”.", named_by=2),
    "accept": OverrideForm(("finding", "target"), "Accepted the finding {target}."),
    "forget": OverrideForm(("pattern",), "Forgot {pattern}."),
}

ON_CLUSTERS: tuple[OverrideKind, ...] = ("pin", "split", "merge")
"""The kinds that the duplicate detector obeys. Their subjects are known URLs."""


def overrides_of(tables: Tables, *kinds: OverrideKind) -> list[Override]:
    """The overrides of these kinds, or of all, the oldest first. It reads the whole table on each call."""
    found = (each for each in tables.overrides.values() if not kinds or each.kind in kinds)
    return sorted(found, key=lambda each: each.serial)
