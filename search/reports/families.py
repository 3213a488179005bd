"""Lists families: pages that are alike and not the same, each with what sets it apart."""

from collections.abc import Iterator

from msgspec import Struct

from onefold.dedup.urls.keys import host_of
from onefold.search.reports.urls import host_test, title_of
from onefold.store.clusters import Family, FamilyMember
from onefold.store.tables import Tables

_LONGEST_ID = 64


class VariantRow(Struct):
    url: str  # its cluster's representative
    title: str | None
    difference: str
    editions: list[str]  # the versions that it holds, or its year or date; empty if it is no edition
    similarity: float  # to the family's first member, as estimated
    cluster: str
    duplicate_count: int


class FamilyRow(Struct):
    family: str
    title: str | None  # of its first member
    size: int
    variants: list[VariantRow]  # the current edition first, or else the one that would represent the others


def family_names(tables: Tables, host: str | None = None, min_size: int = 2) -> list[str]:
    """The ids of the families with a variant on the host, the largest first."""
    is_on_host = host_test(host) if host else None

    def is_wanted(family: Family) -> bool:
        hosts = (host_of(tables.pages[first_of(tables, each)].url) for each in family.members)
        return len(family.members) >= min_size and (not is_on_host or any(map(is_on_host, hosts)))

    sized = ((-len(family.members), name) for name, family in tables.families.items() if is_wanted(family))
    return [name for _, name in sorted(sized)]


def family_rows(
    tables: Tables, host: str | None = None, min_size: int = 2, limit: int | None = None
) -> Iterator[FamilyRow]:
    return (family_row(tables, name) for name in family_names(tables, host, min_size)[:limit])


def family_list(
    tables: Tables, host: str | None, min_size: int, window: slice, variants: int | None
) -> tuple[list[FamilyRow], int]:
    """The families in the window, each with up to `variants` members, and how many there are in all."""
    names = family_names(tables, host, min_size)
    return [family_row(tables, name, slice(variants)) for name in names[window]], len(names)


def is_family(tables: Tables, typed: str) -> bool:
    return typed.isalnum() and len(typed) <= _LONGEST_ID and typed in tables.families


def family_row(tables: Tables, name: str, window: slice = slice(None)) -> FamilyRow:
    """One family, with only the variants in the window."""
    members = tables.families[name].members
    title = title_of(tables.pages[first_of(tables, members[0])])
    return FamilyRow(name, title, len(members), [_variant_row(tables, each) for each in members[window]])


def first_of(tables: Tables, variant: FamilyMember) -> int:
    """The number of the URL that represents a variant."""
    return tables.clusters[variant.cluster].members[0]


def _variant_row(tables: Tables, variant: FamilyMember) -> VariantRow:
    first, *duplicates = tables.clusters[variant.cluster].members
    page = tables.pages[first]
    return VariantRow(
        url=page.url,
        title=title_of(page),
        difference=variant.difference,
        editions=variant.editions,
        similarity=round(variant.similarity, 4),
        cluster=variant.cluster,
        duplicate_count=len(duplicates),
    )
