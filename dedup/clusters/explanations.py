"""A URL's three IDs, and what chose its cluster's representative."""

from msgspec import Struct

from onefold.dedup.clusters.gathering import gather
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.texts import Texts
from onefold.dedup.rules.trust import predictive_url
from onefold.dedup.score.representative import Claim, Selector
from onefold.dedup.settings import settings_of
from onefold.dedup.states import holds_text, redirect_chain
from onefold.dedup.urls.keys import seen_key
from onefold.store.tables import Tables, digest_key

_ID_DIGITS = 16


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
    """What put the representative ahead of each member: the name of a field of their `Claim`.

    One that is no rival, such as a redirect or the representative, has the runner-up's entry. That is
    "alone" if there is none, and "pending" while a crawl has evidence left to fold.
    """
    members = tables.clusters[cluster_id].members
    settings, overrides = settings_of(tables), Overrides(tables)
    first, page = members[0], tables.pages[members[0]]
    if first in overrides.pins:
        return dict.fromkeys(members, "pin")
    if len(members) == 1:
        return {first: "alone"}
    if len(tables.dirty) or not holds_text(page):
        return dict.fromkeys(members, "pending")
    gathered = gather(Texts(tables, settings.similarity), overrides, first, page)
    claims = Selector(tables, settings, overrides.pins).claims(gathered)
    best = claims.pop(first)
    if not claims or (runner_up := min(claims.values())) < best:
        return dict.fromkeys(members, "pending" if claims else "alone")
    return {number: _first_difference(best, claims.get(number, runner_up)) for number in members}


def _first_difference(best: Claim, rival: Claim) -> str:
    return next(name for name in best._fields if getattr(best, name) != getattr(rival, name))
