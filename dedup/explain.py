"""Why a page stands where it does, and why two pages are together or apart."""

from msgspec import Struct

from onefold.dedup.gathering import Gatherer, observed
from onefold.dedup.near import Texts
from onefold.dedup.overrides import Overrides
from onefold.dedup.representative import Selector
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import destination, holds_text, redirect_chain, state_of
from onefold.dedup.urls import seen_key
from onefold.dedup.verdicts import MIN_WORDS, Body, Obstacle, Overlap, describe, judge
from onefold.store.records import Page, Reason, Text
from onefold.store.tables import Tables, digest_key

CONTAINED = 0.8

_JOINED: dict[Reason, str] = {
    "checksum": "They have the same bytes.",
    "text": "They have the same main text.",
    "near": "They have nearly the same main text, about the same subject.",
    "redirect": "A redirect leads from one to the other, or to a copy of it.",
    "declared": "rel=canonical ties them, and their content agrees.",
    "predicted": "A URL rule says that they are one page, so one of them was not fetched.",
    "manual": "You merged them.",
}
_WEAKEST_FIRST: tuple[Reason, ...] = (
    "manual",
    "predicted",
    "redirect",
    "declared",
    "near",
    "text",
    "checksum",
)
_APART: dict[Obstacle, str] = {
    "overlap": "Their main texts overlap by {similarity:.0%}, and folding takes {threshold:.0%}.",
    "heading": "They are on one site under different main headings, so they are different pages.",
    "subject": "The words that tell their headings or titles apart also tell their texts apart.",
    "namesake": "They are namesakes: each text gives the full name in its own URL, and not the other's.",
    "short": f"A text of fewer than {MIN_WORDS} words folds only with the very same text.",
    "repetitive": "Their texts repeat themselves too much for overlap to mean anything.",
    "pagination": "They are different pages of one paginated list.",
}


class Identities(Struct, frozen=True):
    checksum: str | None
    target: str | None
    predictive: str | None


class Comparison(Struct, frozen=True):
    together: bool
    rule: str
    explanation: str
    similarity: float | None = None
    a_in_b: float | None = None
    b_in_a: float | None = None
    simhash_distance: int | None = None


def identities(tables: Tables, number: int) -> Identities:
    """Shared by URLs with the same bytes, with one final target, and with one twin."""

    def name(url: int) -> str:
        return digest_key(seen_key(tables.pages[url].url)).hex()[:16]

    page = tables.pages[number]
    chain = redirect_chain(tables, number)
    twins = [number]
    while (twin := tables.pages[twins[-1]].twin) and twin not in twins:
        twins.append(twin)
    return Identities(
        checksum=page.seen.checksum.hex()[:16] or None if page.seen else None,
        target=name(chain[-1]) if page.seen and chain[-1] not in chain[:-1] else None,
        predictive=name(twins[-1]),
    )


def _settings(tables: Tables) -> DedupSettings:
    return tables.recall("dedup", DedupSettings) or DedupSettings()


def choice(tables: Tables, cluster_id: str) -> str:
    """What put a cluster's representative ahead of the runner-up: pin, prefer, declared or score."""
    first, *others = tables.clusters[cluster_id].members
    settings, overrides, page = _settings(tables), Overrides(tables), tables.pages[first]
    if first in overrides.pins:
        return "pin"
    # While a crawl has evidence left to fold, the cluster cannot be gathered as it was.
    if not others or len(tables.dirty) or not holds_text(page):
        return "score"
    gathered = Gatherer(Texts(tables, settings.similarity), overrides).gather(first, page)
    best, *rest = sorted(Selector(tables, settings, overrides).claims(gathered).values())
    if rest and best.prefer != rest[0].prefer:
        return "prefer"
    return "declared" if rest and best.declared != rest[0].declared else "score"


