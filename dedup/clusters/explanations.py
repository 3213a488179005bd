"""A URL's three IDs, and what chose its cluster's representative."""

from msgspec import Struct

from onefold.dedup.clusters.deriving import Deriver
from onefold.dedup.rules.groups import predictive_url
from onefold.dedup.score.originals import votes_against
from onefold.dedup.score.quality import Scorer
from onefold.dedup.score.representative import Rank
from onefold.dedup.settings import settings_of
from onefold.dedup.states import holds_text, redirect_chain
from onefold.dedup.urls.clues import language_of
from onefold.dedup.urls.keys import seen_key
from onefold.store.tables import Tables, digest_key

_ID_DIGITS = 16
_DECIDED = {
    "prefer": "It matches an earlier pattern of dedup.prefer than {rival} does.",
    "declared": "Another member names it as canonical, and none ends up naming {rival}.",
    "view": "The address of {rival} names a view: comments, a print view or another order.",
    "version": "{rival} is an earlier version or edition.",
    "language": "The address of {rival} names the language “{named}”, and its text is in “{written}”.",
    "address": "{rival} only adds a file name or a parameter to another member's address.",
    "length": "It ties with {rival} in all else, and its address is shorter.",
    "url": "It ties with {rival} in all else, and comes first in the alphabet.",
}


class Identities(Struct, frozen=True):
    checksum: str | None  # shared by URLs with the same bytes
    target: str | None  # with one final target; None in a loop
    predictive: str  # with one twin under the URL rules


def identities(tables: Tables, number: int) -> Identities:
    seen = tables.pages[number].seen
    if seen is None:
        return Identities(None, None, _predictive_id(tables, number))
    *hops, target = redirect_chain(tables, number)
    return Identities(
        checksum=seen.checksum.hex()[:_ID_DIGITS] or None,
        target=None if target in hops else _id_of(tables.pages[target].url),
        predictive=_predictive_id(tables, number),
    )


def _predictive_id(tables: Tables, number: int) -> str:
    """A copy that was fetched to test a rule has no twin, and shares the ID of those that do."""
    twins = [number]
    while (twin := tables.pages[twins[-1]].twin) and twin not in twins:
        twins.append(twin)
    return _id_of(predictive_url(tables.pages[twins[-1]].url, tables.rules.values()))


def _id_of(url: str) -> str:
    return digest_key(seen_key(url)).hex()[:_ID_DIGITS]


def choice(tables: Tables, cluster_id: str) -> str:
    """What put a cluster's representative ahead of the runner-up."""
    return choices(tables, cluster_id)[tables.clusters[cluster_id].members[0]]


def choices(tables: Tables, cluster_id: str) -> dict[int, str]:
    """What put the representative ahead of each member: the name of a field of `Rank`.

    One that is no rival, such as a redirect or the representative, has the runner-up's entry. That is
    "alone" if there is none, and "pending" while a crawl has evidence left to fold.
    """
    members = tables.clusters[cluster_id].members
    deriver, first = Deriver(tables, settings_of(tables)), members[0]
    if first in deriver.overrides.pins:
        return dict.fromkeys(members, "pin")
    if len(members) == 1:
        return {first: "alone"}
    if len(tables.dirty) or not holds_text(tables.pages[first]):
        return dict.fromkeys(members, "pending")
    ranks = deriver.ranks({number: tables.pages[number] for number in members})
    best = ranks.pop(first)
    if not ranks or (runner_up := min(ranks.values())) < best:
        return dict.fromkeys(members, "pending" if ranks else "alone")
    return {number: _first_difference(best, ranks.get(number, runner_up)) for number in members}


def evidence(tables: Tables, cluster_id: str) -> str:
    """A sentence with what decided between the representative and the runner-up; empty if nothing had to."""
    decided = choice(tables, cluster_id)
    if decided in ("alone", "pending"):
        return ""
    if decided == "pin":
        return "You pinned it."
    best, second = tables.clusters[cluster_id].members[:2]
    page, rival = tables.pages[best], tables.pages[second]
    if decided == "original":
        pages = {number: tables.pages[number] for number in tables.clusters[cluster_id].members}
        reasons = "; ".join(votes_against(tables, pages, second))
        return f"The site of {rival.url} holds a copy. The original {reasons}."
    if decided == "score":
        scorer = Scorer(tables, settings_of(tables))
        ours, theirs = scorer.shares(best, page), scorer.shares(second, rival)
        signal = max(ours, key=lambda name: ours[name] - theirs[name])
        return (
            f"It scores {sum(ours.values()):.2f} against {sum(theirs.values()):.2f} for {rival.url}, "
            f"and leads most in `{signal}`: {ours[signal]:.2f} against {theirs[signal]:.2f}."
        )
    document = tables.document_of(rival)
    languages = {"named": language_of(rival.url), "written": document.language if document else ""}
    return _DECIDED[decided].format(rival=rival.url, **languages)


def _first_difference(best: Rank, rival: Rank) -> str:
    return next(name for name in best._fields if getattr(best, name) != getattr(rival, name))
