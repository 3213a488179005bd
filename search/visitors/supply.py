"""Whether a search has anything to show."""

from onefold.store.tables import Tables


def has_pages(tables: Tables, *, public_only: bool) -> bool:
    if not (public_only and tables.holds_private):
        return len(tables.indexed) > 0
    clusters = (tables.clusters.get(name) for name in tables.indexed.keys())  # noqa: SIM118 - it is no dict
    return any(cluster and cluster.members[0] not in tables.pages.private for cluster in clusters)
