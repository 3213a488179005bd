"""The terms by which an engine filters entries, and the key by which it counts them.

Several URLs may share an entry, and one and the same URL must pass all of a query's filters. So the terms of
each URL begin with its ordinal in the entry, and the filters are asked of one ordinal at a time.
"""

from collections import Counter
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import msgspec

from onefold.indexer.addresses import path_terms, site_terms, split_address
from onefold.indexer.records import IndexedMember
from onefold.indexer.words import words_of

URLS_PER_ENTRY = 32
"""A text that has more is indexed again for them."""
DEEPEST = 8
"""Steps of a path. Deeper pages count as this deep."""


class Flag(StrEnum):
    PRIVATE = "is:private"
    SHARED = "is:shared"  # Other entries are in its group.
    MIRRORED = "is:mirrored"  # Its URLs are on several sites.


class FacetKey(NamedTuple):
    """All that totals and facets need to know of an entry. Most entries of a site have the same."""

    is_shared: bool  # Other entries are in its group.
    type: str
    language: str
    sites: tuple[tuple[str, int], ...]  # each with its number of URLs

    @classmethod
    def of(cls, members: list[IndexedMember], *, is_shared: bool) -> "FacetKey":
        sites = Counter(each.site for each in members).items()
        return cls(is_shared, members[0].type, members[0].language, tuple(sorted(sites)))

    def pack(self) -> str:
        return msgspec.json.encode(self).decode()


@lru_cache(maxsize=2**14)
def unpack_facet_key(packed: str) -> FacetKey:
    return msgspec.json.decode(packed, type=FacetKey)


def of_url(ordinal: int, term: str = "") -> str:
    """Without a term, the tag that says that the entry has a URL with that ordinal."""
    return f"{ordinal}:{term}"


def entry_tags(members: list[IndexedMember]) -> str:
    depth = split_address(members[0].url)[1].rstrip("/").count("/")
    own = (of_url(at, tag) for at, member in enumerate(members) for tag in ("", *address_tags(member)))
    return " ".join([*text_tags(members[0]), f"depth:{min(depth, DEEPEST)}", *own])


def text_tags(member: IndexedMember) -> set[str]:
    """Those that all URLs of an entry have in common."""
    return {f"type:{member.type}", f"lang:{member.language}"}


@lru_cache(maxsize=4096)
def address_tags(member: IndexedMember) -> set[str]:
    site, rest = split_address(member.url)
    return {
        *(f"site:{term}" for term in site_terms(site)),
        *(f"path:{term}" for term in path_terms(rest)),
        f"locale:{member.locale}",
        f"version:{member.version}",
    }


def url_words(member: IndexedMember) -> list[str]:
    return words_of("".join(split_address(member.url)))
