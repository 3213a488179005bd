"""Lists the clusters of two or more URLs, and shows one cluster with its evidence."""

from collections.abc import Iterator
from itertools import islice, takewhile

from msgspec import Struct

from onefold.dedup.clusters.explanations import choice, evidence
from onefold.dedup.urls.keys import host_of
from onefold.search.reports.evidence import Hop, Score, hops_from, score_of, scorer_of
from onefold.search.reports.urls import host_test, rounded, status_of, title_of, url_of
from onefold.search.reports.wording import FOLDED
from onefold.store.clusters import ClusterSummary
from onefold.store.errors import UsageError
from onefold.store.reasons import UrlState
from onefold.store.tables import Tables

REASONS = tuple(FOLDED)
_LONGEST_ID = 64


class ClusterFilter(Struct, frozen=True):
    host: str | None = None
    reason: str | None = None
    min_size: int = 2


class DuplicateRow(Struct):
    url: str
    reason: str | None
    similarity: float | None


class ClusterRow(Struct):
    cluster: str
    canonical: str
    title: str | None
    size: int
    hosts: list[str]
    reasons: list[str]
    duplicates: list[DuplicateRow]  # every member but the representative, best first


class ClusterList(Struct):
    total: int
    offset: int
    clusters: list[ClusterRow]


class MemberRow(Struct):
    url: str
    rank: int  # 1 is the representative
    state: str  # canonical or duplicate
    reason: str | None  # what ties it to `via`; None for the representative
    via: str | None
    similarity: float | None
    title: str | None
    status: int | None
    score: Score | None
    redirect_chain: list[Hop]


class ClusterDetail(Struct):
    cluster: str
    size: int
    hosts: list[str]
    reasons: dict[str, int]  # members by reason
    chosen_by: str  # a key of CHOSEN_BY
    chosen_because: str | None  # the evidence for that
    representative: MemberRow
    offset: int
    members: list[MemberRow]  # one page of them; the first page starts with the representative
    family: str | None


def cluster_rows(
    tables: Tables, wanted: ClusterFilter, *, limit: int | None = None, duplicates: int | None = None
) -> Iterator[ClusterRow]:
    """Largest first, each with up to `duplicates` of its duplicates."""
    return (_row(tables, summary, duplicates) for summary in islice(_summaries(tables, wanted), limit))


def cluster_list(
    tables: Tables, wanted: ClusterFilter, *, limit: int = 50, offset: int = 0, duplicates: int | None = 5
) -> ClusterList:
    """One page of `cluster_rows`, and how many there are in all."""
    rows, total = [], 0
    for total, summary in enumerate(_summaries(tables, wanted), 1):
        if offset < total <= offset + limit:
            rows.append(_row(tables, summary, duplicates))
    return ClusterList(total, offset, rows)


def cluster_detail(tables: Tables, cluster: str, *, limit: int = 50, offset: int = 0) -> ClusterDetail | None:
    """One cluster with a page of its members, or None if there is no such cluster."""
    found = tables.clusters.get(cluster) if cluster.isalnum() and len(cluster) <= _LONGEST_ID else None
    if found is None:
        return None
    scorer = scorer_of(tables)

    def member(rank: int, number: int) -> MemberRow:
        page, membership = tables.pages[number], tables.memberships[number]
        return MemberRow(
            url=page.url,
            rank=rank,
            state=UrlState.DUPLICATE if membership.reason else UrlState.CANONICAL,
            reason=membership.reason or membership.evidence,
            via=url_of(tables, membership.via),
            similarity=rounded(membership.similarity),
            title=title_of(page),
            status=status_of(tables, page),
            score=score_of(scorer, number, page),
            redirect_chain=hops_from(tables, number, page),
        )

    reasons: dict[str, int] = {}
    hosts = set()
    for number in found.members:
        membership = tables.memberships[number]
        if reason := membership.reason or membership.evidence:
            reasons[reason] = reasons.get(reason, 0) + 1
        hosts.add(host_of(tables.pages[number].url))
    shown = enumerate(found.members[offset : offset + limit], offset + 1)
    return ClusterDetail(
        cluster=cluster,
        size=len(found.members),
        hosts=sorted(hosts),
        reasons=reasons,
        chosen_by=choice(tables, cluster),
        chosen_because=evidence(tables, cluster) or None,
        representative=member(1, found.members[0]),
        offset=offset,
        members=[member(rank, number) for rank, number in shown],
        family=found.family or None,
    )


def duplicates_among(tables: Tables, members: list[int]) -> list[DuplicateRow]:
    memberships = ((tables.pages[number].url, tables.memberships[number]) for number in members)
    return [
        DuplicateRow(url, each.reason or each.evidence, rounded(each.similarity)) for url, each in memberships
    ]


def _summaries(tables: Tables, wanted: ClusterFilter) -> Iterator[ClusterSummary]:
    if wanted.reason and wanted.reason not in REASONS:
        raise UsageError(f"There is no reason {wanted.reason!r}. Choose from {', '.join(REASONS)}.")
    is_on_host = host_test(wanted.host) if wanted.host else None
    return (
        summary
        for summary in takewhile(
            lambda summary: summary.size >= wanted.min_size, tables.clusters_by_size.values()
        )
        if (not wanted.reason or wanted.reason in summary.reasons)
        and (not is_on_host or any(map(is_on_host, summary.hosts)))
    )


def _row(tables: Tables, summary: ClusterSummary, duplicates: int | None) -> ClusterRow:
    first, *others = tables.clusters[summary.cluster].members
    page = tables.pages[first]
    return ClusterRow(
        cluster=summary.cluster,
        canonical=page.url,
        title=title_of(page),
        size=summary.size,
        hosts=summary.hosts,
        reasons=list(summary.reasons),
        duplicates=duplicates_among(tables, others[:duplicates]),
    )
