"""The terms by which an engine filters entries, and the profiles by which it counts them.

Several URLs may share an entry, and one of them must pass all of a query's filters. So each URL has a slot,
whose number marks its terms, and a filter is asked of one slot at a time.
"""

from collections import Counter
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import msgspec

from onefold.indexer.addresses import path_terms, site_terms, split_address
from onefold.indexer.receipts import Row

SLOTS = 32
"""The most URLs of one entry. A text that has more is indexed again for them."""
DEEPEST = 8
"""Steps of a path. Deeper pages count as this deep."""


class Flag(StrEnum):
    PRIVATE = "is:private"
    SHARED = "is:shared"  # other entries are in its group
    MIRRORED = "is:mirrored"  # its URLs are on several sites


class Profile(NamedTuple):
    """Entries with one profile count alike. Most entries of a site have the same."""

    is_shared: bool  # other entries are in its group
    type: str
    language: str
    sites: tuple[tuple[str, int], ...]  # each with its number of URLs


def in_slot(slot: int, term: str = "") -> str:
    """Without a term, the tag that says that the slot is taken."""
    return f"{slot}:{term}"


def depth_tag(depth: int) -> str:
    return f"depth:{min(depth, DEEPEST)}"


def text_tags(row: Row) -> set[str]:
    """Those that all URLs of an entry have in common."""
    return {f"type:{row.type}", f"lang:{row.language}"}


@lru_cache(maxsize=4096)
def address_tags(row: Row) -> set[str]:
    site, rest = split_address(row.url)
    return {
        *(f"site:{term}" for term in site_terms(site)),
        *(f"path:{term}" for term in path_terms(rest)),
        f"locale:{row.locale}",
        f"version:{row.version}",
    }


def profile_of(rows: list[Row], *, is_shared: bool) -> Profile:
    sites = Counter(row.site for row in rows).items()
    return Profile(is_shared, rows[0].type, rows[0].language, tuple(sorted(sites)))


def pack_profile(profile: Profile, group: int) -> tuple[str, str]:
    """Without its group, and with it if that is shared."""
    packed = msgspec.json.encode(profile).decode()
    return packed, f"{group} {packed}" if profile.is_shared else ""


@lru_cache(maxsize=2**14)
def unpack_profile(packed: str) -> Profile:
    return msgspec.json.decode(packed, type=Profile)
