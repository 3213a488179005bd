"""Which pages are editions of one document, and the version, year or date of each."""

import re
from datetime import UTC, datetime
from itertools import pairwise

from onefold.dedup.near.likeness import tell_apart
from onefold.dedup.near.relations import MOST_RELATED, YEAR, series_key, versions_key
from onefold.dedup.near.texts import TextReader, text_id
from onefold.dedup.states import has_words, observed
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.urls.clues import part_of
from onefold.dedup.urls.keys import path_of, seen_key, site_of
from onefold.dedup.urls.versions import currency, split_version
from onefold.dedup.urls.views import view_of
from onefold.store.records import Page

_LEAST_OVERLAP = 0.4
_REISSUED_AFTER = 28 * 86_400  # Files that were uploaded one after another are no editions.


def possible_editions(texts: TextReader, page: Page) -> list[int]:
    """The URLs at a page's place in other versions, and those on its site with its subject."""
    tables, (version, place) = texts.tables, split_version(page.url)
    keys = versions_key(page.url), series_key(page, texts.fingerprint(text_id(page)).heading)
    versions, series = (tables.by_key.get(key, MOST_RELATED + 1) for key in keys)
    unversioned = [tables.number_of(seen_key(place))] if version else []
    found = versions + unversioned if len(versions) <= MOST_RELATED else []
    return found + series if len(series) <= MOST_RELATED else found


def are_editions(texts: TextReader, first: Page, second: Page) -> bool:
    """The answer is the same either way round, so that families do not depend on the order of arrival."""
    if view_of(first.url) or view_of(second.url):
        return False
    ours, theirs = split_version(first.url), split_version(second.url)
    our_print, their_print = (texts.fingerprint(text_id(page)) for page in (first, second))
    is_alike = estimate_similarity(our_print.sketch, their_print.sketch) >= _LEAST_OVERLAP
    if ours.version != theirs.version:
        # /dev/tools/ may be no version of /tools/, and /help/12/ and /help/13/ may be two articles.
        names = {re.sub(r"[\d\W]", "", texts.describe(page).about.subject) for page in (first, second)}
        are_releases = min(ours.version, theirs.version)[:1].isdigit() and len(names) == 1
        return seen_key(ours.place) == seen_key(theirs.place) and (is_alike or are_releases)
    if observed(first).is_listing or observed(second).is_listing or part_of(first.url) != part_of(second.url):
        return False
    is_one_series = series_key(first, our_print.heading) == series_key(second, their_print.heading)
    return is_alike and is_one_series and bool(labels_by_time(texts, {0: first, 1: second}))


def labels_by_version(members: dict[int, list[Page]]) -> dict[int, list[str]]:
    """For each member, given by its pages, the versions that it holds. Empty unless they differ in that."""
    versions = {number: [split_version(page.url) for page in pages] for number, pages in members.items()}
    places = {place for held in versions.values() for version, place in held if version}
    labels = {}
    for number, held in versions.items():
        if names := {version or "current" for version, place in held if place in places}:
            labels[number] = sorted(names, key=currency, reverse=True)
    return labels if len({held[0] for held in labels.values()}) > 1 else {}


def labels_by_time(texts: TextReader, pages: dict[int, Page]) -> dict[int, str]:
    """The years or else the dates of those on the first one's site, if these set most of them apart."""
    site = site_of(next(iter(pages.values())).url)
    pages = {number: page for number, page in pages.items() if site_of(page.url) == site}
    if not 1 < len(pages) <= MOST_RELATED:
        return {}
    years = _stated_years(texts, pages)
    return years if 2 * len(set(years.values())) > max(len(pages), 2) else _dates(texts, pages)


def earlier_editions(texts: TextReader, members: dict[int, Page]) -> set[int]:
    """The pages whose year or date is not the latest. One page stands for all with its text."""
    pages = {number: page for number, page in members.items() if has_words(page)}
    by_url = sorted(pages, key=lambda number: pages[number].url)
    page_with = {text_id(pages[number]): number for number in by_url}
    labels = (
        labels_by_time(texts, {number: pages[number] for number in page_with.values()}) if page_with else {}
    )
    earlier = {number for number, label in labels.items() if label < max(labels.values())}
    return {number for number, page in pages.items() if page_with[text_id(page)] in earlier}


def _stated_years(texts: TextReader, pages: dict[int, Page]) -> dict[int, str]:
    """Each page's year: in its name, else one in its text that not all share, else in its URL or its text."""
    wordings = {number: texts.of_page(page).wording for number, page in pages.items()}
    in_text = {n: set(YEAR.findall(" ".join(each.quiet[: each.main]))) for n, each in wordings.items()}
    shared = set.intersection(*in_text.values())
    in_name = {n: set(YEAR.findall(f"{w.document.heading} {w.document.title}")) for n, w in wordings.items()}
    in_every_name = set.intersection(*in_name.values())
    years = {
        number: (in_name[number] - in_every_name)
        or (in_text[number] - shared)
        or (set(YEAR.findall(path_of(page.url))) & in_text[number])
        or set(YEAR.findall(path_of(page.url)))
        or (shared if len(shared) == 1 else set())
        for number, page in pages.items()
    }
    return {number: max(stated) for number, stated in years.items() if stated}


def _dates(texts: TextReader, pages: dict[int, Page]) -> dict[int, str]:
    """The dates of a document's reissues. Variants have dates too, but their URLs tell them apart."""
    dates = {number: date for number, page in pages.items() if (date := observed(page).date)}
    if len(dates) < len(pages) or len({observed(page).title for page in pages.values()}) > 1:
        return {}
    for earlier, later in pairwise(sorted(dates, key=dates.__getitem__)):
        first, second = pages[earlier], pages[later]
        are_named = tell_apart(path_of(first.url), path_of(second.url), *map(texts.of_page, (first, second)))
        if are_named or dates[later] - dates[earlier] < _REISSUED_AFTER:
            return {}
    return {number: datetime.fromtimestamp(date, UTC).date().isoformat() for number, date in dates.items()}
