"""When each of several texts about one subject was issued."""

from datetime import UTC, datetime

from onefold.dedup.near.overlap import Body
from onefold.dedup.states import observed
from onefold.dedup.text.headings import tell_apart
from onefold.dedup.text.vocabulary import YEAR
from onefold.dedup.urls.keys import path_of
from onefold.store.documents import Document
from onefold.store.records import Page

_REISSUED_AFTER = 28 * 86_400  # files that were uploaded one after another are no editions


def dated(number: int, pages: dict[int, Page], documents: dict[int, Document]) -> dict[int, str]:
    """The years of one page and of its editions, or else their dates."""
    bodies = {each: Body(document) for each, document in documents.items()}
    years = _stated_years(pages, bodies)
    return years if number in years and len(set(years.values())) > 1 else _dates(number, pages, bodies)


def _stated_years(pages: dict[int, Page], bodies: dict[int, Body]) -> dict[int, str]:
    """Each page's year: in its name, else one in its text that not all share, else in its URL or its text."""
    in_text = {number: set(YEAR.findall(body.document.text)) for number, body in bodies.items()}
    shared = set.intersection(*in_text.values())
    in_name = {n: set(YEAR.findall(f"{b.document.heading} {b.document.title}")) for n, b in bodies.items()}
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


def _dates(number: int, pages: dict[int, Page], bodies: dict[int, Body]) -> dict[int, str]:
    """The dates of a page and of its reissues. Variants have dates too, but their URLs tell them apart."""
    page, own_date = pages[number], observed(pages[number]).date
    labels = {}
    for each, other in pages.items():
        date = observed(other).date
        if own_date is None or date is None or observed(other).title != observed(page).title:
            continue
        counts = bodies[number].counts, bodies[each].counts
        is_variant = tell_apart(path_of(page.url), path_of(other.url), counts)
        if each == number or (abs(date - own_date) >= _REISSUED_AFTER and not is_variant):
            labels[each] = datetime.fromtimestamp(date, UTC).date().isoformat()
    return labels
