"""Declares the `[archive]` table of the configuration."""

from typing import Literal

from msgspec import Struct


class ArchiveSettings(Struct, frozen=True, forbid_unknown_fields=True):
    media_types: Literal["all", "non-text"] = "all"  # which repeated payloads become revisits
    within_crawl: bool = True  # Whether a repeat within the exported crawl becomes a revisit too.
