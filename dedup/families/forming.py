"""Finds the variants of a page, and puts a family in order."""

from collections.abc import Iterator, Set
from urllib.parse import unquote_plus

from onefold.dedup.families.contrasts import contrasts
from onefold.dedup.families.dating import are_editions, labels_by_time, labels_by_version, possible_editions
from onefold.dedup.near.candidates import Groups
from onefold.dedup.near.relations import views_key
from onefold.dedup.near.texts import TextReader, text_id
from onefold.dedup.same.key import wording_of
from onefold.dedup.score.representative import Selector
from onefold.dedup.states import has_words, observed
from onefold.dedup.text.sketches import estimate_similarity
from onefold.dedup.urls.keys import seen_key
from onefold.dedup.urls.versions import currency
from onefold.dedup.urls.views import view_of
from onefold.store.clusters import Family, FamilyMember
from onefold.store.records import Page


def variants_of(
    texts: TextReader, groups: Groups, page: Page, known: Set[int], grouped: set[bytes]
) -> Iterator[tuple[int, Page]]:
    """Pages with alike texts, editions and other orders, but for the `known` ones.

    `grouped` collects the texts whose group was gone through, so that this happens once for a family.
    """
    tables = texts.tables

    def unknown(numbers: list[int]) -> Iterator[tuple[int, Page]]:
        pages = ((number, tables.pages[number]) for number in numbers if number and number not in known)
        return (
            (number, other) for number, other in pages if has_words(other) and other.private == page.private
        )

    if (text := text_id(page)) not in grouped:
        grouped.update(group := groups.of(text))
        yield from unknown([number for each in group if each != text for number in tables.by_key.get(each)])
    yield from (
        each for each in unknown(possible_editions(texts, page)) if are_editions(texts, page, each[1])
    )
    # Page 2 by price holds other items than page 2 by name, but a reader wants only one of them.
    if listing := _in_usual_order(page):
        subject = texts.describe(page).about.subject
        for number, other in unknown([*tables.by_key.get(views_key(listing)), tables.number_of(listing)]):
            if _in_usual_order(other) == listing and texts.describe(other).about.subject == subject:
                yield number, other


def arrange(texts: TextReader, selector: Selector, clusters: dict[str, dict[int, Page]]) -> Family:
    """Each cluster is given by its id, with its pages from the best down."""
    names = {next(iter(pages)): name for name, pages in clusters.items()}
    best = {number: clusters[name][number] for number, name in names.items()}
    best = {number: best[number] for number in sorted(best, key=selector.ranks(best).__getitem__)}
    if labels := labels_by_version({number: list(clusters[names[number]].values()) for number in best}):
        editions = sorted(labels, key=lambda number: currency(labels[number][0]), reverse=True)
    else:
        labels = {number: [label] for number, label in labels_by_time(texts, best).items()}
        editions = sorted(labels, key=labels.__getitem__, reverse=True)
    order = [*editions, *(number for number in best if number not in labels)]
    pages = [best[number] for number in order]
    sketches = [texts.fingerprint(text_id(page)).sketch for page in pages]
    members = []
    for number, difference, sketch in zip(order, _differences(texts, pages), sketches, strict=True):
        similarity = round(estimate_similarity(sketches[0], sketch), 2)
        members.append(FamilyMember(names[number], difference, labels.get(number, []), similarity))
    return Family(members)


def _differences(texts: TextReader, pages: list[Page]) -> list[str]:
    """The orders of one listing are told apart better by their URLs than by any of their items."""
    if len(listings := set(map(_in_usual_order, pages))) == 1 and all(listings):
        return [unquote_plus(view.order) if (view := view_of(page.url)) else "usual order" for page in pages]
    tables, seen = texts.tables, ((page.url, observed(page)) for page in pages)
    return contrasts(wording_of(tables, tables.document(each.document), url, each.time) for url, each in seen)


def _in_usual_order(page: Page) -> str:
    """For a page of a listing, the seen key of its URL without the order. Empty for any other page."""
    view = view_of(page.url)
    if not observed(page).is_listing or (view and view.kind != "order"):
        return ""
    return seen_key(view.pages[0] if view else page.url)
