"""Whether the stored clusters are those that the evidence gives."""

from collections.abc import Iterator
from itertools import chain

from onefold.dedup.clusters.detector import description, ties_of
from onefold.dedup.clusters.gathering import gather
from onefold.dedup.clusters.membership import cluster_id, listing_key, memberships, summarise
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.families.forming import Families
from onefold.dedup.near.candidates import group_of, is_redescribed
from onefold.dedup.near.copies import copies_of, divide
from onefold.dedup.near.texts import Texts
from onefold.dedup.score.representative import Selector
from onefold.dedup.settings import settings_of
from onefold.dedup.states import cluster_behind, holds_text
from onefold.store.clusters import Cluster
from onefold.store.tables import Tables


def cluster_problems(tables: Tables) -> Iterator[str]:
    if waiting := len(tables.dirty) + len(tables.to_recluster):
        yield f"{waiting:,} URLs are not folded yet. If no crawl is running, resume it with `onefold crawl`."
        return
    settings, overrides = settings_of(tables), Overrides(tables)
    texts, selector = Texts(tables, settings.similarity), Selector(tables, settings, overrides.pins)
    # Each step relies on what the ones before it found sound.
    for step in (
        chain(_url_problems(texts, overrides), _text_problems(texts)),
        _copy_problems(texts),
        _membership_problems(texts, overrides, selector),
        _family_problems(texts, selector),
    ):
        if problems := list(step):
            yield from problems
            return


def _membership_problems(texts: Texts, overrides: Overrides, selector: Selector) -> Iterator[str]:
    tables = texts.tables
    members = listed = 0
    for name, cluster in tables.clusters.items():
        members += len(cluster.members)
        listed += len(cluster.members) > 1
        if fault := _fault_of(name, cluster, texts, overrides, selector):
            yield f"The cluster of {tables.pages[cluster.members[0]].url} {fault}."
    if members != len(tables.memberships):
        yield f"The clusters have {members:,} members, and {len(tables.memberships):,} URLs claim to be one."
    if listed != len(tables.clusters_by_size):
        yield f"{listed:,} clusters have duplicates, and {len(tables.clusters_by_size):,} are listed."


def _url_problems(texts: Texts, overrides: Overrides) -> Iterator[str]:
    tables = texts.tables
    for number, page in tables.pages.items():
        ties = ties_of(texts, number, page, overrides)
        is_page = bool(ties and cluster_behind(tables, number))
        if ties != tables.filings.get(number):
            yield f"{page.url} was folded on evidence that has since changed."
        elif ties and ties.text and tables.holders.get(ties.text, 1, number) != [number]:
            yield f"{page.url} is not filed under its text."
        elif ties and ties.text and page.seen and page.seen.document and ties.text not in tables.texts:
            yield f"The text of {page.url} is not filed."
        elif is_page and number not in tables.memberships:
            yield f"{page.url} is in no cluster."
        elif number in tables.memberships and not is_page:
            yield f"{page.url} is in a cluster, but leads to no page."


def _text_problems(texts: Texts) -> Iterator[str]:
    tables = texts.tables
    for text, record in tables.texts.items():
        pivot = tables.texts.get(record.pivot)
        if is_redescribed(record, description(texts, text)):
            yield f"The text of {record.url} was folded on evidence that has since changed."
        elif record.pivot != text and not (pivot and texts.are_alike(record, pivot)):
            yield f"The text of {record.url} is joined to one that it does not match."


def _copy_problems(texts: Texts) -> Iterator[str]:
    checked: set[bytes] = set()
    for text in texts.tables.texts.keys():  # noqa: SIM118
        if text not in checked:
            checked.update(group := group_of(texts, text))
            for copies in divide(texts, group):
                if any(copies_of(texts, each) != copies for each in (copies[0], copies[-1])):
                    yield f"The text of {texts[copies[0]].url} is folded with the wrong texts."


def _family_problems(texts: Texts, selector: Selector) -> Iterator[str]:
    tables, families, checked = texts.tables, Families(texts, selector), set[str]()
    expected = 0
    for start, first in tables.clusters.items():
        if start not in checked:
            checked.update(members := families.find(start))
            name = min(members) if len(members) > 1 else ""
            expected += bool(name)
            is_filed = all(tables.clusters[member].family == name for member in members)
            if not is_filed or (name and tables.families.get(name) != families.arrange(members)):
                yield f"The family of {tables.pages[first.members[0]].url} does not follow from the evidence."
    if expected != len(tables.families):
        yield f"The clusters form {expected:,} families, and {len(tables.families):,} are stored."


def _fault_of(
    name: str, cluster: Cluster, texts: Texts, overrides: Overrides, selector: Selector
) -> str | None:
    tables, first = texts.tables, cluster.members[0]
    if not holds_text(page := tables.pages[first]):
        return "is represented by a URL that serves no page"
    gathered, *_ = gather(texts, overrides, first, page)
    if {*gathered.pages, *gathered.followers} != set(cluster.members) or cluster_id(gathered) != name:
        return "does not follow from the evidence"
    ranked = cluster.members[: len(gathered.pages)]
    if set(ranked) != gathered.pages.keys() or ranked != selector.rank(gathered):
        return "is ranked wrongly"
    places = memberships(gathered, name, ranked, cluster.canonicals)
    if any(tables.memberships.get(number) != place for number, place in places.items()):
        return "has members that are recorded wrongly"
    listing = tables.clusters_by_size.get(listing_key(name, len(places)))
    if len(places) > 1 and listing != summarise(gathered, name, places):
        return "is listed wrongly"
    return None