def compare(tables: Tables, a: int, b: int) -> Comparison:
    """A redirect or a predicted URL is compared by the page that it leads to."""
    places = [tables.memberships.get(number) for number in (a, b)]
    together = bool(places[0] and places[1] and places[0].cluster == places[1].cluster)
    ends = [destination(tables, number) or (number, tables.pages[number]) for number in (a, b)]
    first, second = (page for _, page in ends)
    documents = [tables.document_of(page) for page in (first, second)]
    if documents[0] is None or documents[1] is None:
        return Comparison(together, *(_joined(tables, a, b) if together else _without_text(tables, a, b)))

    threshold = _settings(tables).similarity
    bodies = Body(documents[0]), Body(documents[1])
    overlap = Overlap.of(*bodies)
    same = observed(first).text == observed(second).text
    similarity = 1.0 if same else overlap.similarity
    shares = [1.0 if same else overlap.shared / (size or 1) for size in (overlap.first, overlap.second)]
    if together:
        rule, explanation = _joined(tables, a, b)
    elif not all(places):
        rule, explanation = _without_text(tables, a, b)
    elif not Overrides(tables).splits.isdisjoint(number for number, _ in ends):
        rule, explanation = "manual", "You split one of them from its cluster."
    else:
        obstacle = judge(_describe(tables, first), _describe(tables, second), bodies, threshold).obstacle
        rule, explanation = _apart(obstacle, similarity, shares, threshold)
    return Comparison(
        together, rule, explanation, round(similarity, 4), round(shares[0], 4), round(shares[1], 4),
        _simhash_distance(tables, first, second),
    )  # fmt: skip


def _simhash_distance(tables: Tables, first: Page, second: Page) -> int:
    ours, theirs = (tables.fingerprints[observed(page).text].simhash for page in (first, second))
    return (ours ^ theirs).bit_count()


def _describe(tables: Tables, page: Page) -> Text:
    seen = observed(page)
    return tables.texts.get(seen.text) or describe([page], tables.fingerprints[seen.text].heading)


def _apart(
    obstacle: Obstacle | None, similarity: float, shares: list[float], threshold: float
) -> tuple[str, str]:
    if obstacle is None:
        return "anchor", (
            "They are alike, but each belongs with another page, and joining them would chain pages "
            "that are not alike, or put two subjects of one site together."
        )
    if obstacle == "overlap" and max(shares) >= CONTAINED and min(shares) < threshold:
        inner, outer = ("first", "second") if shares[0] > shares[1] else ("second", "first")
        return "contained", (
            f"The {outer} page contains {max(shares):.0%} of the {inner}, but holds more besides: "
            f"they overlap by {similarity:.0%}, and folding takes {threshold:.0%}."
        )
    return obstacle, _APART[obstacle].format(similarity=similarity, threshold=threshold)


def _joined(tables: Tables, a: int, b: int) -> tuple[str, str]:
    if a == b:
        return "same-url", "They are one URL."
    ours, theirs = (tables.pages[number] for number in (a, b))
    if holds_text(ours) and holds_text(theirs) and observed(ours).text == observed(theirs).text:
        reason: Reason = "checksum" if observed(ours).checksum == observed(theirs).checksum else "text"
    else:
        # The weakest evidence on the way from one to the other is what holds them together.
        steps = _steps(tables, a).items() ^ _steps(tables, b).items()
        reason = min((evidence for _, evidence in steps), key=_WEAKEST_FIRST.index)
    return reason, _JOINED[reason]


def _steps(tables: Tables, number: int) -> dict[int, Reason]:
    steps = {}
    while (membership := tables.memberships[number]).evidence:
        steps[number], number = membership.evidence, membership.via
    return steps


def _without_text(tables: Tables, a: int, b: int) -> tuple[str, str]:
    for number in (a, b):
        page = tables.pages[number]
        state, reason = state_of(tables, number, page)
        if state not in ("canonical", "duplicate"):
            return state, f"{page.url} is {state}{f' ({reason})' if reason else ''}, so it is in no cluster."
    return "checksum", "A file without text folds only with the very same bytes."
