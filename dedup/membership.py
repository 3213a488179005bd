"""Says for each member of a cluster which evidence ties it to the representative."""

from collections import deque

import xxhash

from onefold.dedup.gathering import Gathered, observed
from onefold.dedup.states import leads_to
from onefold.dedup.urls import seen_key
from onefold.store.records import Membership, Reason, Stage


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
        evidence = "predicted" if page.stage == Stage.PREDICTED else "redirect"
        found[number] = Membership(name, representative, evidence, leads_to(page), evidence)
    return found


def _trace(cluster: Gathered, ranked: list[int]) -> dict[int, tuple[int, Reason, float | None]]:
    """A breadth-first walk over the evidence, from the representative."""
    rank = {number: place for place, number in enumerate(ranked)}
    holders = {text: sorted(numbers, key=rank.__getitem__) for text, numbers in cluster.holders.items()}
    text_of = {number: text for text, numbers in holders.items() for number in numbers}
    steps: dict[int, tuple[int, Reason, float | None]] = {}
    queue = deque([ranked[0]])
    walked: set[bytes] = set()

    def reach(number: int, via: int, evidence: Reason, similarity: float | None) -> None:
        if number not in steps and number != ranked[0]:
            steps[number] = (via, evidence, similarity)
            queue.append(number)

    while queue:
        number = queue.popleft()
        text = text_of.get(number)
        if text is not None and text not in walked:
            walked.add(text)
            checksum = observed(cluster.pages[number]).checksum
            for holder in holders[text]:
                same_bytes = observed(cluster.pages[holder]).checksum == checksum
                reach(holder, number, "checksum" if same_bytes else "text", 1.0)
            for other, close in sorted(cluster.near.get(text, ())):
                for holder in holders[other]:
                    vouched = cluster.declared.get(holder) == ranked[0]
                    reach(holder, number, "declared" if vouched else "near", close)
        for tied, evidence, similarity in sorted(
            cluster.ties.get(number, ()), key=lambda t: (rank[t[0]], t[1])
        ):
            reach(tied, number, evidence, similarity)
    return steps
