"""Which of a cluster's sites has the original, by votes, and which of its pages the current version."""

from collections import defaultdict
from typing import NamedTuple

from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.dedup.urls.versions import Currency, currency, split_version
from onefold.store.records import Page
from onefold.store.tables import Tables

_CLEAR_LEAD = 2
"""The votes by which a site leads when the evidence is more than chance. Short of that, the score decides."""
_CITED, _CREDITED, _OLDER = 4, 2, 2
_FULLER = 1.1  # The note that a mirror adds is less than a tenth.
_DAY = 86_400


class Provenance(NamedTuple):
    """The signs that one site's pages in a cluster are the original."""

    cites: frozenset[str]  # the other sites whose page they link to
    credits: frozenset[str]  # the sites whose front page they link to
    date: float | None
    words: int
    working_links: int  # from the text to its site's pages, other than siblings
    siblings: int  # pages that it links to and that link back, as the next chapter does


def superseded(pages: dict[int, Page]) -> set[int]:
    """The pages that their own site also has in a more current version."""
    versions = {number: split_version(page.url) for number, page in pages.items()}
    places = {place for version, place in versions.values() if version}
    by_site: dict[str, dict[int, Currency]] = defaultdict(dict)
    for number, (version, place) in versions.items():
        if place in places:
            by_site[site_of(place)][number] = currency(version)
    newest = {site: max(ranks.values()) for site, ranks in by_site.items()}
    return {number for site, ranks in by_site.items() for number in ranks if ranks[number] < newest[site]}


def copies(tables: Tables, pages: dict[int, Page], members: dict[int, Page]) -> set[int]:
    """The pages of every site that another clearly beats as the source of the text."""
    signs = _provenances(tables, pages, members)
    beaten = {site for site in signs if any(_lead(signs, other, site) >= _CLEAR_LEAD for other in signs)}
    return {number for number, page in pages.items() if beaten and site_of(page.url) in beaten}


def votes_against(tables: Tables, members: dict[int, Page], copy: int) -> list[str]:
    """The reasons why another site has the original of this copy."""
    pages = {number: page for number, page in members.items() if holds_text(page)}
    signs, site = _provenances(tables, pages, members), site_of(members[copy].url)
    winner = max(signs, key=lambda other: _lead(signs, other, site))
    return list(_votes(winner, signs[winner], signs[site]))


def _provenances(tables: Tables, pages: dict[int, Page], members: dict[int, Page]) -> dict[str, Provenance]:
    """By site; empty if there is only one."""
    by_site: dict[str, list[int]] = defaultdict(list)
    for number, page in pages.items():
        by_site[site_of(page.url)].append(number)
    if len(by_site) < 2:
        return {}
    fronts = {
        site: tables.number_of(seen_key(f"{origin_of(pages[numbers[0]].url)}/"))
        for site, numbers in by_site.items()
    }
    return {site: _provenance(tables, numbers, members, fronts) for site, numbers in by_site.items()}


def _provenance(
    tables: Tables, numbers: list[int], members: dict[int, Page], fronts: dict[str, int]
) -> Provenance:
    seen = [observed(members[number]) for number in numbers]
    signals = [tables.signals(number) for number in numbers]
    linked = {target for number in numbers for target in tables.link_targets(number)}
    return Provenance(
        cites=frozenset(site_of(members[target].url) for target in members.keys() & linked),
        credits=frozenset(site for site, front in fronts.items() if front in linked),
        date=min((each.date for each in seen if each.date), default=None),
        words=max(tables.fingerprints[each.text].words if each.document else 0 for each in seen),
        working_links=max(each.main_outlinks for each in signals),
        siblings=max(each.siblings for each in signals),
    )


def _lead(signs: dict[str, Provenance], site: str, other: str) -> int:
    ours, theirs = _votes(site, signs[site], signs[other]), _votes(other, signs[other], signs[site])
    return sum(ours.values()) - sum(theirs.values())


def _votes(site: str, ours: Provenance, theirs: Provenance) -> dict[str, int]:
    is_older = bool(ours.date and theirs.date and ours.date + _DAY <= theirs.date)
    votes = {
        "is linked from the copy": _CITED * (site in theirs.cites),
        "is on a site whose front page the copy links to": _CREDITED * (site in theirs.credits),
        "is older": _OLDER * is_older,
        "has more text": int(ours.words > _FULLER * theirs.words),
        "has more working links to its own site": int(ours.working_links > theirs.working_links),
        "has more neighbours that link back": (ours.siblings > theirs.siblings)
        + (ours.siblings > max(2 * theirs.siblings, 1)),
    }
    return {reason: count for reason, count in votes.items() if count}
