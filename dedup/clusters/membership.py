"""Says for each member of a cluster which evidence connects it to the representative."""

from collections import defaultdict

from onefold.dedup.clusters.gathering import Gathered
from onefold.dedup.near.texts import Overlap, TextReader, text_id
from onefold.dedup.states import canonical_of, leads_to, observed
from onefold.store.clusters import Membership
from onefold.store.reasons import FoldReason
from onefold.store.records import Page, Stage


def memberships(
    texts: TextReader, cluster: Gathered, name: str, ranked: list[int], canonicals: int
) -> dict[int, Membership]:
    """The pages are reached from the representative, breadth first: by their texts, or else by a join."""
    representative, rank = ranked[0], {number: place for place, number in enumerate(ranked)}
    copies = {number: each for each in map(list, cluster.copies) for number in each}
    joined: dict[int, list[tuple[int, FoldReason | None]]] = defaultdict(list)
    for join in cluster.joins:
        joined[join.source].append((rank[join.target], join.reason))
        joined[join.target].append((rank[join.source], join.reason))

    found, queue = {representative: Membership(name, representative)}, [representative]
    for via in queue:
        # The first page that is reached in a set of copies leads to all the others.
        by_text = [(place, None) for place in sorted(map(rank.__getitem__, copies[via]))]
        copies[via].clear()
        for place, claimed in (*by_text, *sorted(joined[via])):
            if (number := ranked[place]) not in found:
                page = cluster.pages[number]
                evidence, similarity = _evidence(texts, page, cluster.pages[via], claimed)
                if evidence == FoldReason.NEAR and canonical_of(texts.tables, page) == representative:
                    evidence = FoldReason.DECLARED
                reason = evidence if place >= canonicals else None
                found[number] = Membership(name, representative, reason, via, evidence, similarity)
                queue.append(number)
    for number, page in cluster.followers.items():
        evidence = FoldReason.PREDICTED if page.stage == Stage.PREDICTED else FoldReason.REDIRECT
        found[number] = Membership(name, representative, evidence, leads_to(page), evidence)
    return found


def equality_of(first: Page, second: Page) -> FoldReason | None:
    """Whether two pages with text have the same bytes, or else the same key."""
    if observed(first).text != observed(second).text:
        return None
    return FoldReason.CHECKSUM if observed(first).checksum == observed(second).checksum else FoldReason.TEXT


def _evidence(
    texts: TextReader, page: Page, via: Page, claimed: FoldReason | None
) -> tuple[FoldReason, float | None]:
    """With their similarity. `claimed` is None for two copies."""
    if equality := equality_of(page, via):
        return equality, 1.0
    if claimed == FoldReason.MANUAL:
        return claimed, None
    ours, theirs = (texts.tables.texts[text_id(each)] for each in (page, via))
    if not claimed and ours.token_hash == theirs.token_hash:  # There may be thousands, so neither is read.
        return FoldReason.TEXT, 1.0
    similarity = round(Overlap.of(texts.load(ours), texts.load(theirs)).similarity, 4)
    has_same_words = similarity == 1 and ours.about.subject == theirs.about.subject
    return claimed or (FoldReason.TEXT if has_same_words else FoldReason.NEAR), similarity
