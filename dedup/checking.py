"""Whether the stored clusters are those that the evidence gives."""

from collections.abc import Iterator

from onefold.dedup.detector import ties_of
from onefold.dedup.gathering import Gatherer
from onefold.dedup.membership import cluster_id, memberships
from onefold.dedup.near import Texts
from onefold.dedup.overrides import Overrides
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import destination, holds_text
from onefold.store.tables import Tables


def cluster_problems(tables: Tables) -> Iterator[str]:
    if waiting := len(tables.dirty) + len(tables.loose):
        yield f"{waiting} URLs are not folded yet. If no crawl is running, resume it with `onefold crawl`."
        return
    overrides = Overrides(tables)
    for number, page in tables.pages.items():
        ties = ties_of(number, page, overrides)
        if ties != tables.ties.get(number):
            yield f"{page.url} was folded on evidence that has since changed."
            return
        end = ties and destination(tables, number)
        if bool(end and holds_text(end[1])) != (number in tables.memberships):
            yield f"{page.url} is {'in a cluster but is no page' if number in tables.memberships else 'in no cluster'}."
    similarity = (tables.recall("dedup", DedupSettings) or DedupSettings()).similarity
    gatherer, members = Gatherer(Texts(tables, similarity), overrides), 0
    for name, cluster in tables.clusters.items():
        members += len(cluster.members)
        page = tables.pages[cluster.members[0]]
        gathered = gatherer.gather(cluster.members[0], page) if holds_text(page) else None
        if (
            not gathered
            or {*gathered.pages, *gathered.followers} != set(cluster.members)
            or cluster_id(gathered) != name
        ):
            yield f"The cluster of {page.url} does not follow from the evidence."
            continue
        expected = memberships(gathered, name, cluster.members[: len(gathered.pages)], cluster.canonicals)
        if any(tables.memberships.get(number) != membership for number, membership in expected.items()):
            yield f"The members of the cluster of {page.url} are recorded wrongly."
    if members != len(tables.memberships):
        yield f"The clusters have {members} members, and {len(tables.memberships)} URLs say that they are one."
