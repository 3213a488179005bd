"""Onefold: crawl a seed list, fold its duplicates and search what is left."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Change",
    "ClusterRow",
    "Exported",
    "FamilyRow",
    "Finding",
    "Fix",
    "Hit",
    "Onefold",
    "OnefoldError",
    "OverrideRow",
    "PageText",
    "Pair",
    "Progress",
    "Results",
    "Stats",
    "Successor",
    "UrlRow",
    "UsageError",
    "Why",
]

if TYPE_CHECKING:
    from onefold.api import Onefold
    from onefold.export.feed import Exported
    from onefold.export.pages import PageText
    from onefold.search.reports.audit.duplicates import Fix
    from onefold.search.reports.audit.findings import Finding
    from onefold.search.reports.clusters import ClusterRow
    from onefold.search.reports.families import FamilyRow
    from onefold.search.reports.fixes.relaunch import Successor
    from onefold.search.reports.history.changes import Change
    from onefold.search.reports.overrides import OverrideRow
    from onefold.search.reports.pair import Pair
    from onefold.search.reports.stats import Stats
    from onefold.search.reports.urls import UrlRow
    from onefold.search.reports.why import Why
    from onefold.search.results import Hit, Results
    from onefold.store.errors import OnefoldError, UsageError
    from onefold.store.progress import Progress
else:
    # Every worker and every command imports this package, so the API is loaded only when it is named.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'onefold' has no attribute {name!r}")
        return getattr(import_module("onefold.api"), name)

    def __dir__() -> list[str]:
        return __all__
