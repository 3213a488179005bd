"""Which of a cluster's sites has the original, and which of a site's pages the current version."""

from collections import defaultdict
from typing import NamedTuple

from onefold.dedup.states import observed
from onefold.dedup.urls.keys import origin_of, seen_key, site_of
from onefold.dedup.urls.versions import Currency, currency, split_version
from onefold.store.records import Page
from onefold.store.tables import Tables

_CLEAR_LEAD = 2
"""The votes by which a site leads when the evidence is more than chance. Short of that, the score decides."""
_CITED, _CREDITED, _OLDER = 4, 2, 2
_FULLER = 1.1  # a mirror's note is less
_DAY = 86_400


class Provenance(NamedTuple):
    """What one site's pages in a cluster have to show."""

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


def copies(tables: Tables, pages: dict[int, Page], followers: dict[int, Page]) -> set[int]:
    """The pages of every site that another clearly beats as the source of the text."""
    by_site: dict[str, list[int]] = defaultdict(list)
    for number, page in pages.items():
        by_site[site_of(page.url)].append(number)
    if len(by_site) < 2:
        return set()
    members = pages | followers
    fronts = {
        site: tables.number_of(seen_key(f"{origin_of(pages[numbers[0]].url)}/"))
        for site, numbers in by_site.items()
    }
    shown = {site: _provenance(tables, numbers, members, fronts) for site, numbers in by_site.items()}
    beaten = [
        site
        for site in shown
        if any(_lead(other, shown[other], site, shown[site]) >= _CLEAR_LEAD for other in shown)
    ]
    return {number for site in beaten for number in by_site[site]}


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


def _lead(site: str, ours: Provenance, other_site: str, theirs: Provenance) -> int:
    return _votes(site, ours, theirs) - _votes(other_site, theirs, ours)


def _votes(site: str, ours: Provenance, theirs: Provenance) -> int:
    is_older = bool(ours.date and theirs.date and ours.date + _DAY <= theirs.date)
    return (
        _CITED * (site in theirs.cites)
        + _CREDITED * (site in theirs.credits)
        + _OLDER * is_older
        + (ours.words > _FULLER * theirs.words)
        + (ours.working_links > theirs.working_links)
        + (ours.siblings > theirs.siblings)
        + (ours.siblings > max(2 * theirs.siblings, 1))
    )
