"""Editions: the members of a family that state one document at different times."""

from typing import NamedTuple

from onefold.dedup.states import family_of
from onefold.store.tables import Tables


class Edition(NamedTuple):
    cluster: str
    number: int  # of its representative
    labels: tuple[str, ...]  # the versions that it holds, the most current first; or its year; or its date


def editions(tables: Tables, number: int) -> list[Edition]:
    """All editions of a page, its own among them, the current one first. Empty if it has no other."""
    found = family_of(tables, number)
    dated = [member for member in found[1].members if member.editions] if found else []
    if all(member.cluster != tables.memberships[number].cluster for member in dated):
        return []
    return [
        Edition(each.cluster, tables.clusters[each.cluster].members[0], tuple(each.editions))
        for each in dated
    ]
