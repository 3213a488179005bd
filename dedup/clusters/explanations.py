"""A URL's three IDs, and what chose its cluster's representative."""

from msgspec import Struct

from onefold.dedup.clusters.gathering import gather
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.near.texts import Texts
from onefold.dedup.rules.trust import predictive_url
from onefold.dedup.score.representative import Selector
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
    """What put a cluster's representative ahead of the runner-up: the name of a field of its `Claim`.

    It is "alone" if no other member serves a page, and "pending" while a crawl has evidence left to fold.
    """
    first, *others = tables.clusters[cluster_id].members
    settings, overrides, page = settings_of(tables), Overrides(tables), tables.pages[first]
    if first in overrides.pins:
        return "pin"
    if not others:
        return "alone"
    if len(tables.dirty) or not holds_text(page):
        return "pending"
    gathered = gather(Texts(tables, settings.similarity), overrides, first, page)
    claims = Selector(tables, settings, overrides.pins).claims(gathered)
    best = claims.pop(first)
    if not claims:
        return "alone"
    if (runner_up := min(claims.values())) < best:
        return "pending"
    return next(name for name in best._fields if getattr(best, name) != getattr(runner_up, name))
