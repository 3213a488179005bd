"""Says for each member of a cluster which evidence ties it to the representative."""

from collections import deque
from collections.abc import Iterator

import xxhash

from onefold.dedup.clusters.gathering import Gathered, Tie
from onefold.dedup.states import leads_to, observed
from onefold.dedup.urls.keys import host_of, seen_key
from onefold.store.clusters import ClusterSummary, Membership
from onefold.store.reasons import FoldReason
from onefold.store.records import Stage


def cluster_id(cluster: Gathered) -> str:
    """Depends on neither the order of arrival nor the choice of representative."""
    return min(xxhash.xxh3_64_hexdigest(seen_key(page.url).encode()) for page in cluster.pages.values())


def memberships(cluster: Gathered, name: str, ranked: list[int], canonicals: int) -> dict[int, Membership]:
    representative = ranked[0]
    found = {representative: Membership(name, representative)}
    if len(ranked) > 1:
        indexed = set(ranked[:canonicals])
        for number, (via, evidence, similarity) in _trace(cluster, ranked).items():
            reason = None if number in indexed else evidence
            found[number] = Membership(name, representative, reason, via, evidence, similarity)
    for number, page in cluster.followers.items():
        evidence = FoldReason.PREDICTED if page.stage == Stage.PREDICTED else FoldReason.REDIRECT
        found[number] = Membership(name, representative, evidence, leads_to(page), evidence)
    return found


def summarise(cluster: Gathered, name: str, places: dict[int, Membership]) -> ClusterSummary:
    hosts = {host_of(page.url) for page in (cluster.pages | cluster.followers).values()}
    reasons = {place.evidence for place in places.values() if place.evidence}
    return ClusterSummary(name, len(places), sorted(hosts), sorted(reasons))


def listing_key(name: str, size: int) -> bytes:
    """A cluster's key in the list of those with two members or more, which puts the largest first."""
    return (0xFFFFFFFF - size).to_bytes(4) + bytes.fromhex(name)


def _trace(cluster: Gathered, ranked: list[int]) -> dict[int, Tie]:
    """Each page's tie towards the representative, by a breadth-first walk over the evidence from there."""
    representative = ranked[0]
    rank = {number: place for place, number in enumerate(ranked)}
    holders = {text: sorted(numbers, key=rank.__getitem__) for text, numbers in cluster.holders.items()}
    text_of = {number: text for text, numbers in holders.items() for number in numbers}
    walked: set[bytes] = set()

    def ties_by_text(number: int, text: bytes) -> Iterator[Tie]:
        checksum = observed(cluster.pages[number]).checksum
        for holder in holders[text]:
            same_bytes = observed(cluster.pages[holder]).checksum == checksum
            yield Tie(holder, FoldReason.CHECKSUM if same_bytes else FoldReason.TEXT, 1.0)
        for other, reason, similarity in sorted(cluster.copies.get(text, ())):
            for holder in holders[other]:
                is_vouched = reason == FoldReason.NEAR and cluster.declared.get(holder) == representative
                yield Tie(holder, FoldReason.DECLARED if is_vouched else reason, similarity)

    def ties_of(number: int) -> Iterator[Tie]:
        text = text_of.get(number)
        if text is not None and text not in walked:
            walked.add(text)
            yield from ties_by_text(number, text)
        yield from sorted(cluster.ties.get(number, ()), key=lambda tie: (rank[tie.other], tie.evidence))

    steps: dict[int, Tie] = {}
    queue = deque([representative])
    while queue:
        number = queue.popleft()
        for other, evidence, similarity in ties_of(number):
            if other not in steps and other != representative:
                steps[other] = Tie(number, evidence, similarity)
                queue.append(other)
    return steps
