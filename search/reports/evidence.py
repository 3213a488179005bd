"""Shows what ties a URL to its cluster: its redirects, its path to the representative and its score."""

from msgspec import Struct
from msgspec.structs import replace

from onefold.dedup.clusters.explanations import identities
from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import settings_of
from onefold.dedup.states import redirect_chain
from onefold.search.reports.urls import rounded, status_of
from onefold.search.reports.wording import meaning
from onefold.store.clusters import Membership
from onefold.store.reasons import FoldReason, UrlState
from onefold.store.records import Page
from onefold.store.tables import Tables


class Hop(Struct):
    url: str
    status: int | None  # None if it was not fetched


class Step(Struct):
    """`url` is tied to `via` for this reason."""

    url: str
    via: str
    reason: str | None
    similarity: float | None
    key: str | None  # the Target ID, the Predictive ID, or the Checksum ID of `via`; None for a merge


class Score(Struct):
    total: float
    maximum: float
    shares: dict[str, float]  # weight times signal, by the weight's name


def hops_from(tables: Tables, number: int, page: Page) -> list[Hop]:
    """The URL and each one that it redirects through; empty if it does not redirect."""
    if not (page.seen and page.seen.redirect):
        return []
    pages = (tables.pages[hop] for hop in redirect_chain(tables, number))
    return [Hop(hop.url, status_of(tables, hop)) for hop in pages]


def steps_to_representative(tables: Tables, number: int) -> list[Step]:
    steps: dict[int, Step] = {}
    while number not in steps and (member := tables.memberships.get(number)) and member.via:
        steps[number] = step_to(
            tables, number, member.via, member.evidence or member.reason, member.similarity
        )
        number = member.via
    return list(steps.values())


def step_to(tables: Tables, number: int, via: int, reason: str | None, similarity: float | None) -> Step:
    urls = tables.pages[number].url, tables.pages[via].url
    return Step(*urls, reason, rounded(similarity), _key(tables, via, reason))


def folded_because(tables: Tables, member: Membership) -> str:
    """A duplicate's evidence in words.

    It names the member that it is tied to, if that is not the representative.
    """
    because = meaning(UrlState.DUPLICATE, member.reason)
    if member.via == member.representative:
        return because
    return f"{because}, by way of {tables.pages[member.via].url}"


def steps_between(tables: Tables, a: int, b: int) -> list[Step]:
    """The steps from one member of a cluster to another. Each step's reason holds for its own two URLs."""
    ours, theirs = steps_to_representative(tables, a), steps_to_representative(tables, b)
    while ours and theirs and ours[-1] == theirs[-1]:
        ours.pop()
        theirs.pop()
    return ours + [replace(step, url=step.via, via=step.url) for step in reversed(theirs)]


def _key(tables: Tables, via: int, reason: str | None) -> str | None:
    ids = identities(tables, via)
    keys: dict[str, str | None] = {
        FoldReason.REDIRECT: ids.target,
        FoldReason.PREDICTED: ids.predictive,
        FoldReason.MANUAL: None,
    }
    return keys.get(reason or "", ids.checksum)


def scorer_of(tables: Tables) -> Scorer:
    """Scores with the weights that chose this folder's representatives."""
    return Scorer(tables, settings_of(tables))


def score_of(scorer: Scorer, number: int, page: Page) -> Score | None:
    """A URL's quality score, or None if it serves no page itself and so cannot represent one."""
    if not page.seen or page.seen.redirect or not page.seen.text:
        return None
    shares = scorer.shares(number, page)
    rounded_shares = {name: round(share, 4) for name, share in shares.items()}
    return Score(round(sum(shares.values()), 4), round(scorer.maximum, 4), rounded_shares)
